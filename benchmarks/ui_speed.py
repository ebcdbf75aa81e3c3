"""Times the page in Chromium with 10,000 lessons, against the same page with 1,000.

    python benchmarks/ui_speed.py --work FOLDER [--rounds N] [--cold]

FOLDER holds the stores that recall_speed.py built, which are copied. Both pages are open at once
and take turns. With --cold the index is left behind, so it is being built all the while.
"""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from playwright.sync_api import sync_playwright
from recall_corpus import EVALUATION, rows

SIZES = (1_000, 10_000)
QUIET = ["--disable-background-networking", "--disable-component-update"]


def serve(stack, store, cold):
    project = Path(stack.enter_context(tempfile.TemporaryDirectory()), "project")
    shutil.copytree(store, project, ignore=shutil.ignore_patterns(".local") if cold else None)
    command = [sys.executable, "-m", "reflexion", "-C", project, "ui", "--port", "0"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    server = stack.enter_context(subprocess.Popen(command, text=True, **pipes))
    stack.callback(server.terminate)
    return server.stdout.readline().strip()


def steps(page, address, title):
    """Does each step up to the moment when its result is on the page, then yields its name."""
    page.goto(address)
    page.locator("article h1").wait_for()
    yield "load the page"
    page.get_by_label("Search the lessons").fill(title)
    page.locator(".rows:has(.group) .row", has_text=title).first.wait_for()
    page.locator("article h1", has_text=title).wait_for()
    yield "search, and show the first hit"
    page.get_by_role("button", name="Make binding").click()
    page.locator("article .badge", has_text="graduated").wait_for()
    yield "make a lesson binding"


def main():
    parser = argparse.ArgumentParser(description=__doc__.split("\n")[0])
    parser.add_argument("--rounds", type=int, default=9, choices=range(1, 41), metavar="N")
    parser.add_argument("--work", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--cold", action="store_true")
    args, lessons, seconds = parser.parse_args(), rows(EVALUATION / "lessons.jsonl"), {}
    with ExitStack() as stack:
        addresses = {n: serve(stack, args.work / f"reflexion-{n}", args.cold) for n in SIZES}
        chromium = stack.enter_context(sync_playwright()).chromium
        browser = chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        context = browser.new_context()
        context.set_default_timeout(300_000)
        pages = {size: context.new_page() for size in SIZES}
        for lesson in lessons[: args.rounds]:
            for size, page in pages.items():
                page.goto("about:blank")
                start = time.perf_counter()
                for name in steps(page, addresses[size], lesson["title"]):
                    now = time.perf_counter()
                    seconds.setdefault(name, {}).setdefault(size, []).append(now - start)
                    print(f"{size:6} {name:32} {now - start:6.2f} s", file=sys.stderr)
                    start = now
        print(f"At the end: {page.locator('.notice').text_content() or 'the index is built.'}")
    for name, by_size in seconds.items():
        small, large = (statistics.median(by_size[size]) * 1000 for size in SIZES)
        print(f"{name:32} {small:6.0f} ms {large:6.0f} ms {large / small:5.1f}x")


if __name__ == "__main__":
    main()
