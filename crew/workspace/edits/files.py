"""Shows a file to a model, and writes the changed view back."""

import re
from difflib import SequenceMatcher
from pathlib import Path

from crew.workspace.edits.markers import with_secrets
from crew.workspace.secret_files import is_protected, is_secret
from crew.workspace.snapshots import Workspace
from memory_store.errors import ReflexionError
from memory_store.files import read_text, write_atomic
from memory_store.project import inside
from memory_store.redact import redact

MAX_FILE_BYTES = 1 << 20
BOM = "\ufeff"
# A reply that keeps less than this share of a long file was most likely cut short.
LONG_FILE_LINES = 40
MIN_KEPT_SHARE = 0.25
_ELISION = re.compile(
    r"^\W*(#|//|/\*|<!--|--|\.\.\.|…).*\b(rest of|remaining|existing|other|previous|same as)\b"
    r".*(\.\.\.|…|\b(unchanged|same|omitted|here|before|above|code|file)\b)"
    r"|^\W*(rest |code )?unchanged\W*$|^\s*(#|//)\s*(\.\.\.|…)",
    re.IGNORECASE,
)


def resolve(workspace: Workspace, name: str) -> Path:
    try:
        path = inside(workspace.project, name)
    except (ValueError, RuntimeError):
        raise ReflexionError(f"{name!r} is not a usable path.") from None
    relative = path.relative_to(workspace.project)
    if is_protected(relative.as_posix()):
        raise ReflexionError(
            f"{name} is protected: agents do not touch git, memory or agent settings."
        )
    if path.exists() and not path.is_file():
        raise ReflexionError(f"{name} is not a file.")
    if path.exists() and path.stat().st_size > MAX_FILE_BYTES:
        raise ReflexionError(f"{name} is over the limit of {MAX_FILE_BYTES >> 20} MiB.")
    return path


def readable(workspace: Workspace, name: str) -> Path:
    """Return the place of a file that a model may be shown."""
    path = resolve(workspace, name)
    if is_secret(workspace, path.relative_to(workspace.project).as_posix()):
        raise ReflexionError(f"{name} may hold secrets, and is not shown.")
    return path


def changeable(workspace: Workspace, name: str) -> Path:
    """Return the place of a file that a model may write, move or delete."""
    path = resolve(workspace, name)
    if workspace.ignores(path.relative_to(workspace.project).as_posix()):
        raise ReflexionError(f"{name} is ignored by git, so a change to it could not be undone.")
    return readable(workspace, name)


def view(path: Path) -> str:
    return redact(_plain(read_text(path)))


def save(workspace: Workspace, name: str, content: str) -> None:
    """Write `content`, a changed view, to the file. Each marker becomes its secret again."""
    path = changeable(workspace, name)
    original = read_text(path)
    try:
        changed = with_secrets(_plain(original), content.replace("\r\n", "\n"))
    except ReflexionError as refusal:
        raise ReflexionError(f"{name} was not written: {refusal}") from None
    result = _in_the_form_of(original, changed)
    if result != original or not path.exists():
        write_atomic(path, result)


def save_whole(workspace: Workspace, name: str, content: str) -> None:
    """As `save`, for a reply that claims to be the complete file."""
    old = view(changeable(workspace, name))
    before = old.splitlines()
    after = content.splitlines()
    if len(after) < len(before):
        for line in after:
            if _ELISION.search(line) and line not in before:
                raise ReflexionError(
                    f"{name} was not written: {line.strip()!r} stands in for real code."
                )
    if len(before) >= LONG_FILE_LINES and len(after) < len(before) * MIN_KEPT_SHARE:
        raise ReflexionError(
            f"{name} was not written: it has {len(before)} lines, and you gave {len(after)}."
        )
    ends_bare = bool(old) and not old.endswith("\n")
    ending = "" if ends_bare or not content else "\n"
    save(workspace, name, content.rstrip("\n") + ending)


def _plain(text: str) -> str:
    return text.removeprefix(BOM).replace("\r\n", "\n")


def _in_the_form_of(original: str, changed: str) -> str:
    """`changed` with the original's BOM and line ends. New lines get the commoner line end."""
    real = _lines(original.removeprefix(BOM))
    wanted = _lines(changed)
    mostly_crlf = original.count("\r\n") * 2 > original.count("\n")
    newline = "\r\n" if mostly_crlf else "\n"
    result = [BOM] if original.startswith(BOM) else []
    matcher = SequenceMatcher(None, _lines(_plain(original)), wanted)
    for action, start, end, first, last in matcher.get_opcodes():
        if action == "equal":
            result += real[start:end]
        else:
            result += [line.replace("\n", newline) for line in wanted[first:last]]
    return "".join(result)


def _lines(text: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text)
