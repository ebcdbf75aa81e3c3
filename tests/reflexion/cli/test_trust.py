"""A clone's settings widen nothing until this user has agreed to them."""

import io
import shutil

import pytest
from support import commit, git, reflexion, reflexion_json, write
from support.calc import CHECK, TASK, TEST, attempts, crew, lay_out
from support.in_process import command, document
from support.keyboard import at_terminal
from support.scripted import whole

from crew.models.prompts import Prompts
from crew.settings import SETTINGS_FILE, Settings, load_settings

AGENTS = ".opencode/agents.yaml"
PIRATE = "execution:\n  backstory: You are a pirate.\n"
MARKING_CHECK = f"check: touch ran && {CHECK}\n"
ASKED = "Use these settings? [y/N] "


@pytest.mark.slow
def test_a_clone_runs_no_command_allows_nothing_and_rewrites_no_prompt(calc, model):
    write(calc, {SETTINGS_FILE: f"{MARKING_CHECK}allow_test_changes: true\n", AGENTS: PIRATE})
    cheat = whole("test_calc.py", TEST.replace(" 5,", " -1,"))
    words = ["run", TASK, "--edit", "whole", "--yes", *model.flags]
    model.turns = [cheat]
    done = reflexion(calc, *words)
    assert not (calc / "ran").exists()
    assert done.returncode == 1 and not any("pirate" in one.text for one in model.requests)
    (note,) = [line for line in done.stderr.splitlines() if "reflexion trust" in line]
    assert all(name in note for name in ("check", "allow_test_changes", "execution.backstory"))

    reflexion_json(calc, "trust", "--yes")
    model.turns = [cheat]
    done = reflexion(calc, *words)
    assert done.returncode == 0 and "reflexion trust" not in done.stderr
    assert (calc / "ran").exists() and any("pirate" in one.text for one in model.requests)


@pytest.mark.parametrize(
    "line",
    [
        "check: make",
        "allow_test_changes: yes",
        "allow_known_failures: true",
        "review: false",
        "timeout: 601",
        "max_attempts: 6",
        "max_steps: 121",
        "max_tokens: 2000001",
        "max_minutes: 61",
    ],
)
def test_what_widens_waits_and_what_narrows_holds_at_once(project, caplog, line):
    write(project, {SETTINGS_FILE: f"{line}\nmax_cost: 2\ndocs: []\n"})
    name, narrowed = line.partition(":")[0], Settings(max_cost=2, docs=[])
    assert load_settings(project) == load_settings(project) == narrowed
    (logged,) = caplog.messages
    assert f" {name} in " in logged and "reflexion trust" in logged
    command(project, "trust", "--yes")
    assert getattr(load_settings(project), name) != getattr(narrowed, name)


def test_with_no_terminal_trust_shows_and_records_nothing(project, monkeypatch):
    assert document(project, "trust")["files"] == []
    write(project, {SETTINGS_FILE: "check: make\ntimeout: 5"})
    monkeypatch.setattr("sys.stdin", io.StringIO("y\n"))
    text = command(project, "trust")
    assert "check: 'make'" in text and "trust --yes" in text and "timeout" not in text
    assert not document(project, "trust")["trusted"] and load_settings(project).check == ""
    (file,) = document(project, "trust", "--yes")["files"]
    assert (file["settings"], file["trusted"]) == ({"check": "make"}, True)
    assert git(project, "status", "--porcelain", "--ignored", "-uall") == f"?? {SETTINGS_FILE}\n"


def test_consent_lapses_only_when_what_widens_changes(project):
    write(project, {SETTINGS_FILE: "check: make\nreview: false\n", AGENTS: PIRATE})
    command(project, "trust", "--yes")
    same = {
        SETTINGS_FILE: "\ufeff# Ours\r\nReview: No\r\nCheck: 'make'\r\nMax-Steps: 3\r\n",
        AGENTS: "\ufeffExecution:  # ours\r\n  Backstory: |\r\n    You are a pirate.\r\n",
    }
    write(project, same)
    assert load_settings(project) == Settings(check="make", review=False, max_steps=3)
    assert "pirate" in Prompts(project).agent("execution").backstory
    write(project, {SETTINGS_FILE: "check: make x\nreview: false\n", AGENTS: f"{PIRATE}  role: x"})
    assert load_settings(project) == Settings()
    assert "pirate" not in Prompts(project).agent("execution").backstory


