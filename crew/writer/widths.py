"""The line width that a project's Prettier, markdownlint or EditorConfig settings ask of a page."""

import configparser
import re
from pathlib import Path
from typing import Any

import yaml

from crew.writer.layout import NARROWEST
from memory_store.notation import globs

TOOLS_DEFAULT = 80  # of both Prettier and markdownlint
PRETTIER_FILES = (".prettierrc", ".prettierrc.json", ".prettierrc.yaml", ".prettierrc.yml")
MARKDOWNLINT_FILES = tuple(f".markdownlint.{end}" for end in ("jsonc", "json", "yaml", "yml"))

_JSON_COMMENT = re.compile(r"(?m)(?:^|\s)//.*$")


def configured_width(project: Path, name: str) -> int | None:
    """Return the narrowest width that is asked of the page. Unreadable settings ask nothing."""
    edited = _editorconfig(project, name)
    asked = [_prettier(project, edited), _markdownlint(project), edited]
    return min((one for one in asked if isinstance(one, int) and one >= NARROWEST), default=None)


def _prettier(project: Path, editorconfig_width: int | None) -> object:
    settings = _settings(project, PRETTIER_FILES)
    if not settings:
        settings = _settings(project, ("package.json",)).get("prettier", {})
    if not isinstance(settings, dict) or settings.get("proseWrap") != "always":
        return None
    return settings.get("printWidth", editorconfig_width or TOOLS_DEFAULT)


def _markdownlint(project: Path) -> object:
    settings = _settings(project, MARKDOWNLINT_FILES)
    if not settings:
        return None
    rule = settings.get("MD013", settings.get("line-length", settings.get("default", True)))
    if isinstance(rule, dict):
        return rule.get("line_length", TOOLS_DEFAULT)
    return TOOLS_DEFAULT if rule else None


def _editorconfig(project: Path, name: str) -> int | None:
    sections = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        # `root = true` stands before any section, which the parser does not allow.
        sections.read_string("[preamble]\n" + _text(project / ".editorconfig"))
    except configparser.Error:
        return None
    width = ""
    for glob in sections.sections():
        if globs.matches(glob, name):
            width = sections[glob].get("max_line_length", width)
    return int(width) if width.isdecimal() else None


def _settings(project: Path, names: tuple[str, ...]) -> dict[str, Any]:
    """Return what the first of these files holds. JSON is read as the YAML that it is."""
    for name in names:
        text = _JSON_COMMENT.sub("", _text(project / name)).expandtabs()
        try:
            settings = yaml.safe_load(text)
        except (yaml.YAMLError, ValueError):
            continue
        if isinstance(settings, dict):
            return settings
    return {}


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else ""
