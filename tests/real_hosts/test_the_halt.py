"""From two failed builds to a proven lesson and its guard, in each real host."""

import re

from playwright.sync_api import expect
from support.calc import CHECK, TASK, source
from support.chromium import chromium, visiting
from support.real_hosts import MARKS

from memory_store.storage import proofs
from memory_store.storage.store import Store
from reflexion.hosts import HOST_NAMES

pytestmark = MARKS
BUILD = f"PYTHONDONTWRITEBYTECODE=1 {CHECK}"
GUESS = "Add the arguments in add."
RULE = "Make add return the sum of its arguments with the plus sign."


def test_two_failures_become_a_proven_lesson_that_the_next_conversation_gets(host, calc):
    def reflect(read):
        halt = read.partition("Halt: 2 builds")[2]
        evidence = re.search(r"> (AssertionError.*)", halt)[1]
        return host.mcp("reflect", evidence=evidence, trace="It multiplied.", heuristic=GUESS)

    def confirm(read):
        build = re.search(r'with build "(\w+)"', read)[1]
        return host.mcp("confirm", build=build, heuristic=RULE)

    seen = host.converse(
        TASK,
        host.shell(BUILD),
        host.edit("calc.py", "    return a - b", "    return a * b"),
        host.shell(BUILD),
        reflect,
        host.edit("calc.py", "    return a * b", "    return a + b"),
        host.shell(BUILD),
        confirm,
    )
    assert "Halt: " not in seen[2] and f"> {GUESS}" in seen[-2]
    [lesson] = [lesson for lesson in Store(calc).lessons() if lesson.kind == "pattern"]
    assert (lesson.status, lesson.rule) == ("proven", RULE)
    assert "-    return a * b\n+    return a + b" in proofs.load(calc, lesson.id).diff
    assert not (calc / "CONTRIBUTING.md").exists()

    Store(calc).update(lesson.id, fields={"guard": r"forbid `a \* b` in `*.py`"})
    is_opencode = host.name == "opencode"
    first, refused = host.converse(
        "Tidy calc.py.",
        host.edit("calc.py", "    return a + b", "    return a * b"),
        flags=["--agent", "execution"] if is_opencode else [],
    )
    assert f"[{lesson.id}] {RULE}" in first
    assert ("a careful software engineer" in first) == is_opencode
    assert "This edit repeats a mistake" in refused
    assert (calc / "calc.py").read_text() == source("a + b")

    with chromium(host.home) as browser, visiting(browser, calc) as visit:
        check_the_page(visit(f"#/lessons/{lesson.id}"), HOST_NAMES[host.name])


def check_the_page(page, host_name):
    """The lesson leads to its conversation, and both conversations are listed and counted."""
    page.locator("article").get_by_role("link", name="conversation ").first.click()
    expect(page.locator("article header")).to_contain_text(f"in {host_name}")
    steps = ["You wrote", "Build failed", "Halt", "Reflection", "Build passed", "Learned"]
    expect(page.locator(".timeline h2")).to_contain_text(steps)
    expect(page.locator(".row strong")).to_have_text(["Tidy calc.py.", TASK])
    page.locator(".row").first.click()
    expect(page.locator(".timeline h2")).to_contain_text(["Stopped by a guard"])
    page.get_by_role("link", name="Is it working?").click()
    expect(page.locator(".trends header")).to_contain_text("2 conversations")
    expect(page.locator(".tile strong")).to_have_text(["0", "1", "0", "0"])  # the guard's stop
    # The calls of `reflect` and `confirm`, and the refused edit.
    expect(page.locator("tr", has_text="Conversations").locator("td").nth(1)).to_have_text("3")
