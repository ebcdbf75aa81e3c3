"""The files in which a project instructs its agents, and which of them each host loads.

Hooks import this, so it keeps to `os.path`.
"""

import os
import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

AGENTS = "AGENTS.md"
OVERRIDE = "AGENTS.override.md"  # Codex loads it in place of AGENTS.md, unless it is empty
CLAUDE_FILES = ("CLAUDE.md", ".claude/CLAUDE.md")  # either hides AGENTS.md from Claude Code
ALL = (AGENTS, OVERRIDE, *CLAUDE_FILES)
MAX_IMPORT_DEPTH = 5  # as in Claude Code
MAX_CHARS = 200_000

_CODE_OR_COMMENT = r"(?s)```.*?```|`[^`\n]*`|<!--.*?-->"
_IMPORT = r"(?<!\S)@(\S+\.md)(?!\S)"


def is_instruction_file(name: str) -> bool:
    return os.path.basename(name).lower() in ("agents.md", "claude.md")


def folder_ruled_by(name: str) -> str:
    """Return the folder that a nested instruction file is limited to, or "" for any other file."""
    folder = os.path.dirname(name).removesuffix(".claude").rstrip("/")
    return folder if is_instruction_file(name) else ""


def imports_in(name: str, text: str) -> list[str]:
    """Return the files that this one includes as `@path`, named from the project's folder."""
    paths = re.findall(_IMPORT, re.sub(_CODE_OR_COMMENT, " ", text))
    return [os.path.normpath(os.path.join(os.path.dirname(name), path)) for path in paths]


def with_imports(project: str, names: tuple[str, ...]) -> dict[str, str]:
    """Return the texts of these files and of all that they import, by their real paths."""
    texts: dict[str, str] = {}
    for _ in range(MAX_IMPORT_DEPTH + 1):
        paths = {real_path(project, name): name for name in names}
        inside = f"{os.path.realpath(project)}/"
        new = {path: name for path, name in paths.items() if path.startswith(inside)}
        new = {path: name for path, name in new.items() if path not in texts}
        texts |= {path: text_of(path) for path in new}
        names = tuple(one for path, name in new.items() for one in imports_in(name, texts[path]))
    return texts


def covering(project: str, files: "Iterable[str]" = ()) -> dict[str, str]:
    """Return the texts of the instruction files at the root and above these files, by name.

    A copy of another counts once.
    """
    folders = sorted({file[:at] for file in files for at, one in enumerate(file) if one == "/"})
    nested = [f"{folder}/{name}" for folder in folders for name in (AGENTS, CLAUDE_FILES[0])]
    names: dict[str, str] = {}
    for path, text in with_imports(project, (*ALL, *nested)).items():
        names.setdefault(text, os.path.relpath(path, os.path.realpath(project)))
    return {name: text for text, name in names.items() if text}


def real_path(project: str, name: str) -> str:
    """Return the file behind a name. Git may check a link out as a file that names its target."""
    path = os.path.realpath(os.path.join(project, name))
    text = text_of(path)
    if text.endswith(".md") and "\n" not in text and "\0" not in text:
        target = os.path.join(os.path.dirname(path), text)
        return os.path.realpath(target) if os.path.isfile(target) else path
    return path


def loaded_by(host: str, project: str) -> str:
    """Return the text that the host gives its agent at the start."""
    if host == "claude" and (text := "".join(with_imports(project, CLAUDE_FILES).values())):
        return text
    override = text_of(f"{project}/{OVERRIDE}").strip() if host == "codex" else ""
    return override or text_of(f"{project}/{AGENTS}")


def text_of(path: str) -> str:
    if not os.path.isfile(path):
        return ""
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        return file.read(MAX_CHARS)
