"""`reflexion init`: what it finds, what it asks, and what it leaves alone."""

import io
import json
import shutil

import pytest
from support import write
from support.in_process import command, document
from support.keyboard import at_terminal

from crew.settings import SETTINGS_FILE, Check, load_settings
from crew.upkeep.settings_file import add_check, write_check
from memory_store.storage.inbox import Inbox
from reflexion.hosts import HOSTS
from reflexion.hosts.install import sign_of_use

MAKEFILE = {"Makefile": "test:\n\ttrue\n"}
ASKED = "[y/N] "


@pytest.fixture(autouse=True)
def programs(project, tmp_path, monkeypatch):
    """The only folder on PATH, so that no agent of the machine is found."""
    folder = tmp_path / "bin"
    folder.mkdir()
    (folder / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(folder))
    return folder


@pytest.fixture
def past(project, home, model):
    """A conversation with a wrong command in it, and a model chosen in the user's config."""

    def ran(id, line, output, failed):
        call = {"type": "tool_use", "id": id, "name": "Bash", "input": {"command": line}}
        result = {"type": "tool_result", "tool_use_id": id, "is_error": failed, "content": output}
        return [("assistant", [call]), ("user", [result])]

    turns = [
        ("user", "Run the tests. And remember that we always keep money in cents here."),
        *ran("t1", "python -m pytest", "Exit code 127\nbash: python: command not found", True),
        *ran("t2", "python3 -m pytest", "3 passed in 0.1s", False),
    ]
    shared = {"cwd": str(project), "timestamp": "2026-12-25T10:00:00Z"}
    records = [
        json.dumps({"type": kind, "uuid": str(n), "message": {"content": content}, **shared})
        for n, (kind, content) in enumerate(turns)
    ]
    write(home, {".claude/projects/shop/one.jsonl": "\n".join(records) + "\n"})
    write(home, {".config/reflexion/config.yaml": f"model: scripted\nbase_url: {model.url}\n"})


def files(project):
    paths = (path for path in project.rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in paths if ".git" not in path.parts}


def actions(result):
    return {step["host"]: step["action"] for step in result["hosts"]}


def found(project):
    return [host for host in HOSTS if sign_of_use(project, host)]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("", "check: make\n"),
        ("# ours", "# ours\ncheck: make\n"),
        ("\ufefftimeout: 5 # s\r\n# end", "\ufefftimeout: 5 # s\r\n# end\r\ncheck: make\r\n"),
        ("\ufeffCheck:  # later\r\ntimeout: 5", "\ufeffCheck: make  # later\r\ntimeout: 5"),
        ('check: ""\n', "check: make\n"),
        ("# check: old\ndocs:\n- A.md\n", "# check: old\ndocs:\n- A.md\ncheck: make\n"),
        ("---\n  timeout: 5\n...\n", "---\n  timeout: 5\n  check: make\n...\n"),
        ("---\n", "---\ncheck: make\n"),
        ("{timeout: 5}\n", "{check: make, timeout: 5}\n"),
        ("{}", "{check: make}"),
        ("timeout:\N{NO-BREAK SPACE}5\n", "timeout:\N{NO-BREAK SPACE}5\ncheck: make\n"),
        ("check: tox\n", "check: tox\n"),
    ],
)
def test_the_check_is_added_and_every_other_byte_stays(project, old, new):
    write(project, {SETTINGS_FILE: old})
    write_check(project, "make")
    assert (project / SETTINGS_FILE).read_bytes() == new.encode()


@pytest.mark.parametrize(
    ("name", "hosts"),
    [
        ("CLAUDE.md", ["claude"]),
        (".codex/config.toml", ["codex"]),
        ("opencode.jsonc", ["opencode"]),
        (".opencode/agents/mine.md", ["opencode"]),
        (".opencode/memory/patterns.md", []),
        (".opencode/tasks.yaml", []),
        (SETTINGS_FILE, []),
        ("AGENTS.md", []),
    ],
)
def test_signs_in_the_project(project, name, hosts):
    write(project, {name: ""})
    assert found(project) == hosts


