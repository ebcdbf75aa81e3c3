"""Seeded properties of the runners' readers, on recorded output (see record_reports.py)."""

import json
import random
import subprocess
import sys

import pytest
from record_reports import CHECKS, recorded

from memory_store.logs.reports import read_report

RUNNERS = ["pytest", "unittest", "jest", "vitest", "node-tap", "node-spec", "cargo", "go-verbose"]
IDENTIFIER_PARTS = ["FAILED", "ok", "passed", "Error", "_", "7", "é", "試験", "x"]
TITLE_PARTS = [*IDENTIFIER_PARTS, " - ", " (2 ms) ", " 1 failed ", "::", "[a]", " ✖ ", "%"]


def damaged(log, chance):
    lines = log.split("\n")
    for _ in range(chance.randint(1, 6)):
        at = chance.randrange(len(lines))
        line = lines[at]
        cut = line[: chance.randint(0, len(line))]
        lines[at] = chance.choice(["", cut, f"{line}\n{line}", chance.choice(lines), line + "\0"])
    return "\n".join(lines)


@pytest.mark.parametrize("name", CHECKS)
def test_a_damaged_log_gives_a_consistent_report_or_none(name):
    chance = random.Random(name)
    logs = list(recorded(name).values())
    for _ in range(30):
        report = read_report(damaged(chance.choice(logs), chance))
        if report:
            assert report.failed == report.exceptions.keys()
            assert min(report.passed or 0, report.skipped or 0, report.ran or 0) >= 0
            assert report.summary


@pytest.mark.parametrize("name", RUNNERS)
def test_a_test_keeps_whatever_name_it_has(name):
    chance = random.Random(name)
    log = recorded(name)["worse"]
    failed = read_report(log).failed
    word = "New" if name.startswith("go") else "new"
    parts = TITLE_PARTS if name.startswith(("jest", "vitest", "node")) else IDENTIFIER_PARTS
    for _ in range(30):
        title = "a" + "".join(chance.choices(parts, k=4)) + "z"
        report = read_report(log.replace(word, title))
        assert report.failed == {test.replace(word, title) for test in failed}
        assert report.complete


@pytest.mark.parametrize("seed", range(20))
def test_runners_in_one_log_are_read_as_each_is_alone(seed):
    chosen = random.Random(seed).sample([name for name in RUNNERS if name != "node-tap"], 3)
    logs = [recorded(name)["worse"] for name in chosen]
    alone = [read_report(log) for log in logs]
    together = read_report("".join(logs))
    assert len(together.failed) == sum(len(report.failed) for report in alone)
    assert together.failed >= frozenset().union(*(report.failed for report in alone))
    assert together.ran == sum(report.ran for report in alone)
    assert together.complete


@pytest.mark.parametrize("name", ["pytest", "unittest", "jest", "vitest", "node-tap", "node-spec"])
def test_a_log_cut_short_is_never_complete_without_its_failures(name):
    log = recorded(name)["worse"]
    failed = read_report(log).failed
    lines = log.splitlines(keepends=True)
    for end in range(len(lines)):
        report = read_report("".join(lines[:end]))
        if report and report.complete:
            assert report.failed == failed, lines[end - 1]


def test_a_hook_does_not_load_the_readers(tmp_path):
    event = {"hook_event_name": "SessionStart", "session_id": "one", "cwd": str(tmp_path)}
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "reflexion", "hook", "claude"],
        cwd=tmp_path,
        input=json.dumps(event),
        capture_output=True,
        text=True,
        check=True,
    )
    assert "reflexion.hosts.hooks" in done.stderr
    assert "memory_store.logs.runners" not in done.stderr


def test_a_subtest_is_named_after_its_test_whatever_its_message(tmp_path):
    (tmp_path / "test_q.py").write_text(
        "def test_q(subtests):\n"
        "    for case in ['21, select', '22, select a - b\\nfrom t']:\n"
        "        with subtests.test(case):\n"
        "            assert False\n"
    )
    done = subprocess.run([sys.executable, "-m", "pytest"], cwd=tmp_path, capture_output=True)
    report = read_report(done.stdout.decode())
    assert report.failed == {
        "test_q.py::test_q",
        "test_q.py::test_q [21, select]",
        "test_q.py::test_q [22, select a - b from t]",
    }
    assert report.complete
    assert not any(failure.whole_file for failure in report.failures_by_run[0])
