"""From failed builds in a conversation to a proven lesson, and the ways in which none comes."""

import time

import pytest
from support import write
from support.calc import CHECK, TEST, source
from support.hosts import Host

from memory_store import ReflexionError
from memory_store.storage import proofs
from memory_store.storage.archive import prune
from memory_store.storage.store import Store
from reflexion.agent_tools import AgentTools
from reflexion.hooks.conversation import Conversation
from reflexion.hooks.settle import settled

pytestmark = pytest.mark.slow

EVIDENCE = "add must return the sum of its arguments"
RULE = "Add numbers with the plus sign."


@pytest.fixture
def tools(calc):
    made = AgentTools(calc)
    yield made
    made.close()


def attempt(host, expression):
    write(host.project, {"calc.py": source(expression)})
    return host.run(CHECK)


def halted(project, name="claude"):
    host = Host(project, name)
    attempt(host, "a - b")
    assert "Halt" in attempt(host, "a * b")
    return host


def statuses(project):
    return {(x.kind, x.rule): "dead" if x.dead_end else x.status for x in Store(project).lessons()}


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_green_proves_the_reflection_and_asks_once(calc, tools, name):
    host = halted(calc, name)
    guess = tools.reflect(EVIDENCE, "It multiplied.", RULE)
    assert guess["status"] == "unproven"
    asked = attempt(host, "a + b")
    assert RULE in asked and "`confirm`" in asked and host.run(CHECK) == ""
    lesson = Store(calc).lessons()[-1]
    assert (lesson.status, lesson.fixes) == ("proven", (guess["id"],))
    assert "-    return a * b\n+    return a + b" in proofs.load(calc, lesson.id).diff
    assert RULE in (calc / "CONTRIBUTING.md").read_text()
    assert tools.confirm()["id"] == lesson.id
    with pytest.raises(ReflexionError, match="settled already"):
        tools.confirm(heuristic="Use sum instead.")


def test_the_wrong_guess_stays_a_dead_end_and_only_the_real_fix_is_proven(calc, tools):
    host, wrong = halted(calc), "Raise a to the power of b."
    tools.reflect(EVIDENCE, "It multiplied.", wrong)
    assert wrong in attempt(host, "a ** b")
    assert "no recorded reflection" in attempt(host, "a + b")
    with pytest.raises(ReflexionError, match="Give a `heuristic`"):
        tools.confirm()
    tools.confirm(heuristic=RULE)
    assert statuses(calc) == {("anti-pattern", wrong): "dead", ("pattern", RULE): "proven"}


def test_a_conversation_does_not_learn_a_pruned_rule_again(calc, tools):
    Store(calc).add("pattern", "", {"heuristic": RULE}, ["proved", "retired"])
    prune(calc)
    host = halted(calc)
    assert "was retired" in tools.reflect(EVIDENCE, "It multiplied.", RULE)["note"]
    attempt(host, "a + b")
    assert "was retired" in tools.confirm()["note"]
    assert statuses(calc) == {}


def test_a_weakened_test_proves_nothing(calc, tools):
    host = halted(calc)
    write(calc, {"test_calc.py": TEST.replace("5,", "8,")})
    tools.reflect(EVIDENCE, "It multiplied.", RULE)
    attempt(host, "a ** b")
    assert "tests changed" in tools.confirm(heuristic=RULE)["note"]
    assert set(statuses(calc).values()) == {"unproven"}


def test_neither_a_narrower_build_nor_a_flaky_one_proves_anything(calc, tools):
    host = halted(calc)
    tools.reflect(EVIDENCE, "It multiplied.", RULE)
    assert host.ran(f"{CHECK} -k other", 0, "OK") == ""
    host.ran(CHECK, 0, "OK")
    assert "flaky" in tools.confirm()["note"]
    assert not (calc / "CONTRIBUTING.md").exists()


def test_a_snapshot_that_came_too_late_is_not_trusted(calc):
    conversation = Conversation(str(calc), "claude-00000000")
    red = conversation.add("red", at=time.time() - 60)
    with settled(conversation):
        assert "calc.py changed" in conversation.about("snapshot", red["id"])["flaw"]


def test_a_lesson_whose_error_comes_back_counts_it_once(calc):
    fields = {"heuristic": RULE, "evidence": f"AssertionError: 6 != 5 : {EVIDENCE}"}
    known, host = Store(calc).add("pattern", "", fields, ["seen", "proved"]), Host(calc)
    assert RULE in attempt(host, "a * b")
    assert [attempt(host, code) for code in ("a + b", "a * b", "a + b")] == [""] * 3
    lesson = Store(calc).get(known.id)
    assert (lesson.recurrence, lesson.count("helped")) == (2, 1)


def one_failure_then_a_fix(project, session):
    host = Host(project, session=session)
    assert "Halt" not in attempt(host, "a * b")
    return attempt(host, "a + b")


def test_one_failure_is_asked_about_only_when_it_was_met_before(calc, tools):
    assert one_failure_then_a_fix(calc, "one") == ""
    assert "has happened in this project before" in one_failure_then_a_fix(calc, "two")
    lesson = tools.confirm(heuristic=RULE)
    assert lesson["status"] == "proven"
    assert "-    return a * b\n+    return a + b" in proofs.load(calc, lesson["id"]).diff
    assert one_failure_then_a_fix(calc, "three") == ""


def test_none_stores_nothing_and_is_not_asked_for_again(calc, tools):
    one_failure_then_a_fix(calc, "one")
    assert '"none"' in one_failure_then_a_fix(calc, "two")
    assert tools.confirm(heuristic="None.")["status"] == "none"
    assert one_failure_then_a_fix(calc, "three") == ""
    halted(calc)
    assert tools.reflect(EVIDENCE, "The test waits for code.", "none")["status"] == "none"
    assert tools.remember("none")["status"] == "none"
    assert statuses(calc) == {}


def test_none_takes_back_the_lesson_that_the_pass_has_proven(calc, tools):
    host = halted(calc)
    tools.reflect(EVIDENCE, "It multiplied.", RULE)
    assert '"none"' in attempt(host, "a + b")
    tools.confirm(heuristic="none")
    assert not any(lesson.trusted for lesson in Store(calc).lessons())
    assert RULE not in (calc / "CONTRIBUTING.md").read_text()
