"""Adds `check:` to a project's settings file, and keeps every other byte of it."""

import json
import re
from dataclasses import replace
from pathlib import Path

import yaml

from crew.settings import SETTINGS_FILE, settings_request
from memory_store.config import setting_name
from memory_store.errors import ReflexionError
from memory_store.files import read_text, write_atomic
from memory_store.project import inside
from reflexion.hosts.install.edits import BOM

_NEEDS_NO_QUOTES = re.compile(r"[\w./][\w./ -]*")


def write_check(project: Path, check: str) -> None:
    """Name the check in the settings file, unless that names one already.

    The person's yes to this check is no yes to other settings in the file that await consent.
    """
    before = settings_request(project)
    if "check" in before.values:
        return
    path = inside(project, SETTINGS_FILE)
    old = read_text(path)
    body = old.removeprefix(BOM)
    new = _with_check(body, check)
    if _values(new) != {**_values(body), "check": check}:
        raise ReflexionError(
            f"Cannot add to {SETTINGS_FILE}. Write `check: {check}` there yourself."
        )
    write_atomic(path, old.removesuffix(body) + new)
    if before.is_agreed():
        replace(before, values={**before.values, "check": check}).agree()


def _with_check(text: str, check: str) -> str:
    value = check if _NEEDS_NO_QUOTES.fullmatch(check) else json.dumps(check)
    root = yaml.compose(_plain_spaces(text), Loader=yaml.BaseLoader)
    if not isinstance(root, yaml.MappingNode):  # nothing but comments
        return _with_line(text, root.end_mark.index if root else len(text), f"check: {value}")
    for key, blank in reversed(root.value):
        if setting_name(key.value) == "check":
            before = text[: blank.start_mark.index].rstrip(" ")
            return f"{before} {value}{text[blank.end_mark.index :]}"
    if root.flow_style:
        at = root.start_mark.index + len("{")
        comma = ", " if root.value else ""
        return f"{text[:at]}check: {value}{comma}{text[at:]}"
    margin = " " * root.start_mark.column
    return _with_line(text, root.end_mark.index, f"{margin}check: {value}")


def _with_line(text: str, at: int, line: str) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    before = text[:at]
    if before and not before.endswith("\n"):
        before += newline
    return before + line + newline + text[at:]


def _values(text: str) -> dict[str, object]:
    """Return the settings in the text, or none if it cannot be read."""
    try:
        document = yaml.load(_plain_spaces(text), Loader=yaml.BaseLoader)
    except yaml.YAMLError:
        return {}
    if not isinstance(document, dict):
        return {}
    return {setting_name(name): value for name, value in document.items()}


def _plain_spaces(text: str) -> str:
    """Return the text as the settings are read. Every character keeps its position."""
    return text.replace("\N{NO-BREAK SPACE}", " ")
