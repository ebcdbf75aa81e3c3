"""What an installation does to one file: it turns the file's text into its new text.

An empty text stands for no file. What is not ours, or no longer as we wrote it, is left alone.
"""

import hashlib
import re
from dataclasses import dataclass
from typing import Protocol

BOM = "\ufeff"
_CHECKSUM_CHARS = 8
_STAMP = re.compile(r"(?m)^(?:#|//) Written by `reflexion install` \((?P<checksum>\w+)\)\..*\n")


class Theirs(Exception):
    """The file, or the entry in it, is the user's own. The message says so."""


class Edit(Protocol):
    def install(self, text: str) -> str: ...

    def uninstall(self, text: str) -> str: ...


@dataclass(frozen=True)
class Both:
    """Two edits of one file. They are taken out in the reverse order."""

    first: Edit
    second: Edit

    def install(self, text: str) -> str:
        return self.second.install(self.first.install(text))

    def uninstall(self, text: str) -> str:
        return self.first.uninstall(self.second.uninstall(text))


@dataclass(frozen=True)
class WholeFile:
    """A generated file. Its stamp tells an outdated one, which we replace, from an edited one."""

    content: str

    def install(self, text: str) -> str:
        _require_unedited(text)
        stamped = self._stamped()
        return text if _normalised(text) == stamped else stamped

    def uninstall(self, text: str) -> str:
        _require_unedited(text)
        return ""

    def _stamped(self) -> str:
        checksum = _checksum(self.content)
        stamp = f"Written by `reflexion install` ({checksum}). An edited copy is kept."
        if self.content.startswith("---\n"):  # in the front matter, which no model reads
            return self.content.replace("\n", f"\n# {stamp}\n", 1)
        return f"// {stamp}\n{self.content}"


def _require_unedited(text: str) -> None:
    text = _normalised(text)
    if not text:
        return
    stamp = _STAMP.search(text)
    if not stamp or stamp["checksum"] != _checksum(_STAMP.sub("", text, count=1)):
        raise Theirs("it is your own, or you have edited it")


def _normalised(text: str) -> str:
    """Undo what an editor or a checkout on Windows does to a file."""
    return text.removeprefix(BOM).replace("\r\n", "\n")


def _checksum(content: str) -> str:
    return hashlib.sha256(content.encode()).hexdigest()[:_CHECKSUM_CHARS]
