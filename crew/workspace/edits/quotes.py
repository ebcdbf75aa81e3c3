"""Finds the place that a model quoted, exactly or at another indent, and never by likeness."""

from difflib import SequenceMatcher
from typing import NamedTuple

from memory_store.errors import ReflexionError

MAX_SHOWN_CHARS = 500  # of one line
MAX_COMPARED_CHARS = 200
MAX_NEAREST_LINES = 30


class Place(NamedTuple):
    """Lines that equal a quote once its indent is exchanged for the file's."""

    start: int
    quote_indent: str
    file_indent: str


def replace(text: str, old: str, new: str, *, everywhere: bool = False) -> str:
    """Replace the one place where `old` stands, exactly or with every line shifted alike.

    With `everywhere`, replace each place where it stands exactly.
    """
    old = old.replace("\r\n", "\n")
    new = new.replace("\r\n", "\n")
    if not old.strip():
        raise ReflexionError("`old` is empty. Quote the lines to replace, or use write_file.")
    exact = text.count(old)
    if exact == 1 or (exact and everywhere):
        return text.replace(old, new)
    if exact:
        raise ReflexionError(
            f"`old` stands in {exact} places. Quote more lines, or set replace_all to change all."
        )

    lines = text.split("\n")
    quote = old.strip("\n").split("\n")
    places = _places(lines, quote)
    if len(places) == 1:
        [place] = places
        lines[place.start : place.start + len(quote)] = _shifted(new, place)
        return "\n".join(lines)
    if places:
        raise ReflexionError(f"`old` stands in {len(places)} places. Quote more lines.")
    raise ReflexionError(f"`old` is not in the file. The nearest lines:\n{_nearest(lines, quote)}")


def numbered(lines: list[str], first: int) -> str:
    return "\n".join(
        f"{number}\t{line[:MAX_SHOWN_CHARS]}" for number, line in enumerate(lines, first)
    )


def _places(lines: list[str], quote: list[str]) -> list[Place]:
    bare_lines = [line.lstrip() for line in lines]
    bare_quote = [line.lstrip() for line in quote]
    quote_indent = _least_indent(quote)
    places = []
    for start, line in enumerate(bare_lines):
        end = start + len(quote)
        if line != bare_quote[0] or bare_lines[start:end] != bare_quote:
            continue
        file_indent = _least_indent(lines[start:end])
        if _dedented(lines[start:end], file_indent) == _dedented(quote, quote_indent):
            places.append(Place(start, quote_indent, file_indent))
    return places


def _least_indent(lines: list[str]) -> str:
    return min((line.removesuffix(line.lstrip()) for line in lines if line.strip()), key=len)


def _dedented(lines: list[str], indent: str) -> list[str]:
    return [line.removeprefix(indent) for line in lines if line.strip()]


def _shifted(new: str, place: Place) -> list[str]:
    if not new:
        return []
    return [
        place.file_indent + line.removeprefix(place.quote_indent) if line.strip() else line
        for line in new.strip("\n").split("\n")
    ]


def _nearest(lines: list[str], quote: list[str]) -> str:
    """The lines around the one that is most like the quote's longest line."""
    longest = max(quote, key=lambda line: len(line.strip()))
    matcher = SequenceMatcher(None, "", longest.strip()[:MAX_COMPARED_CHARS])

    def likeness(at: int) -> float:
        matcher.set_seq1(lines[at].strip()[:MAX_COMPARED_CHARS])
        return matcher.ratio()

    best = max(range(len(lines)), key=likeness)
    start = max(0, best - quote.index(longest) - 1)
    end = start + min(len(quote), MAX_NEAREST_LINES) + 2
    return numbered(lines[start:end], start + 1)
