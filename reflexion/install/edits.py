"""The kinds of change that an installation makes. Each turns a file's text into its new text.

An empty text stands for no file. What is not ours, or no longer as we wrote it, is left alone.
"""

import hashlib
import json
import re
import tomllib
from dataclasses import dataclass
from typing import Any, Protocol

from reflexion.install import jsonc

_STAMP = re.compile(r"(?m)^(?:#|//) Written by `reflexion install` \((\w+)\)\..*\n")
# Our table, without the comments after it. The line break before it goes too where that is safe.
_TOML_KEYS = r"\[mcp_servers\.reflexion[].].*\n?(?:(?:[ \t]*(?:#.*)?\r?\n)*[ \t]*[^[#\s].*\n?)*+"
_TOML_TABLE = re.compile(rf"(?m)\r?\n{_TOML_KEYS}\Z|^(?:\r?\n)?{_TOML_KEYS}")


class Theirs(Exception):
    """The file, or the entry in it, is the user's own. The message says so."""


class Edit(Protocol):
    def install(self, text: str) -> str: ...

    def uninstall(self, text: str) -> str: ...


@dataclass(frozen=True)
class WholeFile:
    """A generated file. Its stamp tells an outdated one, which we replace, from an edited one."""

    content: str

    def install(self, text: str) -> str:
        stamp = (
            f"Written by `reflexion install` ({_checksum(self.content)}). An edited copy is kept."
        )
        stamped = f"// {stamp}\n{self.content}"
        if self.content.startswith("---\n"):  # in the front matter, which no model reads
            stamped = self.content.replace("\n", f"\n# {stamp}\n", 1)
        return text if self._ours(text) == stamped else stamped

    def uninstall(self, text: str) -> str:
        self._ours(text)
        return ""

    def _ours(self, text: str) -> str:
        text = text.removeprefix("\ufeff").replace("\r\n", "\n")
        stamp = _STAMP.search(text)
        if text and not (stamp and stamp[1] == _checksum(text.replace(stamp[0], "", 1))):
            raise Theirs("it is your own, or you have edited it")
        return text


@dataclass(frozen=True)
class JsonServer:
    section: str
    entry: dict[str, Any]
    blank: str = "{}\n"

    def install(self, text: str) -> str:
        text = _with(text if text.strip() else self.blank, [self.section], dict)
        old = jsonc.loads(text)[self.section].get("reflexion")
        if old is None:
            return jsonc.add(text, [self.section], "reflexion", self.entry)
        if not isinstance(old, dict) or old.get("command") == self.entry["command"]:
            return text
        # Only the program changes. What the user added to the entry stays.
        text = jsonc.remove(text, [self.section, "reflexion"])
        return jsonc.add(text, [self.section], "reflexion", old | self.entry)

    def uninstall(self, text: str) -> str:
        if not text.strip() or "reflexion" not in _found(text, [self.section], dict):
            return text
        text = _pruned(jsonc.remove(text, [self.section, "reflexion"]), [self.section])
        return "" if text.split() == self.blank.split() else text


@dataclass(frozen=True)
class JsonHooks:
    host: str
    command: str
    matchers: dict[str, str]  # by event

    def install(self, text: str) -> str:
        text = text if text.strip() else "{}\n"
        for event, matcher in self.matchers.items():
            if [command for _, _, command in self._own(text, event)] != [self.command]:
                hooks = [{"type": "command", "command": self.command, "timeout": 10}]
                group = ({"matcher": matcher} if matcher else {}) | {"hooks": hooks}
                text = _with(self._without(text, event), ["hooks", event], list)
                text = jsonc.add(text, ["hooks", event], None, group)
        return text

    def uninstall(self, text: str) -> str:
        new = text
        for event in self.matchers if text.strip() else ():
            new = self._without(new, event)
        return "" if new != text and new.strip() == "{}" else new

    def _own(self, text: str, event: str) -> list[tuple[int, int, str]]:
        return [
            (group, at, hook["command"])
            for group, entry in enumerate(_found(text, ["hooks", event], list))
            if isinstance(entry, dict) and isinstance(entry.get("hooks"), list)
            for at, hook in enumerate(entry["hooks"])
            if isinstance(hook, dict)
            and re.search(rf"reflexion\S* hook {self.host}$", str(hook.get("command")))
        ]

    def _without(self, text: str, event: str) -> str:
        for group, at, _ in reversed(self._own(text, event)):
            alone = len(jsonc.loads(text)["hooks"][event][group]["hooks"]) == 1
            path: jsonc.Path = ["hooks", event, group, "hooks", at]
            text = _pruned(jsonc.remove(text, path[:3] if alone else path), ["hooks", event])
        return text


@dataclass(frozen=True)
class TomlServer:
    """A table is appended or cut out as text, and the parser checks that nothing else changed."""

    entry: dict[str, Any]

    def install(self, text: str) -> str:
        old = _toml_servers(text).get("reflexion", {})
        if old.get("command") == self.entry["command"]:
            return text
        if old.keys() - self.entry.keys():
            raise Theirs("its reflexion server has settings of your own")
        newline, text = "\r\n" if "\r\n" in text else "\n", self.uninstall(text)
        lines = [f"{key} = {json.dumps(v, ensure_ascii=False)}" for key, v in self.entry.items()]
        text = newline.join([*[text] * bool(text), "[mcp_servers.reflexion]", *lines, ""])
        _toml_servers(text)  # an inline `mcp_servers = {…}` takes no further table
        return text

    def uninstall(self, text: str) -> str:
        servers = _toml_servers(text)
        if servers.pop("reflexion", None) is None:
            return text
        text = _TOML_TABLE.sub("", text)
        if _toml_servers(text) != servers:
            raise Theirs("its reflexion server is written in a form of your own")
        return text


def _toml_servers(text: str) -> dict[str, Any]:
    servers = tomllib.loads(text.removeprefix("\ufeff")).get("mcp_servers", {})
    if not isinstance(servers, dict) or not isinstance(servers.get("reflexion", {}), dict):
        raise ValueError("mcp_servers must be a table of tables")
    return servers


def _checksum(content: str) -> str:
    return hashlib.sha256(content.encode()).hexdigest()[:8]


def _found(text: str, path: list[str], kind: type) -> Any:
    """The object or list at `path`, which is empty if it is missing."""
    value = jsonc.loads(text)
    for depth, key in enumerate(path):
        if not isinstance(value, dict):
            raise ValueError(f"{'.'.join(path[:depth]) or 'its top level'} must be an object")
        if key not in value:
            return kind()
        value = value[key]
    if not isinstance(value, kind):
        raise ValueError(f"{'.'.join(path)} must be {'a list' if kind is list else 'an object'}")
    return value


def _with(text: str, path: list[str], kind: type) -> str:
    _found(text, path, kind)
    for depth, key in enumerate(path):
        if key not in _found(text, path[:depth], dict):
            text = jsonc.add(text, path[:depth], key, kind() if key == path[-1] else {})
    return text


def _pruned(text: str, path: list[str]) -> str:
    """Without the containers on `path` that now hold nothing, not even a comment."""
    for depth in range(len(path), 0, -1):
        if jsonc.source(text, path[:depth]) in ("{}", "[]"):
            text = jsonc.remove(text, path[:depth])
    return text
