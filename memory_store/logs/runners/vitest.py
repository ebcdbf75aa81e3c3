"""Reads Vitest's output."""

import re
from collections.abc import Iterator
from itertools import filterfalse

from memory_store.logs.runners.results import (
    Failure,
    Run,
    blocks,
    counts_in,
    line,
    sections,
    thrown_in,
)

CUES = (" Test Files  ", " RUN  v")

_OPENING = line(r" RUN  v\d|⎯++ (?:Failed|Unhandled) ")
_SUMMARY = line(
    r" Test Files  (?P<files>.*)\n ++Tests  (?P<tests>.*)"
    r"(?:\nType Errors .*)?(?:\n ++Errors  (?P<errors>.*))?"
)
_HEADING = line(
    r" FAIL  (?P<name>.+)|⎯++ (?:Unhandled|Uncaught) (?!Errors)[\w ]+⎯++\n(?P<stray>.*)"
)


def read(text: str) -> Iterator[Run]:
    for block in blocks(text, _OPENING, _SUMMARY):
        if not block.summary:
            yield block.unfinished()
            continue
        files, tests = block.summary["files"], block.summary["tests"]
        counts = counts_in(tests)
        stray_errors = counts_in(block.summary["errors"] or "").total()
        failures = [_failure(title, body) for title, body in sections(block.text, _HEADING)]
        failed = max(counts["failed"], counts_in(files)["failed"]) + stray_errors
        yield Run(
            block.start,
            block.end,
            tuple(failures),
            failed=max(failed, len(failures)),
            passed=counts["passed"],
            skipped=counts["skipped"] + counts["todo"],
            ran=counts["passed"] + counts["failed"],
            complete=len(failures) >= failed,
            stopped_early=_falls_short(files) or _falls_short(tests),
        )


def _failure(heading: re.Match[str], details: str) -> Failure:
    if heading["name"] is None:
        steady = "".join(filterfalse(str.isdigit, heading["stray"]))  # a port or an id may differ
        return Failure(f"Unhandled {steady}")
    name = heading["name"]
    if name.endswith(" ]"):  # a file that failed as a whole is written "a.js [ a.js ]"
        return Failure(name.partition(" [ ")[0], thrown_in(details), whole_file=True)
    return Failure(name, thrown_in(details))


def _falls_short(summary: str) -> bool:
    """Whether the outcomes add up to less than the total, as in "1 failed (2)"."""
    total = summary.rpartition("(")[2].rstrip(") ")
    return total.isdecimal() and counts_in(summary).total() < int(total[:12])
