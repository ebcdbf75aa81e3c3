"""Times the page in Chromium with 10,000 lessons, against the same page with 1,000.

    python benchmarks/ui_speed.py --work FOLDER [--rounds N] [--cold] [--proved]

FOLDER holds the stores that recall_speed.py built, which are copied. Both servers run at once
and take turns. With --cold the index is left behind, so it is being built all the while. With
--proved a build has proved every lesson, so all of them compete for a place in the docs.

A write is timed twice: from the click until the page shows the result, and its request alone.
"""

import argparse
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from itertools import chain, product
from pathlib import Path

from playwright.sync_api import sync_playwright
from recall_corpus import EVALUATION, rows

SIZES = (1_000, 10_000)
QUIET = ["--disable-background-networking", "--disable-component-update"]
SEEN = re.compile(r"(?m)^(- \S+ )seen( .*\n)")
SHOWS = "text => document.querySelector('article').textContent.includes(text)"
POLL_MS = 5
MAX_WRITE_RATIO = 3


def serve(stack, store, args):
    project = Path(stack.enter_context(tempfile.TemporaryDirectory()), "project")
    shutil.copytree(store, project, ignore=shutil.ignore_patterns(".local") if args.cold else None)
    if args.proved:
        notes = project / ".opencode/memory/patterns.md"
        notes.write_text(SEEN.sub(r"\g<0>\1proved\2", notes.read_text("utf-8")), "utf-8")
    command = [sys.executable, "-m", "reflexion", "-C", project, "ui", "--port", "0"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    server = stack.enter_context(subprocess.Popen(command, text=True, **pipes))
    stack.callback(server.terminate)
    return server.stdout.readline().strip()  # with the token, which `page.goto` hands over


def reads(page, address, title):
    """Yields the name and the seconds of each step, up to when its result is on the page."""
    start = time.perf_counter()
    page.goto(address)
    page.locator("article h1").wait_for()
    yield "load the page", time.perf_counter() - start
    start = time.perf_counter()
    page.get_by_label("Search the lessons").fill(title)
    page.locator(".rows:has(.group) .row", has_text=title).first.wait_for()
    page.locator("article h1", has_text=title).wait_for()
    yield "search, and show the first hit", time.perf_counter() - start


def writes(page):
    """As `reads`, for each kind of write to the lesson that is open."""

    def write(name, button, action, result):
        start = time.perf_counter()
        with page.expect_request_finished(lambda request: request.url.endswith(action)) as sent:
            page.get_by_role("button", name=button).last.press("Enter")
        page.wait_for_function(SHOWS, arg=result, polling=POLL_MS)
        yield f"write: {name}", time.perf_counter() - start
        yield f"write: {name}, request", sent.value.timing["responseEnd"] / 1000
        page.locator("dialog").wait_for(state="detached")

    yield from write("make binding", "Make binding", "/approve", "Made binding")
    page.get_by_role("button", name="Edit").press("Enter")
    page.get_by_label("trace").fill("It was timed.")
    yield from write("edit", "Save", "/edit", "It was timed.")
    page.get_by_role("button", name="Retire", exact=True).press("Enter")
    yield from write("retire", "Retire", "/retire", "Bring back")
    yield from write("bring back", "Bring back", "/restore", "Brought back")


def report(seconds):
    ratios = {}
    for name, by_size in seconds.items():
        small, large = (statistics.median(by_size[size]) * 1000 for size in SIZES)
        ratios[name] = large / small
        print(f"{name:32} {small:6.0f} ms {large:6.0f} ms {large / small:5.1f}x")
    worst = max(ratio for name, ratio in ratios.items() if name.startswith("write"))
    print(f"The worst write costs {worst:.1f} times as much. The aim is {MAX_WRITE_RATIO} at most.")


def main():
    parser = argparse.ArgumentParser(description=__doc__.split("\n")[0])
    parser.add_argument("--rounds", type=int, default=9, choices=range(1, 41), metavar="N")
    parser.add_argument("--work", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--cold", action="store_true")
    parser.add_argument("--proved", action="store_true")
    args, lessons, seconds = parser.parse_args(), rows(EVALUATION / "lessons.jsonl"), {}
    with ExitStack() as stack:
        addresses = {n: serve(stack, args.work / f"reflexion-{n}", args) for n in SIZES}
        chromium = stack.enter_context(sync_playwright()).chromium
        browser = chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        context = browser.new_context(bypass_csp=True)  # for `wait_for_function`
        context.set_default_timeout(300_000)
        for lesson, size in product(lessons[: args.rounds], SIZES):
            with context.new_page() as page:  # a new tab, since a tab keeps its search
                steps = chain(reads(page, addresses[size], lesson["title"]), writes(page))
                for name, taken in steps:
                    seconds.setdefault(name, {}).setdefault(size, []).append(taken)
                    print(f"{size:6} {name:32} {taken:6.2f} s", file=sys.stderr)
                notice = page.locator(".notice").text_content()
    print(f"At the end: {notice or 'the index is built.'}")
    report(seconds)


if __name__ == "__main__":
    main()
