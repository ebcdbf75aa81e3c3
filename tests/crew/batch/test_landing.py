"""What reaches the branch, what is parked, and what stays as it was."""

import os
import sys
import threading

import pytest
from support import commit, git, reflexion, reflexion_json, write
from support.calc import tree
from support.modules import (
    CHECK,
    NEW,
    OLD,
    agent,
    batch,
    each,
    file_of,
    lay_out,
    names,
    on_branch,
    openings,
    put,
    statuses,
    subjects,
    turn_of,
)
from support.scripted import call

pytestmark = pytest.mark.slow


def state(project):
    refs = git(project, "for-each-ref", "refs/heads/main", "refs/heads/other", "refs/stash")
    asked = [["status", "--porcelain"], ["ls-files", "--stage"], ["worktree", "list"]]
    return tree(project), refs, [git(project, *words) for words in asked]


def test_each_task_is_one_commit_and_the_checkout_is_as_it_was(project, model):
    lay_out(project, 4, {"src/a b's.py": OLD})
    git(project, "branch", "other")
    write(project, {"notes.txt": "staged\n", "src/m002.py": "# mine\n"})
    git(project, "add", "notes.txt")
    hook = project / ".git/hooks/post-index-change"
    write(project, {hook: f"#!/bin/sh\ntouch {project}/hooked\n"})
    before = state(project)
    hook.chmod(0o755)
    model.turns = agent()

    done = batch(project, model, "--jobs", "2")

    hook.unlink()
    assert state(project) == before
    files = ["src/a b's.py", *names(4)]
    assert [task["task"] for task in done["tasks"]] == [f"Modernise {name}." for name in files]
    for name, task in zip(files, done["tasks"], strict=True):
        assert git(project, "show", "--format=", "--name-only", task["commit"]) == f"{name}\n"
        assert on_branch(project, done, name) == NEW
    assert len(subjects(project, done)) == 5
    assert "Modernise" not in git(project, "log", done["branch"])  # those are the person's words
    assert done["first_build"] == {"passed": 5, "of": 5}
    assert "without your other changes" in done["notes"][0]
    assert "no finished run" in reflexion(project, "undo").stderr


def side_by_side(model, turns_for):
    """Have the second and the third task start from the same commit."""
    both = threading.Barrier(2)

    def turns(name, request):
        is_first_try = not turn_of(request) and "continues an earlier run" not in request.text
        if name != "src/m001.py" and is_first_try:
            both.wait(120)
        return turns_for(name, request)

    model.turns = agent(turns)


def test_a_conflict_is_done_again_on_top_of_what_has_landed(project, model):
    lay_out(project, 3, {"done.txt": "end\n", "gone.txt": "a\n"})

    def turns(name, request):
        note = call("edit_file", path="done.txt", old="end\n", new=f"{name}\nend\n")
        return [(put(name), note, put(f"{name}.txt"))]

    side_by_side(model, turns)
    done = batch(project, model, "--jobs", "2")

    assert sorted(on_branch(project, done, "done.txt").split()) == ["end", *names(3)]
    assert len(subjects(project, done)) == 3
    *_, again = openings(model)
    assert len(openings(model)) == 4
    assert "conflicts with work that landed: done.txt" in again.text
    assert f"+{file_of(again)}" in again.text


def test_work_that_fails_on_top_of_what_has_landed_does_not_land(project, model):
    lay_out(project, 3)

    def turns(name, request):
        return [(put(name), put(f"{name}.lock"))] if name != "src/m001.py" else [put(name)]

    side_by_side(model, turns)
    at_most_one = "{ test $(ls src | grep -c lock) -lt 2 || { echo 'Error: two locks'; false; }; }"
    done = batch(project, model, "--jobs", "2", check=f"{CHECK} && {at_most_one}", status=1)

    assert sorted(statuses(done)) == ["green", "green", "unsolved"]
    assert git(project, "ls-tree", "-r", done["branch"]).count(".lock") == 1
    assert "fails on top of work that landed: Error: two locks" in openings(model)[-1].text


def test_a_decision_and_an_unsolved_task_are_parked_and_can_be_taken_up(project, model):
    lay_out(project, 4, {"src/m004.py": NEW})

    def turns(name, request):
        if name == "src/m001.py" and "They answered: the new one" not in request.text:
            return [put("half.txt"), call("ask_person", message="Which style?")]
        if name == "src/m002.py" and "They answered: spell it" not in request.text:
            return [put(name, "STYLE = 'odd'\n")]
        return [put(name)] if name != "src/m004.py" else []

    model.turns = agent(turns)
    shown = reflexion(project, *each(model))

    assert shown.returncode == 1
    for line in (
        "1 of 4 tasks.",
        "With nothing to change: 1.",
        "Task 1 (src/m001.py): needs your decision.\n  Which style?",
        "Task 2 (src/m002.py): unsolved.",
        "First build passed: 1 of 2 (50%).",
    ):
        assert line in shown.stdout
    assert "Task 3 (src/m003.py): landed as" in shown.stderr
    assert "is not parked" in reflexion(project, "continue", "--task", "3", "x").stderr

    done = reflexion_json(project, "continue", "the new one", status=1)
    assert statuses(done) == ["green", "unsolved", "green", "green"]
    assert on_branch(project, done, "half.txt") == NEW
    done = reflexion_json(project, "continue", "--task", "2", "spell it")
    assert [line[:6] for line in subjects(project, done)[:3]] == ["Task 3", "Task 1", "Task 2"]


