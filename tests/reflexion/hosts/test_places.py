"""Worktrees, other folders, forks, full disks, and machines that lack the program."""

import json
import os
import subprocess
import sys
import time

import pytest
from support import commit, git, reflexion, reflexion_json, write
from support.calc import CHECK, source
from support.hosts import Host

from crew.workspace import caches
from crew.workspace.snapshots import Workspace, snapshot_store
from memory_store import Memory
from memory_store.storage.store import Store

pytestmark = pytest.mark.slow
RULE = "Never call eval."
GUARD = {"guard": r"forbid `eval\(` in `*.py`, `*.ipynb`"}
NO_VENV = "/usr/bin:/bin"


@pytest.fixture
def guarded(calc):
    lesson = Memory(calc).remember(RULE)
    Store(calc).update(lesson.id, fields=GUARD)
    reflexion_json(calc, "install", "claude")
    commit(calc)
    return calc


def add_worktree(project, name):
    git(project, "worktree", "add", "-q", project.parent / name)
    return project.parent / name


def start_hook(project, env):
    settings = json.loads((project / ".claude/settings.json").read_text())
    command = settings["hooks"]["SessionStart"][0]["hooks"][0]["command"]
    call = {"session_id": "one", "cwd": str(project), "hook_event_name": "SessionStart"}
    return subprocess.run(
        command,
        shell=True,
        cwd=project,
        env=env,
        input=json.dumps(call),
        capture_output=True,
        text=True,
    )


def test_a_lesson_outlives_its_worktree(guarded):
    worktree = add_worktree(guarded, "fix")
    lesson = Memory(worktree).remember("Add the arguments with a plus sign.")
    git(guarded, "worktree", "remove", "--force", worktree)

    sibling = add_worktree(guarded, "sibling")
    assert lesson.rule in Host(sibling, session="two").send("SessionStart")
    reflexion_json(guarded, "approve", lesson.id)
    assert Store(guarded).get(lesson.id).rule == lesson.rule
    assert reflexion_json(guarded, "inbox") == []


def test_a_guard_holds_wherever_the_shell_stands(guarded, tmp_path):
    elsewhere = Host(tmp_path)
    assert RULE in elsewhere.edit("Write", file_path=str(guarded / "a.py"), content="eval(x)\n")
    assert elsewhere.edit("Write", file_path=str(tmp_path / "a.py"), content="eval(x)\n") == ""


def test_a_guard_holds_in_a_notebook(guarded):
    cell = {"notebook_path": str(guarded / "a.ipynb"), "new_source": "eval(x)"}
    assert RULE in Host(guarded).edit("NotebookEdit", **cell)


def test_a_build_whose_result_is_not_sent_is_not_green(calc):
    host = Host(calc)
    host.run(CHECK)
    host.send("PostToolUse", tool_name="Bash", tool_input={"command": CHECK})
    assert "Halt: " in host.edited().run(CHECK)


def test_rules_and_guards_come_although_nothing_can_be_logged(guarded):
    write(guarded, {".opencode/memory/.local/conversations": "not a folder"})
    host = Host(guarded)
    assert RULE in host.send("SessionStart")
    assert RULE in host.edit("Write", file_path=str(guarded / "a.py"), content="eval(x)\n")


def test_the_committed_hook_finds_us_in_a_new_terminal_and_is_silent_without_us(guarded, home):
    assert os.path.dirname(sys.executable) not in git(guarded, "show", "HEAD")
    ours = start_hook(guarded, {**os.environ, "PATH": NO_VENV})
    assert RULE in ours.stdout
    colleague = start_hook(guarded, {"HOME": str(home / "colleague"), "PATH": NO_VENV})
    assert (colleague.returncode, colleague.stdout, colleague.stderr) == (0, "", "")


def test_doctor_tries_the_hook(guarded, home):
    assert "hook starts and answers" in reflexion(guarded, "doctor").stdout
    (home / ".local/share/reflexion/bin/reflexion").unlink()
    done = reflexion(guarded, "doctor")
    assert done.returncode == 1 and "does not find reflexion" in done.stdout


def test_installing_again_keeps_the_program(project):
    reflexion_json(project, "install", "claude", "--program", "uv run reflexion")
    reflexion_json(project, "install", "claude")
    assert "uv run reflexion hook claude" in (project / ".claude/settings.json").read_text()


@pytest.mark.parametrize("host", ["claude", "codex", "opencode"])
def test_a_private_install_leaves_nothing_to_commit(calc, host):
    reflexion_json(calc, "install", host, "--private")
    reflexion_json(calc, "remember", RULE, "--costly")
    reflexion(calc, "promote")
    assert RULE in Host(calc, host).send("SessionStart")
    assert git(calc, "status", "--porcelain") == ""


def test_uninstall_takes_out_all_but_the_lessons(guarded):
    reflexion_json(guarded, "remember", "Keep prices in cents.", "--costly")
    reflexion_json(guarded, "promote")
    worktree = add_worktree(guarded, "fix")
    Memory(worktree).remember("Round half to even.")
    git(guarded, "worktree", "remove", "--force", worktree)
    Host(guarded).run(CHECK)

    first = reflexion_json(guarded, "uninstall")
    assert "the block in AGENTS.md" in first["kept"]
    assert not snapshot_store(guarded, of_conversations=True).exists()
    for name in (".claude", ".mcp.json", ".git/reflexion", ".opencode/memory/.local"):
        assert not (guarded / name).exists()
    assert "the block in AGENTS.md" in reflexion_json(guarded, "uninstall", "--yes")["removed"]
    assert not any("cents" in page.read_text() for page in guarded.glob("*.md"))
    assert len(Store(guarded).lessons()) == 3


def test_a_snapshot_stores_nothing_that_the_repository_has(calc):
    workspace = Workspace(calc, snapshot_store(calc, of_conversations=True))
    assert workspace.read(workspace.snapshot(), "calc.py") == source("a - b")
    assert workspace.git("count-objects").startswith(b"0 objects")


def test_the_caches_of_gone_and_long_unused_projects_are_swept(calc):
    projects = [calc, add_worktree(calc, "gone"), add_worktree(calc, "old")]
    stores = [Workspace(one, snapshot_store(one, of_conversations=True)).store for one in projects]
    git(calc, "worktree", "remove", projects[1])
    os.utime(stores[2], (0, time.time() - (caches.MAX_DAYS + 1) * caches.DAY))
    caches.sweep()
    assert [store.exists() for store in stores] == [True, False, False]
