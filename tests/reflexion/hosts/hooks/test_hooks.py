"""The hooks, fed each host's payloads."""

import json
import re
import subprocess
import time

import pytest
from support import REFLEXION, git, reflexion, reflexion_json, write
from support.hosts import Host

from memory_store.service import client
from memory_store.storage.store import Store

RULE = "Import the shared Prisma client from src/lib/db.ts."
ERROR = "PrismaClientInitializationError: too many database connections opened"
ASKS = "Import the shared Prisma client in the orders page"
GUARD = "forbid `new PrismaClient` in `src/app/**`"
FAILS = "E   assert 1 == 2\n1 failed in 0.1s"


@pytest.fixture
def lesson(project):
    fields = {"heuristic": RULE, "evidence": ERROR, "guard": GUARD}
    return Store(project).add("pattern", "", fields, ["seen", "proved"])


def ids(text):
    return re.findall(r"(?m)^> \[(\w{8})\]", text)


def test_a_prompt_gets_a_confident_lesson_once_in_a_conversation(project, lesson):
    host = Host(project)
    assert host.prompt("What is the weather like?") == ""
    assert ids(host.prompt(ASKS)) == [lesson.id]
    assert host.prompt(ASKS) == ""
    (project / "src").mkdir()
    assert RULE in Host(project / "src", session="two").prompt(ASKS)
    assert "conversations" not in git(project, "status", "--porcelain", "-uall")


def test_a_prompt_gets_at_most_three_lessons_and_600_tokens(project):
    for n in range(5):
        Store(project).add("pattern", "", {"heuristic": f"{RULE} {n} {'詳' * 1500}"}, ["seen"])
    text = Host(project).prompt(RULE)
    assert len(ids(text)) == 3 and len(text.encode()) <= 1800


@pytest.mark.parametrize("name", ["claude", "codex", "opencode"])
@pytest.mark.slow
def test_a_failure_gets_its_lessons_and_the_second_a_halt(project, lesson, name):
    host, log = Host(project, name), f"building\n{ERROR}\nnpm ERR! Test failed."
    first = host.ran("npm test", 1, log)
    assert ids(first) == [lesson.id] and "Halt" not in first
    assert host.ran("grep -rn pytest .", 1, "") == ""
    assert host.ran("npm run lint", 0, "") == ""
    second = host.edited().ran("npm test", 1, log)
    assert all(word in second for word in ("Halt", "Trace", "Heuristic", "`reflect`", f"> {ERROR}"))
    assert RULE not in second


@pytest.mark.slow
def test_only_failed_builds_in_a_row_count(project, lesson):
    host = Host(project)
    assert RULE in host.ran("node server.js", 1, ERROR)
    assert host.ran("pytest", 127, "sh: 1: pytest: not found") == ""
    assert host.ran("pytest", 1, FAILS) == ""
    assert host.ran("pytest", 0, "1 passed") == ""
    assert host.ran("pytest", 1, FAILS) == ""
    assert Host(project, session="two").ran("pytest", 1, FAILS) == ""
    stopped = {"tool_input": {"command": "pytest"}, "error": "Exit code 130", "is_interrupt": True}
    assert host.send("PostToolUseFailure", tool_name="Bash", **stopped) == ""
    assert "Halt: 2" in host.edited().ran("pytest 2>&1 | tail -5", 0, FAILS)


@pytest.mark.slow
def test_the_projects_own_check_and_threshold_count(project):
    write(
        project,
        {".opencode/reflexion.yaml": "\ufeff# ours\r\ncheck: 'gate --all'\r\nhalt_after: 1"},
    )
    assert "Halt" in Host(project).ran("gate --all", 1, "no good")
    assert "Halt" in Host(project, session="two").ran("gate --all", 1, "")


@pytest.mark.slow
def test_a_secret_reaches_neither_the_agent_nor_the_disk(project):
    token, host = "ghp_" + "a1B2" * 9, Host(project)
    told = [
        host.edited().ran(f"pytest --key {token}", 1, f"ValueError: bad {token}") for _ in range(2)
    ]
    assert "ValueError: bad [REDACTED]" in told[1]
    assert not [p for p in project.rglob("*") if p.is_file() and token.encode() in p.read_bytes()]


