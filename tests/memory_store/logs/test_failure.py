"""Logs are reduced to their decisive lines. The short samples follow each tool's format."""

import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory_store.logs.failure import (
    MAX_LINE,
    error_lines,
    excerpt,
    fingerprint,
    looks_like_log,
    same_failure,
    strip_ansi,
)

# What comes before, the decisive line, and what comes after.
LOGS = {
    "mypy": (
        "",
        'a.py:2: error: Name "x" is not defined  [name-defined]',
        "Found 1 error in 1 file",
    ),
    "ruff": ("", "F401 [*] `os` imported but unused", " --> a.py:1:8\n  |\n1 | import os"),
    "node": ("a.js:1\nfoo()\n^\n", "ReferenceError: foo is not defined", "    at x (a.js:1:1)"),
    "node:test": (
        "not ok 1 - slug\n  ---\n  failureType: 'testCodeFailure'\n  error: |-",
        "Expected values to be strictly equal:",
        "    'a b' !== 'a-b'\n  code: 'ERR_ASSERTION'\n# fail 1",
    ),
    "tsc": ("", "src/a.ts(2,47): error TS18046: 'err' is of type 'unknown'.", ""),
    "cargo": (
        "   Compiling a v0.1.0\nwarning: unused variable: `error`",
        "error[E0382]: borrow of moved value: `s`",
        "error: could not compile `a` (lib) due to 1 previous error",
    ),
    "cargo test": (
        "test a ... FAILED\nfailures:\n---- a stdout ----\nthread 'a' panicked at src/lib.rs:2:5:",
        "attempt to subtract with overflow",
        "test result: FAILED. 0 passed; 1 failed",
    ),
    "go build": ("# example/a", "./main.go:4:2: declared and not used: x", ""),
    "go test": ("--- FAIL: TestSum (0.00s)", "sum_test.go:8: got 3, want 4", "FAIL\nexit status 1"),
    "gcc": (
        "/usr/bin/ld: a.o: in function `main':",
        "a.c:(.text+0x5): undefined reference to `sqrt'",
        "collect2: error: ld returned 1 exit status\nmake: *** [Makefile:3: a] Error 1",
    ),
    "javac": (
        "",
        "A.java:3: error: incompatible types: String cannot be converted to int",
        "1 error",
    ),
    "make": ("", "Makefile:2: *** missing separator.  Stop.", ""),
    "shell": ("starting", "run.sh: line 2: ./deploy.sh: Permission denied", ""),
    "a linter": (
        "lint 2: readable error messages\n$ lint docs",
        "docs/a.md:41:Sentence longer than 40 words.",
        'The command "lint docs" exited with 1.',
    ),
    "a tally": ("  1) test fare", "Assertion with == failed", "31 tests, 1 failure\nexit status 1"),
    "another tool": ("step 1\nstep 2", "Upload failed with status 503", "cleaning up"),
}


def test_the_import_is_light_enough_for_a_hook():
    script = (
        "import sys; before = set(sys.modules); import memory_store.logs.failure;"
        "print(*set(sys.modules) - before)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    loaded = set(done.stdout.split())
    assert "memory_store.logs.grading" in loaded
    assert not {"typing", "pathlib", "dataclasses"} & loaded


@pytest.mark.parametrize("tool", LOGS)
def test_the_decisive_line_comes_first(tool):
    log = "\n".join(LOGS[tool])
    assert error_lines(log)[0] == LOGS[tool][1]
    assert fingerprint("\n".join(error_lines(log))) == fingerprint(log)


@pytest.mark.parametrize("runner", ["pytest", "unittest"])
def test_a_real_test_run(tmp_path, runner):
    (tmp_path / "test_a.py").write_text(
        "import unittest\nclass Late(Exception): pass\nclass T(unittest.TestCase):\n"
        "    def test_a(self):\n        raise Late('the parcel left on Monday')\n"
    )
    command = [sys.executable, "-m", runner, "test_a.py"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert error_lines(done.stdout + done.stderr)[0] == "test_a.Late: the parcel left on Monday"


def test_one_error_in_the_middle_of_50_000_lines():
    noise = "".join(f"test_error_page_{n} PASSED\n" for n in range(25_000))
    log = f"{noise}loading\n\x1b[31mValueError: no rate for CHF\x1b[0m\n{noise}"
    assert error_lines(log) == ["ValueError: no rate for CHF"]
    assert "loading\nValueError: no rate for CHF" in excerpt(log, 500)


def test_many_errors_of_one_kind_leave_room_for_another():
    many = "".join(f'a.py:{n}: error: Name "v{n}" is not defined\n' for n in range(50))
    assert "b.py:1: error: Missing return" in error_lines(f"{many}b.py:1: error: Missing return")


def test_a_fingerprint_ignores_names_paths_and_numbers():
    one = "/srv/a/x.py:3: error: Argument 1 to \"draw\" has incompatible type 'A'"
    other = "y.py:41: error: Argument 2 to \"total\" has incompatible type 'B'"
    assert fingerprint(one) == fingerprint(other) != fingerprint("y.py:1: error: Missing return")


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("NameError: name 'totl' is not defined", "NameError: name 'db' is not defined", False),
        ("NameError: name 'db' is not defined", "E   NameError: name 'db' is not defined", True),
        ("E   assert 1 == 2", "E   assert 1 == 2", False),
        ("AssertionError: 1 != 2", "AssertionError: 3 != 4", False),
        ("AssertionError: 'a' != 'b'", "AssertionError: 'c' != 'b'", False),
        ("SyntaxError: invalid syntax", "SyntaxError: invalid syntax", False),
        ("E  assert 1 == 2\nFAILED t.py::test_a", "E  assert 3 == 2\nFAILED t.py::test_a", True),
        ("E  assert 1 == 2\nFAILED t.py::test_a", "E  assert 1 == 2\nFAILED t.py::test_b", False),
        ("AssertionError: a.py calls print here", "AssertionError: b.py calls print here", True),
        ("KeyError: 'host'", "KeyError: 'port'", False),
        ("assertion `left == right` failed", "assertion `left == right` failed", False),
        ("", "", False),
    ],
)
def test_same_failure_is_strict(one, other, same):
    assert same_failure(one, other) is same
    assert same_failure(error_lines(other), one) is same


@pytest.mark.parametrize(
    "text",
    [
        "Why does the build fail with an error?",
        "Add a lint target.\nIt must not fail on CI.",
        "fix: the missing total on the orders page",
        "Fix this error: the total is wrong",
    ],
)
def test_prose_is_not_a_log(text):
    assert not looks_like_log(text)


PIECES = [line for log in LOGS.values() for line in log] + [
    "\n",
    "\r\n",
    "E   ",
    "\x1b[1m",
    " " * 400,
]
logs = st.lists(st.sampled_from(PIECES) | st.text(max_size=20), max_size=20).map("\n".join)


@given(logs, st.integers(1, 8))
def test_error_lines_are_bounded_pieces_of_the_log(log, limit):
    lines = error_lines(log, limit)
    assert bool(lines) == bool(strip_ansi(log).strip())
    assert len(lines) <= limit
    assert all(x == x.strip() and x in strip_ansi(log) and len(x) <= MAX_LINE for x in lines)


@given(logs, st.integers(0, 900))
def test_an_excerpt_is_bounded_and_holds_the_error(log, size):
    text = excerpt(log, size)
    assert len(text) <= size
    assert size < 320 or all(line in text for line in error_lines(log, 1))
