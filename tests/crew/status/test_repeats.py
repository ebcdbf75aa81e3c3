"""What counts as a repeat, and on which side of its lesson."""

import time
from dataclasses import replace

from support import commit, git, reflexion, write

from crew.status.failures import repeated_failures
from crew.status.figures import figures
from crew.status.logs import Logs
from crew.status.repeats import repeats
from crew.status.runs import summarise_run
from crew.status.summary import FailedBuild, Summary, time_text
from crew.upkeep.other_cures import proposal_of_check
from crew.upkeep.proposals import accept
from memory_store.lesson import Event, Lesson
from memory_store.storage.inbox import Inbox, Proposal, Sighting
from memory_store.storage.store import Store
from reflexion.hosts.hooks.conversation import Conversation

NAME = "NameError: name 'subtotal' is not defined"
KEY = "KeyError: 'currency'"
MODULE = "ModuleNotFoundError: No module named 'decimals'"
RULE = "Keep money in whole cents."
DAY = 24 * 3600


def runs(*errors):
    """One run for each list of errors, with one build, on the days of January."""
    times = [f"2026-01-{day:02}T10:00:00Z" for day in range(1, 32)] * 2
    return [
        Summary(str(number), at, failed_builds=[FailedBuild(at, lines)])
        for number, (lines, at) in enumerate(zip(errors, times, strict=False))
    ]


def met(*errors):
    return [sorted(failure.met) for failure in repeated_failures(runs(*errors))]


def test_an_error_is_known_wherever_it_stood_in_its_build():
    assert met([NAME], [KEY, NAME], [MODULE], [KEY]) == [["0", "1"], ["1", "3"]]


def test_a_bare_assertion_in_another_test_is_new():
    one, other = (["E   assert 1 == 2", f"FAILED t.py::test_{name}"] for name in ("tax", "fee"))
    assert met(one, other, one) == [["0", "2"]]


def test_a_repeat_is_found_among_many_errors_of_its_shape():
    names = [[f"NameError: name 'total_{number}' is not defined"] for number in range(40)]
    assert met(*names, [*names[20], KEY]) == [["20", "40"]]


def test_errors_that_only_come_together_are_listed_once():
    assert met([NAME, KEY], [NAME, KEY]) == [["0", "1"]]


def test_a_build_that_fails_only_as_the_baseline_did_is_no_failure():
    built = {"event": "built", "number": 1, "ok": False, "errors": [NAME], "known": ["test_tax"]}
    assert summarise_run("id", [built]).failed_builds == []


def test_failures_fall_on_either_side_of_their_lesson_and_a_continued_task_counts_once():
    logs = runs([NAME], [NAME], [NAME], [NAME])
    logs[2].recalled, logs[3].continues = ["a"], "2"
    written = (Event("2026-01-02T12:00Z", "seen", ""),)
    lesson = Lesson("a", "pattern", "", {"heuristic": RULE, "evidence": NAME}, written)
    [repeat] = repeats(logs, {"a": lesson}, [])
    assert (repeat.text, len(repeat.before), len(repeat.since)) == (RULE, 2, 1)


def test_a_rule_that_is_said_again_within_the_second_is_said_since_its_lesson():
    at = "2026-01-02T10:00:07Z"
    logs = [Summary(id, at, ended=at, stated={"a": at}) for id in "xy"]
    lesson = Lesson(
        "a", "pattern", "", {"heuristic": RULE}, (Event("2026-01-02T10:00Z", "seen", "x"),)
    )
    [repeat] = repeats(logs, {"a": lesson}, [])
    assert (len(repeat.before), len(repeat.since)) == (1, 1)


