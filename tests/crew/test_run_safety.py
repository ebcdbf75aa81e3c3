"""However a run ends, the user's tree, keys and processes are in order."""

import json
import os
import select
import signal
import subprocess
import sys
import threading
import time

import pytest
from support import REFLEXION, commit, git, reflexion, write
from support.calc import CHECK, TASK, attempts, crew, lay_out, source, tree
from support.scripted import Failure

from crew.journal import only_run
from crew.upkeep.undo import undo
from crew.workspace.checks import choose_check
from crew.workspace.shell import run_command
from memory_store import ReflexionError, Unavailable
from memory_store.environment import user_env

pytestmark = pytest.mark.slow


def dirty(project):
    """Staged, unstaged, untracked and ignored work, as a developer leaves it."""
    write(project, {".gitignore": ".env\n", "a.txt": "one\n", "gone.txt": "x\n"})
    commit(project)
    write(project, {"a.txt": "staged\n"})
    git(project, "add", "a.txt")
    write(project, {"a.txt": "unstaged\r\n", "new dir/é.bin": b"\0\xff", ".env": "KEY=1\n"})
    (project / "gone.txt").unlink()
    (project / "a.txt").chmod(0o600)
    return state(project)


def state(project):
    status = git(project, "status", "--porcelain", "--", ".", ":!.opencode")
    return (
        tree(project),
        status,
        git(project, "diff", "--cached"),
        (project / "a.txt").stat().st_mode,
    )


def wait_for(condition):
    for _ in range(2400):
        if condition():
            return
        time.sleep(0.05)
    raise AssertionError("it never happened")


def alive(pid):
    listed = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return listed.stdout.strip()[:1] not in ("", "Z")


def test_an_unsolved_run_restores_uncommitted_work_and_keeps_the_attempt(calc, model):
    before = dirty(calc)
    wreck = "rm -rf 'new dir'; : > .gitignore; echo x > a.txt; mkdir -p x/y; date +%N > x/y/z"
    end = crew(calc, model, executor=wreck, max_attempts=2)
    assert (end.status, state(calc)) == ("unsolved", before)
    assert not (calc / "x").exists()
    assert "Read the failing" in (calc / ".opencode/memory/anti_patterns.md").read_text()
    git(calc, "apply", end.patch)
    assert (calc / "x/y/z").exists()


def test_a_nested_repository_is_restored_too(calc, model):
    (calc / "vendor").mkdir()
    git(calc / "vendor", "init", "-q")
    write(calc, {"vendor/lib.py": "x = 1\n"})
    crew(calc, model, executor="echo broken > vendor/lib.py", max_attempts=1)
    assert (calc / "vendor/lib.py").read_text() == "x = 1\n"


def test_undo_reverses_a_run_and_spares_later_work(calc, model):
    before = dirty(calc)
    model.turns = attempts("a * b", "a / b", "a + b")
    crew(calc, model)
    write(calc, {"later.txt": "mine\n", "calc.py": source("b + a")})
    with pytest.raises(ReflexionError, match="Nothing was touched"):
        undo(calc)
    write(calc, {"calc.py": source("a + b")})
    assert reflexion(calc, "undo").returncode == 0
    (calc / "later.txt").unlink()
    assert "plus sign" in (calc / "CONTRIBUTING.md").read_text()  # it follows the kept lesson
    (calc / "CONTRIBUTING.md").unlink()
    assert state(calc) == before
    assert reflexion(calc, "undo").returncode == 2


def test_a_folder_that_is_not_a_repository_works(tmp_path, model):
    folder = tmp_path / "plain"
    write(folder, {"calc.py": source("a - b")})
    model.turns = attempts("a * b", "a + b")
    assert crew(folder, model, check="grep -F + calc.py", max_attempts=1).status == "unsolved"
    assert crew(folder, model, check="grep -F + calc.py").status == "green"
    undo(folder)
    assert tree(folder) == {"calc.py": source("a - b").encode()} and not (folder / ".git").exists()


def test_a_second_run_is_refused(calc, model):
    with only_run(calc):
        done = reflexion(calc, "run", TASK, "--check", CHECK, *model.flags)
    assert (done.returncode, "Another run" in done.stderr, model.requests) == (2, True, [])


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_or_killed_run_gives_the_tree_back(calc, model, stop):
    before, pipe = dirty(calc), calc.parent / "pipe"
    os.mkfifo(pipe)  # it ends once the check's child has
    check = f"grep -q edited calc.py && echo partial && (sleep 200 > {pipe} & wait); false"
    words = [TASK, "--check", check, "--executor", "echo edited >> calc.py", "--json", *model.flags]
    run = subprocess.Popen(
        [REFLEXION, "run", *words, "--allow-write", calc.parent],
        cwd=calc,
        env=user_env(),
        stdout=subprocess.PIPE,
    )
    with pipe.open() as held:
        run.send_signal(stop)
        printed = run.communicate(timeout=60)[0]
        assert select.select([held], [], [], 60)[0]
    if stop == signal.SIGKILL:
        assert "killed run" in undo(calc)
    else:
        assert (run.returncode, json.loads(printed)["status"]) == (130, "interrupted")
        assert (
            next(calc.glob(".opencode/memory/.local/runs/*/build-1.log")).read_text() == "partial\n"
        )
    assert state(calc) == before


