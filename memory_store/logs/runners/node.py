"""Reads the output of node:test, from its TAP and spec reporters."""

import re
from collections import Counter
from collections.abc import Iterator

from memory_store.logs.runners.results import (
    Block,
    Failure,
    Run,
    blocks,
    line,
    sections,
    thrown_in,
)

CUES = ("# Subtest: ", "# duration_ms ", "\u2139 tests ", "▶ ")

_TAP_INDENT = 4
_SPEC_INDENT = 2
_TIME = r" \([\d.]++ms\)"
_OPENING = line(rf"TAP version \d+$|# Subtest: |▶ |[✔✖] .*{_TIME}$")
_SUMMARY = line(
    r"(?P<counts>[#\u2139] tests \d+(?:\n[#\u2139] \w+ [\d.]+)++)"
    # The spec reporter lists the failures after its totals.
    r"(?P<list>\n++✖ failing tests:(?:\n++(?:test at |[✖⚠] (?!\d+ problem)| ).*)*+)?"
)
_TAP_LINE = line(r"(?P<indent> *+)(?:# Subtest: (?P<opened>.*)|not ok \d+ - (?P<failed>.*))")
_TAP_FIELD = line(r" ++(type|location|failureType|name): ['\"](.*)['\"]$")
_SPEC_LINE = line(r"(?P<indent> *+)(?:▶ (?P<opened>.*)|✖ (?P<failed>.*))")
_SPEC_ENTRY = line(r"(?:test at (?P<place>.*)\n)?✖ (?!failing tests:)(?P<title>.*)")
_EXCUSED = re.compile(r" # (?:TODO|SKIP)\b|ms\) # ")
# In a file that has a failed test, an error thrown after a test's end gets only this remark.
_LATE_ERROR = line(r" *+[#\u2139] (?:Error|Warning): (.*) generated asynchronous activity after")
_POSITION = re.compile(r":\d+:\d+$")


def read(text: str) -> Iterator[Run]:
    for block in blocks(text, _OPENING, _SUMMARY):
        if block.summary:
            yield _run(block, block.summary)
        elif "# Subtest: " in block.text or "ms)\n" in block.text:
            yield block.unfinished()


def _run(block: Block, summary: re.Match[str]) -> Run:
    rows = map(str.split, summary["counts"].split("\n"))
    counts = Counter({word: int(number[:12]) for _, word, number in rows if number.isdecimal()})
    failed = counts["fail"] + counts["cancelled"]
    if summary["counts"].startswith("#"):
        failures = list(_tap_failures(block.text))
        named = len(failures)
    else:
        tree = block.text.removesuffix(summary[0])
        failures = list(_spec_failures(tree, summary["list"] or ""))
        named = len(failures)
        # The list leaves out a test that failed only through its subtests, and the tree does not.
        if failures and named >= _failed_leaves(tree):
            named = max(tree.count("✖ "), named)
    for source in _LATE_ERROR.findall(block.text):
        failures.append(Failure(_POSITION.sub("", source) + " threw after its end"))
    return Run(
        block.start,
        block.end,
        tuple(failures),
        failed=failed,
        passed=counts["pass"],
        skipped=counts["skipped"] + counts["todo"],
        ran=counts["pass"] + counts["fail"],
        complete="fail" in counts and named >= failed,
        stopped_early=counts["cancelled"] > 0,
    )


def _failed_in_tree(
    text: str, pattern: re.Pattern[str], indent: int
) -> Iterator[tuple[list[str], str, str]]:
    """Yield the enclosing suites, the title and the details of each failure."""
    opened: list[str] = []
    for row, details in sections(text, pattern):
        suites = opened[: len(row["indent"]) // indent]
        if row["opened"] is not None:
            opened = [*suites, row["opened"]]
        elif not _EXCUSED.search(row["failed"]):
            yield suites, row["failed"], details


def _tap_failures(text: str) -> Iterator[Failure]:
    for suites, title, details in _failed_in_tree(text, _TAP_LINE, _TAP_INDENT):
        # Reversed, so that a field wins over a line like it in the error's text.
        fields = dict(reversed(_TAP_FIELD.findall(details)))
        if fields.get("type") == "suite" and fields.get("failureType") == "subtestsFailed":
            continue
        yield _failure(fields.get("location", ""), suites, title, fields.get("name", ""))


def _failed_leaves(tree: str) -> int:
    """Return how many tests without subtests the spec reporter marks as failed."""
    parents = {row["opened"] for row in _SPEC_LINE.finditer(tree)}
    failed = _failed_in_tree(tree, _SPEC_LINE, _SPEC_INDENT)
    return sum(_untimed(title) not in parents for _, title, _ in failed)


def _spec_failures(tree: str, listing: str) -> Iterator[Failure]:
    # The tree has the suites and the list has the files. A title with its time joins the two.
    failed = _failed_in_tree(tree, _SPEC_LINE, _SPEC_INDENT)
    suites_of = {title: suites for suites, title, _ in failed}
    for entry, details in sections(listing, _SPEC_ENTRY):
        if not _EXCUSED.search(entry["title"]):
            suites = suites_of.get(entry["title"], [])
            title = _untimed(entry["title"])
            yield _failure(entry["place"] or "", suites, title, thrown_in(details))


def _untimed(title: str) -> str:
    return title.rpartition(" (")[0] if title.endswith("ms)") else title


def _failure(place: str, suites: list[str], title: str, exception: str) -> Failure:
    file = _POSITION.sub("", place)
    if not file:
        return Failure(" > ".join([*suites, title]), exception)
    if title.endswith(file):
        return Failure(file, exception, whole_file=True)
    return Failure(" > ".join([file, *suites, title]), exception)
