"""Real Chromium, on the page that `reflexion ui` serves."""

import os
import shutil
from contextlib import ExitStack, contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from support.served import served

IN_CI = os.environ.get("CI") == "true"  # read before the environment is cleared
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
expect.set_options(timeout=60_000)


@contextmanager
def chromium(home):
    if not (program := shutil.which("chromium")):
        (pytest.fail if IN_CI else pytest.skip)("The browser tests need `chromium` on PATH.")
    env = {"PATH": os.environ["PATH"], "HOME": str(home)}
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET, env=env)


@contextmanager
def visiting(browser, project):
    """Yields a function that opens the page.

    The page may raise no error, break no policy and ask nothing of another site.
    """
    errors, urls = [], []
    with ExitStack() as stack:
        address = stack.enter_context(served(project))

        def open_page(place="", **options):
            page = stack.enter_context(browser.new_context(**options)).new_page()
            page.on("pageerror", lambda error: errors.append(str(error)))
            page.on("console", lambda line: "Policy" in line.text and errors.append(line.text))
            page.on("request", lambda request: urls.append(request.url))
            page.goto(address + place)
            return page

        yield open_page
    root = address.partition("?")[0]
    assert not errors and all(url.startswith(root) for url in urls)
