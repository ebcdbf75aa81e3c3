"""The page follows a batch, and shows at its end what the terminal does."""

import threading

import pytest
from playwright.sync_api import expect
from support.modules import agent, each, lay_out, put, start
from support.scripted import call

pytestmark = pytest.mark.slow
RULE = "Spell every style as the house does."


def test_a_batch_is_one_row_with_its_tasks_lessons_and_next_steps(visit, project, model):
    lay_out(project, 3)
    reached, go_on = threading.Event(), threading.Event()
    model.fields["Distilled"] = {"heuristic": RULE}

    def turns(name, _request):
        if name == "src/m001.py":
            return [put(name, "STYLE = 'odd'\n"), call("run_check"), put(name)]
        if name == "src/m002.py":
            return [call("ask_person", message="Which <b>style</b>?")]
        reached.set()
        go_on.wait(120)
        return [put(name)]

    model.turns = agent(turns)
    process = start(project, *each(model))
    assert reached.wait(200)
    page = visit("#/runs")
    expect(page.locator(".row")).to_have_count(1)
    working = page.locator(".batch li", has_text="src/m003.py")
    expect(working).to_contain_text("working")
    working.locator("a").click()
    expect(page.locator("article .facts").first).to_contain_text("live")
    page.locator("article a", has_text="batch").click()

    go_on.set()
    process.communicate()

    article = page.locator("article")
    expect(article).to_contain_text("waits for you")
    for text in ("2 green, on reflexion-batch-", "passed in 1 of 2", RULE, '--task 2 "yes"'):
        expect(article).to_contain_text(text)
    expect(page.locator(".batch li").first).to_contain_text("Which <b>style</b>?")
