"""Editing a lesson in real Chromium, while a person's editor has the file open too."""

import pytest
from playwright.sync_api import expect
from support import write
from support.on_page import add, press
from support.proposed import propose

from memory_store import Memory
from memory_store.storage.inbox import Inbox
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


@pytest.mark.parametrize("meanwhile", ["Rounding cents", "Money is in cents"])
def test_a_title_of_its_own_outlasts_a_new_rule(visit, project, meanwhile):
    lesson = add(project, "Rounding cents", CENTS)
    page = visit()
    press(page, "Edit")
    page.get_by_label("heuristic").fill("Use Decimal.")
    by_hand(project, "Rounding cents", meanwhile)
    press(page, "Save")
    expect(page.locator("dialog")).to_have_count(0)
    now = Store(project).get(lesson.id)
    assert (now.title, now.rule) == (meanwhile, "Use Decimal.")


def test_a_hand_written_list_stays_a_list(visit, project):
    steps = "- **Heuristic:** Before a release:\n  - bump the version\n  - tag it\n"
    write(project, {PATTERNS: f"## Releases\n{steps}"})
    page = visit()
    save(page, heuristic="Before a release: - bump the version - tag the commit - push")
    assert (
        (project / PATTERNS).read_text().endswith(steps.replace("it\n", "the commit\n  - push\n"))
    )


@pytest.mark.parametrize(
    ("entry", "old", "new", "title"),
    [
        (f"## Money\n- **Heuristic:** {CENTS}\n", "Money", "Prices", "Prices"),
        (
            "- Always keep money in cents.\n",
            "Always keep",
            "Never keep",
            "Never keep money in cents",
        ),
    ],
    ids=["an entry", "a list item"],
)
def test_a_form_follows_a_lesson_that_is_renamed_by_hand(visit, project, entry, old, new, title):
    write(project, {PATTERNS: f"# Lessons\n\n{entry}"})
    page = visit()
    press(page, "Edit")
    page.get_by_label("context").fill("Invoices")
    by_hand(project, old, new)
    expect(page.locator("h1")).to_have_text(title)
    press(page, "Save")
    expect(page.locator("dialog")).to_have_count(0)
    expect(page.locator("article")).to_contain_text("Invoices")
    assert [(one.title, one.context) for one in Store(project).lessons()] == [(title, "Invoices")]


def test_a_form_does_not_pass_from_a_deleted_lesson_to_another(visit, project):
    add(project, "Money", CENTS)
    page = visit()
    press(page, "Edit")
    page.get_by_label("context").fill("Invoices")
    write(project, {PATTERNS: "## Imports\n- **Heuristic:** Sort imports.\n"})
    press(page, "Save")
    expect(page.locator("dialog")).to_contain_text("No lesson has the id")
    assert [lesson.context for lesson in Store(project).lessons()] == [""]


def test_two_windows_edits_of_a_proposal_are_merged(visit, project):
    proposal = propose(project, CENTS)
    page, other = visit("#/inbox"), visit("#/inbox")
    press(page, "Edit")
    page.get_by_label("rule").fill(CENTS.replace("cents", "whole cents"))
    save(other, rule=CENTS.replace("the end", "the very end"))
    press(page, "Save")
    expect(page.locator("dialog")).to_contain_text("holds both changes")
    assert "very" in Inbox(project).get(proposal.id).rule
    press(page, "Save")
    expect(page.locator("dialog")).to_have_count(0)
    both = "Keep money in whole cents, and round at the very end."
    assert Inbox(project).get(proposal.id).rule == both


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
