"""The conversations that hooks logged, in Chromium: beside the runs, and in the figures."""

import json

import pytest
from playwright.sync_api import expect
from support.calc import CHECK, source
from support.hosts import Host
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
    expect(page.locator(".trends header")).to_contain_text("1 run and 2 conversations")
    expect(page.locator(".tile strong")).to_have_text(["0%", "100%", "67%", "1×"])  # noqa: RUF001
    expect(page.locator(".card", has_text="Costliest")).to_contain_text(RULE)
    page.get_by_label("1 failed build, 1 repeat: Work with Codex").click()
    expect(page.locator(".timeline")).to_contain_text("This lesson helped.")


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
