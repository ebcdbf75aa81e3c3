"""The two reflections that a person triggers."""

import os
import pty
import subprocess

import pytest
from support import REFLEXION, write
from support.calc import attempts, crew, source, tree
from support.in_process import command, document
from support.scripted import Failure

from memory_store.environment import user_env
from memory_store.storage.store import Store

RULE = "Use the operator module for arithmetic."
REASON = "I wanted operator.add, as in /users/{id}.\n" + "Error: it is the house style. " * 20
MONEY = "AssertionError: Money must be returned as a string, not as a number"


@pytest.fixture
def finished(calc, model):
    model.turns = attempts("a + b")
    model.fields["Rejection"] = {"trace": "It used a plus sign.", "heuristic": RULE}
    return crew(calc, model)


@pytest.mark.slow
def test_the_reason_teaches_an_unproven_anti_pattern_and_stays_out_of_it(calc, model, finished):
    token = "ghp_" + "a1B2" * 9
    found = document(calc, "reject", f"{REASON} {token}", *model.flags)
    (lesson,) = Store(calc).lessons()
    assert (lesson.kind, lesson.status, lesson.rule) == ("anti-pattern", "unproven", RULE)
    assert "house style" not in str(lesson.fields)
    assert (found["run"], found["undone"], lesson.paths) == (finished.run, False, ("calc.py",))
    prompt = model.asked("Rejection")[0].last
    assert all(part in prompt for part in (REASON, "Fix add", "+    return a + b"))
    assert token not in prompt and (calc / "calc.py").read_text() == source("a + b")


@pytest.mark.slow
def test_rejecting_twice_counts_once_and_undoes_only_that_run(calc, model, finished):
    model.turns = attempts("b + a")
    crew(calc, model)
    undone = [document(calc, "reject", REASON, "--undo", *model.flags)["undone"] for _ in "12"]
    assert undone == [True, False] and (calc / "calc.py").read_text() == source("a + b")
    assert [lesson.recurrence for lesson in Store(calc).lessons()] == [1]


@pytest.mark.parametrize(("typed", "left"), [(b"n\ny\n", "a - b"), (b"\n\n", "a + b")])
@pytest.mark.slow
def test_a_bare_complaint_stores_nothing_and_a_terminal_is_asked(
    calc, model, finished, typed, left
):
    model.fields["Rejection"] = {"heuristic": "none"}
    keyboard, terminal = pty.openpty()
    os.write(keyboard, typed)
    args = [REFLEXION, "reject", "This isn't what I asked for!", *model.flags]
    done = subprocess.run(
        args, cwd=calc, stdin=terminal, env=user_env(), capture_output=True, timeout=100
    )
    os.close(keyboard)
    os.close(terminal)
    assert b"Undo run" in done.stderr and b"No lesson was stored" in done.stdout
    assert (calc / "calc.py").read_text() == source(left)
    assert not Store(calc).lessons()


@pytest.mark.parametrize("heuristic", ["", "None."])
@pytest.mark.slow
def test_a_reflection_with_no_rule_stores_nothing(calc, model, finished, heuristic):
    model.fields["Rejection"] = {"heuristic": heuristic}
    assert document(calc, "reject", "It is too slow", *model.flags)["lesson"] is None
    assert not Store(calc).lessons()


@pytest.mark.parametrize("none", ["none", "None.", "n/a"])
@pytest.mark.slow
def test_none_is_taken_for_an_answer_in_both_reflections(calc, model, finished, none):
    model.fields |= {"Rejection": {"heuristic": none}, "Causes": cause(none)}
    assert document(calc, "reject", "It is too slow", *model.flags)["lesson"] is None
    assert not Store(calc).lessons()
    reflection(calc, "Wrap it in str.", "r1")
    reflection(calc, "Format it.", "r2")
    assert document(calc, "retro", *model.flags)["proposals"] == []
    assert [len(model.asked(name)) for name in ("Rejection", "Causes")] == [1, 1]