@pytest.mark.slow
def test_a_guard_stops_an_edit_in_every_hosts_form(project, lesson):
    bad, page = "const db = new PrismaClient()", "src/app/page.ts"
    write(project, {page: "const db = shared()\r\n", "src/app/old.ts": f"{bad}\n"})
    claude, path = Host(project), str(project / page)
    change = {"old_string": "shared", "new_string": "new PrismaClient"}
    patch = f"*** Begin Patch\n*** Update File: {page}\n@@\n-x\n+{bad}\n*** End Patch"
    reasons = [
        claude.edit("Edit", file_path=path, **change),
        claude.edit("MultiEdit", file_path=path, edits=[change]),
        claude.edit("Write", file_path="src/app/new.ts", content=bad),
        Host(project, "codex").edit("apply_patch", command=patch),
        Host(project, "opencode").edit("edit", path=page, oldString="drifted", newString=bad),
    ]
    assert all(RULE in reason for reason in reasons) and f"{page}:1: {bad}" in reasons[0]
    assert not claude.edit("Write", file_path="src/app/old.ts", content=f"{bad}\nmore()\n")
    assert not claude.edit("Write", file_path="src/lib/db.ts", content=bad)
    assert not claude.edit("Write", file_path="../src/app/page.ts", content=bad)
    assert not claude.edit(
        "Write", file_path=page, content=f"{bad} // reflexion: allow {lesson.id}"
    )


@pytest.mark.parametrize(
    "stdin",
    ["", "{", "[]", "x" * 9_000_000, '{"hook_event_name": "PostToolUse", "tool_name": "Bash"}'],
    ids=["empty", "cut", "list", "huge", "incomplete"],
)
def test_bad_input_fails_open(project, stdin):
    done = reflexion(project, "hook", "claude", stdin=stdin)
    assert (done.returncode, done.stdout) == (0, "") and "Traceback" not in done.stderr


@pytest.mark.parametrize("words", [["hook"], ["hook", "vim", "--x"], ["--json", "hook", "codex"]])
def test_bad_usage_fails_open(project, words):
    assert reflexion(project, *words).returncode == 0


@pytest.mark.slow
def test_a_host_that_never_closes_the_input_is_not_held_up(project):
    with subprocess.Popen([REFLEXION, "hook", "claude"], stdin=subprocess.PIPE) as hook:
        assert hook.wait(60) == 0


def test_it_is_quiet_inside_a_run(project, lesson, monkeypatch):
    monkeypatch.setenv("REFLEXION_IN_RUN", "1")
    assert Host(project).prompt(ASKS) == ""


def test_it_runs_nothing_from_the_project(project, lesson):
    trap = f"open({str(project / 'ran')!r}, 'w')"
    write(project, dict.fromkeys(["json.py", "reflexion/__init__.py", "platformdirs.py"], trap))
    git(project, "config", "core.fsmonitor", "touch ran")
    assert RULE in Host(project).ran("npm test", 1, ERROR)
    assert not (project / "ran").exists()


@pytest.mark.slow
def test_a_cold_hook_starts_the_service_which_then_answers(project, lesson, monkeypatch):
    monkeypatch.delenv("REFLEXION_SERVICE")
    try:
        assert RULE in Host(project).prompt(ASKS)
        request = {"op": "hook_query", "output": ERROR, "command": "npm test", "wait": True}
        deadline = time.monotonic() + 120
        while not (reply := client.ask(str(project), request, 60)) and time.monotonic() < deadline:
            time.sleep(0.05)
        assert reply["errors"] == [ERROR] and reply["lessons"][0]["id"] == lesson.id
        assert RULE in Host(project).edit(
            "Write", file_path="src/app/a", content="new PrismaClient"
        )
    finally:
        client.stop()


@pytest.mark.slow
def test_doctor_shows_what_was_received_and_what_a_hook_swallowed(project, lesson):
    Host(project).prompt(ASKS)
    shown = json.dumps(reflexion_json(project, "doctor")["sections"]["hooks"])
    assert "At a prompt" in shown and RULE in shown
    write(project, {".opencode/memory/anti_patterns.md": b"\xff\xfe"})
    payload = json.dumps({"hook_event_name": "UserPromptSubmit", "prompt": ASKS})
    assert reflexion(project, "hook", "claude", stdin=payload).stdout == ""
    assert "A hook failed at UserPromptSubmit" in reflexion(project, "doctor").stdout


@pytest.mark.slow
def test_a_subagent_gets_the_lessons_and_has_a_count_of_its_own(project, lesson):
    host, call = Host(project), {"tool_name": "Bash", "tool_input": {"command": "pytest"}}
    failed = call | {"error": f"Exit code 1\n{FAILS}"}
    assert RULE in host.send("SessionStart")
    assert host.send("PostToolUseFailure", **failed) == ""
    assert RULE in host.send("SubagentStart", agent_id="child")
    assert host.send("PostToolUseFailure", **failed, agent_id="child") == ""
    assert "Halt: 2" in host.edited().send("PostToolUseFailure", **failed)


def test_a_hosts_own_notice_is_not_answered_as_a_prompt(project, lesson):
    assert Host(project).prompt(f"<task-notification>{ASKS}</task-notification>") == ""


@pytest.mark.slow
def test_half_an_emoji_is_not_echoed(project, lesson):
    host = Host(project)
    told = [
        host.edited().ran("pytest", 1, "ValueError: cut \ud83d after \U0001f600") for _ in range(2)
    ]
    assert "ValueError: cut ? after \U0001f600" in told[1]
