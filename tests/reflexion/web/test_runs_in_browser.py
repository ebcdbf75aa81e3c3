"""A run's page in Chromium says what really happened, and advises only what holds now."""

import signal
from concurrent.futures import ThreadPoolExecutor
from threading import Semaphore
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect
from support import reflexion, reflexion_json, write
from support.calc import CHECK, FIX, TASK, TEST, attempts, edit, source
from support.providers import Anthropic, Gemini, OpenAIChat, OpenAIResponses, Turn, turns
from support.scripted import call
from support.served import solve
from support.stored import unpack_project

from crew.events import Asking
from crew.runner import run_task
from crew.upkeep.undo import undo
from memory_store import ReflexionError
from memory_store.storage.store import Store

pytestmark = pytest.mark.slow

KILL = "kill -9 $PPID"
PHONE = {"width": 380, "height": 640}


def killed_run(project, model, executor, check=CHECK):
    """Start a run whose executor or check kills it, as no confined check could."""
    words = ["run", "Dies.", "--check", check, "--executor", executor, "--no-sandbox"]
    done = reflexion(project, *words, *model.flags)
    assert done.returncode == -signal.SIGKILL


def open_row(page, title):
    page.locator(".row", has_text=title).click()
    expect(page.locator("h1")).to_have_text(title)


def unfold(page, summary):
    """Open the first fold with this text in its summary, and return it."""
    fold = page.locator("details", has=page.locator("summary", has_text=summary)).first
    fold.locator("summary").click()
    return fold


def test_undo_is_advised_only_for_the_run_that_it_would_take(visit, calc, model):
    killed_run(calc, model, "echo half > half.txt", check=f"test -e half.txt && {KILL}; {CHECK}")
    page = visit("#/runs")
    now = page.locator(".now")
    expect(now).to_contain_text("reflexion undo takes them out")

    solve(calc, model, "a + b", task="Good.")
    expect(now).to_contain_text("The next run began with its edits still in your files")
    expect(now).not_to_contain_text("reflexion")
    assert "half.txt" in (calc / now.locator("code").inner_text()).read_text()
    open_row(page, "Good.")
    expect(now).to_contain_text("reflexion undo reverses it")

    killed_run(calc, model, KILL)  # it has no edit for `undo` to take
    expect(now).to_contain_text("A later run would have to be undone")
    with pytest.raises(ReflexionError, match="Nothing was touched"):
        undo(calc)
    assert (calc / "calc.py").read_text() == source("a + b")
    expect(now).to_contain_text("reflexion undo reverses it")
    page.locator(".row").first.click()
    expect(page.locator(".timeline")).to_contain_text("A call was cut off")
    expect(now).to_contain_text("No edit of its own is on record")


def test_rejected_and_undone_runs_are_not_solved_and_a_mistyped_check_is_not_counted(
    visit, calc, model
):
    solve(calc, model, "a + b", task="Kept.")
    solve(calc, model, "b + a", task="Taken back.")
    page = visit("#/runs")
    badges = page.locator(".row .badge")
    expect(badges).to_have_text(["green", "green"])
    undo(calc)
    expect(badges).to_have_text(["undone", "green"])
    expect(page.locator(".now")).to_contain_text("undone.patch")

    solve(calc, model, "a + b + 0", task="Disliked.")
    model.fields["Rejection"] = {"heuristic": "none"}
    reflexion_json(calc, "reject", "Wrong.", *model.flags)
    with pytest.raises(ReflexionError, match="cannot start"):
        solve(calc, model, task="Mistyped.", check="pytets")
    expect(badges).to_have_text(["not started", "rejected", "undone", "green"])
    open_row(page, "Disliked.")
    expect(page.locator(".now")).to_contain_text("You rejected this run: Wrong.")
    open_row(page, "Mistyped.")
    expect(page.locator("article")).to_contain_text("cannot start")
    expect(page.locator(".now")).to_contain_text("not counted")

    page.get_by_role("link", name="Is it working?").click()
    expect(page.locator(".tasks")).to_have_text("The crew's tasks: 1 solved, 2 unsolved.")


def test_a_known_error_is_a_repeat_wherever_it_stands_and_a_dead_end_is_not_its_lesson(
    visit, calc, model
):
    known = "calc.py:2:5: F821 Undefined name `subtotal`"
    new = "calc.py:1:1: E999 SyntaxError: unexpected indent"
    write(calc, {"lint.sh": "grep -q 'a + b' calc.py || { cat errors.txt; exit 1; }\n"})
    write(calc, {"errors.txt": f"{known}\n"})
    options = {"check": "sh lint.sh"}
    solve(calc, model, "a * b", "a / b", "a // b", max_attempts=3, **options)
    assert [lesson.dead_end for lesson in Store(calc).lessons()] == [True]
    write(calc, {"errors.txt": f"{new}\n{known}\n"})
    solve(calc, model, "a * b", max_attempts=1, task="Again.", **options)

    page = visit("#/trends")
    cells = page.locator(".card", has_text="Repeated corrections").locator("td")
    expect(cells).to_contain_text([known, "2", "no lesson"])
    cells.get_by_role("link", name="the latest").click()
    expect(page.locator("h1")).to_have_text("Again.")


