"""Promotion into the docs."""

import pytest
from support import configure, reflexion, reflexion_json, write
from support.docs import add, listed

from crew.writer.judgements import stamp_of
from crew.writer.markers import END, START
from crew.writer.promote import promote, refresh_docs
from memory_store import ReflexionError
from memory_store.storage.store import Store

OWN = (
    "\ufeff# Contributing\r\n\r\nBe kind.  \r\n```\r\n<!-- reflexion:start -->\r\n```\r\nNo newline"
)


@pytest.mark.slow
def test_only_the_block_changes_and_a_second_run_changes_nothing(project):
    write(project, {"CONTRIBUTING.md": OWN})
    add(project, "Close every cursor", "proved", trace="An open one holds a lock")
    reflexion_json(project, "promote")
    page = project / "CONTRIBUTING.md"
    page.write_bytes(once := page.read_bytes() + b"## After\r\n")
    assert once.startswith(OWN.encode()) and b"\n" not in once.replace(b"\r\n", b"")
    assert b"- Close every cursor. An open one holds a lock." in once
    assert reflexion_json(project, "promote")["files"] == [] and page.read_bytes() == once
    add(project, "Pin the locale.", "proved")
    promote(Store(project))
    assert page.read_bytes().startswith(OWN.encode()) and page.read_bytes().endswith(
        b"## After\r\n"
    )


@pytest.mark.slow
def test_each_status_goes_where_it_belongs(project):
    add(project, "A guess.", "guessed")
    add(project, "A note.")
    add(project, "Gone.", "proved", "retired")
    assert "Recalled but not in the docs: 1" in reflexion(project, "promote").stdout
    assert not list(project.glob("*.md"))
    add(project, "Proved.", "proved")
    add(project, "Costly.", "costly")
    assert len(reflexion_json(project, "promote", "--dry-run")["promoted"]) == 2
    assert not list(project.glob("*.md"))
    promote(Store(project))
    assert {path.name: listed(project, path.name) for path in project.glob("*.md")} == {
        "CONTRIBUTING.md": ["Proved.", "Costly."],
        "AGENTS.md": ["Costly."],
    }


def test_existing_pages_and_chosen_targets_are_used(project):
    settings = "docs: [README.md, CONTRIBUTING.md]"
    configure(
        project,
        {"CLAUDE.md": "", ".github/contributing.md": "", ".opencode/reflexion.yaml": settings},
    )
    add(project, "Costly.", "costly")
    assert set(promote(Store(project)).files) == {
        "CLAUDE.md",
        "README.md",
        ".github/contributing.md",
    }


@pytest.mark.parametrize(
    "target", ["../outside.md", "setup.py", ".git/x.md", ".opencode/memory/patterns.md"]
)
def test_a_target_must_be_a_page_of_the_project(project, target):
    configure(project, {".opencode/reflexion.yaml": f"docs: {target}"})
    with pytest.raises(ReflexionError, match=target):
        promote(Store(project))


def test_a_page_may_be_in_a_folder_named_memory(project):
    configure(project, {".opencode/reflexion.yaml": "docs: docs/memory/lessons.md"})
    add(project, "Proved.", "proved")
    promote(Store(project))
    assert "- Proved." in (project / "docs/memory/lessons.md").read_text()


def test_a_broken_marker_is_refused_before_any_write(project):
    write(project, {"AGENTS.md": f"{START}\nmy own text\n"})
    add(project, "Costly.", "costly")
    done = reflexion(project, "promote")
    assert (done.returncode, "AGENTS.md has a broken block" in done.stderr) == (2, True)
    assert [path.read_text() for path in project.glob("*.md")] == [f"{START}\nmy own text\n"]


