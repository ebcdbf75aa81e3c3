"""Logs of build tools, under prefixes and wrappers.

`data/logs/captured` holds what the real tools printed, with shorter paths. `data/logs/written`
holds samples in the format of a tool.
"""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT

from memory_store.logs.failure import (
    error_lines,
    excerpt,
    looks_like_log,
    same_failure,
    states_a_cause,
    strip_ansi,
)

DATA = ROOT / "tests/data/logs"
CASES = {
    listing.parent / name: expected
    for listing in sorted(DATA.glob("*/expected.json"))
    for name, expected in json.loads(listing.read_text(encoding="utf-8")).items()
}
LOGS = {path: path.read_text(encoding="utf-8") for path in sorted(DATA.glob("*/*.log"))}
PREFIXES = [
    *("2026-03-02T08:15:00.441000Z 01E ", "[2026-03-02T08:15:00.441Z] ", "[08:15:00]W: "),
    *("#9 3.104 ", "0.771 ", "web-1  | ", "@shop/web:build: ", "@shop/web: ", "[web] ", "remote: "),
    *("packages/web build: ", "[  212s] ", "[CI/unit tests]   | ", "12>", "fern-1.2> "),
]
GH_PREFIX = "test\tRun make\t2026-03-02T08:15:00.4410000Z "


def prefixed(prefix, log):
    return "".join(f"{prefix}{line}\n" for line in log.splitlines())


@pytest.mark.parametrize("path", CASES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_case(path):
    log, expected = LOGS[path], CASES[path]
    assert looks_like_log(log)
    assert expected.get("first_line_contains", "") in error_lines(log)[0]
    if "other" in expected:
        other = LOGS[path.parent / expected["other"]]
        assert same_failure(log, other) is expected["same_failure"]
        assert same_failure(error_lines(log), error_lines(other)) is expected["same_failure"]


@pytest.mark.parametrize(
    "line",
    [
        *LOGS[DATA / "captured/npm-ws.log"].splitlines()[-7:],
        *filter(None, LOGS[DATA / "captured/gradle-task.log"].splitlines()[-8:-1]),
    ],
)
def test_a_wrapper_is_no_cause_and_makes_no_two_failures_the_same(line):
    assert not states_a_cause(line)
    assert not same_failure(line, line)
    assert not same_failure([line], [line], related_work=True)
    assert not same_failure([line, "KeyError: 'host'"], [line, "KeyError: 'port'"])


@given(
    st.sampled_from([log for log in LOGS.values() if "│" not in log]),
    st.sampled_from(["", GH_PREFIX]),
    st.lists(st.sampled_from(PREFIXES), max_size=3),
)
def test_stacked_prefixes_change_nothing(log, outer, inner):
    log = strip_ansi(log)
    assert error_lines(prefixed(outer + "".join(inner), log)) == error_lines(log)


def test_a_plain_name_is_a_label_only_if_it_echoes_a_command():
    assert error_lines("web: > tsc\nweb: KeyError: 'port'") == ["KeyError: 'port'"]
    assert error_lines("cat: a: No such file") == ["cat: a: No such file"]


@pytest.mark.parametrize(
    "log",
    [
        "09:22:05.330 | sh: fern: command not found\n09:22:05.340 | Error: build exited with 127",
        "(04:13:29) ERROR: Traceback (most recent call last):\nError in glob: no fern",
        "A problem occurred configuring root project\n'shop'.\n> No fern is set",
        "java.lang.AssertionError:\nExpected: a fern",
        "error: failed to run custom build command\nthread 'a' panicked at 'no fern', a.rs:3\nnote",
    ],
)
def test_the_cause_is_found_beside_lines_that_say_nothing(log):
    assert "fern" in error_lines(log)[0]


def test_buildkite_hides_its_time_in_an_escape():
    assert error_lines("\x1b_bk;t=1772439300441\x07KeyError: 'port'") == ["KeyError: 'port'"]


def test_what_a_test_report_quotes_keeps_its_prefix_and_its_place():
    log = "[db] KeyError: 'retry'\n[ERROR] lost\nAssertionError: 1 != 2\nFAILED (failures=1)"
    assert error_lines(log) == ["AssertionError: 1 != 2"]
    assert error_lines(prefixed(GH_PREFIX, "E   KeyError: 'a'")) == ["KeyError: 'a'"]


@pytest.mark.parametrize("path", LOGS, ids=lambda path: path.stem)
def test_stored_evidence_and_an_excerpt_keep_the_failure(path):
    log = LOGS[path]
    errors = error_lines(log)
    assert same_failure("\n".join(errors), errors) == same_failure(log, log)
    noise = "compiling one more module\n" * 100
    assert error_lines(excerpt(noise + log + noise, 3000))[0] == errors[0]


@pytest.mark.parametrize(
    ("evidence", "log"),
    [
        ("2026-03-02T08:15:00.441Z KeyError: 'port'", "web-1  | KeyError: 'port'"),
        (
            "npm ERR! code ETARGET\nnpm ERR! notarget No matching version found for fernjs@9.",
            LOGS[DATA / "written/prefix-differs-b.log"],
        ),
        ("Error: Command failed: gen", "✖ failing tests:\n  Error: Command failed: gen"),
        ("> Keystore file is absent.", LOGS[DATA / "captured/gradle-task.log"]),
        (
            "subprocess.CalledProcessError: Command 'gen' returned non-zero exit status 1.",
            "E   subprocess.CalledProcessError: Command 'gen' returned non-zero exit status 1.",
        ),
    ],
)
def test_evidence_that_was_stored_with_its_marks_still_matches(evidence, log):
    assert same_failure(evidence, log)


def test_a_stock_message_is_told_apart_by_its_subject():
    log = LOGS[DATA / "written/maven.log"]
    assert same_failure(log, log.replace("9,17", "4,2"))
    assert not same_failure(log, log.replace("Keeper", "Gate"))


@pytest.mark.parametrize(
    "text",
    [
        "There are test failures. Fix them.",
        "Find out why the deploy script exited with code 1",
        "The migration did not run successfully.\nPlease look into it.",
        "[web] add a login page\n10:30:00 is when the job starts",
        "Der Fehler: die Summe stimmt nicht.\nBitte beheben.",
    ],
)
def test_a_prompt_stays_prose(text):
    assert not looks_like_log(text)


pieces = st.sampled_from("".join(LOGS.values()).splitlines() + PREFIXES + ["\n", "\n\n"])


@given(st.lists(pieces | st.text(max_size=8), max_size=12).map("".join))
def test_any_mixture_gives_pieces_of_the_log(log):
    lines = error_lines(log)
    assert bool(lines) == bool(strip_ansi(log).strip())
    assert all(line and line in strip_ansi(log) for line in lines)
