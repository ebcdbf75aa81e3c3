"""Reads unittest's output."""

import re
from collections import Counter
from collections.abc import Iterator

from memory_store.logs.runners.results import EXCEPTION, Failure, Run, blocks, line, sections

CUES = ("-\nRan ",)

_OPENING = line(r"={70}$|[.EFsxu]++$|\w++ \([\w.]++\)(?: \.\.\. |$)")
_SUMMARY = line(
    r"Ran (?P<total>\d{1,12}) tests? in [\d.]+s\n++"
    r"(?:OK|FAILED|NO TESTS RAN)(?: \((?P<counts>(?:[a-z ]+=\d{1,12},? ?)++)\))?"
)
_HEADING = line(r"={70}\n(?:FAIL|ERROR|UNEXPECTED SUCCESS): (?P<title>.+)")
_RAISED = line(rf"(?:\w+\.)*+(?P<name>{EXCEPTION})(?!: Failed to import test module)")
_FIXTURES = (".setUpClass", ".tearDownClass", ".setUpModule", ".tearDownModule")
_NOT_IMPORTED = "unittest.loader._FailedTest"


def read(text: str) -> Iterator[Run]:
    for block in blocks(text, _OPENING, _SUMMARY):
        if not block.summary:
            if _HEADING.search(block.text):
                yield block.unfinished()
            continue
        written = [part.partition("=") for part in (block.summary["counts"] or "").split(", ")]
        counts = Counter({word: int(number) for word, _, number in written if number.isdecimal()})
        failed = counts["failures"] + counts["errors"] + counts["unexpected successes"]
        failures = [_failure(title, body) for title, body in sections(block.text, _HEADING)]
        # Subtests fail one by one and fixtures are not tests, but the total counts whole tests.
        tests = {failure.name.partition(" ")[0] for failure in failures}
        failed_tests = [test for test in tests if not test.endswith(_FIXTURES)]
        ran = max(int(block.summary["total"]) - counts["skipped"], 0)
        yield Run(
            block.start,
            block.end,
            tuple(failures),
            failed=failed,
            passed=max(ran - len(failed_tests) - counts["expected failures"], 0),
            skipped=counts["skipped"],
            ran=ran,
            complete=len(failures) >= failed,
        )


def _failure(heading: re.Match[str], traceback: str) -> Failure:
    raised = _RAISED.search(traceback)
    exception = raised["name"] if raised else ""
    return Failure(_name(heading["title"]), exception, whole_file=_NOT_IMPORTED in heading["title"])


def _name(title: str) -> str:
    """Return the test's dotted name. Before Python 3.11 the brackets held only its class."""
    method, _, rest = title.partition(" (")
    owner, _, case = rest.partition(")")
    if not owner or owner.startswith(_NOT_IMPORTED):
        return method
    return f"{owner.removesuffix(f'.{method}')}.{method}{case}"
