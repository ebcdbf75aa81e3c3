"""Reads Jest's output."""

from collections.abc import Iterator

from memory_store.logs.runners.results import (
    Failure,
    Run,
    blocks,
    counts_in,
    line,
    sections,
    thrown_in,
)

CUES = ("Test Suites: ", "  ● ")

_OPENING = line(r" ?(?:PASS|FAIL) ++\S")
_SUMMARY = line(r"Test Suites: (?P<suites>.*)\nTests: (?P<tests>.*)")
_COST = r"(?: \(\d[^()\n]*\))?"  # the time and heap size of a slow file
_HEADING = line(rf" ?(?:PASS|FAIL) ++(?P<file>.+?){_COST}$|  ● (?P<title>.+)")
_REPEATED = "\nSummary of all failing tests"
_NOT_RUN = "Test suite failed to run"
_SEPARATOR = " \u203a "


def read(text: str) -> Iterator[Run]:
    for block in blocks(text, _OPENING, _SUMMARY):
        failures = list(_failures(block.text.rpartition(_REPEATED)[-1]))
        if not block.summary:
            if failures:
                yield block.unfinished()
            continue
        suites, tests = counts_in(block.summary["suites"]), counts_in(block.summary["tests"])
        broken_suites = sum(failure.whole_file for failure in failures)
        files = {failure.name.partition(" > ")[0] for failure in failures}
        failed = tests["failed"] + broken_suites
        yield Run(
            block.start,
            block.end,
            tuple(failures),
            failed=failed,
            passed=tests["passed"],
            skipped=tests["skipped"] + tests["todo"],
            ran=tests["passed"] + tests["failed"],
            complete=len(failures) >= failed and len(files) >= suites["failed"],
            stopped_early=suites["failed"] + suites["passed"] + suites["skipped"] < suites["total"],
        )


def _failures(text: str) -> Iterator[Failure]:
    file = ""
    for heading, details in sections(text, _HEADING):
        if heading["file"]:
            file = heading["file"].removeprefix("./")
        elif not _is_console_output(heading["title"], details):
            title = heading["title"].replace(_SEPARATOR, " > ")
            yield Failure(f"{file} > {title}", thrown_in(details), whole_file=title == _NOT_RUN)


def _is_console_output(title: str, details: str) -> bool:
    return title == "Console" and details.lstrip().startswith("console.")
