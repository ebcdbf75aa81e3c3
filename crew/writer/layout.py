"""How a page is laid out, so that the block can look the same. Pure."""

import re
from collections import Counter
from dataclasses import dataclass
from statistics import median_low

from crew.writer import rst
from crew.writer.prose import Heading, Prose

DEFAULT_LEVEL = 2
DEEPEST_LEVEL = 5  # which leaves one for the subheadings
UNDERLINES = {1: "=", 2: "-"}
NARROWEST = 40
RAGGED_CHARS = 15  # how far the lines of wrapped prose differ in length
SHARE_WITHIN_MARGIN = 0.8  # of the full lines; the others may have strayed past it
FEWEST_LONG_LINES = 2  # that show a page not to keep to a stated width
FEWEST_CAPITALISED = 2  # words in headings, that show a page to use title case

SHORT_WORD = 3  # which title case leaves as it is

_ENDS_BY_CHOICE = re.compile(r"(?:[.!?:。][*_)\"']*| {2}|\\|>)$")


@dataclass(frozen=True)
class Layout:
    width: int | None = None  # None for a page that is not wrapped
    tolerance: int = 0  # by how much a formatter's lines may pass a width that was only measured
    bullet: str = "-"
    level: int = DEFAULT_LEVEL
    underlined: bool = False
    closed: bool = False
    title_case: bool = False
    rst_underlines: str = ""  # of sections and subsections, on a page in reStructuredText

    def heading(self, text: str, depth: int = 0) -> list[str]:
        """Return the lines of a heading, `depth` levels below the page's sections."""
        if self.rst_underlines:
            title = rst.from_markdown(text)
            return [title, self.rst_underlines[depth] * len(title)]
        level = self.level + depth
        if self.underlined and level in UNDERLINES:
            return [text, UNDERLINES[level] * len(text)]
        hashes = "#" * level
        return [f"{hashes} {text} {hashes}" if self.closed else f"{hashes} {text}"]

    def cased(self, text: str) -> str:
        """Return a heading's text with capitals where the page's headings have them."""
        if not self.title_case:
            return text
        return " ".join(
            word.capitalize() if _takes_capital(word) else word for word in text.split()
        )

    def overlong_lines(self, text: str) -> int:
        if self.width is None:
            return 0
        return sum(len(line) > self.width + self.tolerance for line in text.splitlines())


def layout_of(prose: Prose, name: str = "", stated: int | None = None) -> Layout:
    """Return the page's layout. `stated` is the width that the project's tools ask of it."""
    measured = _measured_width(prose)
    if stated and not measured and _lines_over(stated, prose) >= FEWEST_LONG_LINES:
        stated = None
    width = min(filter(None, (measured, stated)), default=None)
    sections = prose.sections
    examples = sections or prose.headings
    bullets = Counter(prose.bullets or ["-"])
    return Layout(
        width=width,
        tolerance=stated - width if stated and width else RAGGED_CHARS,
        bullet=max(bullets, key=bullets.__getitem__),
        level=min(sections[0].level, DEEPEST_LEVEL) if sections else DEFAULT_LEVEL,
        underlined=bool(examples) and examples[0].underlined,
        closed=bool(examples) and examples[0].closed,
        title_case=_is_title_case(sections),
        rst_underlines=rst.underlines(prose.text) if rst.is_rst(name) else "",
    )


def _is_title_case(headings: list[Heading]) -> bool:
    later_words = [word for heading in headings for word in heading.text.split()[1:]]
    capitalised = sum(word.istitle() for word in later_words)
    lower = sum(map(_takes_capital, later_words))
    return capitalised >= FEWEST_CAPITALISED and capitalised > 2 * lower


def _takes_capital(word: str) -> bool:
    return word.isalpha() and word.islower() and len(word) > SHORT_WORD


def _measured_width(prose: Prose) -> int | None:
    """Return the page's right margin, or None if it is not wrapped."""
    broken = [
        len(line)
        for lines in prose.paragraphs
        for line in lines[:-1]
        if len(line) >= NARROWEST and _could_wrap(line) and not _ENDS_BY_CHOICE.search(line)
    ]
    if not broken:
        return None
    usual = median_low(broken)
    farthest = usual + RAGGED_CHARS
    if _lines_over(farthest, prose) > len(broken):
        return None
    full = sorted(length for length in _line_lengths(prose) if usual <= length <= farthest)
    return full[round(SHARE_WITHIN_MARGIN * (len(full) - 1))]


def _lines_over(width: int, prose: Prose) -> int:
    return sum(length > width for length in _line_lengths(prose))


def _line_lengths(prose: Prose) -> list[int]:
    return [len(line) for lines in prose.paragraphs for line in lines if _could_wrap(line)]


def _could_wrap(line: str) -> bool:
    return "://" not in line and " " in line.strip()
