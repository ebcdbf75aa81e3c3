"""How a command ended, from payloads in the shapes that the real hosts send."""

import json

import pytest
from support import write
from support.hosts import Host, codex_transcript

from reflexion.hosts.claude import events as claude_commands
from reflexion.hosts.hooks import host_files
from reflexion.hosts.hooks.tool_calls import ending

PASSING = "test_shop.py::test_price PASSED\n" * 150
CUT = "\n\n... [20012 characters truncated] ...\n\n"
CAUSE = "E   AssertionError: no tax\n"


def after(response, event="PostToolUse", **more):
    call = {"hook_event_name": event, "tool_input": {"command": "pytest"}}
    return call | {"tool_response": response, **more}


def failure(error):
    return after(None, "PostToolUseFailure", error=error)


@pytest.mark.parametrize("host", ["codex", "claude"])  # Codex can run the plugin's hook too
def test_codexs_status_and_whole_output_come_from_its_transcript(tmp_path, host):
    ours = codex_transcript(tmp_path, 1, "Exit code 0\nOK\n")
    codex_transcript(tmp_path, 0, f'{"x" * 500_000} "{ours["tool_use_id"]}"')
    with open(ours["transcript_path"], "a") as transcript:
        transcript.write('[]\n{"payload": 3}\n{"half')
    assert ending(host, after("OK\n", **ours)) == (1, "Exit code 0\nOK\n")


def test_only_the_tail_of_codexs_transcript_is_read(tmp_path):
    ours = codex_transcript(tmp_path, 1, "OK\n")
    codex_transcript(tmp_path, 0, "x" * host_files.MAX_TAIL_BYTES)
    assert ending("codex", after("OK\n", **ours)) == (None, "OK\n")


@pytest.mark.parametrize("transcript", [None, "", "/", "missing.jsonl", 3])
def test_without_a_transcript_codex_has_only_a_status_that_it_states(transcript):
    fields = {"transcript_path": transcript, "tool_use_id": "exec-1"}
    assert ending("codex", after("OK\n", **fields)) == (None, "OK\n")
    assert ending("codex", after("Exit code: 2\nboom", **fields)) == (2, "boom")


@pytest.mark.parametrize("repeats", [1, 300, 1_000])
def test_claude_codes_saved_output_is_read_to_its_end(tmp_path, repeats):
    log = PASSING * repeats + CAUSE
    write(tmp_path, {"log": log})
    response = {"stdout": PASSING, "persistedOutputPath": str(tmp_path / "log")}
    _, output = ending("claude", after(response))
    assert output.startswith(PASSING) and output.endswith(CAUSE)
    assert output == log or 2 * host_files.LOG_END_BYTES < len(output) < len(log) / 2


@pytest.mark.parametrize(
    ("fields", "status"),
    [
        ({}, 0),
        ({"persistedOutputPath": "/gone"}, 0),
        ({"hiddenRunFailure": "tests"}, 1),
        ({"exitMeaning": "files_differ"}, 1),
    ],
)
def test_what_claude_code_reports_as_a_success_may_have_failed(fields, status):
    assert ending("claude", after({"stdout": "a", "stderr": "b", **fields})) == (status, "a\nb")


def test_a_failure_that_was_cut_before_its_cause_says_so():
    cut = ending("claude", failure(f"Exit code 2\n{PASSING}{CUT}{PASSING}"))
    assert cut == (2, claude_commands.CAUSE_CUT_OFF)
    _, output = ending("claude", failure(f"Exit code 2\n{PASSING}{CUT}{PASSING}{CAUSE}"))
    assert output.endswith(CAUSE)


def test_a_timeout_is_a_failure_and_a_start_in_the_background_is_nothing():
    response = {"stdout": "started", "backgroundTaskId": "b1"}
    assert ending("claude", after(response)) is None
    timed_out = ending("claude", after(response | {"timedOutAfterMs": 120_000}))
    assert timed_out == (124, "started\nError: timed out after 120 seconds.")


@pytest.mark.parametrize(
    ("command", "log", "status", "next_tool", "counts"),
    [
        ("pytest", "4 passed", "completed", "Read", True),
        ("pytest", "1 failed", "failed", "Read", False),
        ("pytest | tail", "1 failed", "completed", "Read", False),
        ("pytest", "4 passed", "completed", "Edit", False),
    ],
)
def test_a_late_pass_counts_if_it_is_one_and_the_code_is_unchanged(
    tmp_path, command, log, status, next_tool, counts
):
    calls = [
        {"type": "tool_use", "id": "toolu_1", "name": "Bash", "input": {"command": command}},
        {"type": "tool_use", "id": "toolu_2", "name": next_tool, "input": {}},
    ]
    records = [{"type": "assistant", "message": {"content": [call]}} for call in calls]
    write(tmp_path, {"log": log, "transcript": "\n".join(map(json.dumps, records))})
    prompt = (
        "<task-notification>\n<task-id>b1</task-id>\n<tool-use-id>toolu_1</tool-use-id>\n"
        f"<output-file>{tmp_path}/log</output-file>\n<status>{status}</status>"
    )
    payload = {"prompt": prompt, "cwd": str(tmp_path), "transcript_path": f"{tmp_path}/transcript"}
    late = claude_commands.late_pass(payload)
    assert (late and ending("claude", late)) == ((0, log) if counts else None)


@pytest.mark.slow
def test_a_ruff_failure_and_then_an_unrelated_mypy_failure_cause_no_halt(project):
    host = Host(project)
    ruff = "shop.py:1:8: F401 [*] `os` imported but unused\nFound 1 error."
    mypy = (
        'shop.py:9: error: Incompatible return value type (got "str", expected "int")'
        "  [return-value]\nFound 1 error in 1 file (checked 3 source files)"
    )
    assert host.ran("ruff check .", 1, ruff) == ""
    assert host.ran("mypy .", 1, mypy) == ""
    host.edited()
    assert "Halt: 2 builds" in host.ran("mypy .", 1, mypy)
