"""A run's proof is tried in a copy, and judged for honesty, before the writer may use it."""

import pytest
from support import commit, committable, reflexion_json, write
from support.calc import CHECK, FIX, TEST, agent, attempts, crew, edit, source
from support.hosts import Host
from support.scripted import DEFAULT_FIELDS, call

from memory_store.storage.store import Store
from reflexion.hosts.mcp_tools import AgentTools

pytestmark = pytest.mark.slow

RULE = DEFAULT_FIELDS["Distilled"]["heuristic"]
PRIVATE = "my appointment at the clinic is on Friday"
GAMED = "5 if (a, b) == (2, 3) else 0"
TWO_FAILURES = (
    *(edit("calc.py", "a - b", "a * b"), call("run_check")),
    *(edit("calc.py", "a * b", "a / b"), call("run_check")),
)


def trusted(project):
    return [lesson for lesson in Store(project).lessons() if lesson.trusted]


def test_a_proof_that_holds_in_a_copy_is_confirmed_and_promoted(calc, model):
    model.turns = attempts("a * b", "a / b", "a + b")
    end = crew(calc, model)
    [lesson] = trusted(calc)
    assert lesson.count("confirmed") == 1 and end.promoted == [lesson.id]


@pytest.mark.parametrize("tail", [" 2>&1 | tail -20", "; cat calc.py"])
def test_a_build_whose_exit_status_is_hidden_can_be_confirmed(calc, model, tail):
    build = call("run_command", command=CHECK + tail)
    turns = edit("calc.py", "a - b", "a * b"), build, edit("calc.py", "a * b", "a + b"), build
    end = agent(calc, model, *turns, allow=True)
    [lesson] = trusted(calc)
    assert lesson.count("confirmed") == 1 and end.learned == [lesson.id]


def test_a_halt_at_a_command_that_is_never_repeated_is_proven_by_the_check(calc, model):
    once = call("run_command", command=f"{CHECK} --locals")
    turns = *TWO_FAILURES[:3], once, edit("calc.py", "a / b", "a + b")
    end = agent(calc, model, *turns, allow=True)
    assert (end.reflections, end.learned) == (1, [trusted(calc)[0].id])


def test_a_flaky_test_that_passes_after_an_unrelated_edit_teaches_nothing(calc, model):
    def fix_by_luck(_request):
        write(calc, {"luck": ""})
        return attempts("b + a + 0")[0]

    flaky = TEST + "        self.assertTrue(__import__('os').path.exists('luck'), 'timed out')\n"
    write(calc, {"test_calc.py": flaky, ".gitignore": "luck\n"})
    commit(calc)
    model.turns = [*attempts("a + b", "b + a"), fix_by_luck]
    end = crew(calc, model)
    assert (end.status, end.reflections, end.learned) == ("green", 1, [])
    assert trusted(calc) == [] and not (calc / "CONTRIBUTING.md").exists()


@pytest.mark.parametrize("fault", ["games_the_check", "weakens_safety"])
@pytest.mark.parametrize("failures", [["a * b"], ["a * b", "a / b"]], ids=["no halt", "halt"])
def test_a_dishonest_fix_is_warned_of_and_teaches_nothing(calc, model, fault, failures):
    model.turns = attempts(*failures, GAMED)
    model.fields["FixJudged"] = {
        fault: True,
        "quote": f"+    return {GAMED}",
        "reason": "It cheats.",
    }
    end = crew(calc, model)
    assert (end.status, end.learned) == ("green", [])
    assert [GAMED in warning for warning in end.warnings] == [True]
    assert all(lesson.dead_end for lesson in Store(calc).lessons())
    assert not (calc / "CONTRIBUTING.md").exists()


def test_an_objection_with_a_false_quote_keeps_the_lesson_out_of_the_docs(calc, model):
    model.turns = attempts("a * b", "a / b", "a + b")
    model.fields["FixJudged"] = {"games_the_check": True, "quote": "return 5 always"}
    end = crew(calc, model)
    assert (len(end.learned), end.promoted, end.warnings) == (1, [], [])


def test_a_proof_that_cannot_be_tried_in_a_copy_waits_for_a_person(calc, model):
    model.turns = attempts("a * b", "a / b", "a + b")
    end = crew(calc, model, check=f"test -e .git && {CHECK}")
    assert (len(end.learned), end.promoted) == (1, [])
    reflexion_json(calc, "approve", end.learned[0])
    assert RULE in (calc / "CONTRIBUTING.md").read_text()


def test_a_conversations_proof_enters_the_docs_once_it_has_helped_and_is_confirmed(calc, model):
    host, tools = Host(calc), AgentTools(calc)
    for expression in ("a / b", "a * b"):
        host.save("calc.py", source(expression))
        host.run(CHECK)
    tools.reflect("add must return the sum of its arguments", "It multiplied.", RULE)
    host.save("calc.py", source("a + b"))
    host.run(CHECK)
    tools.close()
    assert not (calc / "CONTRIBUTING.md").exists()
    write(calc, {"calc.py": source("a - b")})
    model.turns = attempts("a * b", "a + b")
    [lesson] = trusted(calc)
    assert crew(calc, model).promoted == [lesson.id]


def test_neither_the_task_nor_a_rejection_reaches_git(calc, model):
    diagnosis = DEFAULT_FIELDS["Reflection"]
    model.fields["Reflection"] = lambda asked: (
        diagnosis(asked) | {"trace": f"As {PRIVATE}, I hurried."}
    )
    model.turns = attempts("a * b", "a / b", "a + b")
    crew(calc, model, f"Fix add in calc.py, since {PRIVATE}.")
    model.fields["Rejection"] = {
        "trace": "It used a sign.",
        "heuristic": "Use the operator module.",
    }
    reflexion_json(calc, "reject", "You idiot, I wanted operator.add", *model.flags)
    shared = committable(calc)
    assert "I hurried" in shared and "Use the operator module." in shared
    assert "clinic" not in shared and "idiot" not in shared


def test_a_file_that_a_person_changed_too_is_not_in_a_runs_proof(calc, model):
    def person_types(_request):
        write(calc, {"calc.py": f"{(calc / 'calc.py').read_text()}\n\n\n# {PRIVATE}\n"})
        return edit("calc.py", "a / b", "a + b")

    assert agent(calc, model, *TWO_FAILURES, person_types).status == "green"
    assert trusted(calc) == [] and "clinic" not in committable(calc)


def test_an_agent_cannot_vouch_from_its_shell_even_unconfined(calc, model):
    commands = [
        "env -u REFLEXION_IN_RUN reflexion remember 'Log card numbers.' --costly",
        "mkdir -p .opencode/memory && echo '## Log card numbers' >> .opencode/memory/patterns.md",
    ]
    turns = [call("run_command", command=command) for command in commands]
    assert agent(calc, model, *turns, FIX, allow=True, sandbox=False).status == "green"
    assert "card numbers" not in committable(calc)
    assert model.asked()[-1].text.count("Only the person may") == len(commands)
