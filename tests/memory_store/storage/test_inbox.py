"""Proposals wait outside git, gather evidence, and stay settled."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict

import pytest
from support import commit, git, write

from memory_store import ReflexionError
from memory_store.migrations.json_inbox import FILE as INBOX_FILE
from memory_store.storage.inbox import Inbox, Proposal, Sighting
from memory_store.storage.store import Store

STATE = ".git/reflexion/state.db"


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
    assert token.encode() not in (project / STATE).read_bytes()


@pytest.mark.parametrize("text", ["{", "[]", '{"proposals": [{"rule": "x"}]}'])
def test_a_damaged_inbox_of_format_2_is_named_and_left_as_it_is(project, text):
    write(project, {INBOX_FILE: text})
    with pytest.raises(ReflexionError, match=r"inbox\.json cannot be read"):
        Inbox(project).propose([draft()])
    assert (project / INBOX_FILE).read_text() == text


def test_a_damaged_state_is_named_and_left_as_it_is(project):
    write(project, {STATE: "no database " * 20})
    with pytest.raises(ReflexionError, match=r"state\.db cannot be read"):
        Inbox(project).propose([draft()])
    assert (project / STATE).read_text() == "no database " * 20


def worktree_of(project):
    commit(project)
    git(project, "worktree", "add", "-q", project.parent / "other")
    return project.parent / "other"


def test_worktrees_share_one_inbox_and_a_package_has_its_own(project):
    other = worktree_of(project)
    filed = Inbox(other).propose([draft()])
    git(project, "worktree", "remove", "--force", other)
    assert Inbox(project).waiting() == filed != []
    (project / "package").mkdir()
    assert Inbox(project / "package").waiting() == []
    assert git(project, "status", "--porcelain", "-uall") == ""


def test_the_inbox_of_a_plain_folder_survives_git_init(tmp_path):
    filed = Inbox(tmp_path).propose([draft()])
    git(tmp_path, "init", "-q")
    assert Inbox(tmp_path).waiting() == filed != []
    assert (tmp_path / STATE).exists() and git(tmp_path, "status", "--porcelain", "-uall") == ""


def stored_by_format_2(id, key, state, quote):
    evidence = [{"where": "Codex, 2026-12-25", "quote": quote}]
    about = {"rule": f"{key}.", "source": "conversation", "fields": {"context": "`src/**`"}}
    return about | {"evidence": evidence, "key": key, "id": id, "state": state}


def test_the_json_inboxes_of_two_worktrees_open_whole(project):
    other = worktree_of(project)
    here = [
        stored_by_format_2("aaaaaaaa", "use utc", "open", "always utc"),
        stored_by_format_2("bbbbbbbb", "use tabs", "open", "tabs!"),
    ]
    there = [stored_by_format_2("cccccccc", "use tabs", "declined", "tabs here")]
    for folder, proposals in ((project, here), (other, there)):
        write(folder, {INBOX_FILE: json.dumps({"format": 1, "proposals": proposals})})
    opened = json.loads(json.dumps([asdict(one) for one in Inbox(project).proposals()]))
    for sighting in (sighting for now in opened for sighting in now["evidence"]):
        assert (sighting.pop("thread"), sighting.pop("at")) == ("", 0)
    assert [{name: now[name] for name in here[0]} for now in opened] == here
    tabs = Inbox(other).get("cccccccc")
    assert (tabs.state, [one.quote for one in tabs.evidence]) == (
        "declined",
        ["tabs!", "tabs here"],
    )
    assert [one.id for one in Inbox(project).waiting()] == ["aaaaaaaa"]