def test_each_wire_format_shows_its_tool_calls_their_replies_and_a_cut_off_reply(
    visit, calc, model, monkeypatch
):
    half = Turn("I will", (call("write_file", path="half.py", content="def"),), "cut_off")
    both = Turn(calls=(call("read_file", path="absent.py"), call("read_file", path="calc.py")))
    page = visit("#/runs")
    for kind in (OpenAIChat, OpenAIResponses, Anthropic, Gemini):
        with kind(half, both, turns.FIX, turns.CHECK, turns.DONE) as provider:
            monkeypatch.setenv("REFLEXION_API_KEY", provider.key)
            choices = {"model": provider.model, "base_url": provider.url, "edit": "auto"}
            solve(calc, model, task=kind.__name__, **choices)
        open_row(page, kind.__name__)
        expect(unfold(page, "reply cut off")).to_contain_text("at the length limit")
        expect(unfold(page, "absent.py (failed)").locator("pre").last).to_contain_text("Error:")
        expect(unfold(page, "Read calc.py")).to_contain_text("return a - b")
        expect(unfold(page, "Edit calc.py").locator("pre").first).to_contain_text("a + b")
        expect(unfold(page, "Run the check")).to_contain_text("The check passes")
        asked = page.locator("details", has_text="asked to do the work").nth(1)
        asked.locator("summary").click()
        expect(asked.locator("pre").last).to_contain_text("absent.py")
        expect(page.locator(".timeline > li").last).to_contain_text(
            f"{provider.total('input') + provider.total('output'):,} tokens · "
        )


def test_a_long_log_is_whole_and_a_trimmed_prompt_says_so(visit, calc, model):
    steps = "".join(f"step {number} of the build is done\n" for number in range(12_000))
    write(calc, {"steps.txt": steps})
    assert len(steps) > 349_000
    solve(calc, model, "a + b", check=f"cat steps.txt; {CHECK}")
    page = visit("#/runs", viewport=PHONE)
    open_row(page, TASK)
    log = unfold(page, "Log ·")
    expect(log.locator("mark")).to_contain_text("AssertionError")
    assert log.locator("pre").text_content().startswith(steps)
    log.scroll_into_view_if_needed()
    expect(log.locator("mark")).to_be_in_viewport()
    prompt = unfold(page, "trimmed")
    expect(prompt).to_contain_text("trimmed before the model got it")
    expect(prompt.locator("mark").first).to_have_text("[...]")
    assert page.locator(".reader").evaluate("node => node.scrollWidth <= node.clientWidth")


def test_an_unsolved_or_interrupted_run_says_what_the_terminal_says(visit, calc, model):
    unsolved = solve(calc, model, "a * b", max_attempts=1)
    page = visit("#/runs", viewport=PHONE)
    open_row(page, TASK)
    now, end = page.locator(".now"), page.locator(".timeline > li").last
    expect(end).to_contain_text("taken out of your files")
    expect(now).to_contain_text(f"Its work is saved: {unsolved.patch}")
    expect(now).to_contain_text("reflexion continue")
    assert page.locator(".reader").evaluate("node => node.scrollWidth <= node.clientWidth")

    def interrupt_after_an_edit(event):
        if isinstance(event, Asking) and "a * b" in (calc / "calc.py").read_text():
            raise KeyboardInterrupt

    model.turns = [edit("calc.py", "a - b", "a * b")]
    stopped = solve(
        calc, model, edit="auto", events=SimpleNamespace(append=interrupt_after_an_edit)
    )
    expect(now).not_to_contain_text("reflexion continue")  # which now takes the later run
    page = visit(f"#/runs/{stopped.run}")
    expect(page.locator(".timeline h2")).to_contain_text(["A call was cut off", "Interrupted"])
    expect(page.locator(".timeline > li").last).to_contain_text("taken out of your files")
    expect(page.locator(".now")).to_contain_text(stopped.patch)
    expect(unfold(page, "Edit calc.py")).to_contain_text("ended before the model got a reply")


