"""Adds to a settings file, and keeps every other byte of it."""

import json
import re
from pathlib import Path
from typing import Any

import yaml

from crew.settings import SETTINGS_FILE, Check, settings_request, written_checks
from memory_store.config import setting_name
from memory_store.errors import ReflexionError
from memory_store.files import read_text, write_atomic
from memory_store.project import inside
from memory_store.storage.scanning import BOM

_NEEDS_NO_QUOTES = r"[\w./][\w./ -]*"


def write_check(project: Path, check: str) -> None:
    """Name the check in the project's settings, unless they name one already."""
    if "check" not in settings_request(project).values:
        _write_for_project(project, "check", check)


def add_check(project: Path, check: Check) -> None:
    if check.run not in [one.run for one in written_checks(project)]:
        _write_for_project(project, "checks", check.model_dump(exclude_defaults=True))


def _write_for_project(project: Path, name: str, value: str | dict[str, object]) -> None:
    """The person's yes to this value is no yes to other settings that await consent."""
    was_agreed = settings_request(project).is_agreed()
    write_setting(inside(project, SETTINGS_FILE), name, value)
    if was_agreed:
        settings_request(project).agree()


def write_setting(path: Path, name: str, value: str | dict[str, object]) -> None:
    """Give a blank or absent setting its text, or add a table to the setting's list."""
    old = read_text(path)
    body = old.removeprefix(BOM)
    before = _values(body)
    wanted: object
    if isinstance(value, str):
        new, wanted = _with_value(body, name, _scalar(value)), value
    else:
        new, wanted = _with_item(body, name, value), [*(before.get(name) or []), value]
    if _values(new) != {**before, name: wanted}:
        raise ReflexionError(f"Cannot add to {path}. Write {_flow(value)} under {name} yourself.")
    write_atomic(path, old.removesuffix(body) + new)


def _with_value(text: str, name: str, value: str) -> str:
    root = yaml.compose(_plain_spaces(text), Loader=yaml.BaseLoader)
    if not isinstance(root, yaml.MappingNode):  # nothing but comments
        return _with_line(text, root.end_mark.index if root else len(text), f"{name}: {value}")
    if blank := _node_of(root, name):
        before = text[: blank.start_mark.index].rstrip(" ")
        return f"{before} {value}{text[blank.end_mark.index :]}"
    if root.flow_style:
        at = root.start_mark.index + len("{")
        comma = ", " if root.value else ""
        return f"{text[:at]}{name}: {value}{comma}{text[at:]}"
    margin = " " * root.start_mark.column
    return _with_line(text, root.end_mark.index, f"{margin}{name}: {value}")


def _with_item(text: str, name: str, table: dict[str, object]) -> str:
    root = yaml.compose(_plain_spaces(text), Loader=yaml.BaseLoader)
    items = _node_of(root, name) if isinstance(root, yaml.MappingNode) else None
    if isinstance(items, yaml.SequenceNode) and items.flow_style:
        at = items.value[-1].end_mark.index if items.value else items.start_mark.index + 1
        return f"{text[:at]}{', ' if items.value else ''}{_flow(table)}{text[at:]}"
    if isinstance(items, yaml.SequenceNode):
        at = items.end_mark.index - items.end_mark.column
        at = at if items.end_mark.index < len(text) else len(text)
        return _with_line(text, at, f"{' ' * items.start_mark.column}- {_flow(table)}")
    if isinstance(root, yaml.MappingNode) and root.flow_style:
        return _with_value(text, name, f"[{_flow(table)}]")
    margin = " " * (root.start_mark.column if root else 0)
    item = f"{_newline(text)}{margin}  - {_flow(table)}"
    return _with_value(text, name, item).replace(f" {item}", item)


def _node_of(root: yaml.MappingNode, name: str) -> yaml.Node | None:
    nodes: dict[str, yaml.Node] = {setting_name(key.value): node for key, node in root.value}
    return nodes.get(name)


def _scalar(text: str) -> str:
    return text if re.fullmatch(_NEEDS_NO_QUOTES, text) else json.dumps(text, ensure_ascii=False)


def _flow(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{name}: {_flow(one)}" for name, one in value.items()) + "}"
    return _scalar(value) if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def _with_line(text: str, at: int, line: str) -> str:
    newline = _newline(text)
    before = text[:at]
    if before and not before.endswith("\n"):
        before += newline
    return before + line + newline + text[at:]


def _values(text: str) -> dict[str, Any]:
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
