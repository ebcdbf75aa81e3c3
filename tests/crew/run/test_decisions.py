"""Known failures, decisions, questions, and taking a run up again."""

import pytest
from support import commit, reflexion, reflexion_json, write
from support.calc import CHECK, FIX, TASK, TEST, agent, create, edit, source, tree
from support.scripted import Failure, call

from crew import continue_run, run_task
from crew.upkeep.undo import undo
from memory_store import Memory, ReflexionError, Unavailable

pytestmark = pytest.mark.slow

ALL = "python -m unittest"
UNRELATED = """\
import unittest


class Other(unittest.TestCase):
    def test_other(self):
        self.assertEqual("north", "south")
"""
ASK = call("ask_person", message="Should add round its result?")
NEW_EXPECTATION = [edit("calc.py", "a - b", "a * b"), edit("test_calc.py", "3), 5", "3), 6")]


@pytest.fixture
def broken(calc):
    """`add` is right, and another test has been failing for a while."""
    write(calc, {"calc.py": source("a + b"), "test_other.py": UNRELATED})
    commit(calc)
    return calc


def lessons(project):
    with Memory(project) as memory:
        return memory.store.lessons()


def test_an_unrelated_failure_is_a_decision_and_teaches_nothing(broken, model):
    model.fields["Plan"] = {"steps": [], "failures": "unrelated"}
    end = agent(broken, model, create("sub.py", "x = 1\n"), check=ALL)
    assert (end.status, end.builds, end.reflections) == ("unsolved", 1, 0)
    assert "test_other" in end.needs
    assert "These failed before any work" in model.asked()[0].text
    assert "Traceback" not in model.asked()[0].text
    assert lessons(broken) == []

    asked = len(model.requests)
    assert continue_run(broken, "yes").status == "green"
    assert (broken / "sub.py").exists()
    assert len(model.requests) == asked


def test_an_added_test_is_no_decision_beside_a_known_failure(broken, model):
    added = create("test_more.py", UNRELATED.replace("south", "north").replace("other", "more"))
    end = agent(broken, model, added, check=ALL, allow_known_failures=True)
    assert (end.status, end.changed_tests) == ("green", ["test_more.py"])


def test_with_the_allowance_a_run_is_green_when_nothing_new_fails(broken, model):
    end = agent(broken, model, create("sub.py", "x = 1\n"), check=ALL, allow_known_failures=True)
    assert (end.status, end.builds) == ("green", 1)
    (known,) = end.known_failures
    assert "test_other" in known


def test_a_new_failure_never_hides_behind_a_known_one(broken, model):
    wrong = edit("calc.py", "a + b", "a - b")
    end = agent(broken, model, wrong, check=ALL, allow_known_failures=True)
    assert end.status == "unsolved"
    assert "New since your change: " in model.asked()[2].last
    assert "test_add" in model.asked()[2].last


def test_a_check_that_stops_at_its_first_failure_cannot_be_allowed_for(broken, model):
    write(broken, {"test_a.py": UNRELATED})
    wrong = edit("calc.py", "a + b", "a - b")
    check = "python -m pytest -x -p no:cacheprovider"
    end = agent(broken, model, wrong, check=check, allow_known_failures=True)
    assert end.status == "unsolved"
    assert "stops at its first failure" in end.needs


def test_a_question_ends_the_run_at_once_and_its_answer_takes_it_up(calc, model):
    before = tree(calc)
    end = agent(calc, model, edit("calc.py", "a - b", "a * b"), ASK)
    assert (end.status, end.builds, end.needs) == ("unsolved", 0, "Should add round its result?")
    assert (len(model.asked()), tree(calc)) == (2, before)

    model.turns = [edit("calc.py", "a * b", "a + b"), "No rounding."]
    end = continue_run(calc, "Never round.")
    told = model.asked()[2].text
    assert all(part in told for part in (TASK, "round its result?", "Never round.", "a * b"))
    assert (end.status, end.message) == ("green", "No rounding.")


def test_a_person_who_is_there_answers_within_the_run(calc, model):
    model.turns = [*NEW_EXPECTATION, "Done."]
    shown = []

    def decide(decision, diff):
        shown.append(diff)
        return "y"

    end = run_task(calc, TASK, decide=decide, check=CHECK, model="scripted", base_url=model.url)
    assert (end.status, end.builds) == ("green", 1)
    assert "a * b" in shown[0]


@pytest.mark.parametrize(("accepts", "status"), [(True, "green"), (False, "unsolved")])
def test_a_model_reads_an_answer_in_the_persons_own_words(calc, model, accepts, status):
    agent(calc, model, *NEW_EXPECTATION)
    model.fields["Answer"] = {"accepts": accepts, "asks_for_more": False}
    assert continue_run(calc, "Das kommt darauf an.").status == status


