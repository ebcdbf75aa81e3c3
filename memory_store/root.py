"""Where lessons are: in which project, in the user's own folder, or with a team.

Without pathlib or platformdirs, whose import every hook would pay for.
"""

import os
import sys

MEMORY_DIR = ".opencode/memory"
LOCAL_DIR = f"{MEMORY_DIR}/.local"
STATE_FILE = "state.db"
LESSON_FILES = ("patterns.md", "anti_patterns.md")
PACKAGE = os.path.dirname(__file__)


def project_root(folder: str) -> str:
    """Return the nearest folder at or above this one with a memory or a checkout, else itself."""
    start = os.path.realpath(folder)
    # A memory in the home or temporary folder must not capture every folder below it.
    shared = {os.path.expanduser("~"), os.environ.get("TMPDIR", "/tmp"), os.sep}
    candidate = start
    while not _is_project(candidate):
        candidate = os.path.dirname(candidate)
        if candidate in shared:
            return start
    return candidate


def state_place(project: str) -> tuple[str, str]:
    """Return the file of the clone's local state, and the name that the project has in it."""
    folder, name = clone_folder(project)
    return f"{folder or os.path.join(os.path.realpath(project), LOCAL_DIR)}/{STATE_FILE}", name


def clone_folder(project: str) -> tuple[str, str]:
    """Return our folder in the git folder that all worktrees share, or "" outside git.

    With it comes the project's path in its checkout, by which a monorepo's packages differ.
    """
    checkout = project = os.path.realpath(project)
    while not (shared := _common_git_folder(checkout)):
        if checkout == os.sep:
            return "", "."
        checkout = os.path.dirname(checkout)
    return f"{shared}/reflexion", os.path.relpath(project, checkout)


def _common_git_folder(checkout: str) -> str:
    """As `git rev-parse --git-common-dir`, which a hook has no time to start. "" if it has none."""
    folder = f"{checkout}/.git"
    if link := _first_line(folder):
        folder = os.path.join(checkout, link.removeprefix("gitdir: "))
    if not os.path.isfile(f"{folder}/HEAD"):
        return ""
    return os.path.realpath(os.path.join(folder, _first_line(f"{folder}/commondir")))


def _first_line(path: str) -> str:
    if not os.path.isfile(path):
        return ""
    with open(path, "rb") as file:
        return os.fsdecode(file.readline().strip())


def data_folder() -> str:
    return _user_folder("XDG_DATA_HOME", "~/.local/share")


def cache_folder() -> str:
    return _user_folder("XDG_CACHE_HOME", "~/.cache", on_a_mac="~/Library/Caches")


def config_file() -> str:
    usual = f"{_user_folder('XDG_CONFIG_HOME', '~/.config')}/config.yaml"
    return os.environ.get("REFLEXION_CONFIG") or usual


def personal_root() -> str:
    """Return the folder that is to the user's personal lessons what a project is to its own."""
    return f"{data_folder()}/personal"


def has_lesson_files(folder: str) -> bool:
    return any(os.path.exists(f"{folder}/{MEMORY_DIR}/{name}") for name in LESSON_FILES)


def lesson_paths(project: str) -> list[str]:
    """Return the files that may hold the project's lessons, in a worktree also the first one's."""
    folders = filter(None, [project, in_main_checkout(project)])
    return [f"{folder}/{MEMORY_DIR}/{name}" for folder in folders for name in LESSON_FILES]


def in_main_checkout(project: str) -> str:
    """For a project in a linked worktree, return the same in the clone's first. Otherwise ""."""
    folder, below = clone_folder(project)
    top = folder.removesuffix("/.git/reflexion")
    main = os.path.normpath(f"{top}/{below}")
    return "" if top == folder or main == os.path.realpath(project) else main


def is_private(project: str) -> bool:
    """Whether this clone was set up with --private, so that nothing may be left to commit."""
    folder, _ = clone_folder(project)
    return bool(folder) and os.path.exists(f"{folder}/private")


def has_own_lessons(project: str) -> bool:
    """Whether the project may have lessons: in its files, or local ones."""
    return any(map(os.path.exists, [*lesson_paths(project), state_place(project)[0]]))


def may_have_a_team() -> bool:
    """Whether the user's settings seem to name a Chroma server. YAML takes too long to parse."""
    if os.environ.get("REFLEXION_CHROMA_URL"):
        return True
    try:
        with open(config_file(), "rb") as config:
            settings = [line.partition(b"#")[0].lower() for line in config]
    except OSError:
        return False
    return any(b"chroma" in line and b"url" in line for line in settings)


def code_stamp(folder: str = PACKAGE) -> int:
    """Return a number that changes when a Python file below the folder is written, added or gone.

    It sums the files' change times, since an installer can set a modification time but not those.
    """
    stamp = 0
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.endswith(".py"):
                stamp += entry.stat(follow_symlinks=False).st_ctime_ns
            elif entry.name != "__pycache__" and entry.is_dir(follow_symlinks=False):
                stamp += code_stamp(entry.path)
    return stamp


def _user_folder(
    variable: str, default: str, on_a_mac: str = "~/Library/Application Support"
) -> str:
    """Return our folder below one of the user's. A relative one would lead into the project."""
    chosen = os.environ.get(variable, "").strip()
    if os.path.isabs(chosen):
        return f"{chosen}/reflexion"
    if sys.platform == "darwin":
        default = on_a_mac
    return f"{os.path.expanduser(default)}/reflexion"


def _is_project(folder: str) -> bool:
    return os.path.isdir(f"{folder}/{MEMORY_DIR}") or os.path.exists(f"{folder}/.git")
