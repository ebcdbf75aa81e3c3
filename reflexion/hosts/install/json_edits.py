"""Our MCP server and our hooks in a JSON file of the user's."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from reflexion.hosts.install import jsonc, starting

HOOK_TIMEOUT_SECONDS = 10
STOP_TIMEOUT_SECONDS = 600  # the gate keeps to its own, lower limits
_BLANK = "{}\n"
# What earlier releases installed. Any other matcher on a hook of ours is the user's choice.
_OUTDATED_MATCHERS = (
    "Bash",
    "Edit|MultiEdit|Write",
    "apply_patch",
    "^(Bash|mcp__.*reflexion.*remember)$",
    "^(Bash|Edit|MultiEdit|Write|mcp__.*reflexion.*remember)$",
    "^(Bash|apply_patch|mcp__.*reflexion.*remember)$",
)


@dataclass(frozen=True)
class JsonServer:
    section: str  # the key that holds the servers
    entry: dict[str, Any]
    blank: str = _BLANK  # what a new file starts as
    options: dict[str, Any] = field(default_factory=dict)  # added unless the user has set them

    def install(self, text: str) -> str:
        if not text.strip():
            text = self.blank
        text = _with_container(text, [self.section], dict)
        old = _container(text, [self.section], dict).get("reflexion")
        if old is None:
            return jsonc.add(text, [self.section], "reflexion", self.entry | self.options)
        if not isinstance(old, dict):
            return text
        if not starting.serves_as(old, self.entry):
            # Only the program changes. What the user added to the entry stays.
            text = jsonc.remove(text, [self.section, "reflexion"])
            text = jsonc.add(text, [self.section], "reflexion", old | self.entry)
        for name, value in self.options.items():
            if name not in old:
                text = jsonc.add(text, [self.section, "reflexion"], name, value)
        return text

    def uninstall(self, text: str) -> str:
        if not text.strip() or "reflexion" not in _container(text, [self.section], dict):
            return text
        text = jsonc.remove(text, [self.section, "reflexion"])
        text = _without_empty_containers(text, [self.section])
        return "" if text.split() == self.blank.split() else text


@dataclass(frozen=True)
class JsonItems:
    """Strings in lists, each by its list's path."""

    items: tuple[tuple[list[str], str], ...]

    def install(self, text: str) -> str:
        text = text if text.strip() else _BLANK
        for path, item in self.items:
            if item not in _container(text, path, list):
                text = jsonc.add(_with_container(text, path, list), path, None, item)
        return text

    def uninstall(self, text: str) -> str:
        new = text
        for path, item in self.items if text.strip() else ():
            if item in (listed := _container(new, path, list)):
                new = jsonc.remove(new, [*path, listed.index(item)])
                new = _without_empty_containers(new, path)
        return "" if new != text and new.strip() == "{}" else new


class _Hook(NamedTuple):
    """A hook of ours in a file. An event lists groups, and a group lists hooks."""

    group: int
    position: int
    matcher: object
    fields: dict[str, Any]


@dataclass(frozen=True)
class JsonHooks:
    host: str
    command: str
    matchers: dict[str, str]  # by event

    def install(self, text: str) -> str:
        if not text.strip():
            text = _BLANK
        for event in self.matchers:
            installed = self._our_hooks(text, event)
            if not self._is_current(installed) or _is_too_short(event, installed[0].fields):
                text = self._without_our_hooks(text, event)
                text = _with_container(text, ["hooks", event], list)
                text = jsonc.add(text, ["hooks", event], None, self._group(event, installed))
        return text

    def uninstall(self, text: str) -> str:
        if not text.strip():
            return text
        new = text
        for event in self.matchers:
            new = self._without_our_hooks(new, event)
        emptied = new != text and new.strip() == "{}"
        return "" if emptied else new

    def commands(self, text: str) -> list[str]:
        """Return our hooks' commands as the file has them, each once."""
        hooks = [x for event in self.matchers for x in self._our_hooks(text or _BLANK, event)]
        return list(dict.fromkeys(hook.fields["command"] for hook in hooks))

    def _is_current(self, installed: list[_Hook]) -> bool:
        if [hook.fields["command"] for hook in installed] != [self.command]:
            return False
        return installed[0].matcher not in _OUTDATED_MATCHERS

    def _group(self, event: str, replaced: list[_Hook]) -> dict[str, object]:
        hook = {"type": "command", "command": self.command, "timeout": HOOK_TIMEOUT_SECONDS}
        if replaced:  # the user may have changed its timeout
            hook |= replaced[0].fields | {"command": self.command}
        if _is_too_short(event, hook):
            hook["timeout"] = STOP_TIMEOUT_SECONDS
        matcher = replaced[0].matcher if replaced else None
        if not matcher or matcher in _OUTDATED_MATCHERS:
            matcher = self.matchers[event]
        return {"matcher": matcher, "hooks": [hook]} if matcher else {"hooks": [hook]}

    def _our_hooks(self, text: str, event: str) -> list[_Hook]:
        """Return the event's hooks that call reflexion, however they start the program."""
        our_command = re.compile(rf"reflexion\S* hook {self.host}\b")
        found = []
        for number, group in enumerate(_container(text, ["hooks", event], list)):
            if not (isinstance(group, dict) and isinstance(group.get("hooks"), list)):
                continue
            for position, hook in enumerate(group["hooks"]):
                if isinstance(hook, dict) and our_command.search(str(hook.get("command"))):
                    found.append(_Hook(number, position, group.get("matcher"), hook))
        return found

    def _without_our_hooks(self, text: str, event: str) -> str:
        for hook in reversed(self._our_hooks(text, event)):  # so that positions stay valid
            group = _container(text, ["hooks", event], list)[hook.group]
            path: list[str | int] = ["hooks", event, hook.group]
            if len(group["hooks"]) > 1:  # the user's own hooks share the group
                path += ["hooks", hook.position]
            text = _without_empty_containers(jsonc.remove(text, path), ["hooks", event])
        return text


def _is_too_short(event: str, hook: Mapping[str, object]) -> bool:
    return event.endswith("Stop") and hook.get("timeout") == HOOK_TIMEOUT_SECONDS


def _container(text: str, path: list[str], kind: type) -> Any:
    """Return the dict or list at `path`, or an empty one if it is missing."""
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


def _with_container(text: str, path: list[str], kind: type) -> str:
    """Add whatever is missing on the way to a dict or list at `path`."""
    _container(text, path, kind)  # raises if something else stands there
    for depth, key in enumerate(path):
        parent = path[:depth]
        if key not in _container(text, parent, dict):
            text = jsonc.add(text, parent, key, kind() if key == path[-1] else {})
    return text


def _without_empty_containers(text: str, path: list[str]) -> str:
    """Remove the containers on `path` that hold nothing, not even a comment."""
    for depth in range(len(path), 0, -1):
        if jsonc.source(text, path[:depth]) in ("{}", "[]"):
            text = jsonc.remove(text, path[:depth])
    return text
