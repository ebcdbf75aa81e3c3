"""Known failures, on the recorded output of real runners (see record_reports.py)."""

import json
import random

import pytest
from record_reports import CHECKS, PROJECTS, recorded

from crew.learning.baseline_failures import compare, failures_in
from memory_store.logs.reports import read_report

STOP_AT_FIRST = [
    *("pytest-x", "pytest-and", "unittest-failfast", "jest-bail", "jest-and", "vitest-bail"),
    *("cargo-first-target", "go-failfast", "make", "make-lines", "make-targets", "make-gcc"),
]
RUN_TO_THE_END = [name for name in CHECKS if name not in (*STOP_AT_FIRST, "pytest-unplaced")]
CAN_CRASH = [name for name, (kind, _) in CHECKS.items() if PROJECTS[kind].crash]


@pytest.fixture
def compared(tmp_path):
    def compare_with_baseline(name, state, change=lambda log: log):
        kind, command = CHECKS[name]
        PROJECTS[kind].write(tmp_path, state)
        logs = recorded(name)
        return compare(logs["baseline"], change(logs[state]), command, tmp_path)

    return compare_with_baseline


def all_name(word, failures):
    return bool(failures) and all(word in failure.lower() for failure in failures)


@pytest.mark.parametrize("name", RUN_TO_THE_END)
def test_a_failure_that_moved_is_still_known(compared, name):
    result = compared(name, "moved")
    assert (result.new, result.fixed, result.doubt) == ([], [], "")
    assert result.only_known
    assert all_name("old", result.known)


@pytest.mark.parametrize("name", RUN_TO_THE_END)
def test_a_new_failure_is_named_beside_the_known_one(compared, name):
    result = compared(name, "worse")
    assert all_name("new", result.new)
    assert all_name("old", result.known)
    assert not result.only_known


@pytest.mark.parametrize("name", RUN_TO_THE_END)
def test_as_many_failures_as_before_are_not_the_same_failures(compared, name):
    result = compared(name, "swapped")
    assert all_name("new", result.new)
    assert all_name("old", result.fixed)
    assert result.known == []


@pytest.mark.parametrize("state", ["moved", "worse"])
@pytest.mark.parametrize("name", STOP_AT_FIRST)
def test_a_check_that_stops_at_its_first_failure_is_doubted(compared, name, state):
    result = compared(name, state)
    assert result.doubt
    assert not result.only_known


@pytest.mark.parametrize("state", ["crashed", "broken", "namesake"])
@pytest.mark.parametrize("name", CAN_CRASH)
def test_nothing_hides_behind_a_known_failure(compared, name, state):
    assert not compared(name, state).only_known


@pytest.mark.parametrize("name", [name for name in CAN_CRASH if name in RUN_TO_THE_END])
def test_the_same_name_in_another_file_is_another_test(compared, name):
    result = compared(name, "namesake")
    assert all_name("old", result.new)
    assert result.known == []


def test_the_same_name_in_another_workspace_is_doubted():
    logs = recorded("pytest-and")
    passes = logs["swapped"].partition("\n")[0] + "\n2 passed in 0.01s\n"
    fails = logs["baseline"]
    result = compare(fails + passes, passes + fails, "(cd a; pytest -q); (cd b; pytest -q)")
    assert "another suite" in result.doubt


@pytest.mark.parametrize("name", [name for name in CAN_CRASH if name in RUN_TO_THE_END])
def test_a_file_that_never_loaded_may_hide_anything(tmp_path, name):
    kind, command = CHECKS[name]
    PROJECTS[kind].write(tmp_path, "broken")
    log = recorded(name)["broken"]
    result = compare(log, log, command, tmp_path)
    assert result.new == []
    assert result.doubt


@pytest.mark.parametrize("name", ["node-tap", "node-spec"])
def test_an_error_after_the_end_of_a_test_is_new(compared, name):
    assert all_name("threw after its end", compared(name, "late").new)


def test_one_lost_test_among_many_is_doubted():
    baseline = recorded("pytest")["baseline"].replace("2 passed", "200 passed")
    result = compare(baseline, baseline.replace("200 passed", "199 passed"), "pytest")
    assert result.doubt == "Only 200 of the baseline's 201 tests ran."


def test_a_tool_that_no_longer_reaches_its_count_is_doubted():
    baseline = recorded("mypy")["baseline"]
    assert compare(baseline, baseline.partition("Found")[0], "mypy").doubt


