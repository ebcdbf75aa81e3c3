"""Editing a lesson in real Chromium, while a person's editor has the file open too."""

import pytest
from playwright.sync_api import expect
from support import write
from support.on_page import add, press

from memory_store import Memory
from memory_store.storage.store import Store

pytestmark = pytest.mark.slow

PATTERNS = ".opencode/memory/patterns.md"
CENTS = "Keep money in cents, and round at the end."
EVERY_CLICK_AT_ONCE = "void Object.defineProperty(MouseEvent.prototype, 'timeStamp', { value: 0 })"


def by_hand(project, old, new):
    path = project / PATTERNS
    path.write_text(path.read_text().replace(old, new, 1))


def save(page, **texts):
    press(page, "Edit")
    for label, text in texts.items():
        page.get_by_label(label).fill(text)
    page.keyboard.press("Enter")
    expect(page.locator("dialog")).to_have_count(0)


@pytest.mark.parametrize(
    ("old", "new", "saved"),
    [
        ("the end", "the very end", "Keep money in whole cents, and round at the very end."),
        ("in cents", "in integer cents", "Keep money in whole cents, and round at the end."),
    ],
    ids=["merged", "clashing"],
)
def test_a_save_after_a_change_on_file_goes_through(visit, project, old, new, saved):
    lesson = add(project, "Money", CENTS, context="Prices")
    page = visit()
    press(page, "Edit")
    page.get_by_label("heuristic").fill(CENTS.replace("cents", "whole cents"))
    page.get_by_label("halt").fill("A cent went missing.")
    by_hand(project, old, new)
    by_hand(project, "Prices", "Invoices")
    page.keyboard.press("Enter")
    expect(page.locator("dialog")).to_contain_text("changed on file")
    expect(page.locator("dialog")).to_contain_text(f"On file now: {CENTS.replace(old, new)}")
    expect(page.get_by_label("heuristic")).to_have_value(saved)
    press(page, "Save")
    expect(page.locator("dialog")).to_have_count(0)
    fields = {"context": "Invoices", "halt": "A cent went missing.", "heuristic": saved}
    assert Store(project).get(lesson.id).fields == fields


def test_typed_text_outlasts_closing_and_a_reload_until_it_is_discarded(visit, project):
    add(project, "Money", CENTS)
    page = visit()
    press(page, "Edit")
    page.get_by_label("heuristic").fill("Half a thought")
    page.keyboard.press("Escape")
    page.reload()
    press(page, "Edit")
    expect(page.get_by_label("heuristic")).to_have_value("Half a thought")
    press(page, "Discard it")
    expect(page.get_by_label("heuristic")).to_have_value(CENTS)


def test_a_lesson_in_a_persons_own_shape_stays_one_lesson(visit, project):
    write(project, {PATTERNS: "# Lessons\n\n- Always keep money in cents.\n"})
    page = visit()
    save(page, heuristic="Always keep money in whole cents.", context="Prices")
    expect(page.locator(".row strong")).to_have_text(["Always keep money in whole cents"])
    by_hand(project, "Always keep money in cents.", "Never store a price as a float.")
    expect(page.locator(".row strong")).to_have_text(["Never store a price as a float"])
    expect(page.locator(".heuristic")).to_contain_text("Never store a price as a float.")
    expect(page.locator("article")).to_contain_text("Prices")


def test_the_title_recall_and_the_docs_follow_an_edit(visit, project):
    add(
        project,
        "",
        "Store timestamps as local time.",
        "proved",
        "graduated",
        trace="Clerks read them.",
    )
    page = visit()
    save(page, heuristic="Store every moment in UTC.")
    expect(page.locator("h1")).to_have_text("Store every moment in UTC")
    assert "in UTC. Clerks read them." in (project / "AGENTS.md").read_text()
    with Memory(project) as memory:
        assert not any("local" in hit.lesson.title for hit in memory.recall("local time"))
    save(page, trace="Servers run on three continents.")
    for name in ("AGENTS.md", "CONTRIBUTING.md"):
        assert "in UTC. Servers run on three continents." in (project / name).read_text()


def test_two_clicks_with_typing_between_them_are_no_double_click(visit, project):
    lesson = add(project, "Money", CENTS)
    page = visit()
    page.evaluate(EVERY_CLICK_AT_ONCE)
    save(page, context="Prices")
    save(page, context="Invoices")
    assert Store(project).get(lesson.id).context == "Invoices"


def test_at_380_pixels_a_refusal_is_in_sight_and_a_redaction_is_told(visit, project):
    long = "So many words that the form must scroll. " * 20
    lesson = add(project, "Money", CENTS, context=long, halt=long, trace=long)
    page = visit(f"#/lessons/{lesson.id}", viewport={"width": 380, "height": 640})
    press(page, "Edit")
    page.get_by_label("guard").fill("no floats")
    page.get_by_label("title").press("Enter")
    expect(page.locator("dialog .callout")).to_be_in_viewport(ratio=1)
    expect(page.get_by_role("button", name="Save")).to_be_in_viewport(ratio=1)
    page.get_by_label("guard").fill("")
    page.get_by_label("heuristic").fill(f"Log in with ghp_{'a1B2c3' * 6}.")
    page.keyboard.press("Enter")
    expect(page.locator("#toast")).to_contain_text("Saved, with a secret taken out.")
