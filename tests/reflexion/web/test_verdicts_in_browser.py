"""Verdicts on lessons and proposals in real Chromium: each happens once, and can be taken back."""

import pytest
from playwright.sync_api import expect
from support.on_page import add, badge, button, click_twice, freeze, happenings, press
from support.proposed import propose

from memory_store import Memory
from memory_store.storage.inbox import Inbox
from memory_store.storage.merging import mark_conflict
from memory_store.storage.store import Store

pytestmark = pytest.mark.slow

CENTS = "Keep money in cents."
TABS = "Always use tabs for indentation."
NO_TABS = "Never use tabs for indentation."


@pytest.mark.parametrize(
    ("events", "label", "event"),
    [(["guessed"], "Approve", "approved"), (["guessed", "retired"], "Bring back", "restored")],
)
def test_a_double_click_is_one_action_even_after_the_redraw(visit, project, events, label, event):
    lesson = add(project, "Money", CENTS, *events)
    page = visit()
    click_twice(page, label)
    assert happenings(project, lesson) == ["seen", *events, event]
    expect(page.locator("dialog")).to_have_count(0)


def test_a_double_click_settles_one_conflict_of_two(visit, project):
    losers = [add(project, "Tabs", TABS), add(project, "Tabs again", "Indent with tabs.")]
    winner = add(project, "No tabs", NO_TABS)
    for loser in losers:
        mark_conflict(Store(project), winner.id, loser.id)
    page = visit(f"#/lessons/{winner.id}")
    expect(button(page, "Keep this one")).to_have_count(2)
    click_twice(page, "Keep this one")
    expect(button(page, "Keep this one")).to_have_count(1)
    assert len(Store(project).retired()) == 1


@pytest.mark.parametrize("label", ["Keep this one", "Keep the other"])
def test_a_guess_that_is_kept_in_place_of_a_trusted_rule_is_trusted(visit, project, label):
    rule, guess = add(project, "Tabs", TABS), add(project, "No tabs", NO_TABS, "guessed")
    mark_conflict(Store(project), guess.id, rule.id)
    page = visit(f"#/lessons/{guess.id if label == 'Keep this one' else rule.id}")
    press(page, label)
    expect(page.locator("#toast")).to_contain_text("Now retired: Tabs")
    assert [lesson.status for lesson in Store(project).lessons()] == ["retired", "proven"]


def test_a_double_click_in_the_inbox_is_one_action(visit, project):
    proposal = propose(project)
    page = visit("#/inbox")
    press(page, "Decline")
    click_twice(page, "Undo")
    assert Inbox(project).get(proposal.id).state == "open"


def test_a_verdict_from_an_outdated_tab_changes_nothing(visit, project):
    guess = add(project, "Money", CENTS, "guessed")
    loser, winner = add(project, "Tabs", TABS), add(project, "No tabs", NO_TABS)
    mark_conflict(Store(project), winner.id, loser.id)
    page = visit()
    for lesson, label, retired in [(guess, "Approve", guess), (winner, "Keep this one", loser)]:
        page.evaluate(f"location.hash = '#/lessons/{lesson.id}'")
        expect(button(page, label)).to_be_visible()
        with freeze(page):
            Store(project).record(retired.id, "retired")
            before = happenings(project, retired)
            press(page, label)
            expect(button(page, label)).to_have_count(0)
        expect(page.locator("#toast")).to_contain_text("retired by now")
        assert happenings(project, retired) == before


def test_an_outdated_inbox_does_not_retire_what_was_accepted_meanwhile(visit, project):
    proposal = propose(project)
    page, other = visit("#/inbox"), visit("#/inbox")
    expect(button(page, "Decline")).to_be_visible()
    with freeze(page):
        press(other, "Accept")
        expect(badge(other)).to_have_text("accepted")
        press(page, "Decline")
        expect(badge(page)).to_have_text("accepted")
    assert Store(project).get(proposal.id).status == "graduated"


def test_an_approval_and_a_binding_can_be_taken_back(visit, project):
    add(project, "Money", CENTS, "guessed")
    page = visit()
    for label, status in [
        ("Approve", "trusted"),
        ("Make binding", "binding"),
        ("Stop binding", "trusted"),
        ("Make binding", "binding"),
        ("Stop binding", "trusted"),
        ("Withdraw approval", "unproven"),
    ]:
        button(page, label).press("Enter")
        expect(badge(page)).to_have_text(status)
        expect(page.locator("#toast")).to_contain_text(f"Now {status}")  # the docs are written
        is_binding = any(CENTS in path.read_text() for path in project.glob("AGENTS.md"))
        assert is_binding == (status == "binding")


@pytest.mark.parametrize(("events", "status"), [([], "unproven"), (["refuted"], "dead end")])
def test_a_lesson_comes_back_as_it_was(visit, project, events, status):
    add(project, "Money", CENTS, "guessed", *events)
    page = visit()
    press(page, "Retire")
    press(page, "Retire")
    expect(badge(page)).to_have_text("retired")
    press(page, "Bring back")
    expect(badge(page)).to_have_text(status)


def test_a_retired_lesson_has_its_guard_off_and_its_whole_reason(visit, project):
    add(project, "Money", CENTS, guard=r"forbid `float\(` in `src/**`")
    page = visit()
    expect(page.locator("article")).to_contain_text("Stops a change")
    press(page, "Retire")
    page.get_by_label("reason").fill("We moved; see ref main")
    press(page, "Retire")
    expect(page.locator(".history")).to_contain_text("Retired · We moved; see ref main")
    expect(page.locator("article section", has_text="Guard").locator(".badge")).to_have_text("off")
    expect(page.locator("article")).not_to_contain_text("Stops a change")
    expect(page.locator(".row")).to_contain_text("guard off")


def test_a_false_conflict_is_dismissed_for_recall_too_and_can_be_reopened(visit, project):
    other, lesson = add(project, "Tabs", TABS), add(project, "No tabs", NO_TABS)
    mark_conflict(Store(project), lesson.id, other.id)
    page = visit()
    expect(button(page, "In conflict 2")).to_be_visible()
    press(page, "Not a conflict")
    expect(button(page, "In conflict")).to_have_count(0)
    expect(page.locator("article .callout")).to_have_count(0)
    with Memory(project) as memory:
        hits = memory.recall("tabs for indentation")
        assert [hit.conflicts for hit in hits] == [(), ()]
    press(page, "Reopen the conflict")
    expect(button(page, "In conflict 2")).to_be_visible()
