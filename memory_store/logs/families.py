"""Finds the places in a huge output that may tell of a failure, and sorts them into families.

A line's shape is its text in lower case, without digits. Each shape is examined only once. Where
every line differs, that is still too slow, so each complaint gets a share of that work. A block
of lines is passed over once all of its complaints have spent their share.
"""

import re
import string
from collections import Counter
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

import re2

MAX_FAMILIES = 300
MAX_PLACES = 5000  # of one family
MAX_CALM_PLACES = 30
MAX_UNUSUAL_PLACES = 300
MAX_REMEMBERED_SHAPES = 100_000
BYTES_FOR_A_COMPLAINT = 1 << 20  # of new shapes
BLOCK_BYTES = 2000
WORDING_BYTES = 24

# Of two that start alike, the longer comes first.
_COMPLAINTS = [
    *("error:", "error", "err!", "exception:", "exception", "traceback", "assert", "expected"),
    *("failed:", "failed", "failure", "failing", "fail:", "fail", "not ok", "✖", "✗", "✕", "●"),
    *("fatal", "panic", " fault", "segfault", "abort", "killed", "timed out"),
    *("***", "____ ", ":: "),
    *("not found", "no such", "cannot", "could not", "unable to", "undefined", "denied", "refused"),
    *("went wrong", "unresolved", "fehler", "erreur", "ошибка", "エラー", "错误"),
    *(" passed ", " passed,", " passed;", " passing", " skipped"),  # a runner's totals
    *("tests:", "tests run", "test result", "ran  test"),
]
_COMPLAINT = re.compile("|".join(map(re.escape, _COMPLAINTS)).encode())
_CALM = re.compile(rb"info\b|debug\b|warn|passed\b|\.\.\. ok|--- pass")
# The end of a class's name. The literal comes first, which makes the search far faster.
_ERROR_CLASS = re.compile(rb"E(?<=([A-Za-z]{3})E)(?:rror|xception)")
# A line, though very short ones are joined and very long ones are cut between words.
_PIECE = re.compile(rb"(?s:.{1,16})[^\n]{0,1000}[A-Za-z]{0,40}\n?")
_LOWER = bytes.maketrans(string.ascii_uppercase.encode(), string.ascii_lowercase.encode())
_DIGITS = string.digits.encode()
_LETTERS = string.ascii_lowercase.encode()


class Region(NamedTuple):
    start: int
    end: int


@dataclass
class Family:
    """The places that complain with the same words."""

    limit: int
    wordings: set[bytes] = field(default_factory=set)
    firsts: list[Region] = field(default_factory=list)  # each has a wording of its own
    repeats: list[Region] = field(default_factory=list)


class Scan:
    """The families and the unusual lines of a region of an output."""

    def __init__(self, output: bytes, region: Region) -> None:
        self.families: dict[object, Family] = {}
        self.unusual: list[Region] = []  # no known complaint, but the first of its shape
        self._family_of: dict[bytes, Family | None] = {}
        spent: Counter[object] = Counter()
        position = region.start
        while position < region.end:
            end = min(_block_end(output, position), region.end)
            block = output[position:end]
            complaints = _complaints_in(block)
            if any(spent[complaint] < BYTES_FOR_A_COMPLAINT for complaint in complaints):
                examined = self._read(block, position)
                spent.update(dict.fromkeys(complaints, examined))
            position = end

    def _read(self, block: bytes, position: int) -> int:
        """File each piece of the block, and return the size of the shapes that were new."""
        if len(self._family_of) > MAX_REMEMBERED_SHAPES:
            self._family_of.clear()
        examined = 0
        for piece in _PIECE.findall(block):
            shape = piece.translate(_LOWER, _DIGITS)
            following = position + len(piece)
            if shape in self._family_of:
                family = self._family_of[shape]
                if family and len(family.repeats) < family.limit:
                    family.repeats.append(Region(position, following))
            else:
                self._family_of[shape] = self._place(shape, position, following)
                examined += len(piece)
            position = following
        return examined

    def _place(self, shape: bytes, start: int, end: int) -> Family | None:
        """File the first piece of this shape, and return its family if it complains."""
        first = _COMPLAINT.search(shape)
        if not first:
            if len(self.unusual) < MAX_UNUSUAL_PLACES:
                self.unusual.append(Region(start, end))
            return None
        family = self._family(shape, first)
        wording = shape[first.start() : first.end() + WORDING_BYTES]
        if wording not in family.wordings and len(family.firsts) < family.limit:
            family.wordings.add(wording)
            family.firsts.append(Region(start, end))
        elif len(family.repeats) < family.limit:
            family.repeats.append(Region(start, end))
        return family

    def _family(self, shape: bytes, first: re.Match[bytes]) -> Family:
        complaints = frozenset(_COMPLAINT.findall(shape, first.start()))
        is_calm = bool(_CALM.search(shape))
        word_start = b""  # tells ImportError from AssertionError
        if not is_calm and len(self.families) < MAX_FAMILIES:
            before = shape[: first.start()]
            word_start = before[len(before.rstrip(_LETTERS)) :]
        key = (complaints, is_calm, word_start)
        if key not in self.families:
            self.families[key] = Family(MAX_CALM_PLACES if is_calm else MAX_PLACES)
        return self.families[key]


def _block_end(output: bytes, start: int) -> int:
    """Where the block ends: after a line, or else after a word."""
    least = start + BLOCK_BYTES
    line_end = output.find(b"\n", least, least + BLOCK_BYTES)
    word_end = output.find(b" ", least, least + BLOCK_BYTES)
    return line_end + 1 if line_end >= 0 else max(word_end, least)


def _complaints_in(block: bytes) -> set[object]:
    """What the block complains of. `ERROR` differs from `error`, and KeyError from TypeError."""
    words = _spellings().Match(block.translate(None, _DIGITS)) or ["none"]
    return {*words, *_ERROR_CLASS.findall(block)}


@cache
def _spellings() -> Any:
    """A matcher that lists, in one pass, the spellings of complaints that a text holds."""
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1  # an output need not be UTF-8
    matcher = re2.Set.SearchSet(options)
    for word in _COMPLAINTS:
        for spelling in {word, word.upper(), word.title(), word.capitalize()}:
            matcher.Add(re2.escape(spelling.encode()))
    matcher.Compile()
    return matcher