def test_signs_on_the_machine_and_no_agent_is_run(project, home, programs, tmp_path, monkeypatch):
    write(home, {".config/opencode/opencode.json": "{}", "elsewhere/config.toml": ""})
    monkeypatch.setenv("CODEX_HOME", str(home / "elsewhere"))
    write(programs, {"claude": f"#!/bin/sh\necho > {tmp_path}/ran\n"})
    (programs / "claude").chmod(0o755)
    result = document(project, "init", "--yes")
    assert actions(result) == {"claude": "done", "codex": "done", "opencode": "done"}
    assert not (tmp_path / "ran").exists()


def test_a_second_init_changes_nothing_and_says_so(project):
    write(project, {**MAKEFILE, "CLAUDE.md": ""})
    words = ["init", "--yes", "--program", "uv run reflexion"]
    assert document(project, *words)["changed"]
    assert load_settings(project).check == "make test"
    assert "uv run reflexion hook claude" in (project / ".claude/settings.json").read_text()
    before = files(project)
    assert "Nothing was changed." in command(project, *words)
    assert files(project) == before


def test_with_nothing_found_it_says_what_to_do(project):
    text = command(project, "init", "--yes")
    assert "`check: CMD`" in text and "reflexion install HOST" in text


def test_piped_answers_are_taken_in_turn_until_they_end(project, monkeypatch, capsys):
    write(project, {**MAKEFILE, "CLAUDE.md": "", ".codex/config.toml": "", "opencode.json": "{}"})
    monkeypatch.setattr("sys.stdin", io.StringIO("n\r\nYes\n"))
    result = document(project, "init")
    assert actions(result) == {"claude": "done", "codex": "declined", "opencode": "declined"}
    assert result["input_ended"] and result["learn"]["action"] == "declined"
    assert not (project / SETTINGS_FILE).exists() and not (project / ".codex/hooks.json").exists()
    assert capsys.readouterr().err.count("nothing more is changed") == 1


def test_with_no_answer_nothing_is_written(project, monkeypatch):
    write(project, {**MAKEFILE, "CLAUDE.md": ""})
    before = files(project)
    monkeypatch.setattr("sys.stdin", io.StringIO())
    assert "Nothing was changed." in command(project, "init")
    assert files(project) == before


def test_unreadable_files_do_not_stop_the_other_steps(project):
    broken = {".claude/settings.json": "{ not json", SETTINGS_FILE: "check: [\n"}
    write(project, {**broken, ".codex/config.toml": ""})
    result = document(project, "init", "--yes", status=2)
    assert actions(result) == {"claude": "failed", "codex": "done"}
    for name, text in broken.items():
        assert name in result["error"] and (project / name).read_text() == text


def test_a_bad_program_or_the_home_folder_is_refused(project, home):
    assert "must end in" in document(project, "init", "--program", "ls", status=2)["error"]
    assert "home folder" in document(home, "init", "--yes", status=2)["error"]


@pytest.mark.slow
def test_at_a_terminal_it_asks_before_each_change(project):
    write(project, {**MAKEFILE, "CLAUDE.md": "", ".codex/config.toml": ""})
    with at_terminal(project, "init") as terminal:
        terminal.wait_for(ASKED)
        assert not (project / SETTINGS_FILE).exists()
        terminal.type("y\n")
        terminal.wait_for("create .claude/settings.json")
        write(project, {".claude/settings.json": '{"model": "written meanwhile"}'})
        for line in ("y", "", "n", "n"):
            terminal.answer(ASKED, line)
    settings = (project / ".claude/settings.json").read_text()
    assert "written meanwhile" in settings and "hook claude" in settings
    assert load_settings(project).check == "make test"
    assert "reflexion install codex" in terminal.shown.partition("Next:")[2]


