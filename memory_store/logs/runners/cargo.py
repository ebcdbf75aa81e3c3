"""Reads the output of `cargo test`."""

import re
from collections.abc import Iterator

from memory_store.logs.runners.results import Block, Failure, Run, blocks, counts_in, line

CUES = ("test result: ", "\nrunning ", "error: could not compile ")

_BINARY = (
    r" ++Running (?:unittests )?(?P<source>\S++) \(.*[/\\](?P<binary>\w++)-[0-9a-f]++(?:\.exe)?\)"
    r"| ++Doc-tests (?P<documented>\S++)"
)
_BEGUN = r"running \d+ tests?$"
_OPENING = line(f"{_BINARY}|{_BEGUN}")
_HEADING = line(_BINARY)
_TESTS_BEGIN = line(_BEGUN)
_SUMMARY = line(r"test result: (?:ok|FAILED)\. (?P<counts>.*)")
_TARGET_FAILED = line(r"error: (?:doc)?test failed")
_RERUN = line(r"\n*+error: (?:doc)?test failed, to rerun pass `(.+)`")
_ALL_TARGETS_RAN = line(r"error: (\d{1,12}) targets? failed:")  # only with --no-fail-fast


def read(text: str) -> Iterator[Run]:
    reported = sum(int(number) for number in _ALL_TARGETS_RAN.findall(text))
    went_on = reported > 0 and reported >= len(_TARGET_FAILED.findall(text))
    for block in blocks(text, _OPENING, _SUMMARY):
        if block.summary:
            yield _run(block, block.summary, _binary(block, text), went_on=went_on)
        elif _crashed(block) or (_HEADING.match(block.text) and _TESTS_BEGIN.search(block.text)):
            yield block.unfinished()
    if "\nerror: could not compile " in text:
        yield Run(len(text), len(text), passed=0, skipped=0, ran=0, stopped_early=True)


def _crashed(block: Block) -> bool:
    """Whether cargo says that a binary failed, before that binary gave any result."""
    return bool(_TARGET_FAILED.search(block.text))


def _run(block: Block, summary: re.Match[str], prefix: str, *, went_on: bool) -> Run:
    counts = counts_in(summary["counts"])
    failures = list(_failures(block.text, prefix)) if counts["failed"] else []
    return Run(
        block.start,
        block.end,
        tuple(failures),
        failed=counts["failed"],
        passed=counts["passed"],
        skipped=counts["ignored"],
        ran=counts["passed"] + counts["failed"],
        complete=len(failures) >= counts["failed"] and not _crashed(block),
        stopped_early=counts["failed"] > 0 and not went_on,
    )


def _failures(text: str, prefix: str) -> Iterator[Failure]:
    _, found, listing = text.rpartition("\nfailures:\n")
    if not found:
        return
    for row in listing.split("\n"):
        if row.startswith("    "):
            yield Failure(prefix + row.strip().partition(" (line ")[0])  # a doc test has one


def _binary(block: Block, text: str) -> str:
    """Return what sets this binary's tests apart from others."""
    headings = list(_HEADING.finditer(block.text))
    if not headings:  # with -q, only the advice after the summary says
        rerun = _RERUN.match(text, block.end)
        return f"{rerun[1]} > " if rerun else ""
    last = headings[-1]
    if last["documented"]:
        return f"{last['documented']} doc tests > "
    return f"{last['binary']} {last['source']} > "
