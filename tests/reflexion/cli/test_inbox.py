"""Settling proposals with `inbox`, `approve` and `retire`."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from support import committable, reflexion_json, write
from support.in_process import command, document
from support.keyboard import at_terminal
from support.proposed import MONEY, propose, propose_command

from crew.learning.commands.known import known_for
from memory_store.migrations.json_inbox import FILE as INBOX_FILE
from memory_store.storage.archive import prune
from memory_store.storage.inbox import Inbox
from memory_store.storage.personal import personal_store
from memory_store.storage.store import Store

UTC = "Write timestamps in UTC."
ASKED = "[q]uit? "


def states(project):
    return [proposal.state for proposal in Inbox(project).proposals()]


def test_an_empty_inbox_says_what_fills_it_and_writes_nothing(project):
    assert "reflexion learn" in command(project, "inbox")
    assert document(project, "inbox") == []
    assert "No lesson" in document(project, "approve", "zzzzzzzz", status=2)["error"]
    assert not (project / ".opencode").exists()


def test_the_most_often_seen_comes_first_with_its_evidence(project):
    once = propose(project, UTC, "always \x1b[2Jutc")
    often = propose(project, MONEY, *(f"cents, take {n}" for n in range(5)))
    listed = document(project, "inbox")
    assert [(one["id"], one["source"]) for one in listed] == [
        (often.id, "conversation"),
        (once.id, "conversation"),
    ]
    text = command(project, "inbox")
    assert "| cents, take 0" in text and "and 2 more" in text and "\x1b" not in text


def test_an_accepted_proposal_keeps_its_id_and_its_fields_but_no_quote(project):
    quote = "we keep <!-- money\nin cents " + "and so on " * 60
    proposal = propose(project, MONEY, quote, "a second quote", context="`billing/**`")
    accepted = document(project, "approve", f"[{proposal.id.upper()}]")
    lesson = Store(project).get(proposal.id)
    assert accepted.items() >= lesson.summary().items() and lesson.status == "graduated"
    assert lesson.context == "`billing/**`" and states(project) == ["accepted"]
    assert lesson.fields["source"] == "Stated in a conversation"
    assert MONEY in (project / "AGENTS.md").read_text() and "and so on" not in committable(project)


def test_rewording_and_graduating_reach_the_docs(project):
    proposal = propose(project)
    for _ in range(2):
        accepted = document(project, "approve", proposal.id, "--rule", UTC, "--graduate")
        assert (accepted["rule"], accepted["status"]) == (UTC, "graduated")
    assert UTC in (project / "AGENTS.md").read_text() and len(Store(project).lessons()) == 1
    for flags in (["--rule", "Another rule."], ["--personal"]):
        refused = document(project, "approve", proposal.id, *flags, status=2)
        assert "already accepted" in refused["error"]


@pytest.mark.parametrize(("rule", "said"), [(" ", "needs a rule"), ("x" * 5000, "limit")])
def test_a_bad_wording_leaves_the_proposal_waiting(project, rule, said):
    proposal = propose(project)
    assert said in document(project, "approve", proposal.id, "--rule", rule, status=2)["error"]
    assert Inbox(project).waiting() == [proposal] and not Store(project).lessons()


def test_a_wrong_command_is_never_merged_and_the_hooks_still_know_it(project):
    proposal = propose_command(project)
    Store(project).add("pattern", "", {"heuristic": proposal.rule}, ["seen"])
    refused = document(project, "approve", proposal.id, "--personal", status=2)
    assert "only in this project" in refused["error"]
    assert not document(project, "approve", proposal.id)["merged"]
    assert [one.id for one in known_for("npm test", str(project), str(project))] == [proposal.id]
    assert Store(project).get(proposal.id).failure == proposal.fields["evidence"]


def test_a_repeat_is_merged_once_and_says_so(project):
    proposal = propose(project)
    old = Store(project).add("pattern", "", {"heuristic": MONEY.lower()}, ["seen"])
    assert f"merged into the binding lesson [{old.id}]" in command(project, "approve", proposal.id)
    assert "Already accepted" in command(project, "approve", proposal.id)
    assert f"retire {old.id}" in document(project, "retire", proposal.id, status=2)["error"]
    [lesson] = Store(project).lessons()
    assert (lesson.recurrence, lesson.status) == (2, "graduated")


@pytest.mark.slow
def test_accepting_from_several_processes_makes_one_lesson(project):
    proposal = propose(project)
    with ThreadPoolExecutor() as pool:
        results = pool.map(lambda _: reflexion_json(project, "approve", proposal.id), range(3))
    assert {result["id"] for result in results} == {proposal.id}
    assert [lesson.recurrence for lesson in Store(project).lessons()] == [1]


@pytest.mark.parametrize(("verdict", "status"), [("approve", "proven"), ("retire", "retired")])
def test_a_crash_between_the_two_writes_loses_nothing(project, monkeypatch, verdict, status):
    def full_disk(*_, **__):
        raise OSError("No space left on device")

    proposal = propose(project)
    with monkeypatch.context() as patch:
        patch.setattr(Inbox, "change", full_disk)
        command(project, "approve", proposal.id, status=2)
    assert states(project) == ["open"]
    command(project, verdict, proposal.id)
    [lesson] = Store(project).lessons()
    assert (lesson.status, lesson.recurrence, states(project)) == (status, 1, ["accepted"])


def test_a_declined_proposal_can_be_accepted_and_then_its_id_means_the_lesson(project):
    proposal = propose(project)
    assert f"reflexion approve {proposal.id}" in command(project, "retire", proposal.id)
    declined = document(project, "retire", proposal.id)
    assert states(project) == ["declined"] and not Store(project).lessons()
    assert document(project, "approve", proposal.id)["status"] == "graduated"
    retired = document(project, "retire", proposal.id, "--reason", "We use decimals")
    assert declined.items() >= (retired | {"docs": []}).items()
    assert "We use decimals" in Store(project).get(proposal.id).events[-1].note
    prune(project)
    assert document(project, "approve", proposal.id)["status"] == "graduated"


def test_a_personal_lesson_is_settled_without_any_doc_block(project, home):
    proposal = propose(project)
    accepted = document(project, "approve", proposal.id, "--personal", "--graduate")
    assert accepted["personal"] and not Store(project).lessons()
    for verdict, status in [("retire", "retired"), ("approve", "graduated")]:
        assert document(project, verdict, proposal.id)["docs"] == []
        assert personal_store().get(proposal.id).status == status
    assert not [*home.rglob("AGENTS.md"), *home.rglob("CONTRIBUTING.md"), *project.glob("*.md")]


def test_a_broken_inbox_is_reported_and_lessons_can_still_be_retired(project):
    lesson = Store(project).add("pattern", "", {"heuristic": UTC}, ["seen"])
    assert "no proposal" in document(project, "approve", lesson.id, "--personal", status=2)["error"]
    write(project, {INBOX_FILE: "{"})
    assert "cannot be read" in document(project, "inbox", status=2)["error"]
    assert document(project, "retire", lesson.id)["status"] == "retired"


@pytest.mark.slow
def test_at_a_terminal_it_goes_through_them(project):
    edited = propose(project, UTC)
    for rule in ("Sort imports.", "Pin every dependency.", "Answer in French.", "Name the units."):
        propose(project, rule)
    with at_terminal(project, "inbox") as terminal:
        terminal.answer(ASKED, "what")
        terminal.answer(ASKED, "e")
        terminal.answer("New wording", "Store times in UTC.")
        for key in ("a", "D", "", "p", "q"):
            terminal.answer(ASKED, key)
    assert states(project) == ["accepted", "declined", "open", "accepted", "open"]
    assert Store(project).get(edited.id).rule == "Store times in UTC."
    assert [lesson.rule for lesson in personal_store().lessons()] == ["Answer in French."]
    assert "Still waiting: 2." in terminal.shown


@pytest.mark.slow
def test_ctrl_d_quits_and_what_was_settled_meanwhile_is_passed_over(project):
    _, second, _ = (propose(project, rule) for rule in (UTC, "Sort imports.", MONEY))
    with at_terminal(project, "inbox") as terminal:
        terminal.wait_for(ASKED)
        command(project, "retire", second.id)
        terminal.type("s\n")
        terminal.wait_for(ASKED)
        terminal.type("\x04")
    assert "Sort imports" not in terminal.shown and "Still waiting: 2." in terminal.shown


@pytest.mark.slow
@pytest.mark.parametrize("flag", ["--json", "--list"])
def test_a_listing_asks_nothing_even_at_a_terminal(project, flag):
    proposal = propose(project)
    with at_terminal(project, "inbox", flag) as terminal:
        terminal.wait_for(proposal.id)
    assert ASKED not in terminal.shown