def test_five_unsolved_in_a_row_stop_the_batch_with_what_they_share(project, model):
    lay_out(project, 7)
    model.turns = agent(lambda name, _: [put(name, "STYLE = 'odd'\n")])

    done = batch(project, model, "--max-attempts", "1", status=1)

    assert statuses(done) == 5 * ["unsolved"] + 2 * ["waiting"]
    assert "5 of them end on: AssertionError: every style must be spelled" in done["stopped"]
    model.turns = agent()
    assert statuses(reflexion_json(project, "continue", status=1))[4:] == [
        "unsolved",
        *2 * ["green"],
    ]
    assert set(statuses(reflexion_json(project, "continue"))) == {"green"}


def test_work_that_needs_an_ignored_file_is_parked_and_a_file_may_become_a_folder(project, model):
    lay_out(project, 2, {".gitignore": "lib/\n", os.fsdecode(b"caf\xe9.txt"): ""})
    to_folder = call(
        "run_command", command="rm src/m002.py; mkdir src/m002.py; touch src/m002.py/a"
    )
    model.turns = agent(lambda name, _: [to_folder if "2" in name else put("src/lib/m001.py")])
    done = batch(project, model, check="test -d {} || test -f src/lib/$(basename {})", status=1)
    assert statuses(done) == ["decision", "green"]
    assert "src/lib/m001.py, which git ignores" in done["tasks"][0]["reason"]
    changed = git(project, "diff", "--name-only", "main", done["branch"]).split()
    assert changed == ["src/m002.py", "src/m002.py/a"]
    assert (
        reflexion_json(project, "continue", "--batch", done["branch"], status=1)["counts"]
        == done["counts"]
    )


def test_a_file_whose_own_check_is_no_better_is_unsolved(project, model):
    lay_out(project, 1)
    model.turns = agent(lambda name, _: [put(name, f"{OLD}# looked at\n")])
    assert statuses(batch(project, model, status=1)) == ["unsolved"]


def test_a_branch_that_is_checked_out_is_not_moved(project, model):
    lay_out(project, 1)

    def turns(name, request):
        git(project, "checkout", "-q", git(project, "branch", "--list", "reflexion*")[2:].strip())
        return [put(name)]

    model.turns = agent(turns)
    done = batch(project, model, status=2)

    assert "switch to another branch" in done["stopped"]
    assert git(project, "status", "--porcelain") == ""
    git(project, "checkout", "-q", "main")
    asked = len(model.requests)
    assert statuses(reflexion_json(project, "continue")) == ["green"]
    assert len(model.requests) == asked


CASES = "import unittest\n\n\nclass Case(unittest.TestCase):\n"
ONE, TWO = "    def test_one(self):\n        {}\n", "    def test_two(self):\n        pass\n"


def test_the_file_of_a_task_may_be_a_test_but_must_keep_its_tests(project, model):
    files = [f"tests/test_{name}.py" for name in ("kept", "lost", "skipped")]
    lay_out(project, 0, dict.fromkeys(files, CASES + ONE.format("self.gone()") + TWO))
    mended = ONE.format("pass")
    written = [mended + TWO, TWO, f"    @unittest.skip('')\n{mended}{TWO}"]
    model.turns = agent(lambda name, _: [put(name, CASES + written[files.index(name)])])

    done = batch(project, model, glob="tests/*.py", check="python -S -m unittest {}", status=1)

    assert statuses(done) == ["green", "decision", "decision"]
    assert "The tests are fewer with the new tests/test_lost.py: 1, from 2" in str(done["tasks"][1])
    assert "ask different things" in reflexion(project, "continue", "yes").stderr
    done = reflexion_json(project, "continue", "--task", "2", "yes", status=1)
    assert statuses(done) == ["green", "green", "decision"]


def test_a_list_of_tasks_goes_to_an_outside_executor_in_a_monorepo(project, model, tmp_path):
    package = project / "packages/shop"
    write(package, {".opencode/memory/patterns.md": "# Patterns\n", "a.txt": "", "b.txt": ""})
    commit(project)
    tasks = "".join(f"- task: Fill {x}.txt\n  check: test -s {x}.txt\n" for x in "ab")
    editor = "import re, sys\nopen(re.search(r'Fill (\\S+)', sys.stdin.read())[1], 'w').write('x')"
    write(tmp_path, {"tasks.yaml": tasks, "editor.py": editor})
    words = [
        "--tasks",
        tmp_path / "tasks.yaml",
        "--executor",
        f"{sys.executable} {tmp_path}/editor.py",
    ]

    done = reflexion_json(package, "run", *words, "--jobs", "2", *model.flags)

    changed = git(project, "diff", "--name-only", "main", done["branch"]).split()
    assert changed == ["packages/shop/a.txt", "packages/shop/b.txt"]
    assert os.path.getsize(package / "a.txt") == 0
