"""`status` and the page give the figures that were worked out by hand for a real history."""

import re
import time

import pytest
from playwright.sync_api import expect
from support import reflexion, reflexion_json
from support.history import CENTS, NO_PRINT, NO_TODO, PLUS, REUSE, RIGHT, WRONG, make_history
from support.scripted import TOKENS
from support.served import solve

pytestmark = pytest.mark.slow

UNDEFINED = "NameError: name 'subtotal' is not defined"
INTERNAL_NAME = re.compile(r"^[a-z]|pm-agent|\b(?!test_)[a-z]+_[a-z_]+\b")


def test_ten_runs_and_ten_conversations(visit, calc, model):
    began = time.monotonic()
    history = make_history(calc, model)
    status = reflexion_json(calc, "status")
    check_the_figures(status)

    added = status["added"]
    given = sum(len(text) // 4 for text in history.told)
    assert added["conversations"]["tokens"] == pytest.approx(given + TOKENS, abs=5)  # one review
    assert added["runs"]["tokens"] == TOKENS * sum(bool(one.name) for one in history.requests)
    assert 0 < added["conversations"]["seconds"] < time.monotonic() - began

    check_the_screen(reflexion(calc, "status").stdout)
    page = visit("#/trends")
    check_the_page(page, added)
    check_the_timelines(page)


def check_the_figures(status):
    assert (status["runs"], status["conversations"], status["note"]) == (10, 10, "")
    # Two were typed, one was heard, and one learned. The heard one and a wrong command wait.
    assert (status["lessons"], status["inbox"]) == (4, 2)
    # Of each kind, one in a conversation and one in a run.
    assert status["caught"] == {"check": 2, "guard": 2, "wrong_command": 2, "reviewer": 2}
    assert status["not_fixed"] == {"check": 0, "guard": 0, "wrong_command": 0, "reviewer": 1}
    # Those eight, and two calls of `remember`.
    assert status["added_turns"] == 10
    assert [(one["by"], one["text"], one["before"], one["since"]) for one in status["repeats"]] == [
        ("build", PLUS, 1, 2),
        ("person", CENTS, 1, 1),
        ("person", REUSE, 1, 1),
        ("build", UNDEFINED, 2, None),
    ]
    periods = status["over_time"]["periods"]
    assert [sum(one[name] for one in periods) for name in ("since", "before", "logs")] == [4, 1, 20]
    # The run that asked and the one that took it up are one task, and a question is none.
    assert status["tasks"] == {"solved": 8, "unsolved": 0, "undecided": 0, "answered": 1}
    [problem] = status["problems"]
    assert (problem["path"], problem["line"]) == ("AGENTS.md", 1)
    assert "bin/ship.sh" in problem["message"]


def check_the_screen(text):
    lines = [" ".join(line.split()) for line in text.splitlines()]
    assert len(lines) <= 30 and max(map(len, lines)) <= 100
    for start in [
        "4 lessons in use. From 10 conversations and 10 runs",
        "Caught before you saw it: 8",
        "2 by the reviewer (1 not fixed)",
        "Added to conversations: 6 turns",
        "Added to runs: 4 turns",
        f"1 2 failed {PLUS}",
        f"1 1 you said {CENTS}",
        f"2 no lesson failed {UNDEFINED}",
        "Waiting in `reflexion inbox`: 2",
        "AGENTS.md:1: `bin/ship.sh` is gone",
    ]:
        assert any(line.startswith(start) for line in lines), text


def check_the_page(page, added):
    expect(page.locator(".trends header")).to_contain_text("10 conversations and 10 runs")
    expect(page.locator(".tile strong")).to_have_text(["2", "2", "2", "2"])
    expect(page.locator(".tile").last).to_contain_text("1 not fixed")
    rows = page.locator(".card", has_text="Repeated corrections").locator("tbody tr")
    expect(rows).to_contain_text([PLUS, CENTS, REUSE, UNDEFINED])
    counts = ["1", "2", "1", "1", "1", "1", "2", "no lesson"]
    expect(rows.locator("td:not(:first-child)")).to_have_text(counts)
    cells = page.locator(".card", has_text="What it added").locator("td:not(:last-child)")
    tokens = [f"{added[name]['tokens']:,}" for name in ("conversations", "runs")]
    expect(cells).to_have_text(["Conversations", "6", tokens[0], "Runs", "4", tokens[1]])
    expect(page.locator(".tasks")).to_have_text("The crew's tasks: 8 solved, 1 only answered.")
    readings = page.locator(".column").evaluate_all("all => all.map((one) => one.ariaLabel)")
    assert sum(int(re.search(r"(\d+) since a lesson", text)[1]) for text in readings) == 4
    expect(page.locator(".card", has_text="In the inbox: 2")).to_contain_text(CENTS)
    expect(page.locator(".card", has_text="Problems: 1")).to_contain_text("bin/ship.sh")


def check_the_timelines(page):
    page.get_by_role("link", name="Runs").click()
    rows = page.locator(".row")
    expect(rows).to_have_count(20)
    tops, badges = {}, {}
    for row in rows.all():
        row.click()
        title = " ".join(row.locator("strong").inner_text().split())
        expect(page.locator("h1")).to_have_text(title)
        expect(page.locator(".timeline li").first).to_be_visible()
        names = page.locator(".timeline h2, .timeline summary").all_inner_texts()
        assert not [name for name in names if INTERNAL_NAME.search(name)]
        tops[title] = [" ".join(x.split()) for x in page.locator(".overview dd").all_inner_texts()]
        badges[title] = row.locator(".badge").all_inner_texts()

    assert [badges[title] for title in ("What does add do?", "Asks.")] == [
        ["answered"],
        ["continued"],
    ]
    assert badges["Have a subagent rename it."] == ["fixed"]
    assert badges["Rename it yourself."] == ["failing"]
    given, stopped, checked, fixed, added = tops["Tidy the sum."]
    assert REUSE in given and added.startswith("1 turn, about")
    assert (stopped, checked) == (f"check {NO_TODO}", f"{NO_TODO} passed")
    assert fixed == "Of what was stopped: 1 of 1"
    assert tops["Trace the sum."][1] == f"guard {NO_PRINT}"
    assert tops["List the steps."][1] == f"reviewer {REUSE} not fixed"
    assert tops["Print it again."][1] == f"wrong command {WRONG}"
    assert tops["Have a subagent rename it."][3] == "Failed builds: 1 of 1"

    steps = page.locator(".timeline > li")
    rows.filter(has_text="Print it again.").click()
    expect(steps).to_contain_text([WRONG, f"Next it ran {RIGHT}, which worked."])
    rows.filter(has_text="Stopped.").click()
    expect(steps.filter(has_text="Wrong command stopped")).to_contain_text(WRONG)
    rows.filter(has_text="Have a subagent").click()
    expect(steps).to_contain_text(["Subagent: Build failed", "Build passed"])


def test_too_little_data_says_so(visit, calc, model):
    assert "Nothing is logged yet" in reflexion(calc, "status").stdout
    assert not (calc / ".opencode").exists()
    page = visit("#/trends")
    expect(page.locator(".empty")).to_contain_text("Nothing is logged yet")
    solve(calc, model, "a + b")
    assert "Too little data" in reflexion(calc, "status").stdout
    expect(page.locator(".callout")).to_contain_text("Too little data")
