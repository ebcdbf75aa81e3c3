"""Reads pytest's output."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass

from memory_store.logs.runners.results import (
    ASSERTION,
    EXCEPTION,
    Block,
    Failure,
    Run,
    blocks,
    counts_in,
    line,
    sections,
)

CUES = ("= ", "%]", " in ")
MAX_NAME = 2000

_SESSION = " test session starts ="
_SHORT_SUMMARY = " short test summary info ="
_MARKS = r"(?P<marks>[.FEsxXuR,y-]++) *+\[ *(?P<percent>\d+)%\]$"
_OUTCOME = r"\d++ (?:subtests )?[a-z]++"
_FIRST_OUTCOME = r"\d++ (?:failed|passed|skipped|deselected|xfailed|xpassed|warnings?|errors?)"

_OPENING = line(rf"=++ (?:test session starts|FAILURES|ERRORS|short test summary info) =|{_MARKS}")
_SUMMARY = line(
    rf"(?:=++ )?(?P<counts>no tests ran|{_FIRST_OUTCOME}(?:, {_OUTCOME})*+)"
    r" in [\d.]++(?:s| seconds)(?: \([\d:]+\))?(?: =+)?$"
)
_PROGRESS = line(_MARKS)
_HEADING = line(
    r"=++ (?P<part>.+) =++$|_++ (?!_ )(?:ERROR (?:at \w+ of|collecting) )?(?P<title>.+) _++$"
)
# A subtest's case stands before the test. It is the project's own text, maybe of several lines.
_SUBTEST = rf"SUBFAIL(?:ED)? ?(?P<case>(?s:.{{0,{MAX_NAME}}}?)[\])]) (?=[^\s:]++::)"
_LISTED = line(rf"(?P<word>FAILED |ERROR |{_SUBTEST})(?P<rest>.+)|!!+ .*")
_STOPPED = line(r"!!+ |INTERNALERROR>|\++ Timeout \+")
_RAISED = line(rf"E +(?:assert |(?:\w+\.)*+(?P<name>{EXCEPTION}))")
_PLACE = line(r"(?P<file>[^\s:]++):\d+:")


@dataclass(frozen=True)
class _Traceback:
    title: str
    file: str
    exception: str
    is_error: bool


def read(text: str) -> Iterator[Run]:
    for block in blocks(text, _OPENING, _SUMMARY):
        if block.summary:
            yield _run(block, counts_in(block.summary["counts"]), block.end)
        else:
            yield _run_without_totals(block)


def _run_without_totals(block: Block) -> Run:
    """Read a run that crashed, or that printed no totals because of -qq."""
    if _SESSION in block.text:  # -qq prints no such heading
        return block.unfinished()
    progress = list(_PROGRESS.finditer(block.text))
    marks = Counter("".join(row["marks"] for row in progress))
    counts = Counter(
        passed=marks["."],
        failed=marks["F"],
        errors=marks["E"],
        skipped=marks["s"],
        xfailed=marks["x"],
        xpassed=marks["X"],
    )
    listed = _listed(block.text)
    if listed:
        return _run(block, counts, block.start + listed[-1].end())
    reached_the_end = bool(progress) and progress[-1]["percent"] == "100"
    if reached_the_end and not (marks["F"] or marks["E"]):
        return _run(block, counts, block.start + progress[-1].end())
    return block.unfinished()


def _run(block: Block, counts: Counter[str], end: int) -> Run:
    failed = counts["failed"] + counts["error"] + counts["errors"]
    failures = _failures(block.text) if failed else []
    ran = counts["passed"] + counts["failed"] + counts["xfailed"] + counts["xpassed"]
    if block.summary:
        ran -= block.text.count("\nSUBFAILED")  # the totals count each as a failed test
    # A session in a failed test's captured output is that test's own affair.
    before_tracebacks = block.text.partition("= FAILURES =")[0]
    after_a_crash = before_tracebacks.count(_SESSION) > 1
    # A title without its file could be any of several tests.
    placed = [failure for failure in failures if "::" in failure.name or failure.whole_file]
    return Run(
        block.start,
        end,
        tuple(failures),
        failed=max(failed, len(failures)),
        passed=counts["passed"],
        skipped=counts["skipped"],
        ran=max(ran, 0),
        complete=len(placed) >= failed and not after_a_crash,
        stopped_early=bool(_STOPPED.search(block.text)),
    )


def _listed(text: str) -> list[re.Match[str]]:
    start = text.find(_SHORT_SUMMARY)
    if start < 0:
        return []
    return list(_LISTED.finditer(text, start))


def _failures(text: str) -> list[Failure]:
    """Name the failures by the short summary, and by their tracebacks where -r left them out."""
    tracebacks = list(_tracebacks(text))
    rows = [row for row in _listed(text) if row["word"]]
    failures: list[Failure] = []
    for errors in (False, True):
        own_rows = [row for row in rows if (row["word"] == "ERROR ") == errors]
        own = [traceback for traceback in tracebacks if traceback.is_error == errors]
        if own_rows:
            failures += _named_by_rows(own_rows, own)
        else:
            failures += [_named_by_title(traceback) for traceback in own]
    return failures


def _tracebacks(text: str) -> Iterator[_Traceback]:
    part = ""
    for heading, body in sections(text, _HEADING):
        if heading["part"]:
            part = heading["part"]
        elif part in ("FAILURES", "ERRORS"):
            place = _PLACE.search(body)
            yield _Traceback(
                title=heading["title"],
                file=place["file"] if place else "",
                exception=_raised(body),
                is_error=part == "ERRORS",
            )


def _raised(traceback: str) -> str:
    found = _RAISED.search(traceback)
    if not found:
        return ""
    return found["name"] or ASSERTION


def _named_by_title(traceback: _Traceback) -> Failure:
    name = traceback.title
    is_file = name.endswith(".py")
    if traceback.file and not is_file:
        name = f"{traceback.file}::{name}"
    return Failure(name, traceback.exception, whole_file=is_file)


def _named_by_rows(rows: list[re.Match[str]], tracebacks: list[_Traceback]) -> Iterator[Failure]:
    # The rows cut their messages to the terminal's width, so the exception is the traceback's.
    exceptions: dict[str, deque[str]] = defaultdict(deque)
    for traceback in tracebacks:
        exceptions[traceback.title].append(traceback.exception)
    for row in rows:
        test = _test_id(row["rest"][:MAX_NAME], exceptions)
        case = " ".join(["", *(row["case"] or "").split()])
        waiting = exceptions.get(_title(test) + case)
        exception = waiting.popleft() if waiting else ""
        yield Failure(test + case, exception, whole_file="::" not in test)


def _test_id(row: str, titles: dict[str, deque[str]]) -> str:
    """Return the row without its message. Parameters may hold the " - " that parts the two."""
    plain = row.partition(" - ")[0]
    if "[" not in plain:
        return plain
    candidates = [row[: end.end()] for end in re.finditer(r"\](?= - |$)", row)]
    for candidate in reversed(candidates):
        if _title(candidate) in titles:
            return candidate
    return candidates[0] if candidates else plain


def _title(test_id: str) -> str:
    """Return the heading that pytest gives this test's traceback."""
    path, bracket, parameters = test_id.partition("[")
    file, _, name = path.partition("::")
    return (name.replace("::", ".") or file) + bracket + parameters