@pytest.mark.slow
def test_wording_is_stable_until_the_lesson_changes(project, model):
    lesson = add(project, "one should close each `cursor`", "proved")
    model.fields["Wording"] = {"rule": "Close each `cursor`.", "reason": "It holds a lock."}
    reflexion_json(project, "promote", *model.flags)
    model.fields["Wording"] = {"rule": "Close it."}  # which lacks the lesson's code
    Store(project).record(lesson.id, "costly")
    reflexion_json(project, "promote", *model.flags)
    assert "- Close each `cursor`. It holds a lock." in (project / "AGENTS.md").read_text()
    Store(project).update(lesson.id, fields={"heuristic": "Close a `cursor` twice."})
    reflexion_json(project, "promote", *model.flags)
    assert "- Close a `cursor` twice." in (project / "AGENTS.md").read_text()


def test_a_full_block_trades_out_its_weakest_rule_and_says_so(project):
    write(project, {".opencode/reflexion.yaml": "docs_budget: 2"})
    add(project, "Strong.", "proved", "helped")
    add(project, "Weak.", "proved")
    promote(Store(project))
    add(project, "New.", "proved")
    assert promote(Store(project)).messages == [
        "CONTRIBUTING.md: + New.",
        "CONTRIBUTING.md: - Weak. (traded out: the block is full at 2)",
    ]


def test_a_persons_decision_outranks_every_count(project):
    write(project, {".opencode/reflexion.yaml": "rules_budget: 1"})
    often = add(project, "Met often.", "proved", *["helped"] * 9)
    promote(Store(project))
    decided = add(project, "Decided.", "missed", "missed", "missed", "graduated")
    assert "AGENTS.md: - Met often. (traded out: the block is full at 1)" in refresh_docs(
        Store(project), about=decided.id
    )
    assert listed(project, "AGENTS.md") == ["Decided."]
    assert f"AGENTS.md: left out [{often.id}] Met often." in refresh_docs(Store(project))[0]


@pytest.mark.slow
def test_each_way_to_make_a_rule_binding_says_what_does_not_fit(project):
    write(project, {".opencode/reflexion.yaml": "rules_budget: 1"})
    older = add(project, "Pin the locale.")
    Store(project).record(add(project, "Close every cursor.").id, "costly")
    promote(Store(project))
    full = "the block is full at 1"
    assert full in reflexion(project, "approve", older.id, "--graduate").stdout
    remembered = reflexion(project, "remember", "Keep money in whole cents.", "--costly").stdout
    assert full in remembered and "reflexion promote" in remembered
    left_out = reflexion_json(project, "promote")["left_out"]
    assert [(one["file"], one["why"]) for one in left_out] == [("AGENTS.md", full)] * 2
    assert listed(project, "AGENTS.md") == ["Keep money in whole cents."]
    assert "raise rules_budget" in reflexion(project, "promote").stdout


def test_of_many_rules_without_room_a_few_are_named(project):
    write(project, {".opencode/reflexion.yaml": "docs_budget: 1"})
    for number in range(9):
        add(project, f"Use tool {number}.", "proved")
    *named, rest = promote(Store(project)).notes()
    assert (len(named), rest) == (5, "CONTRIBUTING.md: no room for 3 more either.")


def test_an_older_block_keeps_its_wordings(project):
    error = "Error: database is locked"
    dumped = add(project, "Close every cursor.", "proved", evidence=f"`{error}`")
    reworded = add(project, "Pin the locale.", "proved", evidence=f"`{error}`")
    own = "Set LANG. Otherwise: `sort` differs by machine, like `ls`."
    items = [(dumped, f"Close cursors. Otherwise: `{error}`."), (reworded, own)]
    body = "".join(f"- {text} <!-- {one.id}:{stamp_of(one)} -->\n" for one, text in items)
    page = f"{START}\n## Lessons learned\n\n{body}\n{END}\n"
    write(project, {"CONTRIBUTING.md": page})
    assert promote(Store(project)).files == []
    new = add(project, "Share the client.", "proved")
    assert promote(Store(project)).added == [new.id]
    assert listed(project) == [*(text for _, text in items), "Share the client."]
