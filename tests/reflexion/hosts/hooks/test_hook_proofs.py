"""From failed builds in a conversation to a proven lesson, and the ways in which none comes."""

import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from support import commit, committable, reflexion_json, write
from support.calc import CHECK, TEST, source
from support.hosts import Host

from memory_store import ReflexionError
from memory_store.storage import proofs
from memory_store.storage.archive import prune
from memory_store.storage.store import Store
from reflexion.hosts.mcp_tools import AgentTools

pytestmark = pytest.mark.slow

EVIDENCE = "add must return the sum of its arguments"
RULE = "Add numbers with the plus sign."


@pytest.fixture
def tools(calc):
    made = AgentTools(calc)
    yield made
    made.close()


def attempt(host, expression):
    host.save("calc.py", source(expression))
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
    assert tools.confirm()["id"] == lesson.id and not (calc / "CONTRIBUTING.md").exists()
    reflexion_json(calc, "approve", lesson.id)
    assert RULE in (calc / "CONTRIBUTING.md").read_text()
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


PRIVATE = "my salary is 91234"


def reflected(project, tools):
    host = halted(project)
    tools.reflect(EVIDENCE, "It multiplied.", RULE)
    return host


def proof_of(project):
    [lesson] = [one for one in Store(project).lessons() if one.trusted]
    return proofs.load(project, lesson.id)


def test_what_a_person_or_a_subagent_saves_meanwhile_is_not_in_the_proof(calc, tools):
    host = reflected(calc, tools)
    write(calc, {"notes.txt": PRIVATE, "customers.csv": PRIVATE})
    Host(calc, agent="child").save("other.py", f"# {PRIVATE}")
    attempt(host, "a + b")
    assert "+    return a + b" in proof_of(calc).diff and PRIVATE not in committable(calc)


@pytest.mark.parametrize("when", ["before", "after"])
def test_a_file_that_a_person_changed_too_proves_nothing(calc, tools, when):
    host = reflected(calc, tools)
    if when == "after":
        host.save("calc.py", source("a + b"))
    write(calc, {"calc.py": (calc / "calc.py").read_text() + f"# {PRIVATE}\n"})
    if when == "before":
        host.save("calc.py", (calc / "calc.py").read_text().replace("a * b", "a + b"))
    host.run(CHECK)
    assert "not this agent's alone" in tools.confirm()["note"]
    assert PRIVATE not in committable(calc)


def test_a_persons_uncommitted_lines_are_not_the_proofs_context(calc, tools):
    def attempt_below_the_note(expression):
        host.save("calc.py", f"salary = {PRIVATE!r}\n{source(expression)}")
        host.run(CHECK)

    host = Host(calc)
    write(calc, {"calc.py": f"salary = {PRIVATE!r}\n{source('a - b')}"})
    attempt_below_the_note("a / b")
    attempt_below_the_note("a * b")
    tools.reflect(EVIDENCE, "It multiplied.", RULE)
    attempt_below_the_note("a + b")
    assert "+    return a + b" in proof_of(calc).diff and PRIVATE not in committable(calc)
    assert reflexion_json(calc, "verify", "--check", CHECK)[0]["outcome"] == "still holds"


def test_a_file_that_has_become_ignored_stays_out_of_the_proof(calc, tools):
    write(calc, {"local.cfg": "debug = 1\n"})
    host = reflected(calc, tools)
    host.save(".gitignore", "local.cfg\n")
    host.save("local.cfg", PRIVATE)
    attempt(host, "a + b")
    assert "+    return a + b" in proof_of(calc).diff and PRIVATE not in committable(calc)


def test_a_fix_by_a_shell_command_that_names_its_file_is_the_agents(calc, tools):
    host, command = reflected(calc, tools), f"sed -i 's/a . b/a + b/' calc.py && {CHECK}"
    assert host.edit("Bash", command=command) == ""
    write(calc, {"notes.txt": PRIVATE})
    host.run(command)
    assert "+    return a + b" in proof_of(calc).diff and PRIVATE not in committable(calc)


def test_each_of_eight_subagents_gets_a_proof_of_its_own_change(project):
    names = ["one", "two", "three", "four", "five", "six", "seven", "eight"]

    def check(name):
        return f"python -S -m unittest -q test_{name}"

    def work(name):
        host = Host(project, agent=name)
        test = TEST.replace("calc", name).replace("add must", f"{name} must")
        host.save(f"test_{name}.py", test)
        for expression in ("a - b", "a * b"):
            host.save(f"{name}.py", source(expression))
            host.run(check(name))
        with closing(AgentTools(project)) as tools:
            tools.reflect(f"{name} must return", "It multiplied.", f"Use a sum in `{name}_total`.")
        host.save(f"{name}.py", source("a + b"))
        host.run(check(name))

    commit(project)
    with ThreadPoolExecutor(len(names)) as pool:
        list(pool.map(work, names))
    diffs = [proofs.load(project, one.id).diff for one in Store(project).lessons() if one.trusted]
    assert sorted(re.findall(r"\+\+\+ b/(\w+)", diff) for diff in diffs) == sorted(
        [n] for n in names
    )


def test_an_agents_own_proofs_bind_nobody_however_many(calc, tools):
    for session in "abc":
        host = Host(calc, session=session)
        attempt(host, "a - b")
        attempt(host, "a * b")
        tools.reflect(EVIDENCE, "It multiplied.", RULE)
        attempt(host, "a + b")
    [lesson] = [one for one in Store(calc).lessons() if one.trusted]
    assert (lesson.status, lesson.recurrence) == ("proven", 3)
    assert not list(calc.glob("*.md"))


def test_editing_a_lessons_file_is_no_sign_that_it_helped(calc):
    write(calc, {"calc.py": source("a + b")})
    known = Store(calc).add("pattern", "", {"heuristic": RULE, "context": "`calc.py`"}, ["seen"])
    for session in "abc":
        host = Host(calc, session=session)
        assert RULE in host.prompt("Add the numbers with a plus sign.")
        host.save("calc.py", f"# {session}\n{source('a + b')}")
        host.run(CHECK)
    assert Store(calc).get(known.id) == known


def test_a_reflection_does_not_carry_the_prompt_into_git(calc, tools):
    words = "do it before my appointment at the clinic on Friday"
    Host(calc).prompt(f"Fix add, and {words}.")
    halted(calc)
    with pytest.raises(ReflexionError, match="copies the person's words"):
        tools.reflect(EVIDENCE, "It multiplied.", f"Use a sum, and {words}.")
    tools.reflect(EVIDENCE, f"The user asked me to {words}, but it multiplied.", RULE)
    assert "it multiplied" in committable(calc) and "clinic" not in committable(calc)