@pytest.mark.parametrize("flags", [["--yes"], []], ids=["yes", "piped"])
def test_unattended_it_learns_with_no_model_and_only_once(project, past, model, monkeypatch, flags):
    monkeypatch.setenv("REFLEXION_PM_MODEL", "scripted")
    monkeypatch.setattr("sys.stdin", io.StringIO("y\n" * 3))
    result = document(project, "init", *flags)
    assert result["learn"]["proposed"] == 1 and not model.requests
    assert "python3" in Inbox(project).waiting()[0].rule
    assert "reflexion inbox" in str(result["next"])
    before = files(project)
    assert not document(project, "init", *flags)["changed"]
    assert files(project) == before


@pytest.mark.slow
def test_at_a_terminal_the_chosen_model_is_offered(project, past, model):
    with at_terminal(project, "init") as terminal:
        terminal.answer(ASKED, "n")
        terminal.answer(ASKED, "y")
        terminal.wait_for("To be sent to scripted")
        terminal.answer(ASKED, "n")
        terminal.answer("Enter for later? ", "")
    assert len(Inbox(project).waiting()) == 1 and not model.requests


@pytest.mark.slow
def test_it_offers_the_hosts_login_and_ends_with_what_was_repeated(project, past, home, programs):
    write(home, {".config/reflexion/config.yaml": "# mine\n"})
    write(programs, {"claude": "#!/bin/sh\nexit 1\n"})
    (programs / "claude").chmod(0o755)
    with at_terminal(project, "init") as terminal:
        for line in ("n", "y", "y"):
            terminal.answer(ASKED, line)
        terminal.wait_for("To be sent to cli:claude")
        terminal.answer(ASKED, "n")
        terminal.answer("Enter for later? ", "a")
    assert (home / ".config/reflexion/config.yaml").read_text() == '# mine\nmodel: "cli:claude"\n'
    assert "1x Run `python3` in place of `python`." in terminal.shown
    assert [one.state for one in Inbox(project).proposals()] == ["accepted"]


WORKFLOW = """
jobs:
  ci:
    steps:
      - run: pip install tox
      - run: |
          ruff check .
          mypy src
          pytest --cov=${{ matrix.name }}
      - {run: npm test, working-directory: web}
      - run: just lint
"""


@pytest.mark.parametrize(
    ("named", "checks"),
    [
        ({"justfile": "\ufefflint *args:\r\n  ruff check .\r\nlint-fix:\r\n"}, ["just lint"]),
        ({"justfile": "lint:\n  ruff check .", ".github/workflows/ci.yml": WORKFLOW},
         ["just lint", "mypy src"]),
        ({"package.json": '{"scripts": {"lint": "x", "test": "y"}}', "pnpm-lock.yaml": ""},
         ["pnpm run lint", "pnpm run test"]),
        ({"mise.toml": "[tasks.test]\nrun = 'x'", ".gitlab-ci.yml": "a: ["}, ["mise run test"]),
        ({".gitlab-ci.yml": "test:\n  script:\n  - cargo clippy\n  - cargo publish"},
         ["cargo clippy"]),
    ],
)  # fmt: skip
def test_with_no_history_the_checks_come_from_the_runner_and_ci(project, named, checks):
    write(project, named)
    command(project, "init", "--yes")
    assert [check.run for check in load_settings(project).checks] == checks


@pytest.mark.parametrize(
    "old",
    [
        "",
        "# ours",
        "\ufefftimeout: 5 # s\r\n# end",
        "Checks:  # later\ntimeout: 5",
        "checks:\n- make\n",
        "checks:\n  - run: make\n    when: '*.c'",
        "checks:\r\n  - run: make # all\r\n\r\n# the rest\r\ntimeout: 5\r\n",
        "  checks:\n  - make\n  timeout: 5\n",
        "checks: []\n",
        "checks: [make, ]\n",
        "{timeout: 5}",
    ],
)
def test_a_check_joins_the_list_however_that_is_written(project, old):
    write(project, {SETTINGS_FILE: old})
    command(project, "trust", "--yes")
    before, new = load_settings(project), Check(run='tox -e "a: b" # c', when=["*.{py,pyi}"])
    add_check(project, new)
    assert load_settings(project) == before.model_copy(update={"checks": [*before.checks, new]})
    written = iter((project / SETTINGS_FILE).read_bytes().decode())
    assert all(letter in written for letter in old)
