"""Our MCP server's table and settings in a TOML file of the user's. Every other byte stays.

tomlkit writes the table, but is not given the user's file: it refuses a BOM, adds LF lines to a
CRLF file, reorders arrays of tables, and deletes the comments that follow a deleted table. So the
table is appended or cut out as text, and a parser checks that no other server changed.
"""

import re
import tomllib
from dataclasses import dataclass, field
from typing import Any

import tomlkit

from reflexion.hosts.install import starting
from reflexion.hosts.install.edits import BOM, Theirs

_HEADER = r"\[mcp_servers\.reflexion[].].*\n?"  # also of a table within it, such as `.env`
_COMMENT_OR_BLANK_LINE = r"[ \t]*(?:#.*)?\r?\n"
_KEY_LINE = r"[ \t]*[^[#\s].*\n?"
# It ends at its last key, since the comments after that are about what follows.
_TABLE = rf"{_HEADER}(?:(?:{_COMMENT_OR_BLANK_LINE})*{_KEY_LINE})*+"
# `install` puts a line break before the table. It goes too, unless two lines would be joined.
_TABLE_AT_THE_END = rf"\r?\n{_TABLE}\Z"
_TABLE_ELSEWHERE = rf"^(?:\r?\n)?{_TABLE}"
_OUR_TABLE = re.compile(f"{_TABLE_AT_THE_END}|{_TABLE_ELSEWHERE}", re.MULTILINE)
_OUR_KEYS = re.compile(
    rf"^\[mcp_servers\.reflexion].*\n(?:(?:{_COMMENT_OR_BLANK_LINE})*{_KEY_LINE})*+", re.MULTILINE
)
_PROGRAM_LINES = re.compile(r"^[ \t]*(?:command|args) *=(?s: *\[[^]]*)?.*\n?", re.MULTILINE)
_MARK = "# set by `reflexion install`"
_FILE_START = re.compile(rf"{BOM}?(?:#:.*\n)*")  # a `#:schema` line must stay first


@dataclass(frozen=True)
class TomlSetting:
    """A top-level number, unless the user has set it. It goes first, to stand before any table."""

    name: str
    value: int

    def install(self, text: str) -> str:
        if self.name in tomllib.loads(text.removeprefix(BOM)):
            return text
        line = self._line + _newline_of(text)
        return _FILE_START.sub(lambda start: start[0] + line, text, count=1)

    def uninstall(self, text: str) -> str:
        return re.sub(rf"{re.escape(self._line)}\r?\n", "", text, count=1)

    @property
    def _line(self) -> str:
        return f"{self.name} = {self.value} {_MARK}"


@dataclass(frozen=True)
class TomlServer:
    entry: dict[str, Any]
    options: dict[str, Any] = field(default_factory=dict)  # added unless the user has set them

    def install(self, text: str) -> str:
        old = _servers(text).get("reflexion", {})
        newline = _newline_of(text)
        missing = {name: value for name, value in self.options.items() if name not in old}
        if starting.serves_as(old, self.entry):
            return _with_keys(text, missing, newline) if missing else text
        if old:
            text = _OUR_KEYS.sub(lambda table: _PROGRAM_LINES.sub("", table[0]), text)
            return _with_keys(text, self.entry | missing, newline)
        table = tomlkit.dumps({"mcp_servers": {"reflexion": self.entry | self.options}})
        if text:
            text += newline
        text += table.replace("\n", newline)
        _servers(text)  # raises after an inline `mcp_servers = {…}`, which takes no further table
        return text

    def uninstall(self, text: str) -> str:
        servers = _servers(text)
        if "reflexion" not in servers:
            return text
        del servers["reflexion"]
        text = _OUR_TABLE.sub("", text)
        if _servers(text) != servers:
            raise Theirs("its reflexion server is written in a form of your own")
        return text


def _newline_of(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def _with_keys(text: str, keys: dict[str, Any], newline: str) -> str:
    """Add keys at the end of our table."""
    table = _OUR_KEYS.search(text)
    if not table:
        raise Theirs("its reflexion server is written in a form of your own")
    before, after = text[: table.end()], text[table.end() :]
    if not before.endswith("\n"):
        before += newline
    text = before + tomlkit.dumps(keys).replace("\n", newline) + after
    _servers(text)  # raises if a value that spans lines was taken for the table's end
    return text


def _servers(text: str) -> dict[str, Any]:
    """Return the MCP servers by name. Raises ValueError if the file cannot be read."""
    servers = tomllib.loads(text.removeprefix(BOM)).get("mcp_servers", {})
    if not isinstance(servers, dict) or not isinstance(servers.get("reflexion", {}), dict):
        raise ValueError("mcp_servers must be a table of tables")
    return servers
