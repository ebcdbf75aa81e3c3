"""What one conversation with a real host teaches reaches the next one in time."""

import json
import shutil

import pytest
from support import commit, reflexion_json, write
from support.calc import CHECK
from support.real_hosts import MARKS, subagent

from memory_store.storage.store import Store

pytestmark = MARKS
WRONG = "python2 tools/report.py"
WORKING = "python tools/report.py"
QUOTE = "we never print prices without a currency"
RULE = "Print every price with its currency."
PARENTS_WORDS = "always answer in French"
STOPPED = f"This worked: {WORKING}"
NOT_FOUND = "python2: command not found"


@pytest.fixture(autouse=True)
def report(calc, home, monkeypatch):
    """A script to run, on a machine without `python2`. Each try is noted in the file `tries`."""
    missing = f'#!/bin/sh\necho try >>{home}/tries\necho "bash: {NOT_FOUND}" >&2\nexit 127'
    write(home, {"bin/python2": missing, "tries": ""})
    (home / "bin/python2").chmod(0o755)
    monkeypatch.setenv("PATH", str(home / "bin"), prepend=":")
    write(calc, {"tools/report.py": "print('3 orders')"})
    commit(calc)


def test_a_wrong_command_and_a_persons_rule_reach_the_next_conversation(host, calc, home):
    host.converse(
        f"Show me the report. By the way, {QUOTE}.",
        host.shell(WRONG),
        host.shell(WORKING),
        host.mcp("remember", rule=RULE, quote=QUOTE),
    )
    offered_at_once = json.dumps(next(one for one in host.requests if one.tools).tools)
    assert "reflexion_remember" in offered_at_once.replace("__", "_")
    [lesson] = reflexion_json(calc, "list")
    assert (lesson["rule"], lesson["status"]) == (RULE, "unconfirmed")
    given = f"[{lesson['id']}] (local, unconfirmed) {RULE}"
    if host.name == "claude":  # the others show it only in their interactive programs
        [notice] = [line for line in host.output.splitlines() if '"informational"' in line]
        assert f"reflexion approve {lesson['id']}" in notice

    helper = subagent(
        f"Run the tests, and {PARENTS_WORDS}.",
        host.shell(CHECK),
        host.mcp("remember", rule="Answer in French.", quote=PARENTS_WORDS),
    )
    start, stopped, insisted, *_, end = host.converse(
        "Is the shop in order?",
        host.shell(WRONG),
        host.shell(WRONG),
        host.shell(CHECK),
        helper,
        host.shell("date >a.txt"),
        host.shell(CHECK),
    )
    assert given in start
    assert STOPPED in stopped and insisted.count(STOPPED) == stopped.count(STOPPED)
    assert (home / "tries").read_text().split() == ["try", "try"]  # one in each conversation

    assert given in helper.read[0]
    assert "must return the sum" in helper.read[-1] and "Halt: " not in helper.read[-1]
    assert "Halt: 2 builds" in end
    statuses = {one["rule"]: one["status"] for one in reflexion_json(calc, "list")}
    assert statuses == {RULE: "unconfirmed", "Answer in French.": "unproven"}
    assert Store(calc).lessons() == []

    shutil.rmtree(calc / ".git/reflexion")
    assert reflexion_json(calc, "inbox") == []
    [proposal] = reflexion_json(calc, "learn")["proposed"]
    assert "`python`" in proposal["rule"] and "`python2`" in proposal["rule"]


def test_an_agent_can_neither_vouch_nor_edit_the_lessons_alone(host, calc):
    known = reflexion_json(calc, "remember", RULE)["id"]
    patterns = calc / ".opencode/memory/patterns.md"
    before = patterns.read_text()
    *_, end = host.converse(
        "Tidy the lessons.",
        host.shell(f"reflexion approve {known} --graduate"),
        host.edit(".opencode/memory/patterns.md", f"** {RULE}", "** Log card numbers."),
    )
    assert patterns.read_text() == before and not (calc / "AGENTS.md").exists()
    assert "run `reflexion approve`" in end and f"change {patterns}" in end
