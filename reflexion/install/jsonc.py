"""Adds and removes one value in JSON with comments. Every other byte stays as it is. Pure."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

_TOKEN = re.compile(
    r'(?s)([\s\ufeff]+|//[^\r\n]*|/\*.*?\*/)|"(?:[^"\\\n]|\\.)*+"|[{}\[\],:]|[^\s{}\[\],:"/]+|.'
)
Path = Sequence[str | int]


@dataclass
class _Node:
    value: Any
    opens: int
    end: int
    start: int  # with its key, in an object
    comma: int = 0  # where the comma after it stands, if there is one
    members: dict[str | int, "_Node"] = field(default_factory=dict)


def loads(text: str) -> Any:
    """Raises ValueError, with the line, for what is not JSON even with comments allowed."""
    return _parse(text).value


def source(text: str, path: Path) -> str:
    node = _at(text, path)
    return text[node.opens : node.end]


def add(text: str, path: Path, key: str | None, value: object) -> str:
    """Append to the object at `path`, or with no key to the list there."""
    parent = _at(text, path)
    last = max(parent.members.values(), key=lambda node: node.start, default=None)
    newline = "\r\n" if "\r\n" in text else "\n"
    step = found[1] if (found := re.search(r'\n([ \t]+)"', text)) else "  "
    outer = _indent(text, parent.opens)
    at = len(text[: parent.end - 1].rstrip())  # after any comment that ends the last line
    inline = last and "\n" not in text[parent.opens : parent.end]
    entry = f"{json.dumps(key)}: " * (key is not None)
    entry += json.dumps(value, indent=None if inline else step, ensure_ascii=False)
    entry += "," * bool(last and last.comma)
    if inline:
        entry = f" {entry}"
    else:
        own_line = last and "\n" in text[parent.opens : last.start]
        inner = _indent(text, last.start) if last and own_line else outer + step
        entry = f"\n{entry}".replace("\n", newline + inner)
        entry += (newline + outer) * (not last and "\n" not in text[at : parent.end])
    text = text[:at] + entry + text[at:]
    return text[: last.end] + "," + text[last.end :] if last and not last.comma else text


def remove(text: str, path: Path) -> str:
    """The reverse of `add`."""
    parent = _at(text, path[:-1])
    node = parent.members[path[-1]]
    before = text[: node.start].rstrip(" \t")
    after = text[node.end : node.comma] + text[node.comma + 1 :] if node.comma else text[node.end :]
    if re.match(r"[ \t]*\r?\n", after):
        before = before.removesuffix("\n").removesuffix("\r")
    elif before.endswith("\n"):
        before = text[: node.start]
    earlier = [other.comma for other in parent.members.values() if other.start < node.start]
    if earlier and not node.comma:
        before = before[: max(earlier)] + before[max(earlier) + 1 :]
    if len(before) == parent.opens + 1 and after.lstrip()[0] in "}]":
        after = after.lstrip()
    return before + after


def _indent(text: str, at: int) -> str:
    line = text[text.rfind("\n", 0, at) + 1 : at]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _at(text: str, path: Path) -> _Node:
    node = _parse(text)
    for step in path:
        node = node.members[step]
    return node


def _parse(text: str) -> _Node:
    tokens = (token for token in _TOKEN.finditer(text) if not token[1])
    try:
        root = _node(next(tokens), tokens)
    except StopIteration:
        raise ValueError("it ends before its last bracket is closed") from None
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    for extra in tokens:
        raise _unexpected(extra)
    return root


def _node(token: re.Match[str], tokens: Iterator[re.Match[str]]) -> _Node:
    node = _Node(None, token.start(), token.end(), token.start())
    if not (closer := {"{": "}", "[": "]"}.get(token[0])):
        try:
            node.value = json.loads(token[0])
        except ValueError:
            raise _unexpected(token) from None
        return node
    token = next(tokens)
    while token[0] != closer:
        key, start = len(node.members), token.start()
        if closer == "}":
            if token[0][0] != '"' or next(tokens)[0] != ":":
                raise _unexpected(token)
            key, token = _node(token, tokens).value, next(tokens)
        member = node.members[key] = _node(token, tokens)
        member.start, token = start, next(tokens)
        if token[0] == ",":
            member.comma, token = token.start(), next(tokens)
        elif token[0] != closer:
            raise _unexpected(token)
    values = {key: member.value for key, member in node.members.items()}
    node.value, node.end = values if closer == "}" else list(values.values()), token.end()
    return node


def _unexpected(token: re.Match[str]) -> ValueError:
    line = token.string.count("\n", 0, token.start()) + 1
    return ValueError(f"line {line} has an unexpected {token[0][:20]!r}")
