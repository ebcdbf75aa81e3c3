"""What reaches the reviewer: the rules in scope, every added line, and the line of a quote."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import review as benchmark
from crew.gate.parts import in_parts
from crew.gate.reviewer import quoted_line
from memory_store import Lesson, Memory
from memory_store.guards.diffs import Line, as_created, read_diff
from memory_store.recall.scope import in_project, in_scope


def lesson(rule, context=""):
    return Lesson("k3f9x2ab", "pattern", "", {"heuristic": rule, "context": context})


@pytest.mark.parametrize(
    ("rule", "context", "file", "holds"),
    [
        ("Keep functions short.", "", "README.md", True),
        ("Never call unwrap in Rust.", "", "a.py", False),
        ("Never call unwrap in Rust.", "", "README.md", False),
        ("Run cargo with --locked.", "", "Makefile", True),
        ("Use pnpm, not npm.", "", "deploy.sh", True),
        ("Never start a shell.", "", "a.py", True),
        ("Wrap results.", "`api/users.py`, `bin/test`", "web/cart.py", True),
        ("Wrap results.", "`api/users.py`", "web/cart.ts", False),
        ("Wrap results.", "`api/**`", "web/cart.py", False),
        ("Wrap results.", "`api/**`, `main.py`", "main.py", True),
        ("Wrap results.", "Files under api/ and *.{ts,tsx}.", "web/cart.tsx", True),
        ("Wrap results.", "Files under api/ and *.{ts,tsx}.", "web/cart.css", False),
        ("Wrap results.", "Functions named test_* and/or with *args", "a.py", True),
    ],
)
def test_scope(rule, context, file, holds):
    assert bool(in_scope([lesson(rule, context)], [file])) == holds


def test_before_the_work_only_the_projects_languages_rule_out():
    rules = [lesson("Never call unwrap in Rust."), lesson("Date each file.", "`migrations/**`")]
    assert in_project(rules, ["a.py", "Makefile"]) == rules[1:]
    assert in_project(rules, ["Makefile"]) == rules


def test_the_broken_rule_reaches_the_reviewer_on_every_case(project):
    with Memory(project) as memory:
        counts = benchmark.reach(memory, benchmark.cases(benchmark.lay_out(project, None), None))
    assert counts["reached"] == counts["faulty"] == 40


@given(st.lists(st.lists(st.text("ab +-@\t`", max_size=80), max_size=30), max_size=5))
def test_parts_hold_each_added_line_once_and_fit(files):
    changes = [
        as_created(f"{name}.py", [Line(f"{name}.py", n, text) for n, text in enumerate(texts, 1)])
        for name, texts in enumerate(files)
    ]
    parts = in_parts(changes, 300)
    assert [line for part in parts for line in part.lines("+")] == [
        line for change in changes for line in change.added
    ]
    assert all(len(part.text) <= 300 for part in parts)


def test_each_hunk_says_where_it_starts():
    diff = "--- a/a.py\n+++ b/a.py\n@@ -3,2 +3,2 @@\n x\n-y\n+z\n@@ -40 +40,2 @@\n p\n+q\n"
    (part,) = in_parts(read_diff(diff), 300)
    assert part.text == "+++ a.py\n@@ line 3 @@\n x\n-y\n+z\n@@ line 40 @@\n p\n+q\n"
    assert [line.number for line in part.lines("+")] == [4, 41]


CHANGES = """\
--- a/a.py
+++ b/a.py
@@ -3 +3 @@
-    return legacy()
+    return None
--- a/b.py
+++ b/b.py
@@ -19 +19,3 @@
 def unchanged():
+    return None
+total = price * 1.2
"""


@pytest.mark.parametrize(
    ("quote", "path", "place"),
    [
        ("return None", "a.py", ("a.py", 3)),
        ("+    return None", "b.py", ("b.py", 20)),
        ("`price  * 1.2`", "c.py", ("b.py", 21)),
        ("def unchanged():\ntotal = price * 1.2", "b.py", ("b.py", 21)),
        ("-    return legacy()", "a.py", ("a.py", 3)),
        ("price", "b.py", None),
        ("+", "b.py", None),
    ],
)
def test_a_quote_finds_its_line(quote, path, place):
    line = quoted_line(in_parts(read_diff(CHANGES), 1_000)[0], quote, path)
    assert (line and line[:2]) == place
