"""The page in real Chromium, on lessons and run logs that the product wrote."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest
from playwright.sync_api import expect
from support import write
from support.calc import attempts
from support.proposed import MONEY, propose, propose_command
from support.providers import Anthropic
from support.providers.turns import DONE, FIX, READ
from support.scripted import call
from support.served import solve

from crew.journal import run_folders
from memory_store.storage.inbox import Inbox
from memory_store.storage.merging import mark_conflict
from memory_store.storage.personal import personal_store
from memory_store.storage.store import Store

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"
RULE = "Add numbers with the plus sign."


def add(project, title, rule, *events, **fields):
    return Store(project).add("pattern", title, {"heuristic": rule, **fields}, [*events, "seen"])


def press(page, name):
    page.get_by_role("button", name=name).last.click()


def test_empty_states_say_what_to_do_and_give_way_to_the_first_lesson(visit, project):
    page = visit()
    expect(page.locator("main")).to_contain_text("No lessons yet")
    for tab, text in [("Runs", "No runs yet"), ("Is it working?", "Nothing is logged yet")]:
        page.get_by_role("link", name=tab).click()
        expect(page.locator(".empty")).to_contain_text(text)
        expect(page.locator(".empty")).to_contain_text("reflexion run")
    page.get_by_role("link", name="Lessons").click()
    write(project, {".opencode/memory/patterns.md": "## By hand\n- **Heuristic:** Use cents.\n"})
    expect(page.locator("h1")).to_have_text("By hand")


def test_search_by_part_of_a_word_by_meaning_and_by_log(visit, project):
    error = "RuntimeError: dictionary changed size during iteration"
    add(project, "Eviction", "Loop over a copy when you delete keys.", evidence=error)
    add(project, "Prices", "Store money as integer cents, never as floats.")
    add(project, "Timezones", "Write timestamps in UTC.", "retired")
    page = visit()
    search, titles = page.get_by_label("Search the lessons"), page.locator(".row strong")
    log = f'Traceback (most recent call last):\n  File "a.py", line 3, in f\n{error}\n'
    for text, title in [
        ("timest", "Timezones"),
        ("currency rounding", "Prices"),
        (log, "Eviction"),
    ]:
        search.fill(text)
        expect(titles).to_have_text([title])
    expect(page.locator(".group")).to_have_text("Clearly applies")
    expect(page.locator(".row .facts > span")).to_have_text(["trusted", re.compile(r"\d\d:\d\d$")])
    search.press("Escape")
    expect(titles).to_have_count(3)
    press(page, "Retired 1")
    expect(titles).to_have_text(["Timezones"])


def test_approve_edit_and_retire_reach_the_markdown_and_the_docs(visit, project):
    lesson, store = add(project, "Money", "Keep money in cents.", "guessed"), Store(project)
    page = visit()
    for button, status in [("Approve", "trusted"), ("Make binding", "binding")]:
        press(page, button)
        expect(page.locator("article .badge")).to_have_text(status)
        assert store.get(lesson.id).status_word == status

    press(page, "Edit")
    page.get_by_label("heuristic").fill("Keep money in whole cents.")
    page.get_by_label("guard").fill("no floats")
    press(page, "Save")
    expect(page.locator("dialog")).to_contain_text("Cannot read the guard")
    page.get_by_label("guard").fill(r"forbid `float\(` in `src/**`")
    page.keyboard.press("Enter")
    expect(page.locator("article blockquote").last).to_contain_text("whole cents")
    expect(page.locator("article")).to_contain_text(r"adds float\( in src/**")
    expect(page.locator("dialog")).to_have_count(0)  # the page can show a write before its docs
    assert "Keep money in whole cents." in (project / "AGENTS.md").read_text()

    press(page, "Retire")
    page.get_by_label("reason").fill("We use decimals now")
    press(page, "Retire")
    expect(page.locator(".history")).to_contain_text("We use decimals now")
    expect(page.locator("dialog")).to_have_count(0)
    assert store.get(lesson.id).status == "retired"
    assert "cents" not in (project / "AGENTS.md").read_text()


def test_resolving_a_conflict_retires_the_loser(visit, project):
    loser = add(project, "Tabs", "Always use tabs for indentation.")
    winner = add(project, "No tabs", "Never use tabs for indentation.")
    add(project, "Money", "Keep money in cents.")
    mark_conflict(Store(project), winner.id, loser.id)
    page = visit()
    press(page, "In conflict 2")
    expect(page.locator("h1")).to_have_text("No tabs")
    press(page, "Keep this one")
    expect(page.locator(".row")).to_have_count(0)
    last = Store(project).get(loser.id).events[-1]
    assert last.name == "retired" and f"superseded by {winner.id}" in last.note


def test_from_a_lesson_to_its_run_and_the_charts(visit, calc, model):
    model.fields["Distilled"] = {**model.fields["Distilled"], "forbid": "eval("}
    solve(calc, model, "a * b", "eval(a)", "a + b")
    page = visit()
    page.locator(".row", has_text=RULE).click()
    article = page.locator("article")
    expect(page.locator(".reflection dt")).to_have_text(["Halt", "Trace", "Heuristic"])
    expect(page.locator(".diff .added")).to_contain_text("return a + b")
    expect(article).to_contain_text("CONTRIBUTING.md")
    expect(article).to_contain_text("Stops a change that adds")

    article.get_by_role("link", name="run ").first.click()
    steps = ["Baseline failed", "Attempt 1", "Build 1 failed", "Build 2 failed", "Reflection"]
    expect(page.locator(".timeline h2")).to_contain_text([*steps, "Build 3 passed", "Learned"])
    page.get_by_text("The coder was asked to do the work").first.click()
    sent = [message["content"] for message in model.asked()[0].messages]
    expect(page.locator(".exchange pre")).to_have_count(len(sent) + 1)
    assert page.locator(".exchange pre").all_text_contents()[:-1] == sent
    page.get_by_text("Log ·").first.click()
    expect(article).to_contain_text("Ran 1 test")

    solve(calc, model, "eval(a)", "a * b", "a + b", task="Fix add again.")
    page.get_by_role("link", name="Is it working?").click()
    expect(page.locator("tr", has_text="AssertionError")).to_be_visible()  # it came twice
    page.get_by_role("link", name="Runs", exact=True).click()
    page.locator(".row", has_text="Fix add again.").click()
    expect(page.locator(".timeline h2")).to_contain_text(["Stopped by a guard", "Green"])


def test_a_run_shows_its_tokens_and_its_cost_or_that_the_price_is_unknown(
    visit, calc, model, monkeypatch
):
    unpriced = solve(calc, model, "a + b")
    with Anthropic(*[READ] * 5, FIX, DONE) as provider:
        monkeypatch.setenv("REFLEXION_API_KEY", provider.key)
        solve(calc, model, model=provider.model, base_url=provider.url, edit="auto")
    page = visit("#/runs")
    header = page.locator("article header")
    read, cached, wrote = (provider.total(name) for name in ("input", "cached", "output"))
    expect(header).to_contain_text(f"{read:,} input ({cached:,} cached), {wrote:,} output")
    expect(header).to_contain_text(re.compile(r"\$0\.0[2-9]"))
    expect(page.get_by_text("The coder was asked to do the work").last).to_contain_text(
        "under $0.01"
    )
    expect(visit(f"#/runs/{unpriced.run}").locator("article header")).to_contain_text(
        "price unknown"
    )


def test_a_run_grows_while_it_is_going(visit, calc, model):
    release, (wrong, right) = Event(), attempts("a * b", "a + b")
    model.turns = [wrong, lambda _: release.wait() and right]
    page = visit("#/runs")
    with ThreadPoolExecutor() as pool:
        run = pool.submit(solve, calc, model)
        try:
            expect(page.locator(".timeline")).to_contain_text("Build 1 failed")
            expect(page.locator(".working")).to_have_text("The coder is working")
            expect(page.get_by_label("a run is going")).to_be_visible()
            page.get_by_text("The coder was asked to do the work").click()
        finally:
            release.set()
    assert run.result().status == "green"
    expect(page.locator("article header .badge")).to_have_text("green")
    expect(page.get_by_label("a run is going")).to_be_hidden()
    expect(page.locator(".exchange")).to_be_visible()
    expect(page.get_by_role("heading", name="Build 1 failed")).to_have_count(1)


def test_every_text_stays_text_and_unknown_events_are_shown(visit, calc, model):
    model.fields["Plan"] = {"steps": [MARKUP]}
    model.turns = [call("edit_file", path="calc.py", old="a - b", new=f"a + b  # {MARKUP}"), MARKUP]
    solve(calc, model, task=MARKUP, edit="auto")
    add(calc, MARKUP, f"`{MARKUP}` {MARKUP}", context=MARKUP, evidence=MARKUP)
    with (run_folders(calc)[0] / "events.jsonl").open("a") as log:
        for event in [{"event": "pondered", "about": [MARKUP]}, {"event": "built"}, 7]:
            print(json.dumps(event), file=log)
    page = visit()
    expect(page.locator("h1")).to_have_text(MARKUP)
    expect(page.locator("main img, main b")).to_have_count(0)
    page.get_by_role("link", name="Runs").click()
    expect(page.locator(".timeline h2")).to_contain_text(["Plan", "Green", "pondered", "built"])
    expect(page.locator(".diff .added")).to_contain_text(MARKUP)
    expect(page.locator("main img, main b")).to_have_count(0)


def test_keyboard_alone_in_a_narrow_dark_window(visit, project):
    add(project, "Money", f"Keep money in cents, as in `{'a_long_name_' * 12}`.", "guessed")
    add(project, "Rounding", "Round money once, at the end.")
    page = visit(viewport={"width": 360, "height": 700}, color_scheme="dark")
    expect(page.locator(".row")).to_have_count(2)
    page.keyboard.press("/")
    page.keyboard.type("a_long_na")
    expect(page.locator(".row")).to_have_count(1)
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("Money")
    expect(page.locator("article")).to_be_focused()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("article .badge")).to_have_text("trusted")
    for part in ("html", ".reader"):
        assert page.locator(part).evaluate("node => node.scrollWidth <= node.clientWidth")
    page.keyboard.press("/")
    expect(page.get_by_label("Search the lessons")).to_be_focused()

    paper = "getComputedStyle(document.documentElement).backgroundColor"
    dark = page.evaluate(paper)
    press(page, "light and dark")
    page.reload()
    assert page.evaluate(paper) != dark


def test_a_long_list_is_drawn_a_page_at_a_time(visit, project):
    entries = (f"## Rule {n}\n- **Heuristic:** Call step{n} once.\n" for n in range(120))
    write(project, {".opencode/memory/patterns.md": "\n".join(entries)})
    page = visit()
    expect(page.locator(".row")).to_have_count(50)
    press(page, "Show more (70 left)")
    expect(page.locator(".row")).to_have_count(100)
    page.get_by_label("Search the lessons").fill("step7 once")
    expect(page.locator("h1")).to_have_text("Rule 7")


def test_the_inbox_counts_new_arrivals_and_keeps_the_open_proposal(visit, project):
    page = visit("#/inbox")
    expect(page.locator(".empty")).to_contain_text("reflexion learn")
    expect(page.locator("#waiting")).to_be_hidden()
    propose(project, f"Escape {MARKUP}", MARKUP, context=MARKUP)
    expect(page.locator(".quote")).to_have_text(MARKUP)
    propose(project, MONEY, "cents", "cents, I said")
    expect(page.locator(".row strong")).to_have_text([MONEY, f"Escape {MARKUP}"])
    expect(page.locator("#waiting")).to_have_text("2")
    expect(page.locator("h1")).to_have_text(f"Escape {MARKUP}")
    expect(page.locator("main img, main b")).to_have_count(0)


def test_proposals_are_accepted_edited_and_declined_with_undo(visit, project):
    wrong, money = propose_command(project), propose(project)
    page = visit("#/inbox")
    press(page, "Decline")
    expect(page.locator("article .badge")).to_have_text("declined")
    assert Inbox(project).get(wrong.id).state == "declined"
    page.reload()
    press(page, "Undo")
    press(page, "Accept")
    expect(page.locator("article .badge")).to_have_text("accepted")

    press(page, "Next proposal")
    expect(page.locator("h1")).to_have_text(MONEY)
    press(page, "Edit")
    page.get_by_label("rule").fill("Keep money in whole cents.")
    press(page, "Save")
    expect(page.locator("dialog")).to_have_count(0)
    press(page, "Keep as personal")
    expect(page.locator("article")).to_contain_text("Accepted as a personal lesson")
    assert personal_store().get(money.id).rule == "Keep money in whole cents."

    page.get_by_role("link", name="Lessons").click()
    page.locator(".row", has_text="npm run unit").click()
    expect(page.locator(".fails")).to_contain_text("npm test")
    expect(page.locator(".works")).to_contain_text("npm run unit")
    expect(page.locator("article")).to_contain_text("A command that failed")


def test_a_slow_double_click_on_a_proposal_is_one_action(visit, project):
    first, second = propose(project), propose(project, "Sort imports.")
    page = visit("#/inbox")
    press(page, "Decline")
    page.get_by_role("button", name="Undo").hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    press(page, "Next proposal")
    expect(page.locator("h1")).to_have_text("Sort imports.")
    page.get_by_role("button", name="Accept").dblclick()
    expect(page.locator("article .badge")).to_have_text("accepted")
    assert Inbox(project).get(first.id).state == "declined"
    assert [(one.id, one.recurrence) for one in Store(project).lessons()] == [(second.id, 1)]
    press(page, "Show 1 declined")
    expect(page.locator(".row strong")).to_have_text([MONEY])


def test_the_inbox_at_380_pixels_shows_a_refusal_and_recovers_from_a_lost_server(visit, project):
    proposal = propose(project, f"Call `{'a_long_name_' * 12}`.", "word" * 200)
    page = visit(viewport={"width": 380, "height": 640})
    page.route("**/api/inbox**", lambda route: route.abort())
    page.route("**/api/inbox/*", lambda route: route.abort())
    page.evaluate(f"location.hash = '#/inbox/{proposal.id}'")
    expect(page.locator("article")).to_contain_text("does not answer")
    page.unroute_all()
    expect(page.locator("h1")).to_contain_text("a_long_name")
    for part in ("html", ".reader", ".top nav"):
        assert page.locator(part).evaluate("node => node.scrollWidth <= node.clientWidth")
    press(page, "Edit")
    page.get_by_label("rule").fill("long " * 1000)
    page.keyboard.press("Enter")
    expect(page.locator("dialog .callout")).to_be_in_viewport()
    page.keyboard.press("Escape")
    page.get_by_role("link", name="All proposals").click()
    expect(page.locator(".row")).to_be_visible()
