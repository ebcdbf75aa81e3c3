"""The page answers only someone who has the token in the printed address."""

import httpx
import pytest
from playwright.sync_api import expect
from support.served import served

from memory_store.storage.store import Store

pytestmark = pytest.mark.slow

RULE = "Keep money in cents."
ADVICE = "Open the whole address"


@pytest.fixture
def lesson(project):
    return Store(project).add("pattern", "Money", {"heuristic": RULE}, ["seen"])


def root_of(address):
    return address.partition("?")[0]


def test_without_the_token_nothing_is_read_or_changed(project, lesson):
    with served(project) as address, httpx.Client(base_url=root_of(address)) as stranger:
        cookie = f"reflexion-{stranger.base_url.port}"
        guesses = [
            {},
            {"params": {"token": ""}},
            {"params": {"token": "é"}},
            {"headers": {"Authorization": "Bearer wrong"}},
            {"headers": {"Cookie": f"{cookie}=wrong"}},
        ]
        for guess in guesses:
            paths = ("", "app.js", "missing", "api/state", f"api/lessons/{lesson.id}")
            replies = [stranger.get(path, **guess) for path in paths]
            replies.append(stranger.post(f"api/lessons/{lesson.id}/retire", json={}, **guess))
            assert {reply.status_code for reply in replies} == {401}
            assert all(ADVICE in reply.text for reply in replies)
            assert ADVICE in replies[-1].json()["error"] and not stranger.cookies
    assert Store(project).get(lesson.id).status != "retired"


def test_the_token_moves_into_a_cookie_of_its_own_port(browser, project, lesson):
    with served(project) as one, served(project) as other, browser.new_context() as context:
        pages = {address: context.new_page() for address in (one, other)}
        for address, page in pages.items():
            page.goto(f"{address}#/lessons/{lesson.id}")
        for address, page in pages.items():
            expect(page).to_have_url(f"{root_of(address)}#/lessons/{lesson.id}")
            page.reload()
            expect(page.locator("article")).to_contain_text(RULE)
            assert page.evaluate("document.cookie") == ""
        cookies = context.cookies()
    assert len({cookie["value"] for cookie in cookies}) == 2
    assert {(cookie["httpOnly"], cookie["sameSite"]) for cookie in cookies} == {(True, "Strict")}


def test_after_a_restart_an_open_page_says_what_to_open(browser, project):
    with browser.new_context() as context:
        page = context.new_page()
        trouble = page.locator("#trouble")
        with served(project) as address:
            page.goto(address)
            expect(page.locator("#project")).to_have_text("project")
        expect(trouble).to_contain_text("does not answer")
        with served(project, "--port", str(httpx.URL(address).port)) as new_address:
            expect(trouble).to_contain_text(ADVICE)
            context.new_page().goto(new_address)
            page.bring_to_front()
            expect(trouble).to_be_hidden()
