"""The lists in real Chromium: their order, one's place in them, and coming back from a failure."""

import pytest
from playwright.sync_api import expect
from support import write
from support.on_page import add, button, press
from support.proposed import propose
from support.served import solve

pytestmark = pytest.mark.slow

PATTERNS = ".opencode/memory/patterns.md"
NARROW = {"width": 380, "height": 640}


def fill_store(project):
    """Write 80 lessons, each with a history that is longer than the window."""
    entries = []
    for number in range(80):
        id = f"a{number:07}"
        entries += [f"## Rule {number} [{id}]", f"- **Heuristic:** Call step{number} once."]
        entries += [f"- 2020-01-01T00:{minute:02}Z seen [{id}]" for minute in range(40)]
    write(project, {PATTERNS: "\n".join(entries) + "\n"})


def scroll(page, selector, top):
    """Scroll, and wait until the page has heard of it."""
    page.locator(selector).evaluate(
        "(node, y) => new Promise((done) => { node.onscroll = () => done(); node.scrollTop = y })",
        top,
    )


def test_a_filter_that_hides_every_hit_says_so(visit, project):
    add(project, "Money", "Keep money in cents.")
    page = visit()
    press(page, "Retired 0")
    page.get_by_label("Search the lessons").fill("cents")
    expect(page.locator(".rows")).to_contain_text("The filter “Retired” hides 1 lesson")
    expect(page.locator(".rows")).not_to_contain_text("remember")
    press(page, "Show them")
    expect(page.locator(".row strong")).to_have_text(["Money"])


def test_a_lesson_typed_by_hand_comes_first(visit, project):
    add(project, "Money", "Keep money in cents.")
    page = visit()
    with (project / PATTERNS).open("a") as file:
        file.write("\n## By hand\n- **Heuristic:** Write timestamps in UTC.\n")
    expect(page.locator(".row strong")).to_have_text(["By hand", "Money"])
    add(project, "Later", "Sort imports.")
    expect(page.locator(".row strong").first).to_have_text("Later")


def test_back_and_a_reload_keep_the_search_and_both_scroll_places(visit, project):
    fill_store(project)
    page = visit()
    press(page, "Binding 80")
    press(page, "Show more")
    page.locator(".row", has_text="Rule 9").click()
    expect(page.locator("h1")).to_have_text("Rule 9")
    scroll(page, ".rows", 5000)
    scroll(page, ".reader", 300)
    page.get_by_role("link", name="Inbox").click()
    expect(page.locator(".empty")).to_be_visible()
    for come_back in (page.go_back, page.reload):
        come_back()
        expect(button(page, "Binding 80")).to_have_attribute("aria-pressed", "true")
        expect(page.locator(".rows")).to_have_js_property("scrollTop", 5000)
        expect(page.locator(".reader")).to_have_js_property("scrollTop", 300)
    page.get_by_label("Search the lessons").fill("step7 once")
    expect(page.locator("h1")).to_have_text("Rule 7")
    page.reload()
    expect(page.get_by_label("Search the lessons")).to_have_value("step7 once")
    expect(page.locator("h1")).to_have_text("Rule 7")


def test_in_a_narrow_window_back_returns_to_the_same_row(visit, project):
    fill_store(project)
    page = visit(viewport=NARROW)
    row = page.locator(".row", has_text="Rule 50")
    row.click()
    expect(page.locator("h1")).to_be_visible()
    page.reload()
    expect(page.locator("h1")).to_be_visible()
    page.go_back()
    expect(row).to_be_in_viewport()


def test_a_new_arrival_moves_neither_the_open_lesson_nor_the_rows(visit, project):
    fill_store(project)
    page = visit()
    expect(page.locator("h1")).to_have_text("Rule 79")
    scroll(page, ".rows", 1000)
    row = page.locator(".row", has_text="Rule 65")
    before = row.bounding_box()["y"]
    add(project, "Money", "Keep money in cents.")
    expect(page.locator(".row strong").first).to_have_text("Money")
    expect(page.locator("h1")).to_have_text("Rule 79")
    assert row.bounding_box()["y"] == pytest.approx(before, abs=1)


def test_every_pane_recovers_from_a_lost_request(visit, calc, model):
    solve(calc, model, "a + b")
    lesson = add(calc, "Money", "Keep money in cents.")
    propose(calc, "Sort imports.")
    page = visit("#/inbox")
    lost = page.get_by_text("does not answer")
    for place, sign in [
        (f"lessons/{lesson.id}", ".reflection"),
        ("inbox", "h1.rule"),
        ("trends", ".card"),
        ("runs", ".timeline"),
    ]:
        page.route(lambda url: "/api/" in url and "/state" not in url, lambda route: route.abort())
        page.evaluate(f"location.hash = '#/{place}'")
        expect(lost.first).to_be_visible()
        page.unroute_all()
        expect(lost).to_have_count(0)
        expect(page.locator(sign).first).to_be_visible()

    page.route("**/api/**", lambda route: route.abort())
    page.get_by_text("Log ·").first.click()
    expect(page.locator("details .callout")).to_contain_text("does not answer")
    page.unroute_all()
    expect(page.locator("details[open]")).to_contain_text("Ran 1 test")
    expect(page.locator("details .callout")).to_have_count(0)
