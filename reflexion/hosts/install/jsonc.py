"""Adds and removes one value in JSON with comments. Every other byte stays as it is. Pure."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

_SPACE_OR_COMMENT = r"[\s\ufeff]+|//[^\r\n]*|/\*.*?\*/"
_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_PUNCTUATION = r"[{}\[\],:]"
_BARE_WORD = r'[^\s{}\[\],:"/]+'  # a number, true, false or null
_TOKEN = re.compile(
    f"(?P<ignored>{_SPACE_OR_COMMENT})|{_STRING}|{_PUNCTUATION}|{_BARE_WORD}|.", re.DOTALL
)
_INDENTED_KEY = re.compile(r'\n(?P<indent>[ \t]+)"')
_LINE_END = re.compile(r"[ \t]*\r?\n")
_CLOSERS = {"{": "}", "[": "]"}
_DEFAULT_INDENT = "  "
_QUOTED_CHARS = 20

Path = Sequence[str | int]
_Token = re.Match[str]


@dataclass
class _Node:
    """A value, and its offsets in the text."""

    value: Any
    opens: int  # of the value itself
    end: int
    start: int  # of its key, in an object
    comma: int = 0  # of the comma after it, if there is one
    members: dict[str | int, "_Node"] = field(default_factory=dict)


def loads(text: str) -> Any:
    """Return the value. Raises ValueError, with the line, for what is not JSON with comments."""
    return _parse(text).value


def source(text: str, path: Path) -> str:
    """Return the text of the value at `path`."""
    node = _node_at(text, path)
    return text[node.opens : node.end]


def add(text: str, path: Path, key: str | None, value: object) -> str:
    """Append to the object at `path`, or with no key to the list there, in the file's own style."""
    parent = _node_at(text, path)
    last = max(parent.members.values(), key=lambda node: node.start, default=None)
    inline = last is not None and "\n" not in text[parent.opens : parent.end]
    entry = json.dumps(value, indent=None if inline else _indent_step(text), ensure_ascii=False)
    if key is not None:
        entry = f"{json.dumps(key)}: {entry}"
    if last and last.comma:  # the file has trailing commas
        entry += ","
    entry = f" {entry}" if inline else _on_own_lines(entry, text, parent, last)
    at = _end_of_contents(text, parent)
    text = text[:at] + entry + text[at:]
    if last and not last.comma:
        text = text[: last.end] + "," + text[last.end :]
    return text


def _on_own_lines(entry: str, text: str, parent: _Node, last: _Node | None) -> str:
    """Return the entry after a line break, indented as a member of `parent`."""
    newline = "\r\n" if "\r\n" in text else "\n"
    outer = _indent_at(text, parent.opens)
    if last and "\n" in text[parent.opens : last.start]:
        inner = _indent_at(text, last.start)
    else:
        inner = outer + _indent_step(text)
    entry = f"\n{entry}".replace("\n", newline + inner)
    closer_has_own_line = "\n" in text[_end_of_contents(text, parent) : parent.end]
    if not last and not closer_has_own_line:
        entry += newline + outer
    return entry


def remove(text: str, path: Path) -> str:
    """Remove the value at `path`, with its key and its comma. The reverse of `add`."""
    parent = _node_at(text, path[:-1])
    node = parent.members[path[-1]]
    after = text[node.end :]
    if node.comma:
        after = text[node.end : node.comma] + text[node.comma + 1 :]
    before = text[: node.start].rstrip(" \t")
    if _LINE_END.match(after):  # no empty line is left behind
        before = before.removesuffix("\n").removesuffix("\r")
    elif before.endswith("\n"):  # what follows on its line takes over its indent
        before = text[: node.start]
    earlier_commas = [other.comma for other in parent.members.values() if other.start < node.start]
    if earlier_commas and not node.comma:  # the member before it becomes the last
        comma = max(earlier_commas)
        before = before[:comma] + before[comma + 1 :]
    now_empty = len(before) == parent.opens + 1 and after.lstrip().startswith(("}", "]"))
    if now_empty:
        after = after.lstrip()
    return before + after


def _end_of_contents(text: str, container: _Node) -> int:
    """Return the offset after the container's last member or comment."""
    return len(text[: container.end - 1].rstrip())


def _indent_step(text: str) -> str:
    found = _INDENTED_KEY.search(text)
    return found["indent"] if found else _DEFAULT_INDENT


def _indent_at(text: str, at: int) -> str:
    line = text[text.rfind("\n", 0, at) + 1 : at]
    return line.removesuffix(line.lstrip(" \t"))


def _node_at(text: str, path: Path) -> _Node:
    node = _parse(text)
    for step in path:
        node = node.members[step]
    return node


def _parse(text: str) -> _Node:
    tokens = (token for token in _TOKEN.finditer(text) if not token["ignored"])
    try:
        root = _read_value(next(tokens), tokens)
    except StopIteration:
        raise ValueError("it ends before its last bracket is closed") from None
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    if extra := next(tokens, None):
        raise _unexpected(extra)
    return root


def _read_value(first: _Token, tokens: Iterator[_Token]) -> _Node:
    if first.group() in _CLOSERS:
        return _read_container(first, tokens)
    return _Node(_scalar(first), opens=first.start(), end=first.end(), start=first.start())


def _read_container(opener: _Token, tokens: Iterator[_Token]) -> _Node:
    closer = _CLOSERS[opener.group()]
    is_object = closer == "}"
    members: dict[str | int, _Node] = {}
    token = next(tokens)
    while token.group() != closer:
        if is_object:
            key: str | int = _read_key(token, tokens)
            member = _read_value(next(tokens), tokens)
            member.start = token.start()
        else:
            key = len(members)
            member = _read_value(token, tokens)
        members[key] = member
        token = next(tokens)
        if token.group() == ",":
            member.comma = token.start()
            token = next(tokens)
        elif token.group() != closer:
            raise _unexpected(token)
    values = {key: member.value for key, member in members.items()}
    value = values if is_object else list(values.values())
    return _Node(
        value, opens=opener.start(), end=token.end(), start=opener.start(), members=members
    )


def _read_key(token: _Token, tokens: Iterator[_Token]) -> str:
    """Return the key in `token`, and read the colon after it."""
    if not token.group().startswith('"') or next(tokens).group() != ":":
        raise _unexpected(token)
    return str(_scalar(token))


def _scalar(token: _Token) -> Any:
    try:
        return json.loads(token.group())
    except ValueError:
        raise _unexpected(token) from None


def _unexpected(token: _Token) -> ValueError:
    line = token.string.count("\n", 0, token.start()) + 1
    return ValueError(f"line {line} has an unexpected {token.group()[:_QUOTED_CHARS]!r}")
