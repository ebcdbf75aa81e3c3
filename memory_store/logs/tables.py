"""Patterns that are compiled only when a line needs them.

Compiling a pattern costs a hook more than reading a whole log with it. So nothing is compiled on
import, and a row is compiled only once a line holds its cue: the longest plain text in its pattern.
"""

import re
from functools import cached_property

_GAP = "\0"  # stands for a part of a pattern that is not plain text
_NOT_PLAIN = (
    r"\\(?:u....|x..|.)"  # an escape
    r"|\[(?:\\.|[^]])*]"  # a set of characters
    r"|[^()]?(?:[?*]|\{.*?})"  # a count, with the character that it may leave out
    r"|[.$+]"
)
_INNERMOST_GROUP = r"\([^()]*\)"


class Table:
    """Patterns that are tried one by one. Each keeps any `|` inside a group."""

    def __init__(self, *rows: str) -> None:
        self._rows = rows

    def match(self, text: str) -> re.Match[str] | None:
        """Return the match of the first row that fits the start of the text."""
        for cue, pattern in self._cued:
            if cue in text and (found := pattern.compiled.match(text)):
                return found
        return None

    @cached_property
    def _cued(self) -> list[tuple[str, "Lazy"]]:
        plain = re.sub(_NOT_PLAIN, _GAP, "\n".join(self._rows))
        groups = 1
        while groups:
            plain, groups = re.subn(_INNERMOST_GROUP, _GAP, plain)
        cues = [max(row.split(_GAP), key=len) for row in plain.split("\n")]
        return list(zip(cues, map(Lazy, self._rows), strict=True))


class Lazy:
    """One pattern, which is compiled on first use."""

    def __init__(self, pattern: str) -> None:
        self._pattern = pattern

    @cached_property
    def compiled(self) -> re.Pattern[str]:
        return re.compile(self._pattern)

    def match(self, text: str) -> re.Match[str] | None:
        return self.compiled.match(text)
