"""A run takes back only the agent's changes, and shows no model a private file."""

import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
from support import REFLEXION, commit, git, reflexion, write
from support.calc import CHECK, FIX, TASK, TEST, agent, create, crew, edit, lay_out, source, tree
from support.scripted import call

from crew.journal import run_folders
from crew.upkeep.undo import undo
from crew.workspace.snapshots import Workspace, snapshot_store
from memory_store import ReflexionError
from memory_store.environment import user_env

pytestmark = pytest.mark.slow

WRONG = edit("calc.py", "a - b", "a * b")
PRIVATE = "plain words that no pattern finds"


def meanwhile(action, answer="Done."):
    """A turn of the model's, during which the person does something."""

    def turn(_request):
        action()
        return answer

    return turn


def command(line):
    return call("run_command", command=line)


def sent(model):
    return "\n".join(str(request.body) for request in model.requests)


def status(project):
    return git(project, "status", "--porcelain", "--", ".", ":!.opencode")


def test_what_a_person_saves_stays_and_is_not_shown_as_the_agents(calc, model):
    mine = {"test_calc.py": f"{TEST}# typed by me\n", "idea.txt": "typed by me\n"}
    end = agent(calc, model, WRONG, meanwhile(lambda: write(calc, mine)), max_attempts=3)
    assert (end.status, end.restored) == ("unsolved", True)
    assert (calc / "calc.py").read_text() == source("a - b")
    assert {name: (calc / name).read_text() for name in mine} == mine
    assert "typed by me" not in Path(end.patch).read_text()
    assert "+typed by me" not in sent(model)


def test_a_file_that_a_person_has_just_changed_is_not_overwritten(calc, model):
    mine = f"# typed by me\n{source('a - b')}"
    overwrite = meanwhile(lambda: write(calc, {"calc.py": mine}), create("calc.py", "lost\n"))
    agent(calc, model, call("read_file", path="calc.py"), overwrite, FIX)
    assert (calc / "calc.py").read_text() == f"# typed by me\n{source('a + b')}"


def test_a_switch_of_branch_is_not_overlaid_with_the_old_tree(calc, model):
    git(calc, "switch", "-q", "-c", "other")
    write(calc, {"other.txt": "on the other branch\n"})
    commit(calc)
    git(calc, "switch", "-q", "main")
    agent(calc, model, WRONG, meanwhile(lambda: git(calc, "switch", "-q", "other")), max_attempts=1)
    assert (calc / "other.txt").exists()
    assert status(calc) == ""


def test_the_agents_change_that_a_person_commits_is_left_and_named(calc, model):
    committing = meanwhile(lambda: git(calc, "commit", "-qam", "mine"))
    end = agent(calc, model, WRONG, committing, max_attempts=1)
    assert status(calc) == ""
    assert not end.restored
    assert any("HEAD has moved" in text and "calc.py" in text for text in end.warnings)


@pytest.mark.parametrize("last", [WRONG, FIX], ids=["unsolved", "undone"])
@pytest.mark.parametrize(
    "line",
    [
        "git mv lib/a.txt b.txt && git rm -q lib/c.txt",
        "mv lib src && ln -s src lib",
        "rm -r lib && echo file > lib",
        "echo out.log > .gitignore && echo made > out.log",
    ],
)
def test_what_a_command_did_is_taken_back(calc, model, line, last):
    write(calc, {"lib/a.txt": "a\n", "lib/c.txt": "c\n"})
    commit(calc)
    for name in ("calc.py", "lib/c.txt"):
        (calc / name).chmod(0o600)
    before = tree(calc)
    confined = not line.startswith("git")  # which cannot stage in a sandbox
    end = agent(calc, model, command(line), last, allow=True, max_attempts=1, sandbox=confined)
    if last is FIX:
        assert end.status == "green"
        undo(calc)
    assert {n: text for n, text in tree(calc).items() if "__pycache__" not in n} == before
    assert status(calc).replace("?? __pycache__/\n", "") == ""
    assert [(calc / n).stat().st_mode & 0o777 for n in ("calc.py", "lib/c.txt")] == [0o600] * 2


def test_what_goes_after_an_unconfined_command_is_saved_and_named(calc, model):
    either = command("echo either > note.txt")
    end = agent(calc, model, either, allow=True, max_attempts=1, sandbox=False)
    assert not (calc / "note.txt").exists()
    assert "+either" in Path(end.patch).read_text()
    assert any("note.txt" in text and end.patch in text for text in end.warnings)