def test_what_learn_found_is_counted_once_beside_what_an_agent_heard(project):
    def counts():
        status = figures(Store(project), Logs(project))
        [row] = status["repeats"]
        return row["before"], row["since"], row["too_early"]

    def said(thread, at):
        return Proposal(RULE, "conversation", (Sighting("Codex", RULE, thread, at),))

    inbox, now = Inbox(project), time.time()
    [found] = inbox.propose([said(thread, now - 40 * DAY) for thread in "abc"])
    assert counts() == (3, None, False)
    accept(Store(project), found.id)
    assert counts() == (3, 0, True)

    later = now + 600
    log = Conversation(str(project), "codex-0123abcd")
    log.add("prompt", text=RULE, at=later - 1)
    log.add("kept", lesson=found.id, at=later + 5)
    assert counts() == (3, 1, False)
    inbox.propose([replace(said("d", later), id=found.id)])
    assert len(inbox.get(found.id).evidence) == 4 and counts() == (3, 1, False)

    chart = figures(Store(project), Logs(project))["over_time"]
    assert chart["days"] == 7 and chart["periods"][-1]["from"] == time_text(now - 6 * DAY)[:10]
    assert [period["before"] for period in chart["periods"]] == [0, 2, 0, 0, 0, 0, 0]


def gate(log, command, outcome, *, spoke):
    log.add("gate", checks=[{"command": command, "outcome": outcome}], spoke=spoke)


def test_an_accepted_check_is_followed_through_all_the_clones_checkouts(project, tmp_path):
    def counts(folder=project):
        status = figures(Store(folder), Logs(folder))
        [row] = status["repeats"]
        return status["conversations"], row["by"], row["before"], row["since"]

    write(project, {"a.py": ""})
    commit(project)
    git(project, "worktree", "add", "-q", str(tmp_path / "tree"))
    met = [Sighting("Codex", "F401", thread, time.time() - DAY) for thread in "abc"]
    [found] = Inbox(project).propose([proposal_of_check("make lint", met)])
    assert counts() == (0, "build", 3, None)
    accept(Store(project), found.id)
    assert counts() == (0, "build", 3, 0)
    for folder, id in (project, "a"), (tmp_path / "tree", "a"), (tmp_path / "tree", "b"):
        gate(Conversation(str(folder), f"claude-{id}"), "make lint", "failed", spoke=True)
    assert counts() == counts(tmp_path / "tree") == (2, "build", 3, 2)


def test_a_check_that_a_later_turn_does_not_call_for_is_still_not_fixed(project):
    log = Conversation(str(project), "claude-0123abcd")
    gate(log, "make lint", "failed", spoke=True)
    gate(log, "make lint", "failed", spoke=False)
    log.add("prompt", text="Now the docs.")
    gate(log, "make docs", "passed", spoke=False)
    assert figures(Store(project), Logs(project))["not_fixed"]["check"] == 1
    gate(log, "make lint", "passed", spoke=False)
    assert figures(Store(project), Logs(project))["not_fixed"]["check"] == 0


def test_a_personal_rule_without_spaces_is_counted_and_shown(project):
    rule = "金额一律以分为单位保存" * 8
    [found] = Inbox(project).propose(
        [Proposal(rule, "conversation", (Sighting("Codex", rule, id, 1),)) for id in "ab"]
    )
    accept(Store(project), found.id, personal=True)
    shown = reflexion(project, "status").stdout
    assert shown.startswith("1 lesson in use.") and f"you said  {rule[:60]}" in shown


def test_damaged_logs_and_lessons_cost_only_themselves(project):
    log = Conversation(str(project), "claude-0123abcd")
    log.add("gave", on="edit", ids=["a"], text="No.")
    log.add("trouble", on="Stop", text="The disk is full.")
    with open(log.path, "ab") as file:
        file.write(b'{"kind": "gate"}\n{"kind": "red", "at": "noon"}\n\xff\n{"kind": "ga')
    local = ".opencode/memory/.local"
    write(
        project, {f"{local}/runs/1-a/events.jsonl": "", f"{local}/conversations/codex-b.jsonl": ""}
    )
    write(project, {".opencode/memory/patterns.md": b"\xff"})
    status = figures(Store(project), Logs(project))
    assert (status["conversations"], status["caught"]["guard"], status["lessons"]) == (1, 1, 0)
    unreadable, trouble = (problem["message"] for problem in status["problems"])
    assert "not UTF-8" in unreadable and "The disk is full." in trouble
