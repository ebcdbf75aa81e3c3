"""Which commands and edits are a person's to make: those that vouch, consent or serve the page.

It reads what an agent types. A script that hides such a step is for the host's sandbox to stop.
The hook before every shell command asks this, so it keeps to light imports.
"""

from __future__ import annotations

import os

from memory_store.logs.builds import only_looks
from memory_store.logs.shell_words import edits_in_place, steps, written_by_redirection
from memory_store.root import MEMORY_DIR, config_file, data_folder

_ALWAYS = (
    "remember",
    "approve",
    "retire",
    "prune",
    "reject",
    "trust",
    "init",
    "install",
    "ui",
    "uninstall",
)
_WITH = {  # which may be shortened
    "retro": ("--apply",),
    "verify": ("--retire",),
    "promote": ("--mend",),
    "inbox": ("--accept", "--decline"),
}
_UNLESS_WITH = {
    "import": ("--dry-run",),
    "inbox": ("--json", "--list"),
    "install": ("--dry-run",),
}
_HELP = ("-h", "--help")
_SETTINGS = (".opencode/reflexion.yaml", ".opencode/agents.yaml", ".opencode/tasks.yaml")
_LOCAL_STATE = ".git/reflexion"
_GIT_KEEPS_FILES = ("add", "commit", "status", "ls-files", "check-ignore", "blame")
_RUN_THEIR_ARGUMENT = ("eval", "sh", "bash", "zsh", "dash")


def persons_part(command: str, folder: str) -> str:
    """Return the step of a shell command that is a person's to take, in words, or ""."""
    text = f"{folder} {command}"
    if not ("reflexion" in text or ".opencode" in text or os.path.basename(config_file()) in text):
        return ""
    for args, _ in steps(command):
        if found := _our_command(args) or _in_a_script(args, folder):
            return found
    path = _changed_file(command, folder)
    return f"change {path}" if path else ""


def vouches(args: list[str]) -> str:
    """Return the command among the arguments of `reflexion`, if it is a person's to run."""
    words = [word for before, word in zip(["", *args], args, strict=False) if before != "-C"]
    name = next((word for word in words if not word.startswith("-")), "")
    options = words[: words.index("--")] if "--" in words else words
    if any(word in options for word in _HELP):
        return ""
    if any(_is_option(word, one) for word in options for one in _WITH.get(name, ())):
        return name
    if any(word in options for word in _UNLESS_WITH.get(name, ())):
        return ""
    return name if name in _ALWAYS or name in _UNLESS_WITH else ""


def is_persons_file(path: str) -> bool:
    """Whether the file holds lessons, our settings or a consent. `path` is absolute."""
    for place in (os.path.normpath(path), os.path.realpath(path)):
        in_a_project = any(
            f"/{ours}/" in f"{place}/" for ours in (MEMORY_DIR, *_SETTINGS, _LOCAL_STATE)
        )
        if in_a_project or place == config_file() or f"{place}/".startswith(f"{data_folder()}/"):
            return True
    return False


def _is_option(word: str, option: str) -> bool:
    return word.startswith("--") and option.startswith(word.partition("=")[0])


def _our_command(args: list[str]) -> str:
    """Whatever starts it comes first, such as `uv run`, `python -m` or the `do` of a loop."""
    if args[0] == "git" or only_looks(args):
        return ""
    for at, word in enumerate(args):
        if os.path.basename(word.lstrip("`")) == "reflexion" and (name := vouches(args[at + 1 :])):
            return f"run `reflexion {name}`"
    return ""


def _in_a_script(args: list[str], folder: str) -> str:
    runs_text = any(os.path.basename(word) in _RUN_THEIR_ARGUMENT for word in args)
    scripts = [word for word in args[1:] if " " in word and (runs_text or "$(" in word)]
    return next(filter(None, (persons_part(script, folder) for script in scripts)), "")


def _changed_file(command: str, folder: str) -> str:
    """Return the person's file that a step names, unless that step is known to leave it alone."""
    folders = [folder]
    may_write = False
    for args, _ in steps(command):
        if args[0] == "cd":
            folders += [_placed(word, folders[-1]) for word in args[1:2]]
        elif not _keeps_files(args):
            may_write = True
            paths = [_placed(word, folders[-1]) for word in args[1:] if " " not in word]
            if path := next(filter(is_persons_file, paths), _named_in(" ".join(args))):
                return path
    targets = [_placed(name, one) for name in written_by_redirection(command) for one in folders]
    script = command.partition("<<")[2] if may_write else ""  # as in `python - <<EOF`
    return next(filter(is_persons_file, targets), _named_in(script))


def _named_in(code: str) -> str:
    return next((path for path in (MEMORY_DIR, *_SETTINGS) if path in code), "")


def _keeps_files(args: list[str]) -> bool:
    if args[0] == "git" and any(word in _GIT_KEEPS_FILES for word in args[1:2]):
        return True
    return only_looks(args) and not (edits_in_place(args) or {"-delete", "-exec"} & set(args))


def _placed(word: str, folder: str) -> str:
    return os.path.normpath(os.path.join(folder, os.path.expandvars(os.path.expanduser(word))))
