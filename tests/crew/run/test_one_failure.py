"""One failure, then a fix: when the model is asked for a lesson, and what is kept of its answer."""

from itertools import pairwise

import pytest
from support import commit, write
from support.calc import FIX, TEST, agent, attempts, create, crew, edit, source
from support.scripted import CutOff, Failure, call, whole

from memory_store.storage import proofs
from memory_store.storage.store import Store

pytestmark = pytest.mark.slow

RULE = "Add numbers with the plus sign."
RUN_CHECK = call("run_check")
ONE_FAILURE = [edit("calc.py", "a - b", "a * b"), RUN_CHECK, edit("calc.py", "a * b", "a + b")]


@pytest.fixture
def model(model):
    model.fields["Distilled"] = {"heuristic": RULE, "title": "Wrong sign"}
    return model


def asked_nothing(project, model, end):
    return (end.status, model.asked("Distilled"), Store(project).lessons()) == ("green", [], [])


def test_the_lesson_is_proven_by_the_diff_and_reaches_the_docs(calc, model):
    end = agent(calc, model, *ONE_FAILURE)
    (lesson,) = Store(calc).lessons()
    assert (end.reflections, end.learned, end.promoted) == (0, [lesson.id], [lesson.id])
    assert (lesson.rule, lesson.status) == (RULE, "proven")
    fix = "-    return a * b\n+    return a + b"
    assert fix in proofs.load(calc, lesson.id).diff
    (request,) = model.asked("Distilled")
    assert all(part in request.last for part in (fix, "6 != 5", '"none"'))
    assert model.requests.index(request) > model.requests.index(model.asked()[-1])


UNSOUND = {
    "none": {"heuristic": "none"},
    "bare code": {"heuristic": "return a + b"},
}


@pytest.mark.parametrize("reply", UNSOUND.values(), ids=UNSOUND)
def test_the_model_is_not_pressed_and_no_stand_in_is_kept(calc, model, reply):
    model.fields["Distilled"] = reply
    end = agent(calc, model, *ONE_FAILURE)
    assert (end.status, len(model.asked("Distilled")), Store(calc).lessons()) == ("green", 1, [])


@pytest.mark.parametrize("reply", [CutOff('{"heuristic": "Add'), Failure(401)])
def test_a_fault_in_the_question_loses_no_work(calc, model, reply):
    model.fields["Distilled"] = reply
    end = agent(calc, model, *ONE_FAILURE)
    assert (end.status, end.reason, Store(calc).lessons()) == ("green", "", [])
    assert (calc / "calc.py").read_text() == source("a + b")


def test_a_small_models_lesson_must_name_something_of_the_fix(calc, model):
    model.turns = attempts("a * b", "a + b")
    model.fields["Distilled"] = {"heuristic": "Keep each module short and tidy."}
    end = crew(calc, model, context_tokens=8192)
    assert (end.status, len(model.asked("Distilled")), Store(calc).lessons()) == ("green", 1, [])


def test_a_small_models_wildcards_make_no_guard(calc, model):
    model.turns = attempts("max(a, b)", "sum([a, b])")
    model.fields["Distilled"] = {"heuristic": "Add numbers with `sum`.", "forbid": ".*return m(.*)"}
    (id,) = crew(calc, model, context_tokens=8192).learned
    assert ".*" not in Store(calc).get(id).fields.get("guard", "")


def test_of_several_fixes_one_is_asked_about_and_a_slip_comes_last(calc, model):
    slip = [edit("calc.py", "a + b", "b + aa"), RUN_CHECK, edit("calc.py", "b + aa", "b + a")]
    agent(calc, model, *ONE_FAILURE, RUN_CHECK, *slip)
    (request,) = model.asked("Distilled")
    assert "-    return a * b" in request.last


def test_the_baselines_failure_is_not_the_agents(calc, model):
    beside_the_point = edit("calc.py", "a - b", "(a - b)")
    assert asked_nothing(calc, model, agent(calc, model, beside_the_point, RUN_CHECK, FIX))


def test_a_test_that_waits_for_its_code_is_the_tasks_own_failure(calc, model):
    write(calc, {"calc.py": source("a + b")})
    commit(calc)
    test = create("test_calc.py", TEST + "        self.assertEqual(add('1', 1), 2)\n")
    end = agent(calc, model, test, RUN_CHECK, edit("calc.py", "a + b", "int(a) + b"))
    assert end.builds == 2
    assert asked_nothing(calc, model, end)


def test_a_changed_test_proves_nothing(calc, model):
    model.turns = [*attempts("a * b"), whole("test_calc.py", TEST.replace(" 5,", " 6,"))]
    assert asked_nothing(calc, model, crew(calc, model, allow_test_changes=True))


def test_a_flaky_build_proves_nothing(calc, model):
    fails_once = (
        "echo x >> ../runs; test $(wc -l < ../runs) -ne 2 || { echo 'Error: timed out'; false; }"
    )
    executor = "echo '# a note' >> calc.py"
    end = crew(calc, model, check=fails_once, executor=executor, allow_write=[calc.parent])
    assert end.builds == 2
    assert asked_nothing(calc, model, end)


def test_after_not_my_mistake_nothing_is_asked(calc, model):
    model.fields["Reflection"] = lambda request: {
        "evidence": request.error_line,
        "trace": "The machine is at fault.",
        "category": "environment",
    }
    model.turns = attempts("a * b", "a / b", "a % b", "a + b")
    assert asked_nothing(calc, model, crew(calc, model))


def test_a_halt_has_its_own_question_and_a_later_failure_has_this_one(calc, model):
    bodies = ["a - b", "a * b", "a / b", "a + b", "len(a) + b", "b + a"]
    turns = [(edit("calc.py", old, new), RUN_CHECK) for old, new in pairwise(bodies)]
    end = agent(calc, model, *turns)
    after_halt, without = model.asked("Distilled")
    assert (end.status, end.reflections) == ("green", 1)
    assert "-    return a / b" in after_halt.last
    assert "-    return len(a) + b" in without.last


@pytest.mark.parametrize("off", ["memory", "reflect"])
def test_it_can_be_switched_off(calc, model, off):
    assert asked_nothing(calc, model, agent(calc, model, *ONE_FAILURE, **{off: False}))


def test_a_failure_that_has_its_lesson_is_not_asked_about_again(calc, model):
    agent(calc, model, *ONE_FAILURE)
    write(calc, {"calc.py": source("a - b")})
    end = agent(calc, model, *ONE_FAILURE)
    assert (end.status, end.learned, len(model.asked("Distilled"))) == ("green", [], 1)
