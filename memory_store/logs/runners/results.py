"""What the readers return, and how they find a runner's part of a log."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

ASSERTION = "AssertionError"
EXCEPTION = r"(?:[A-Z]\w*)?(?:Error|Exception)\b"

_ADDRESS = re.compile(r"(?<= at )0x[0-9a-fA-F]+")
_COUNT = re.compile(r"\b(\d{1,12}) ([a-z]+)")
_THROWN = re.compile(rf"\s*(?:(?P<matcher>expect\(|assert\.)|(?P<name>{EXCEPTION}))")


@dataclass(order=True)
class Failure:
    name: str
    exception: str = ""  # the type that it failed with, where the runner says
    whole_file: bool = False  # as when it cannot be loaded, so that its tests do not run

    def __post_init__(self) -> None:
        self.name = _ADDRESS.sub("0x", self.name)  # a parameter's differs in every run


@dataclass(frozen=True)
class Run:
    """One run of a runner. For cargo it is one test binary, and for go one package."""

    start: int  # where its output is in the log
    end: int
    failures: tuple[Failure, ...] = ()
    failed: int = 0  # by the runner's own count
    passed: int | None = None
    skipped: int | None = None
    ran: int | None = None
    complete: bool = False
    stopped_early: bool = False


@dataclass(frozen=True)
class Block:
    """A runner's output, up to and including its summary if it reached one."""

    start: int
    end: int
    text: str
    summary: re.Match[str] | None

    def unfinished(self) -> Run:
        """Return a run that claims none of the log, since the cause of a crash is in there."""
        return Run(self.start, self.start)


def line(pattern: str) -> re.Pattern[str]:
    """Compile a pattern for the start of a line. The text must begin with a line break.

    A literal line break is searched for many times faster than `^`.
    """
    return re.compile(rf"\n(?:{pattern})", re.MULTILINE)


def blocks(text: str, opening: re.Pattern[str], summary: re.Pattern[str]) -> Iterator[Block]:
    """Yield each stretch from an opening line to the next summary, or to the end of the text."""
    position = 0
    for last in summary.finditer(text):
        first = opening.search(text, position, last.start()) or last
        position = last.end()
        yield Block(first.start(), position, text[first.start() : position], last)
    unclosed = opening.search(text, position)
    if unclosed:
        yield Block(unclosed.start(), len(text), text[unclosed.start() :], None)


def sections(text: str, heading: re.Pattern[str]) -> Iterator[tuple[re.Match[str], str]]:
    """Yield each heading, and the text between it and the next."""
    previous = None
    for found in heading.finditer(text):
        if previous:
            yield previous, text[previous.end() : found.start()]
        previous = found
    if previous:
        yield previous, text[previous.end() :]


def counts_in(summary: str) -> Counter[str]:
    """Return the numbers of a summary such as "1 failed, 2 passed", by the word after each."""
    return Counter({word: int(number) for number, word in _COUNT.findall(summary)})


def thrown_in(details: str) -> str:
    """Return the type of the JavaScript error that the text starts with, or ""."""
    found = _THROWN.match(details)
    if not found:
        return ""
    return found["name"] or ASSERTION
