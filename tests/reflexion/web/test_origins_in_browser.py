"""Where a lesson is kept, where it came from and which docs hold it, in real Chromium."""

import json

import pytest
from playwright.sync_api import expect
from support import write
from support.hosts import Host
from support.in_process import document
from support.on_page import add, badge, button, press
from support.served import solve

from crew.settings import SETTINGS_FILE
from crew.writer.promote import promote
from memory_store.storage.inbox import Inbox
from memory_store.storage.personal import personal_folder, personal_store
from memory_store.storage.store import Store
from reflexion.hosts.hooks.conversation import Conversation, names
from reflexion.hosts.mcp_tools import AgentTools

pytestmark = pytest.mark.slow

CENTS = "Keep money in cents."
SAID = "From now on, all our prices are whole cents."


def remember(project, rule, **given):
    """Call the tool from a conversation in which the person has said `SAID`."""
    Host(project).prompt(SAID)
    tools = AgentTools(project)
    tools.caller = Conversation(str(project), names(str(project))[0])
    kept = tools.remember(rule, **given)
    tools.close()
    return kept["id"]


def follow(page, name):
    page.locator("article").get_by_role("link", name=name).first.click()


@pytest.mark.parametrize("quote", [SAID, ""], ids=["heard", "noted"])
def test_a_remembered_rule_is_listed_as_local_and_leads_to_its_conversation(visit, project, quote):
    add(project, "Imports", "Sort imports.")
    id = remember(project, CENTS, quote=quote)
    page = visit()
    press(page, "Local 1")
    expect(page.locator(".row")).to_contain_text(["local"])
    expect(page.locator("h1")).to_have_text("Keep money in cents")
    expect(button(page, "Retire")).to_have_count(0)
    follow(page, "in the inbox")
    press(page, "Accept")
    follow(page, "Keep money in cents")
    expect(button(page, "Retire")).to_be_visible()
    expect(page.locator("article")).to_contain_text(quote)
    follow(page, "conversation")
    expect(page.locator("h1")).to_have_text(SAID)
    assert "whole cents" not in str(Store(project).get(id))


def test_a_wrong_command_leads_to_its_conversation(visit, project):
    Host(project, session="another").prompt("Sort the imports.")
    claude = Host(project)
    claude.prompt("Run the tests.")
    claude.ran("python report.py", 127, "bash: python: command not found")
    claude.ran("python3 report.py", 0, "done")
    [proposal] = Inbox(project).waiting()
    page = visit("#/inbox")
    links = page.locator("article").get_by_role("link", name="conversation")
    expect(links).to_have_count(1)
    press(page, "Accept")
    expect(badge(page)).to_have_text("accepted")
    page = visit(f"#/lessons/{proposal.id}")
    follow(page, "conversation")
    expect(page.locator("h1")).to_have_text("Run the tests.")


def test_a_rejection_leads_to_its_run_and_a_run_with_no_log_is_no_link(visit, calc, model):
    solve(calc, model, "a + b", task="Mend the sum.")
    model.fields["Rejection"] = {"heuristic": "Name the operands."}
    id = document(calc, "reject", "I cannot read it", *model.flags)["lesson"]["id"]
    Store(calc).record(id, "missed", run="0123abcd")
    page = visit(f"#/lessons/{id}")
    expect(page.locator(".history li").last).to_contain_text("the mistake came back")
    expect(page.locator("article")).not_to_contain_text("0123abcd")
    follow(page, "run")
    expect(page.locator("h1")).to_have_text("Mend the sum.")
    expect(page.locator("article")).to_contain_text("I cannot read it")


def test_a_personal_lesson_is_found_edited_and_retired_outside_the_project(visit, project):
    page = visit()
    expect(page.locator("main")).to_contain_text("No lessons yet")
    lesson = add(personal_folder(), "Prices", "Store money as integer cents, never as floats.")
    add(personal_folder(), "Brevity", "Answer briefly.")
    expect(button(page, "Personal 2")).to_be_visible()
    page.get_by_label("Search the lessons").fill("currency rounding")
    expect(page.locator(".row strong")).to_have_text(["Prices"])
    expect(page.locator("h1")).to_have_text("Prices")
    press(page, "Make binding")
    expect(badge(page)).to_have_text("binding")
    press(page, "Edit")
    page.get_by_label("heuristic").fill(CENTS)
    press(page, "Save")
    expect(page.locator("dialog")).to_have_count(0)
    press(page, "Retire")
    press(page, "Retire")
    expect(badge(page)).to_have_text("retired")
    assert [(one.id, one.rule) for one in personal_store().retired()] == [(lesson.id, CENTS)]
    assert not Store(project).lessons()
    assert not [*project.glob("*.md"), *personal_folder().glob("*.md")]


def test_a_damaged_personal_file_is_named_and_hides_no_other_lesson(visit, project):
    add(project, "Money", CENTS)
    write(personal_folder(), {".opencode/memory/patterns.md": b"\xff"})
    page = visit()
    expect(page.locator(".notice")).to_contain_text("Your personal lessons")
    expect(page.locator("h1")).to_have_text("Money")


def test_a_binding_rule_says_why_a_file_lacks_it(visit, project):
    write(project, {SETTINGS_FILE: json.dumps({"rules_budget": 1}), "AGENTS.md": f"{CENTS}\n"})
    why = {
        add(project, "Weak", "Sort imports.", "seen", "seen").id: "the block is full at 1",
        add(project, "Known", "Pin versions.", "graduated", documented="CLAUDE.md").id: "CLAUDE.md",
    }
    strong = add(project, "Strong", "Write timestamps in UTC.", "graduated")
    why[add(project, "Said", CENTS, "graduated").id] = "the page already says"
    page = visit(f"#/lessons/{strong.id}")
    docs = page.locator("article section", has_text="In the docs")
    expect(docs).to_contain_text("Not in AGENTS.md: reflexion promote has yet to run")
    promote(Store(project))
    for id, reason in why.items():
        page.evaluate(f"location.hash = '#/lessons/{id}'")
        expect(docs).to_contain_text(f"Not in AGENTS.md: {reason}")
    write(project, {".git/reflexion/private": ""})
    page.reload()
    expect(docs).to_contain_text("Not in AGENTS.md: this clone was set up with --private")