def test_review_findings_and_a_decision_are_on_the_timeline(visit, calc, model):
    rule = "Give every public function a docstring."
    id = Store(calc).add("pattern", "", {"heuristic": rule}, ["seen"]).id
    finding = {"id": id, "path": "calc.py", "quote": "return a + b", "reason": "It has none."}
    model.fields["Verdict"] = {"findings": [finding]}
    model.turns = [FIX, "Done.", call("ask_person", message="Must it have a docstring?")]
    solve(calc, model, edit="auto")
    page = visit("#/runs")
    steps = page.locator(".timeline > li")
    expect(steps.filter(has_text="Review: 1 finding")).to_contain_text(f"calc.py:2 {rule}")
    expect(steps.filter(has_text="It was left open")).to_contain_text("Must it have a docstring?")
    expect(steps.last).to_contain_text("The review still finds:")
    expect(steps.last).to_contain_text("It has none.")
    expect(page.locator(".now")).to_contain_text('reflexion continue "yes"')
    expect(steps.last).to_have_attribute("data-tone", "warn")
    badge = page.locator(".row .badge")
    expect(badge).to_have_text("needs your decision")
    warning = steps.last.locator("h2").evaluate("node => getComputedStyle(node).color")
    expect(badge).to_have_css("color", warning)


def test_a_run_that_waits_at_the_terminal_says_so(visit, calc, model):
    go = Semaphore(0)
    question = "Should add round its result?"
    model.turns = [
        call("run_command", command="ls"),
        call("ask_person", message=question),
        FIX,
        "Done.",
    ]
    options = {"check": CHECK, "model": "scripted", "base_url": model.url}
    person = {"allow": lambda _: go.acquire(), "decide": lambda *_: go.acquire() and "No."}
    page = visit("#/runs")
    badge, state = page.locator(".row .badge"), page.locator("article [role=status]")
    with ThreadPoolExecutor() as pool:
        pool.submit(run_task, calc, TASK, **person, **options)
        try:
            for asked in ("May the agent run ls?", question):
                expect(state).to_have_text(f"Waiting for you at the terminal{asked}")
                expect(badge).to_have_text("waits for you")
                go.release()
        finally:
            go.release(2)
    expect(badge).to_have_text("green")


def test_work_that_is_accepted_with_continue_is_one_solved_task(visit, calc, model):
    write(calc, {"test_other.py": TEST.replace("add(2, 3), 5", "1, 2")})
    model.turns = [FIX, "Done."]
    solve(calc, model, edit="auto", check=f"{CHECK} test_other")
    page = visit("#/trends")
    expect(page.locator(".tasks")).to_have_text("The crew's tasks: 1 waiting for a decision.")
    reflexion_json(calc, "continue", "yes", *model.flags)
    expect(page.locator(".tasks")).to_have_text("The crew's tasks: 1 solved.")
    expect(page.locator(".calm")).to_have_text("Nothing has come twice so far.")


def test_a_live_run_follows_its_end_until_the_reader_scrolls_away(visit, calc, model):
    go = Semaphore(0)
    first, *held = attempts("a * b", "a / b", "a + b")
    model.turns = [first, *(lambda _, turn=turn: go.acquire() and turn for turn in held)]
    page = visit("#/runs", viewport={"width": 1000, "height": 400})
    reader = page.locator(".reader")
    with ThreadPoolExecutor() as pool:
        pool.submit(solve, calc, model)
        try:
            for build in (1, 2):
                expect(page.locator(".timeline")).to_contain_text(f"Build {build} failed")
                expect(page.locator(".working")).to_be_in_viewport()
                if build == 2:
                    reader.evaluate("node => node.scrollTo(0, 30)")
                go.release()
        finally:
            go.release(len(held))
    expect(page.locator("article header .badge")).to_have_text("green")
    assert reader.evaluate("node => node.scrollTop") == 30


def test_the_first_releases_runs_and_conversations_open(visit, project):
    unpack_project(project)
    page = visit("#/runs/f54d4a94")
    expect(page.locator(".row .badge")).to_have_text(["green", "unsolved", "fixed"])
    expect(unfold(page, "Read calc.py")).to_contain_text("return a - b")
    expect(unfold(page, "asked to do the work").locator("pre").last).to_contain_text(
        'read_file({"path": "calc.py"})'
    )
    expect(page.locator(".timeline > li").last).to_contain_text("taken out of your files")
    expect(page.locator(".now")).to_contain_text("last-attempt.patch")
    page.locator(".row").first.click()
    expect(page.locator(".timeline h2")).to_contain_text(["Dead end", "Learned", "Green"])
    page.locator(".row").last.click()
    expect(page.locator(".timeline h2")).to_contain_text(["Stopped by a guard", "Halt", "Learned"])
