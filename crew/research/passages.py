"""Cuts files into passages, and finds the ones that share most words with a query."""

import re
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from crew.research.results import SearchResult, encodable
from memory_store.recall.query import spaced, words
from memory_store.redact import redact

MAX_LINES = 20
MAX_CHARS = 800
MAX_INDEXED_CHARS = 4 * MAX_CHARS  # one long line can make a passage of any size
MAX_HEADING_CHARS = 80
MIN_PREFIX_CHARS = 4  # a shorter word would be the start of too many others
CANDIDATES_PER_RESULT = 10

# How much a word counts in each part of a passage.
NAME_WEIGHT = 2
FIRST_LINE_WEIGHT = 3
BODY_WEIGHT = 1

_HEADING_OR_DEFINITION = re.compile(
    r"#{1,6} \S"
    r"| {0,4}(?:(?:export|default|declare|pub|async) )*"
    r"(?:def|class|function|fn|func|interface) (?P<name>\w*)"
)
_CAMEL_CASE_HUMP = re.compile(r"(?<=[a-z])[A-Z][a-z]+")  # "Refund" in roundRefund


def passages(text: str) -> Iterator[tuple[int, int]]:
    """Yield the start and end line of each passage, counted from 0.

    A passage ends when it is full, or before a heading or a definition.
    """
    lines = text.split("\n")
    start = 0
    size = 0
    for number, line in enumerate(lines):
        full = number - start >= MAX_LINES or size + len(line) > MAX_CHARS
        if size and (full or _opens_section(line, lines[number - 1])):
            yield start, number
            size = 0
        if not size:  # blank lines before a passage are left out
            start = number
        size += len(line.strip())
    if size:
        yield start, len(lines)


def _opens_section(line: str, previous: str) -> bool:
    """Whether the line is the first of one or more headings or definitions in a row."""
    return bool(_HEADING_OR_DEFINITION.match(line)) and not _HEADING_OR_DEFINITION.match(previous)


@dataclass(frozen=True, slots=True)
class _FilePassage:
    """Some lines of a file. Redacting is slow, so it waits until a search finds them."""

    path: str
    file_text: str
    start: int
    end: int

    def as_result(self) -> SearchResult:
        # The whole file is redacted, because a key may span two passages.
        lines = redact(self.file_text).split("\n")[self.start : self.end]
        heading = lines[0].strip().lstrip("# ")[:MAX_HEADING_CHARS]
        _, _, file_name = self.path.rpartition("/")
        return SearchResult(
            url=f"{self.path}:{self.start + 1}",
            title=f"{file_name}: {heading}",
            text="\n".join(lines).rstrip(),
        )


class PassageIndex:
    """A keyword index in memory. Only one thread at a time may use it."""

    def __init__(self) -> None:
        self._db = sqlite3.connect(":memory:", check_same_thread=False)
        self._db.execute(
            "CREATE VIRTUAL TABLE passage USING fts5(name, first_line, body, content='', "
            "tokenize=\"porter unicode61 categories 'L* N* M*'\")"
        )
        self.entries: list[tuple[SearchResult | _FilePassage, str]] = []  # and its first line

    def add_files(self, files: Iterable[tuple[str, str]], common_prefix: str = "") -> None:
        """Add each (path, text). The words of the paths' `common_prefix` are not searched."""
        for path, text in files:
            lines = text.split("\n")
            name = path.removeprefix(common_prefix)
            for start, end in passages(text):
                body = "\n".join(lines[start:end])
                self._insert(_FilePassage(path, text, start, end), name, body)

    def add(self, result: SearchResult) -> None:
        self._insert(result, result.title, result.text)

    def search(self, query: str, limit: int) -> list[SearchResult]:
        wanted = words(_searchable(query))
        if not wanted:
            return []
        any_word = " OR ".join(_search_term(word) for word in wanted)
        found = self._db.execute(
            "SELECT rowid FROM passage(?) ORDER BY bm25(passage, ?, ?, ?) LIMIT ?",
            [any_word, NAME_WEIGHT, FIRST_LINE_WEIGHT, BODY_WEIGHT, CANDIDATES_PER_RESULT * limit],
        )
        entries = [self.entries[row] for (row,) in found]
        # Where a name is defined says more than where it is used.
        entries.sort(key=lambda entry: _defines(entry[1], wanted), reverse=True)
        best = (entry for entry, _ in entries[:limit])
        return [entry if isinstance(entry, SearchResult) else entry.as_result() for entry in best]

    def close(self) -> None:
        self._db.close()

    def _insert(self, entry: SearchResult | _FilePassage, name: str, body: str) -> None:
        body = body[:MAX_INDEXED_CHARS]
        first_line, _, _ = body.partition("\n")
        self._db.execute(
            "INSERT INTO passage (rowid, name, first_line, body) VALUES (?, ?, ?, ?)",
            [len(self.entries), _searchable(name), _searchable(first_line), _searchable(body)],
        )
        self.entries.append((entry, first_line))


def _defines(line: str, wanted: Sequence[str]) -> bool:
    """Whether the line defines a name that is made of wanted words only."""
    found = _HEADING_OR_DEFINITION.match(line)
    name_words = set(words(_searchable(found["name"] or ""))) if found else set()
    return bool(name_words) and name_words.issubset(wanted)


def _search_term(word: str) -> str:
    """Quote the word, so that it is no operator. As a prefix, "slug" also finds slugify."""
    return f'"{word}"*' if len(word) >= MIN_PREFIX_CHARS else f'"{word}"'


def _searchable(text: str) -> str:
    """Return the text with the parts of camelCase names added as words."""
    with_humps = " ".join([text, *_CAMEL_CASE_HUMP.findall(text)])
    return encodable(spaced(with_humps))