def test_what_a_person_stages_during_an_outside_executor_stays_staged(calc, model):
    write(calc, {"mine.txt": "mine\n"})
    write(calc, {"../person.sh": f"git -C {calc} add mine.txt"})
    crew(calc, model, executor="sh ../person.sh; echo x > note.txt", max_attempts=1)
    assert "A  mine.txt" in status(calc)


def test_a_package_of_a_monorepo_is_undone(project, model, unconfined):
    package = project / "packages/calc"
    write(package, {"calc.py": source("a - b"), "test_calc.py": TEST, "old.txt": "old\n"})
    commit(project)
    (package / "calc.py").chmod(0o600)
    assert agent(package, model, command("git rm -q old.txt"), FIX, allow=True).status == "green"
    undo(package)
    assert status(package).replace("?? packages/calc/__pycache__/\n", "") == ""
    assert (package / "calc.py").stat().st_mode & 0o777 == 0o600


def test_a_killed_runs_unconfined_command_ends_and_a_late_undo_spares_later_work(calc, model):
    ticks = calc / "ticks.txt"
    line = "echo edited >> calc.py; while true; do echo tick >> ticks.txt; sleep 0.05; done"
    model.turns = [command(line)]
    words = [TASK, "--check", CHECK, "--yes", "--no-sandbox", *model.flags]
    run = subprocess.Popen([REFLEXION, "run", *words], cwd=calc, env=user_env())
    while not ticks.exists():
        assert run.poll() is None
        time.sleep(0.05)
    run.send_signal(signal.SIGKILL)
    run.wait()
    time.sleep(1.5)
    size = ticks.stat().st_size
    time.sleep(0.5)
    assert ticks.stat().st_size == size
    write(calc, {"later.txt": "later work\n"})
    assert "later.txt" in reflexion(calc, "undo").stdout
    assert (calc / "calc.py").read_text() == source("a - b")
    assert not ticks.exists()
    assert (calc / "later.txt").read_text() == "later work\n"


def test_ctrl_c_in_the_first_snapshot_leaves_no_killed_run(calc, model, monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(Workspace, "snapshot", interrupted)
    with pytest.raises(KeyboardInterrupt):
        crew(calc, model)
    assert not snapshot_store(calc).exists()
    assert run_folders(calc) == []


def test_a_home_folder_and_those_above_it_are_refused(home, model):
    inner = home / "me"
    inner.mkdir()
    os.environ["HOME"] = str(inner)
    for folder in (inner, home):
        with pytest.raises(ReflexionError, match="home or root folder"):
            crew(folder, model)
    assert list(home.rglob("*")) == [inner]


def test_too_much_untracked_data_is_refused_and_its_folder_named(calc, model):
    for name in ("data/raw/one.bin", "data/raw/two.bin"):
        write(calc, {name: b""})
        os.truncate(calc / name, 100_000_000)
    with pytest.raises(ReflexionError, match=r"limit is 100 MB\. data/raw holds 200 MB"):
        crew(calc, model)
    assert model.requests == []


def test_a_huge_build_output_leaves_a_small_log(calc, model):
    noisy = f"yes 'compiling a module' | head -c 60000000; {CHECK}"
    assert agent(calc, model, FIX, check=noisy).status == "green"
    assert sum(path.stat().st_size for path in (calc / ".opencode").rglob("*")) < 5_000_000


def test_private_files_are_neither_read_nor_written(project, model):
    package = project / "packages/calc"
    package.mkdir(parents=True)
    write(project, {".gitignore": ".env\nprod.env\n"})
    lay_out(package)
    write(package, {"nested/.gitignore": "local.cfg\n"})
    git(package / "nested", "init", "-q")
    names = [".env", "prod.env", "nested/local.cfg", ".pgpass", ".netrc"]
    write(package, dict.fromkeys(names, PRIVATE))
    (package / "link").symlink_to(".env")
    paths = [*names, "./.env", "nested/../.env", "link"]
    reads = [call("read_file", path=path) for path in paths]
    writes = [create(path, "overwritten") for path in paths]
    searches = [call("search", pattern="plain w.rds")]
    task = f"{TASK} See {' and '.join(paths)}."
    assert agent(package, model, *reads, *searches, *writes, FIX, task=task).status == "green"
    assert PRIVATE not in sent(model)
    assert {(package / name).read_text() for name in names} == {PRIVATE}
