"""The conversations that hooks logged, in Chromium: beside the runs, and in the figures."""

import json

import pytest
from playwright.sync_api import expect
from support.calc import CHECK, source
from support.hosts import Host
from support.on_page import add, happenings
from support.served import solve

from memory_store.storage.store import Store
from reflexion.hosts.hooks.conversation import Conversation
from reflexion.hosts.mcp_tools import AgentTools

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"
RULE = "Add numbers with the plus sign."


def attempt(host, expression):
    host.save("calc.py", source(expression))
    host.run(CHECK)


def test_a_lesson_leads_to_its_conversation_which_counts_beside_the_runs(visit, calc, model):
    solve(calc, model, "a * b", max_attempts=1, task="A run.")
    claude = Host(calc)
    claude.prompt("Mend the sum.")
    attempt(claude, "a - b")
    attempt(claude, "a * b")
    tools = AgentTools(calc)
    tools.reflect("add must return the sum of its arguments", "It multiplied.", RULE)
    tools.close()
    attempt(claude, "a + b")
    Host(calc, session="only opened").send("SessionStart")
    codex = Host(calc, "codex", "two")
    attempt(codex, "a / b")
    attempt(codex, "a + b")

    [lesson] = [lesson for lesson in Store(calc).lessons() if lesson.trusted]
    page = visit(f"#/lessons/{lesson.id}")
    page.locator("article").get_by_role("link", name="conversation").first.click()
    expect(page.locator("h1")).to_have_text("Mend the sum.")
    steps = ["You wrote", "Build failed", "Halt", "Reflection", "Build passed", "Learned"]
    expect(page.locator(".timeline h2")).to_contain_text(steps)
    expect(page.locator(".row strong")).to_have_text(["Work with Codex", "Mend the sum.", "A run."])
    expect(page.locator(".row[aria-current]")).to_contain_text("learned a lesson")

    page.get_by_role("link", name="Is it working?").click()
    expect(page.locator(".trends header")).to_contain_text("2 conversations and 1 run")
    cells = page.locator(".card", has_text="Repeated corrections").locator("td")
    expect(cells).to_contain_text([RULE, "2", "1"])
    cells.get_by_role("link", name="the latest").click()
    expect(page.locator(".timeline")).to_contain_text("This lesson helped.")


@pytest.mark.parametrize("later", [["a / b", "a - b"], ["a + b", "a / b", "a - b", "a + b"]])
def test_a_lesson_whose_mistake_is_made_twice_more_has_missed(visit, calc, later):
    evidence = "AssertionError: 6 != 5 : add must return the sum of its arguments"
    lesson = add(calc, "", RULE, "proved", evidence=evidence)
    host = Host(calc)
    for expression in ["a * b", *later]:
        attempt(host, expression)
    assert happenings(calc, lesson).count("missed") == 1
    given = visit("#/runs").locator(".overview dd").first
    expect(given).to_have_text(f"trusted{RULE}missed")


@pytest.mark.parametrize(
    ("wrong", "status", "error", "right"),
    [
        ("pytest -q", 127, "bash: pytest: command not found", "python -m pytest -q"),
        ("pytest -q", 2, "E   ModuleNotFoundError: No module named 'calc'", "uv run pytest -q"),
        ("npm test", 1, 'npm error Missing script: "test"', "npm run test:unit"),
        ("pytest test/", 4, "ERROR: file or directory not found: test/", "pytest tests/"),
    ],
)
def test_a_command_whose_corrected_form_passes_is_not_failing(
    visit, calc, wrong, status, error, right
):
    host = Host(calc)
    host.prompt("Run the tests.")
    host.ran(wrong, status, error)
    host.ran(right, 0, "3 passed in 0.01s")
    page = visit("#/runs")
    expect(page.locator(".timeline")).to_contain_text(right)
    expect(page.locator(".row .badge", has_text="failing")).to_have_count(0)


def test_a_narrower_pass_leaves_a_failed_test_failing(visit, calc):
    host = Host(calc)
    host.ran("pytest", 1, "FAILED test_calc.py::test_add - assert -1 == 5\n1 failed in 0.01s")
    host.ran("pytest test_other.py", 0, "3 passed in 0.01s")
    expect(visit("#/runs").locator(".row .badge")).to_have_text("failing")


def test_a_fork_does_not_count_its_originals_work_again(visit, calc):
    host = Host(calc)
    host.prompt("Mend the sum.")
    attempt(host, "a * b")
    Host(calc, session="fork").send("SessionStart", source="fork")
    page = visit("#/trends")
    expect(page.locator(".trends header")).to_contain_text("2 conversations")
    expect(page.locator(".calm")).to_have_text("Nothing has come twice so far.")


def test_a_conversation_grows_and_shows_unknown_records_as_text(visit, project):
    log = Conversation(str(project), "opencode-0123abcd")
    log.add("prompt", text=MARKUP)
    page = visit("#/runs")
    expect(page.locator("h1")).to_have_text(MARKUP)
    log.add("gave", on="a whim", ids=["gone0000"], text=MARKUP)
    log.add("pondered", about=[MARKUP])
    log.add("red")
    with open(log.path, "a") as file:
        print(json.dumps({"kind": "timeless"}), '{"kind": "ha', sep="\n", file=file)
    headings = ["You wrote", "Given on “a whim”", "pondered", "red", "timeless"]
    expect(page.locator(".timeline h2")).to_contain_text(headings)
    page.get_by_text("What the agent was told").click()
    expect(page.locator("details pre")).to_have_text(MARKUP)
    expect(page.locator("main img, main b")).to_have_count(0)
