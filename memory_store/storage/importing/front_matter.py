"""The files that a rule file's front matter limits it to."""

import re
from collections.abc import Mapping

from memory_store.notation.code_spans import code_list
from memory_store.storage.scanning import BOM

_FRONT_MATTER = re.compile(r"---[ \t]*\n(?:[\w-]+:.*\n(?:[ \t-].+\n|\n)*?){1,60}?---[ \t]*\n")
# Not read as YAML, which Cursor's own `globs: *.ts` is not.
_GLOBS_KEY = re.compile(r"(?m)^(?:paths|globs|applyTo):(?P<value>.*(?:\n[ \t-].*)*)")
_ALWAYS = re.compile(r"(?mi)^alwaysApply:\s*true\b")
_COMMENT = re.compile(r"(?m)(?:^|\s)#.*")
_GLOB = re.compile(r"(?:\{[^{}]*\}|(?<=/)\[[^\[\],\"']*\]|[^\s,\"'\[\]{}])+")
_NO_GLOBS = {"-", "---", "null", "~", "|", ">", ">-"}
_EVERY_FILE = {"*", "**", "**/*", "**/*.*"}


def without_front_matter(text: str) -> str:
    """Return the same lines with LF endings and no BOM, and those of the front matter blank."""
    text = text.removeprefix(BOM).replace("\r\n", "\n")
    front = _FRONT_MATTER.match(text)
    return "\n" * front.group().count("\n") + text[front.end() :] if front else text


def front_matter_globs(text: str) -> list[str]:
    """Return the globs, or none if the rules hold everywhere."""
    front = _FRONT_MATTER.match(text.removeprefix(BOM).replace("\r\n", "\n"))
    if not front or _ALWAYS.search(front.group()):
        return []
    values = _COMMENT.sub("", " ".join(_GLOBS_KEY.findall(front.group())))
    globs = [glob.replace(" ", "") for glob in _GLOB.findall(values) if glob not in _NO_GLOBS]
    return [] if _EVERY_FILE.intersection(globs) else list(dict.fromkeys(globs))


def with_globs(fields: Mapping[str, str], globs: list[str]) -> dict[str, str]:
    """Return the fields with the globs at the start of Context."""
    if not globs:
        return dict(fields)
    context = ", ".join(filter(None, [code_list(globs), fields.get("context", "")]))
    return {**fields, "context": context}