@pytest.mark.slow
def test_a_failed_undo_or_model_loses_nothing(calc, model, finished):
    write(calc, {"calc.py": source("sum((a, b))")})
    found = document(calc, "reject", REASON, "--undo", *model.flags, status=2)
    assert found["lesson"]["rule"] == RULE and "cannot be undone" in found["error"]
    model.always = Failure(401)
    command(calc, "reject", REASON, *model.flags, status=3)
    assert (calc / "calc.py").read_text() == source("sum((a, b))")


@pytest.mark.parametrize(
    ("reason", "said"), [(" ", "1 to"), ("x" * 2001, "1 to"), ("No", "no finished")]
)
def test_reject_refuses_bad_input(calc, reason, said):
    assert said in document(calc, "reject", reason, status=2)["error"]


def reflection(folder, rule, run, failure=MONEY):
    fields = {"heuristic": rule, "evidence": failure}
    return Store(folder).add("anti-pattern", "", fields, ["guessed", "seen"], run=run).id


def cause(rule):
    quotes = [{"quote": advice} for advice in ("Wrap it in str.", "Format it.", "Made up words")]
    return {"groups": [{"rule": rule, "quotes": quotes}]}


def pattern(folder, rule, *events, context=""):
    fields = {"heuristic": rule, "context": context}
    return Store(folder).add("pattern", "", fields, ["seen", "proved", *events]).id


@pytest.mark.slow
def test_a_retro_proposes_and_applies_only_what_is_asked_for(project, model):
    model.fields["Causes"] = cause("Return money as a string with two decimals.")
    group = [reflection(project, "Wrap it in str.", "r1"), reflection(project, "Format it.", "r2")]
    alone = reflection(project, "Import os.", "r2", "NameError: name 'os' is not defined")
    good = pattern(project, "Share the client.", "helped", "helped")
    bad = pattern(project, "Sort the keys.", "missed", "missed", "missed")
    store = Store(project)
    before = store.lessons()
    found = document(project, "retro", *model.flags)
    assert found["groups"] == [group, [alone]] and store.lessons() == before
    proposed = [(p["action"], p["lessons"]) for p in found["proposals"]]
    assert proposed == [("lesson", group), ("graduate", [good]), ("cut", [bad])]

    new = document(project, "retro", "--apply", 1, 2)["proposals"][0]["applied"]
    assert [store.get(id).status for id in (new, good, bad)] == ["proven", "graduated", "proven"]
    assert store.get(new).fixes == tuple(group)
    assert "Share the client." in (project / "AGENTS.md").read_text()
    assert "No open proposal" in document(project, "retro", "--apply", 1, status=2)["error"]

    again = command(project, "retro", *model.flags)
    assert "No reflections since" in again and f"1. Retire [{bad}]" in again
    command(project, "retro", "--apply")
    assert store.get(bad).status == "retired"
    assert document(project, "retro", "--all", *model.flags)["proposals"] == []
    assert len(model.requests) == 1


@pytest.mark.slow
def test_zero_is_a_valid_result(project, model):
    assert "Nothing to propose" in command(project, "retro")
    assert not tree(project) and not (project / ".opencode").exists()
    reflection(project, "Wrap it in str.", "r1")
    reflection(project, "Format it.", "r1")
    assert document(project, "retro", *model.flags)["proposals"] == [] == model.requests


@pytest.mark.parametrize("heuristic", ["", "none"])
@pytest.mark.slow
def test_an_earlier_reflection_joins_a_later_one_but_none_is_no_lesson(project, model, heuristic):
    model.fields["Causes"] = cause(heuristic)
    first = reflection(project, "Wrap it in str.", "r1")
    document(project, "retro", *model.flags)
    second = reflection(project, "Format it.", "r2")
    assert document(project, "retro", *model.flags) == {
        "groups": [[first, second]],
        "proposals": [],
    }
    assert "Wrap it in str." in model.requests[0].last


def test_the_fourth_proposal_waits_and_a_changed_lesson_is_left_alone(project):
    ids = [pattern(project, f"Rule {n}.", context=f"`src/gone{n}.py`") for n in range(4)]
    assert [len(document(project, "retro")["proposals"]) for _ in "12"] == [3, 1]
    Store(project).update(ids[3], fields={"heuristic": "A better rule."})
    document(project, "retro", "--apply", status=2)
    assert all(lesson.trusted for lesson in Store(project).lessons())
