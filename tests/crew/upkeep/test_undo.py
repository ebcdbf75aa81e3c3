"""`undo` takes back the agent's work, and leaves the doc blocks to follow the lessons."""

from itertools import pairwise

import pytest
from support import commit, git, reflexion_json, write
from support.calc import agent, edit, source
from support.in_process import command, document
from support.scripted import call
from support.stored import lesson_id, unpack_project

from crew.journal import run_folders

PAGE = "CONTRIBUTING.md"
RUN = ".opencode/memory/.local/runs/20260101T000000000000-0a1b2c3d"
PROSE = "# Guide\n\nOne.\n\n```sh\nmake\n```\n"


@pytest.mark.slow
@pytest.mark.parametrize("verdict", [["retire"], ["approve", "--graduate"], ["show"]])
def test_a_verdict_on_the_runs_lesson_does_not_stop_undo(calc, model, verdict):
    write(calc, {PAGE: PROSE})
    edits = [
        edit("calc.py", old, new) for old, new in pairwise(["a - b", "a * b", "a / b", "a + b"])
    ]
    turns = [turn for one in edits for turn in (one, call("run_check"))]
    (lesson,) = agent(
        calc, model, edit(PAGE, "make\n```\n", "make\n```\nIts line.\n"), *turns
    ).learned
    assert lesson in (calc / PAGE).read_text() and "Its line." in (calc / PAGE).read_text()
    reflexion_json(calc, *verdict, lesson)
    page = (calc / PAGE).read_text()
    assert reflexion_json(calc, "undo")["undone"]
    assert (calc / "calc.py").read_text() == source("a - b")
    assert (calc / PAGE).read_text() == page.replace("Its line.\n", "")


@pytest.mark.parametrize("retired", [True, False])
def test_the_patch_of_a_release_is_undone_without_its_block(project, retired):
    page = unpack_project(project) / "docs/lessons.md"
    lesson = lesson_id(project, "Add numbers")
    if retired:
        command(project, "retire", lesson)
    command(project, "undo")
    assert (project / "calc.py").read_text() == source("a - b")
    assert (lesson in page.read_text()) != retired
    assert (run_folders(project)[-1] / "undone.patch").exists()


def finished_run(project, before, after):
    """Leave the patch of a run that changed the page like this and also promoted a lesson."""
    write(project, {"calc.py": source("a - b")} | ({PAGE: before} if before else {}))
    commit(project)
    write(project, {"calc.py": source("a + b")} | ({PAGE: after} if after else {}))
    if before and not after:
        (project / PAGE).unlink()
    lesson = document(project, "remember", "Keep money in cents.")["id"]
    command(project, "approve", lesson, "--graduate")
    git(project, "add", "-A")
    patch = project / RUN / "undo.patch"
    write(project, {f"{RUN}/events.jsonl": ""})
    git(project, "diff", "--cached", f"--output={patch}", "--", ".", ":!.opencode")
    return lesson


@pytest.mark.parametrize("retired", [True, False])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        (PROSE, PROSE),
        (PROSE, f"{PROSE}\nIts line.\n"),
        (PROSE, PROSE.replace("One.", "Uno.")),
        (f"\ufeff{PROSE}".replace("\n", "\r\n"), "\ufeff# Guide\r\n\r\nIts line.\r\n"),
        ("No line end", "No line end"),
        ("", "Its page.\n"),
        ("", ""),
        (PROSE, ""),
    ],
)
def test_only_the_prose_is_taken_back(project, before, after, retired):
    lesson = finished_run(project, before, after)
    if retired:
        command(project, "retire", lesson)
    command(project, "undo")
    prose, _, block = (project / PAGE).read_bytes().decode().partition("<!-- reflexion:start")
    assert prose.rstrip() == before.rstrip() and (lesson in block) != retired
    assert (lesson in (project / "AGENTS.md").read_text()) != retired
    assert (project / "calc.py").read_text() == source("a - b")


def test_a_persons_change_to_the_agents_prose_still_stops_it(project):
    finished_run(project, PROSE, f"{PROSE}Its line.\n")
    mine = (project / PAGE).read_text().replace("Its line.", "My line.")
    write(project, {PAGE: mine})
    assert "Nothing was touched" in document(project, "undo", status=2)["error"]
    assert (project / PAGE).read_text() == mine
    assert (project / "calc.py").read_text() == source("a + b")


def test_prose_on_both_sides_of_a_block_that_has_changed_since(project):
    block = "<!-- reflexion:start -->\n<!-- reflexion:end -->\n"
    lesson = finished_run(project, f"Above.\n\n{block}\nBelow.\n", f"Over.\n\n{block}\nUnder.\n")
    command(project, "retire", lesson)
    page = f"Mine.\n{(project / PAGE).read_text()}"
    write(project, {PAGE: page})
    command(project, "undo")
    expected = page.replace("Over.", "Above.").replace("Under.", "Below.")
    assert (project / PAGE).read_text() == expected
