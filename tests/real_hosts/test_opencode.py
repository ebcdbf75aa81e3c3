"""The real OpenCode, 1.x and 2.x, driven by a scripted model."""

import json
import re

import pytest
from support import REFLEXION, commit, reflexion_json
from support.calc import CHECK, TASK, source
from support.hosts import wait_for_workers
from support.real_hosts import MARKS, OpenCode1, OpenCode2
from support.scripted import call

from memory_store.storage import proofs
from memory_store.storage.store import Store

pytestmark = MARKS
BUILD = f"PYTHONDONTWRITEBYTECODE=1 {CHECK}"
GUESS = "Add the arguments in add."
RULE = "Make add return the sum of its arguments with the plus sign."


@pytest.fixture(params=[OpenCode1, OpenCode2], ids=["1.x", "2.x"])
def opencode(request, calc, home):
    yield request.param(calc, home)
    wait_for_workers(calc)


def test_two_failures_become_a_proven_lesson_that_the_next_conversation_gets(opencode, calc):
    reflexion_json(calc, "install", "opencode")
    commit(calc)

    def reflect(read):
        halt = read.partition("Halt: 2 builds")[2]
        evidence = re.search(r"> (AssertionError.*)", halt)[1]
        return call("reflexion_reflect", evidence=evidence, trace="It multiplied.", heuristic=GUESS)

    def confirm(read):
        build = re.search(r'with build "(\w+)"', read)[1]
        return call("reflexion_confirm", build=build, heuristic=RULE)

    seen = opencode.converse(
        TASK,
        opencode.shell(BUILD),
        opencode.edit("calc.py", "a - b", "a * b"),
        opencode.shell(BUILD),
        reflect,
        opencode.edit("calc.py", "a * b", "a + b"),
        opencode.shell(BUILD),
        confirm,
    )
    assert "Halt: " not in seen[2] and f"> {GUESS}" in seen[-2]
    [lesson] = [lesson for lesson in Store(calc).lessons() if lesson.kind == "pattern"]
    assert (lesson.status, lesson.rule) == ("proven", RULE)
    assert "-    return a * b\n+    return a + b" in proofs.load(calc, lesson.id).diff
    assert RULE in (calc / "CONTRIBUTING.md").read_text()

    Store(calc).update(lesson.id, fields={"guard": r"forbid `a \* b` in `*.py`"})
    first, refused = opencode.converse(
        "Tidy calc.py.", opencode.edit("calc.py", "a + b", "a * b"), flags=["--agent", "execution"]
    )
    assert f"[{lesson.id}] {RULE}" in first
    assert "a careful software engineer" in first and "memory of past mistakes" in first
    assert "This edit repeats a mistake" in refused
    assert (calc / "calc.py").read_text() == source("a + b")


def test_it_does_a_whole_run_as_the_executor_and_the_model(opencode, calc):
    reflexion_json(calc, "install", "opencode")
    reflexion_json(calc, "remember", "Keep the changelog in reverse order of release.")
    edits = [opencode.edit("calc.py", "a - b", "a + b")]

    def answer(request):
        if "JSON object of this schema" in request.text:
            assert request.tools.keys() <= {"skill"}
            return json.dumps({"lessons": [], "steps": ["Use the plus sign."]})
        return edits.pop() if edits and request.tools else "Done."

    flags = ["--check", CHECK, "--executor", "opencode", "--model", "cli:opencode"]
    done = opencode.run([REFLEXION, "--json", "run", TASK, *flags], answer)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["status"] == "green" and json.loads(done.stdout)["tokens"] == 110
    assert (calc / "calc.py").read_text() == source("a + b")
    [brief, *_] = [request for request in opencode.requests if "edit" in request.tools]
    assert "Use the plus sign." in brief.text
    assert "changelog" not in brief.text  # the hooks stay quiet inside a run
