"""Worktrees and subfolders in the real Claude Code, with only what `init --yes` set up."""

import re

import pytest
from support import commit, git, reflexion_json, write
from support.calc import CHECK, TASK
from support.hosts import Host
from support.real_hosts import MARKS, Claude
from support.real_hosts.base import subagent
from support.scripted import Call

from memory_store.storage import proofs
from memory_store.storage.store import Store

pytestmark = MARKS
BUILD = f"PYTHONDONTWRITEBYTECODE=1 {CHECK}"
RULE = "Make add return the sum of its arguments with the plus sign."


class AsInitLeftIt(Claude):
    """Our tools are not allowed by a flag, and our virtual environment is not active."""

    command = (*Claude.command[:-1], "Bash,Edit,Write,EnterWorktree")

    def __init__(self, project, home):
        super().__init__(project, home)
        folders = self.env["PATH"].split(":")
        self.env["PATH"] = ":".join(one for one in folders if ".venv" not in one)

    def delegate(self, prompt):
        asked = super().delegate(prompt)
        asked.arguments["isolation"] = "worktree"
        return asked


@pytest.fixture
def claude(calc, home):
    write(calc, {"CLAUDE.md": "# Calc\n", ".gitignore": ".claude/worktrees/\n"})
    reflexion_json(calc, "init", "--yes")
    commit(calc)
    return AsInitLeftIt(calc, home)


def worktree_of(project):
    [folder] = (project / ".claude/worktrees").iterdir()
    return folder


def halt_and_fix(host):
    build = host.shell(BUILD.replace("python ", "python3 "))

    def edit(old, new):
        return lambda _: host.edit(worktree_of(host.project) / "calc.py", old, new)

    def reflect(read):
        evidence = re.search(r"> (AssertionError.*)", read.partition("Halt: 2 builds")[2])[1]
        return host.mcp("reflect", evidence=evidence, trace="It multiplied.", heuristic="Add.")

    def confirm(read):
        return host.mcp("confirm", build=re.search(r'with build "(\w+)"', read)[1], heuristic=RULE)

    return [build, edit("a - b", "a * b"), build, reflect, edit("a * b", "a + b"), build, confirm]


@pytest.mark.parametrize("place", ["EnterWorktree", "subagent"])
def test_a_halt_in_a_worktree_ends_in_a_proof_that_a_sibling_gets(claude, calc, place):
    turns = halt_and_fix(claude)
    if place == "subagent":
        claude.converse(TASK, subagent("Mend the sum.", *turns))
    else:
        claude.converse(TASK, Call("EnterWorktree", {"name": "fix"}), *turns)
    worktree = worktree_of(calc)
    [lesson] = [lesson for lesson in Store(worktree).lessons() if lesson.kind == "pattern"]
    assert (lesson.status, lesson.rule) == ("proven", RULE)
    assert "+    return a + b" in proofs.load(worktree, lesson.id).diff
    assert git(calc, "status", "--porcelain") == ""

    git(calc, "worktree", "remove", "--force", "--force", worktree)
    sibling = calc.parent / "sibling"
    git(calc, "worktree", "add", "-q", sibling)
    assert RULE in Host(sibling, session="two").run(BUILD)
    reflexion_json(calc, "approve", lesson.id)
    assert "+    return a + b" in proofs.load(calc, lesson.id).diff


def test_in_a_subfolder_the_agent_is_told_why_there_are_no_hooks(claude, calc):
    write(calc, {"docs/index.md": "# Calc\n"})
    claude.project = calc / "docs"
    [read] = claude.converse("Say hello.")
    assert "only when it is started in the project's top folder" in read
