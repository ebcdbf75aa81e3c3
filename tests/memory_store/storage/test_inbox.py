"""Proposals wait outside git, gather evidence, and stay settled."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from support import git, write

from memory_store import ReflexionError
from memory_store.root import INBOX_FILE
from memory_store.storage.inbox import Inbox, Proposal, Sighting
from memory_store.storage.store import Store


def draft(rule="Keep dates in UTC.", quote="dates are utc here"):
    return Proposal(rule, "conversation", (Sighting("Codex", quote),))


def test_a_repeat_adds_evidence_and_nothing_reaches_git_or_the_lessons(project):
    inbox = Inbox(project)
    [first] = inbox.propose([draft()])
    assert inbox.propose([draft()]) == []
    [grown] = inbox.propose([draft("keep dates in utc", "UTC, again")])
    assert (grown.id, grown.rule, len(grown.evidence)) == (first.id, first.rule, 2)
    assert git(project, "status", "--porcelain", "-uall") == "" and Store(project).lessons() == []


def test_what_is_declined_or_on_file_is_not_proposed(project):
    inbox = Inbox(project)
    [first] = inbox.propose([draft()])
    inbox.change(f"[{first.id.upper()}]", rule="Use UTC.", state="declined")
    Store(project).add("pattern", "", {"heuristic": "Use tabs."}, ["seen", "retired"])
    assert inbox.propose([draft(quote="new words"), draft("Use tabs.")]) == []
    assert inbox.waiting() == []


def test_writers_side_by_side_lose_nothing(project):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: Inbox(project).propose([draft(f"Use tool {n}.")]), range(12)))
    assert len(Inbox(project).waiting()) == 12


def test_a_secret_is_not_filed(project):
    token = "ghp_" + "a1B2" * 9
    Inbox(project).propose([draft(f"Push with {token}.", f"use {token}")])
    assert token not in (project / INBOX_FILE).read_text()


@pytest.mark.parametrize("text", ["{", "[]", '{"proposals": [{"rule": "x"}]}'])
def test_a_damaged_inbox_is_named_and_left_as_it_is(project, text):
    write(project, {INBOX_FILE: text})
    with pytest.raises(ReflexionError, match=r"inbox\.json cannot be read"):
        Inbox(project).propose([draft()])
    assert (project / INBOX_FILE).read_text() == text