def test_a_syntax_error_that_keeps_tsc_from_checking_types_is_doubted():
    log = "a.ts(1,6): error TS1005: ')' expected.\n"
    assert compare(log, log, "tsc").doubt


@pytest.mark.parametrize("name", CHECKS)
def test_windows_line_ends_and_a_bom_change_nothing(compared, name):
    saved = compared(name, "worse", lambda log: "\ufeff" + log.replace("\n", "\r\n"))
    assert saved == compared(name, "worse")


@pytest.mark.parametrize("name", ["pytest", "jest", "go", "ruff"])
def test_a_check_that_was_stopped_is_doubted(compared, name):
    stopped = "\nError: timed out after 600 seconds, and was stopped."
    assert "stopped before it finished" in compared(name, "moved", lambda log: log + stopped).doubt


@pytest.mark.parametrize("linter", ["ruff", "ruff-format", "mypy", "eslint", "tsc"])
def test_a_linter_that_fails_after_the_known_tests_is_new(linter):
    tests, lint = recorded("pytest"), recorded(linter)
    result = compare(tests["baseline"], tests["moved"] + lint["swapped"], "pytest; lint")
    assert all_name("new.", result.new)


def test_a_known_test_that_raises_something_else_is_new():
    baseline = recorded("unittest")["baseline"]
    result = compare(baseline, baseline.replace("AssertionError", "KeyError"), "python -m unittest")
    assert result.new == ["test_a.Sums.test_old (now KeyError, was AssertionError)"]


@pytest.mark.parametrize(
    ("check", "certain"),
    [
        ("ruff check && pytest", False),
        ("cd . && CI=1 python -m pytest 2>&1 | tee log", True),
        ("pytest && ruff check", False),
        ("set -e; pytest; mypy .", False),
        ("pytest | tail -5", False),
        ("bash -c 'pytest && mypy .'", False),
        ("sh check.sh", False),
        ("tox", False),
        ("npm test", True),
        ("npm run lint", False),
        ("npm test --workspaces", False),
    ],
)
def test_steps_after_the_failed_one_are_doubted(tmp_path, check, certain):
    scripts = {"test": "pytest", "lint": "pytest", "postlint": "mypy ."}
    (tmp_path / "package.json").write_text(json.dumps({"scripts": scripts}))
    logs = recorded("pytest")
    assert compare(logs["baseline"], logs["moved"], check, tmp_path).only_known == certain


@pytest.mark.parametrize("line", ["#4 npm ERR! code E404", "worker> KeyError: 'rate'"])
def test_a_weak_line_is_new_beside_a_known_cause(line):
    baseline = recorded("gcc")["baseline"]
    assert compare(baseline, f"{baseline}{line}\n", "./check").new == [line]


def test_a_silent_failure_is_not_known():
    assert not compare("", "", "pytest").only_known


@pytest.mark.parametrize(
    ("name", "failed"),
    [
        ("pytest", ["test_a.py::Sums::test_old", "test_b.py::More::test_new"]),
        ("pytest-quiet", ["test_a.py::Sums::test_old", "test_b.py::More::test_new"]),
        ("unittest", ["test_a.Sums.test_old", "test_b.More.test_new"]),
        ("jest", ["a.test.js > sums > old", "b.test.js > new"]),
        ("vitest", ["a.test.js > sums > old", "b.test.js > new"]),
        ("node-tap", ["/project/a.test.js > sums > old", "/project/b.test.js > new"]),
        ("cargo", ["b tests/b.rs > new", "sums src/lib.rs > old"]),
        ("go-verbose", ["sums/a > TestOld", "sums/b > TestNew"]),
    ],
)
def test_a_report_names_and_counts_the_tests(name, failed):
    log = recorded(name)["worse"]
    report = read_report(log)
    assert failures_in(log) == failed
    assert (report.summary, report.ran) == ("1 passed, 2 failed, 1 skipped", 3)
    assert report.complete
    assert not report.stopped_early


@pytest.mark.parametrize("name", RUN_TO_THE_END)
def test_a_line_lost_from_the_log_does_not_hide_the_new_failure(name):
    logs = recorded(name)
    lines = logs["worse"].splitlines()
    for lost in random.Random(name).sample(range(len(lines)), min(len(lines), 15)):
        log = "\n".join(lines[:lost] + lines[lost + 1 :])
        if "new" in log.lower():
            assert not compare(logs["baseline"], log, CHECKS[name][1]).only_known, lines[lost]