def test_a_timeout_ends_the_whole_process_group_and_keeps_the_output(tmp_path):
    result = run_command("(while :; do sleep 1; done) & echo $!; wait", tmp_path, 1)
    assert result.status is None and "timed out after 1 seconds" in result.output
    wait_for(lambda: not alive(int(result.output.split()[0])))


def test_a_child_that_holds_the_output_is_not_a_timeout(tmp_path):
    result = run_command("sleep 100 & echo ok", tmp_path, 50)
    assert (result.status, result.output) == (0, "ok\n")


def test_stale_bytecode_does_not_hide_a_same_size_edit(calc, model):
    subprocess.run([sys.executable, "-c", "import calc"], cwd=calc, check=True)
    same_second = (
        "cp -p calc.py ../old; sed 's/a - b/a + b/' ../old > calc.py; touch -r ../old calc.py"
    )
    assert crew(calc, model, executor=same_second, max_attempts=1).status == "green"


@pytest.mark.parametrize(("status", "most"), [(401, 1), (429, 8), (500, 8)])
def test_a_refusing_server_gets_few_retries_and_leaves_no_lesson(calc, model, capfd, status, most):
    model.always = Failure(status)
    with pytest.raises(Unavailable, match=f"answered {status}") as raised:
        crew(calc, model)
    assert raised.value.exit_status == 3 and len(model.requests) <= most
    assert not list(calc.glob(".opencode/memory/*patterns.md")) and not capfd.readouterr().out


def test_a_model_that_fails_after_green_does_not_cost_the_work(calc, model):
    model.turns = attempts("a * b", "a / b", "a + b")
    model.fields["Distilled"] = Failure(500)
    end = crew(calc, model)
    assert (end.status, (calc / "calc.py").read_text()) == ("green", source("a + b"))
    assert "500" in end.reason


def test_the_time_cap_stops_a_stalled_model_and_nothing_edits_afterwards(calc, model):
    released = threading.Event()
    model.turns = [lambda _: released.wait(100) and attempts("a + b")[0]]
    write(calc, {".opencode/reflexion.yaml": "max_minutes: 0.05"})
    end = crew(calc, model)
    released.set()
    assert (end.status, (calc / "calc.py").read_text()) == ("unsolved", source("a - b"))
    assert "0.05 minutes" in end.reason


def test_the_token_cap_stops_a_run(calc, model):
    write(calc, {".opencode/reflexion.yaml": "max_tokens: 200"})
    model.turns = attempts("a * b")
    end = crew(calc, model)
    assert (end.status, end.tokens) == ("unsolved", 220)


@pytest.mark.parametrize(
    "check",
    ["no-such-runner", "python -m no_such_runner", "make test", "./test_calc.py", "python gone.py"],
)
def test_a_check_that_cannot_start_is_a_set_up_error(calc, model, check):
    done = reflexion(calc, "run", TASK, "--check", check, "--executor", "true", *model.flags)
    assert (done.returncode, "cannot start" in done.stderr, model.requests) == (2, True, [])


@pytest.mark.parametrize(
    ("files", "check"),
    [
        ({"tests/unit/test_a.py": ""}, "pytest -q"),
        (
            {"pyproject.toml": "[tool.pytest.ini_options]", ".venv/bin/python": ""},
            ".venv/bin/python -m pytest -q",
        ),
        ({"package.json": '\ufeff{"scripts": {"test": "jest"}}'}, "npm test"),
        ({"Cargo.toml": ""}, "cargo test"),
        ({"go.mod": ""}, "go test ./..."),
        ({"Makefile": "all:\r\ncheck: all\r\n"}, "make check"),
    ],
)
def test_the_check_is_detected(tmp_path, files, check):
    with pytest.raises(ReflexionError, match="--check"):
        choose_check(tmp_path, None, "")
    write(tmp_path, files)
    assert choose_check(tmp_path, None, "")[0].endswith(check)
    assert choose_check(tmp_path, None, "mine")[0] == "mine"
    assert choose_check(tmp_path, "flag", "mine")[0] == "flag"


WATCHER = """
import sys
def watch(event, details):
    if event in ("socket.connect", "socket.getaddrinfo"):
        place = details[1][0] if event == "socket.connect" else details[0]
        if place != "127.0.0.1":
            print("TRAFFIC", place, file=sys.stderr)
            raise OSError("blocked by the test")
sys.addaudithook(watch)
from reflexion.__main__ import main
main()
"""


def test_a_first_run_asks_nothing_and_talks_only_to_the_chosen_model(project, model, home):
    write(
        lay_out(project), {".env": "REFLEXION_EXECUTOR=false\n", "crew.py": "raise SystemExit(9)"}
    )
    model.turns = attempts("a * b", "a / b", "a + b")
    words = ["run", TASK, "--check", CHECK, "--edit", "whole", *model.flags]
    done = subprocess.run(
        ["sh", "-c", '"$@" <&-', "-", sys.executable, "-P", "-c", WATCHER, *words],
        cwd=project,
        env=user_env(),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0 and "TRAFFIC" not in done.stderr, done.stderr
    assert not list(home.rglob("*.db"))


def test_help_loads_no_heavy_library():
    probe = "import sys, reflexion.cli as c; c.build_parser().format_help(); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", probe], capture_output=True, text=True, check=True
    )
    heavy = {"crewai", "chromadb", "numpy", "onnxruntime", "pydantic", "mcp", "httpx2", "xllamacpp"}
    assert "reflexion.cli.commands.run" in loaded.stdout and not heavy & set(loaded.stdout.split())
