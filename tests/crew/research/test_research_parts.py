"""The researcher's parsers, and its search of installed packages."""

import re
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import write

from crew.research.citations import check
from crew.research.drafts import Draft, Paragraph, Revision, revision_with_quote
from crew.research.local import ProjectSource
from crew.research.passages import PassageIndex, passages
from crew.research.results import SearchResult
from crew.run.lookup import invented

REAL, FAKE = "https://docs.invalid/page", "https://made-up.invalid/page"
RESULTS = [
    SearchResult(REAL, "Docs", "Text."),
    SearchResult("src/a.py:10", "a.py", "one\ntwo\nthree"),
]


def checked_paragraph(text, citations):
    return check([Paragraph(text=text, citations=citations)], RESULTS)


@pytest.mark.parametrize(
    ("written", "citations", "text", "cited", "removed"),
    [
        ("So.", [2, 1, 3, 2], "So. [1][2]", [2, 1], ["[3]"]),
        ("So.", [REAL, "src/a.py:10", FAKE], "So. [1][2]", [1, 2], [FAKE]),
        ("So [2][9].", [], "So. [1]", [2], ["[9]"]),
        (f"See <{REAL}>, [blog]({FAKE}).", [], "See, [blog]. [1]", [1], [FAKE]),
    ],
)
def test_only_what_a_search_returned_is_cited(written, citations, text, cited, removed):
    checked = checked_paragraph(written, citations)
    assert (checked.text(renumbered=True), checked.cited, checked.removed) == (text, cited, removed)


def test_code_is_not_mistaken_for_citations():
    code = f"Use sys.argv[3], rows[0][1] or `[1]`:\n```\nget('{FAKE}')[5]\n```"
    checked = checked_paragraph(code, [2])
    assert (checked.text(renumbered=True), checked.removed) == (f"{code}\n\n[1]", [])


PIECES = ["word.", "\n", "[1]", "[2]", "[3]", "[0]", REAL, FAKE, f"[x]({FAKE})"]


@given(st.lists(st.sampled_from(PIECES)), st.lists(st.integers(0, 3) | st.text()))
def test_every_citation_that_is_left_resolves(pieces, citations):
    checked = checked_paragraph(" ".join(pieces), citations)
    text = checked.text(renumbered=True)
    assert FAKE not in text and set(checked.cited) <= {1, 2}
    assert set(map(int, re.findall(r"\[(\d+)\]", text))) == set(range(1, len(checked.cited) + 1))


def test_only_a_capable_model_is_asked_for_paragraphs():
    small = revision_with_quote({1: RESULTS[0]}, "text")
    schemas = [shape.model_json_schema() for shape in (Draft, small, Revision)]
    assert [one["properties"]["answer"]["type"] for one in schemas] == ["string", "string", "array"]
    assert ["complete" in one["required"] for one in schemas] == [False, False, True]


@given(st.lists(st.sampled_from(["", " ", "# Title", "def f():", "    x = 1", "y" * 500])))
def test_each_line_with_text_is_in_one_passage(lines):
    covered = [at for start, end in passages("\n".join(lines)) for at in range(start, end)]
    assert covered == sorted(set(covered))
    assert {at for at, line in enumerate(lines) if line.strip()} <= set(covered)


@given(st.text())
def test_any_query_is_only_words(query):
    with closing(PassageIndex()) as index:
        index.add_files([("a.md", "needle 返金は四捨五入する")])
        assert index.search(f"needle {query}", 1) == index.search("四捨五入", 1) != []


@pytest.mark.parametrize(
    ("added", "error", "names"),
    [
        (
            "from json import x",
            "ImportError: cannot import name 'x' from 'json' (/usr/json.py)",
            "x json",
        ),
        ("return name.trim()", "AttributeError: 'str' object has no attribute 'trim'", "str trim"),
        ("const a = fs.readJson(p)", "TypeError: fs.readJson is not a function", "fs readJson"),
        ("v.sum_all()", "error[E0599]: no method named `sum_all` found for `Vec`", "sum_all Vec"),
        ("strings.Reverse(s)", "./main.go:8:10: undefined: strings.Reverse", "strings Reverse"),
        ("strrev(s);", "main.c:5:3: Fehler: Implizite Deklaration der Funktion strrev", "strrev"),
        ("return a * b", "ValueError: it must return a 'sum'", ""),
        ("return user", "AssertionError: the user does not exist", ""),
    ],
)
def test_an_error_is_looked_up_if_it_names_what_the_change_added(added, error, names):
    line, found = invented([error], f"--- a/f\n+++ b/f\n@@ -0,0 +1 @@\n+{added}\n")
    assert found.replace("'", "") == names and "/" not in line


def test_workflows_are_searched_and_env_files_are_not(project):
    files = [".github/workflows/ci.yml", ".gitlab-ci.yml", "api/.env.local", "pnpm-lock.yaml"]
    write(project, dict.fromkeys(files, "deploy: kiwi\n"))
    with closing(ProjectSource(project, "")) as source:
        found = {result.url for result in source.search("kiwi")}
    assert found == {".github/workflows/ci.yml:1", ".gitlab-ci.yml:1"}


def test_the_standard_library_is_searched_when_a_query_names_it_as_code(project):
    with closing(ProjectSource(project, "")) as source:
        assert source.search("what time is the code run") == []
        assert source.search("'str' trim whitespace")[0].url.startswith("pydoc:str.")
        path, line = source.search("textwrap.dedent_all")[0].url.rsplit(":", 1)
    assert Path(path).read_text().split("\n")[int(line) - 1].startswith("def dedent")


def test_a_modules_real_names_are_listed_nearest_first(project):
    with closing(ProjectSource(project, "")) as source:
        assert source.outline("'math' 'squrt'").text.startswith("math has: sqrt, ")
        found = source.outline("'parse' from 'json'")
        assert "loads" in found.text and "json/__init__.py:" in found.url
        assert source.outline("'nonesuch' 'x'") is None


def test_links_out_of_the_project_are_not_read(project):
    write(project.parent, {"outside/README.md": "private kiwi"})
    (project / "node_modules").mkdir()
    (project / "node_modules/kiwi").symlink_to(project.parent / "outside")
    (project / "notes.md").symlink_to(project.parent / "outside/README.md")
    with closing(ProjectSource(project, "")) as source:
        assert source.search("private kiwi") == []
