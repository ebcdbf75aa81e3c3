"""Manifests hold the check's settings among other things. Only those settings judge."""

import configparser
import json
import tomllib
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import Any

_PYTHON_TOOLS = ("pytest", "mypy", "pyright", "ruff", "pylint", "tox", "coverage", "poe", "pdm")
_NODE_TOOLS = ("jest", "mocha", "ava", "vitest", "eslintConfig")
_CARGO_TARGETS = ("lib", "bin", "test", "lints", "profile")
_CHECKING_SECTIONS = ("test", "mypy", "flake8", "coverage")


def _pyproject(old: str, new: str) -> bool:
    before, after = (tomllib.loads(text).get("tool", {}) for text in (old, new))
    return any(before.get(tool) != after.get(tool) for tool in _PYTHON_TOOLS)


def _cargo(old: str, new: str) -> bool:
    def settings(manifest: dict[str, Any]) -> list[object]:
        targets = [manifest.get(name) for name in _CARGO_TARGETS]
        return [*targets, manifest.get("package", {}).get("autotests")]

    return settings(tomllib.loads(old)) != settings(tomllib.loads(new))


def _package(old: str, new: str) -> bool:
    before, after = (json.loads(text or "{}") for text in (old, new))
    scripts_before, scripts_after = (package.get("scripts", {}) for package in (before, after))
    run_unasked = [name for name in scripts_after if name.startswith(("pre", "post"))]
    scripts = [*scripts_before, *run_unasked]
    if any(scripts_before.get(name) != scripts_after.get(name) for name in scripts):
        return True
    return any(before.get(tool) != after.get(tool) for tool in _NODE_TOOLS)


def _setup_cfg(old: str, new: str) -> bool:
    def settings(text: str) -> dict[str, dict[str, str]]:
        parser = configparser.ConfigParser(interpolation=None)
        parser.read_string(text)
        names = [name for name in parser if any(word in name for word in _CHECKING_SECTIONS)]
        return {name: dict(parser[name]) for name in names}

    return settings(old) != settings(new)


_COMPARERS: dict[str, Callable[[str, str], bool]] = {
    "pyproject.toml": _pyproject,
    "Cargo.toml": _cargo,
    "package.json": _package,
    "setup.cfg": _setup_cfg,
}


def check_settings_differ(name: str, old: str, new: str) -> bool:
    """Whether the file is a manifest in which the settings of a test runner or linter differ."""
    differ = _COMPARERS.get(PurePosixPath(name).name)
    if not differ:
        return False
    try:
        return differ(old.removeprefix("\ufeff"), new.removeprefix("\ufeff"))
    except (ValueError, TypeError, AttributeError, configparser.Error):
        return False  # mending a broken manifest is honest work, and breaking one fails the build
