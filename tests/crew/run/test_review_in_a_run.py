"""The pm-agent chooses from all rules in scope, and reviews the diff before the run is green."""

from dataclasses import asdict

import pytest
from support import configure, write
from support.calc import FIX, TEST, agent, attempts, create, crew, edit, source
from support.in_process import document
from support.scripted import Failure

from crew.runner import continue_run
from memory_store.storage.store import Store
from reflexion.cli.closing import closing_summary

pytestmark = pytest.mark.slow

RULE = "Give every public function a docstring."
DOCUMENTED = edit("calc.py", "    return", '    """Return the sum."""\n    return')


def add(project, rule, events=("seen",), **fields):
    return Store(project).add("pattern", "", {"heuristic": rule, **fields}, list(events)).id


@pytest.fixture
def rule(calc, model):
    id = add(calc, RULE)

    def verdict(request):
        finding = {"id": id, "path": "calc.py", "quote": "return a + b", "reason": "It has none."}
        return {"findings": [] if "Return the sum." in request.last else [finding]}

    model.fields["Verdict"] = verdict
    return id


def events_of(project, id):
    return sorted(event.name for event in Store(project).get(id).events)


def test_a_finding_goes_to_the_agent_and_its_fix_counts_as_help(calc, model, rule):
    end = agent(calc, model, FIX, "Done.", DOCUMENTED)
    assert (end.status, end.findings, end.builds) == ("green", [], 2)
    told = model.asked()[2].last
    assert all(part in told for part in ("calc.py:2", RULE, "It has none."))
    assert len(model.asked("Verdict")[0].messages) == 2  # a fresh model: its role, and the prompt
    assert events_of(calc, rule) == ["helped", "seen", "seen"]


@pytest.mark.parametrize("edit_by", ["auto", "whole"])
def test_the_agent_has_one_chance_and_what_remains_is_shown(calc, model, rule, edit_by):
    model.turns = [FIX if edit_by == "auto" else attempts("a + b")[0], "Done."]
    end = crew(calc, model, edit=edit_by)
    assert (end.status, len(model.asked("Verdict"))) == ("green", 1)
    assert [(f["id"], f["path"], f["line"]) for f in asdict(end)["findings"]] == [
        (rule, "calc.py", 2)
    ]
    assert f"still finds:\n  calc.py:2: {RULE}" in closing_summary(end)
    assert events_of(calc, rule) == ["missed", "seen"]


def test_a_fix_that_mends_nothing_is_reviewed_but_gets_no_second_chance(calc, model, rule):
    end = agent(calc, model, FIX, "Done.", edit("calc.py", "def add", "# Sums.\ndef add"))
    assert (end.status, len(model.asked("Verdict")), len(model.asked())) == ("green", 2, 4)
    assert [finding["line"] for finding in end.findings] == [3]


@pytest.mark.parametrize("off", [{"review": False}, {"memory": False}, {"context_tokens": 8192}])
def test_it_can_be_switched_off_and_a_small_model_does_not_review(calc, model, rule, off):
    model.turns = attempts("a + b")
    assert (crew(calc, model, **off).status, model.asked("Verdict")) == ("green", [])


@pytest.mark.parametrize(("flags", "setting"), [(["--no-review"], ""), ([], "review: off")])
def test_the_flag_and_the_setting(calc, model, rule, flags, setting):
    configure(calc, {".opencode/reflexion.yaml": f"check: python -m unittest -q\n{setting}"})
    model.turns = [FIX, "Done."]
    assert document(calc, "run", "Fix add.", *model.flags, *flags)["status"] == "green"
    assert model.asked("Verdict") == []


def test_with_no_rule_in_scope_it_costs_no_call(calc, model):
    add(calc, "Never call unwrap in Rust.")
    add(calc, "Name each migration by its date.", context="`migrations/**`")
    add(calc, "Replace 1d with 1w.", ["guessed", "seen"])
    assert (agent(calc, model, FIX).status, model.asked("Verdict")) == ("green", [])


@pytest.mark.parametrize("reply", [Failure(401), "Looks good to me!"])
def test_a_reviewer_that_fails_loses_no_work_and_is_no_clean_result(calc, model, rule, reply):
    model.fields["Verdict"] = reply
    end = agent(calc, model, FIX)
    assert (end.status, (calc / "calc.py").read_text()) == ("green", source("a + b"))
    assert "The work was not reviewed" in closing_summary(end)
    assert events_of(calc, rule) == ["seen"]


def test_the_review_comes_before_a_decision_and_a_yes_asks_no_model(calc, model, rule):
    changed = create("test_calc.py", TEST.replace(" 5,", " 6,"))
    work = [edit("calc.py", "a - b", "a + b + 1"), changed]
    end = agent(calc, model, *work)
    assert end.needs and [finding["id"] for finding in end.findings] == [rule]
    model.requests.clear()
    assert (continue_run(calc, "yes").status, model.requests) == ("green", [])


def test_the_pm_agent_chooses_among_rules_that_search_does_not_find(calc, model):
    rules = [f"Water bed number {n} before noon." for n in range(40)]
    for text in rules:
        add(calc, text)
    add(calc, "Never call unwrap in Rust.", ["guessed", "seen"])

    def choose(request):
        (line,) = [line for line in request.last.splitlines() if rules[17] in line]
        return {"lessons": [int(line.partition(".")[0])], "steps": []}

    model.fields["PlanWithLessons"] = choose
    agent(calc, model, FIX)
    offered = model.asked("PlanWithLessons")[0].last
    assert all(text in offered for text in rules) and "unwrap" not in offered
    assert [text for text in rules if text in model.asked()[0].text] == [rules[17]]


def test_a_run_passes_the_projects_checks_and_keeps_what_they_generate(calc, model):
    checks = 'checks: ["grep -q -e Return -e a.-.b calc.py", "cp calc.py calc.txt"]'
    configure(calc, {".opencode/reflexion.yaml": checks})
    end = agent(calc, model, FIX, "Done.", DOCUMENTED, "Done.", "Done.")
    assert end.status == "green" and "a.-.b calc.py` failed" in model.asked()[2].last
    assert (calc / "calc.txt").read_text() == (calc / "calc.py").read_text()


def test_the_instruction_file_is_held_against_the_diff_with_no_import(calc, model):
    write(calc, {"AGENTS.md": f"# Rules\n\n- {RULE}\n"})
    found = {"id": "AGENTS.md", "quote": "-    return a - b", "reason": "It has none."}
    claims = [found | {"rule": RULE}, found | {"rule": "A rule that is made up."}]
    model.fields["Verdict"] = {"findings": claims}
    (finding,) = agent(calc, model, FIX, "Done.", "It stays.").findings
    assert (finding["id"], finding["rule"], finding["line"]) == ("AGENTS.md", RULE, 2)