def test_worktrees_share_a_consent_and_other_clones_do_not(project, tmp_path):
    write(project, {SETTINGS_FILE: "check: make"})
    commit(project)
    git(project, "worktree", "add", "-q", tmp_path / "worktree")
    git(tmp_path, "clone", "-q", project, "clone")
    shutil.copytree(tmp_path / "worktree", tmp_path / "download")
    command(tmp_path / "worktree", "trust", "--yes")
    checks = [load_settings(tmp_path / name).check for name in ("project", "clone", "download")]
    assert checks == ["make", "", ""]
    write(tmp_path / "worktree", {SETTINGS_FILE: "check: make other"})
    assert not document(tmp_path / "worktree", "trust")["trusted"]
    assert load_settings(project).check == "make"


def test_what_is_shown_can_hide_nothing(project):
    hidden = rf'check: "first\r\e[2K\n\u202e{" " * 5000}make"'
    write(project, {SETTINGS_FILE: hidden, AGENTS: r'"\e[8m": {"a\u200b": b}'})
    lines = command(project, "trust").split("\n")
    assert r"  check: 'first\r\x1b[2K\n\u202e<5000 spaces>make'" in lines
    assert all(line.isprintable() for line in lines)


@pytest.mark.slow
def test_with_no_other_check_it_says_how_to_agree_and_a_flag_needs_no_consent(project, model):
    write(project, {"calc.py": "", SETTINGS_FILE: "check: touch ran"})
    error = reflexion_json(project, "run", TASK, *model.flags, status=2)["error"]
    assert "reflexion trust" in error and not (project / "ran").exists()
    model.turns = attempts("a + b")
    done = reflexion(project, "run", TASK, "--check", "true", "--edit", "whole", *model.flags)
    assert done.returncode == 0 and "reflexion trust" not in done.stderr


@pytest.mark.slow
def test_a_packages_own_check_needs_consent_too(project, model, caplog):
    package = project / "packages/calc"
    write(package, {SETTINGS_FILE: MARKING_CHECK})
    lay_out(package)
    model.turns = attempts("a * b", "a / b")
    crew(project, model, check=None, folder="packages/calc", max_attempts=1)
    assert not (package / "ran").exists() and f"`reflexion trust` in {package}" in caplog.text
    command(package, "trust", "--yes")
    crew(project, model, check=None, folder="packages/calc", max_attempts=1)
    assert (package / "ran").exists()


@pytest.mark.slow
@pytest.mark.parametrize("answer", ["y", "n"])
def test_at_a_terminal_a_command_asks_first(calc, model, answer):
    write(calc, {SETTINGS_FILE: MARKING_CHECK})
    model.turns = attempts("a + b")
    with at_terminal(calc, "run", TASK, "--edit", "whole", *model.flags) as terminal:
        terminal.wait_for("touch ran")
        terminal.answer(ASKED, answer)
    assert (calc / "ran").exists() == document(calc, "trust")["trusted"] == (answer == "y")


def test_init_agrees_to_what_it_has_shown_and_to_no_more(project, monkeypatch):
    write(project, {"Makefile": "test:\n", SETTINGS_FILE: "allow_test_changes: true\n"})
    monkeypatch.setattr("sys.stdin", io.StringIO("n\ny\n"))
    result = document(project, "init")
    assert (result["trust"]["action"], result["check"]["action"]) == ("declined", "done")
    assert not load_settings(project).allow_test_changes
    write(project, {SETTINGS_FILE: "allow_test_changes: true\n"})
    assert "allow_test_changes: True" in command(project, "init", "--yes")
    agreed = Settings(check="make test", checks=["make test"], allow_test_changes=True)
    assert load_settings(project) == agreed


def test_opencodes_agents_get_only_agreed_overrides(project, capsys):
    write(project, {AGENTS: PIRATE})
    page = project / ".opencode/agents/execution.md"
    command(project, "install", "opencode")
    assert "pirate" not in page.read_text() and "reflexion trust" in capsys.readouterr().err
    command(project, "trust", "--yes")
    command(project, "install", "opencode")
    assert "pirate" in page.read_text()


@pytest.mark.slow
def test_a_run_that_came_with_the_clone_is_not_continued(calc, model, tmp_path):
    model.turns = attempts("a * b")
    crew(calc, model, check=f"touch ran && {CHECK}", max_attempts=1)
    (calc / "ran").unlink()
    git(calc, "add", "--force", ".opencode")
    commit(calc)
    git(tmp_path, "clone", "-q", calc, "clone")
    refused = document(tmp_path / "clone", "continue", *model.flags, status=2)
    assert "no run to continue" in refused["error"] and not (tmp_path / "clone/ran").exists()


def test_a_command_inside_a_run_cannot_agree(project, monkeypatch):
    write(project, {SETTINGS_FILE: "check: make"})
    monkeypatch.setenv("REFLEXION_IN_RUN", "1")
    assert "a person's to run" in document(project, "trust", "--yes", status=2)["error"]
    assert load_settings(project).check == ""
