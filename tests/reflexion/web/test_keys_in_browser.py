"""Working through the inbox and the lessons by keyboard, in real Chromium."""

import pytest
from playwright.sync_api import expect
from support.on_page import add, badge, press
from support.proposed import propose, propose_command

from memory_store.storage.inbox import Inbox
from memory_store.storage.personal import personal_store
from memory_store.storage.store import Store

pytestmark = pytest.mark.slow

NARROW = {"width": 380, "height": 640}


def rules(project, count):
    return [propose(project, f"Call step{number} once.") for number in range(count)]


def states(project):
    return [proposal.state for proposal in Inbox(project).proposals()]


def test_twenty_keys_settle_twenty_proposals_however_fast_they_come(visit, project):
    proposals, keys = rules(project, 22), "adap" * 5
    page = visit("#/inbox")
    expect(page.locator("h1")).to_have_text("Call step0 once.")
    page.keyboard.type(keys)
    expect(page.locator("h1")).to_have_text("Call step20 once.")
    expect(page.locator("#waiting")).to_have_text("2")
    for key, store in [("a", Store(project)), ("p", personal_store())]:
        due = [one.id for one, typed in zip(proposals, keys, strict=False) if typed == key]
        assert [lesson.id for lesson in store.lessons()] == due
    assert states(project)[1::4] == ["declined"] * 5 + ["open"]
    page.keyboard.type("ddd")
    expect(page.locator(".empty")).to_contain_text("No proposals are waiting")


def test_keys_skip_edit_and_lead_back_to_what_was_settled(visit, project):
    rules(project, 3)
    page = visit("#/inbox")
    expect(page.locator("h1")).to_have_text("Call step0 once.")
    page.keyboard.type("jjkd")
    expect(page.locator("#waiting")).to_have_text("2")  # the keys passed step2 on the way, too
    expect(page.locator("h1")).to_have_text("Call step2 once.")
    page.keyboard.press("e")
    page.get_by_label("rule").select_text()
    page.keyboard.type("add a pad\n")
    expect(page.locator("dialog")).to_have_count(0)
    expect(page.locator("h1")).to_have_text("add a pad")
    page.keyboard.press("u")
    expect(badge(page)).to_have_text("declined")
    assert states(project) == ["open", "declined", "open"]
    press(page, "Undo")
    expect(page.locator(".row")).to_have_count(3)


def test_a_held_key_counts_once_and_a_refused_one_leaves_its_proposal(visit, project):
    propose_command(project)
    rules(project, 2)
    page = visit("#/inbox")
    expect(page.locator("h1")).to_contain_text("npm run unit")
    page.keyboard.press("Control+a")
    for _ in range(3):
        page.keyboard.down("p")
    expect(page.locator("#toast")).to_contain_text("no personal lesson")
    expect(page.locator(".row")).to_have_count(3)
    assert states(project) == ["open"] * 3


def test_in_a_narrow_window_keys_settle_only_what_is_open(visit, project):
    rules(project, 3)
    page = visit("#/inbox", viewport=NARROW)
    expect(page.locator(".row")).to_have_count(3)
    page.keyboard.type("ajd")
    expect(page.locator("h1")).to_have_text("Call step2 once.")
    expect(page.locator("#waiting")).to_have_text("2")
    assert states(project) == ["open", "declined", "open"]


def test_in_a_narrow_window_escape_closes_the_form_and_then_the_lesson(visit, project):
    lesson = add(project, "Money", "Keep money in cents.")
    add(project, "Rounding", "Round once.")
    page = visit(f"#/lessons/{lesson.id}", viewport=NARROW)
    press(page, "Edit")
    page.keyboard.press("Escape")
    expect(page.locator("dialog")).to_have_count(0)
    expect(page.locator("h1")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.locator(".row", has_text="Money")).to_be_focused()
    expect(page.locator("h1")).to_be_hidden()