def test_a_follow_up_builds_on_green_work(calc, model):
    agent(calc, model, FIX, "Add sums now.")
    model.turns = [create("sub.py", "def sub(a, b):\n    return a - b\n"), "Done."]
    first = len(model.asked())
    end = continue_run(calc, "also subtract")
    told = model.asked()[first].text
    assert all(part in told for part in (TASK, "also subtract", "a + b", "Add sums now."))
    assert end.status == "green"
    undo(calc)
    assert not (calc / "sub.py").exists()
    assert "a + b" in (calc / "calc.py").read_text()


def test_work_that_an_outage_broke_off_is_resumed(calc, model):
    with pytest.raises(Unavailable, match="`reflexion continue` resumes it"):
        agent(calc, model, FIX, *[Failure(503)] * 20)
    model.turns = ["It was done already."]
    assert continue_run(calc).status == "green"
    assert "a + b" in (calc / "calc.py").read_text()


def test_saved_work_that_no_longer_applies_changes_nothing(calc, model):
    agent(calc, model, FIX, ASK)
    write(calc, {"calc.py": source("sum([a, b])")})
    before = tree(calc)
    with pytest.raises(ReflexionError, match="no longer applies"):
        continue_run(calc, "No.")
    assert tree(calc) == before


def test_there_must_be_something_to_continue(calc, model):
    assert "no run to continue" in reflexion_json(calc, "continue", status=2)["error"]
    agent(calc, model, FIX)
    assert "give a message" in reflexion_json(calc, "continue", status=2)["error"]


def test_a_task_that_only_asks_gets_its_answer(calc, model):
    model.fields["Plan"] = {"steps": [], "kind": "question"}
    model.turns = ["It subtracts:\n```\na - b\n```"]
    done = reflexion(calc, "run", "Explain why it fails", "--check", CHECK, *model.flags)
    assert done.returncode == 0
    assert "It subtracts" in done.stdout
    assert "No file was changed" in done.stdout


def test_the_commands_print_the_agents_words_and_remember_the_flags(calc, model, tmp_path):
    write(tmp_path, {"task.md": b"\xef\xbb\xbfMultiply.\r\n"})
    model.turns = [*NEW_EXPECTATION, "I did not change the port."]
    done = reflexion(calc, "run", "--file", tmp_path / "task.md", "--check", CHECK, *model.flags)
    assert done.returncode == 1
    assert "I did not change the port." in done.stdout
    assert "reflexion continue" in done.stdout
    end = reflexion_json(calc, "continue", "-", stdin="yes\n")
    assert (end["status"], end["needs"], end["cost"]) == ("green", None, 0)
    assert (end["changed_tests"], end["known_failures"]) == (["test_calc.py"], [])
    assert end["message"] == "I did not change the port."


def test_reject_takes_the_run_whose_code_is_in_the_tree_and_can_redo_it(calc, model):
    green = agent(calc, model, FIX)
    agent(calc, model, ASK, task="Tidy up.")
    model.fields["Rejection"] = {"heuristic": "Add numbers with `sum`, never with a plus sign."}
    model.turns = [edit("calc.py", "a + b", "sum([a, b])"), "Done."]
    result = reflexion_json(calc, "reject", "Use sum, not a plus sign.", "--redo", *model.flags)
    assert (result["run"], result["redone"]["status"]) == (green.run, "green")
    assert "sum([a, b])" in (calc / "calc.py").read_text()


def test_test_first_work_causes_no_halt(calc, model):
    write(calc, {"calc.py": source("a + b")})
    check = call("run_check")
    first = TEST + "        self.assertEqual(add('1', 1), 2)\n"
    end = agent(
        calc,
        model,
        *(create("test_calc.py", first), check),
        *(edit("calc.py", "a + b", "int(a) + b"), check),
        *(create("test_calc.py", first + "        self.assertEqual(add(1, '1'), 2)\n"), check),
        edit("calc.py", "+ b", "+ int(b)"),
    )
    assert (end.status, end.builds, model.asked("Reflection")) == ("green", 4, [])
    assert lessons(calc) == []


TWO_FAILURES = [
    *(edit("calc.py", "a - b", "a * b"), call("run_check")),
    *(edit("calc.py", "a * b", "a / b"), call("run_check")),
    edit("calc.py", "a / b", "a + b"),
]


def test_not_my_mistake_stores_nothing_and_the_conversation_is_kept(calc, model):
    model.fields["Reflection"] = lambda request: {
        "evidence": request.error_line,
        "trace": "The test waits for the code.",
        "category": "test-first",
        "heuristic": "",
    }
    end = agent(calc, model, *TWO_FAILURES)
    assert (end.status, end.reflections, lessons(calc)) == ("green", 0, [])
    assert model.asked()[-1].text.startswith(model.asked()[3].text)


@pytest.mark.parametrize("none", ["none", "None.", "None: it was a slip."])
def test_a_fix_that_teaches_nothing_reaches_neither_the_patterns_nor_the_docs(calc, model, none):
    model.fields["Distilled"] = {"heuristic": none}
    end = agent(calc, model, *TWO_FAILURES)
    assert (end.status, end.learned, end.promoted) == ("green", [], [])
    assert not any(lesson.trusted for lesson in lessons(calc))
