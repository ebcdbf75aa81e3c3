"""A person and an agent take turns at random. However the run ends, the person's work is intact.

The person does the same in a twin project that no agent touches. In the end the two must agree.
"""

import random
import shutil
import stat

import pytest
from support import commit, git, write

from crew.upkeep.undo import undo
from crew.workspace.killed import take_back_killed_run
from crew.workspace.snapshots import Workspace
from crew.workspace.work import Work

pytestmark = pytest.mark.slow

STEPS = 12
SHARED_LINES = 8  # the person has the even ones, and the agent the odd ones
MINE = ["mine.txt", "notes/plan.md", "notes/é new.bin"]
AGENTS = ["agent.txt", "lib/a.py", "lib/deep/b.py", "made/new.py"]


def lay_out(folder):
    shared = "".join(f"line {number}\r\n" for number in range(SHARED_LINES))
    write(folder, {"shared.txt": shared, ".gitignore": ".env\n", ".env": "KEY=1\n"})
    write(folder, {name: f"{name}\n" for name in [*MINE[:2], *AGENTS[:3]]})
    commit(folder)
    write(folder, {"agent.txt": "staged\n"})
    git(folder, "add", "agent.txt")
    write(folder, {"agent.txt": "not staged\n"})
    (folder / "agent.txt").chmod(0o600)
    (folder / "lib/a.py").chmod(0o750)


def state(folder):
    files = {}
    for path in folder.rglob("*"):
        name = path.relative_to(folder)
        if name.parts[0] not in (".git", ".opencode") and not path.is_dir():
            files[str(name)] = path.read_bytes(), stat.S_IMODE(path.lstat().st_mode)
    for entry in git(folder, "ls-files", "--stage").splitlines():
        staged, _, name = entry.partition("\t")
        files[f"staged {name}"] = staged
    return files | {"HEAD": git(folder, "rev-parse", "HEAD^{tree}")}


def set_line(folder, number, text):
    path = folder / "shared.txt"
    lines = path.read_bytes().splitlines(keepends=True)
    lines[number] = f"{text}\r\n".encode()
    path.write_bytes(b"".join(lines))


def person_acts(folder, seed):
    dice = random.Random(seed)
    name = dice.choice(MINE)
    path = folder / name
    move = dice.choice(["save", "line", "line", "delete", "chmod", "stage", "commit", "branch"])
    if move == "line":
        set_line(folder, dice.randrange(0, SHARED_LINES, 2), f"person {seed}")
    elif move == "branch":
        git(folder, "switch", "-q", "-c", f"branch-{seed}")
    elif move == "save" or not path.exists():
        write(folder, {name: dice.randbytes(20)})
    elif move == "delete":
        path.unlink()
    elif move == "chmod":
        path.chmod(dice.choice([0o600, 0o640, 0o755]))
    else:
        git(folder, "add", name)
        if move == "commit":
            git(folder, "commit", "-q", "--allow-empty", "-m", "mine", "--", name)


def agent_acts(folder, work, dice):
    name = dice.choice(AGENTS)
    path = folder / name
    move = dice.choice(["write", "line", "line", "delete", "chmod", "git rm", "git mv", "git add"])
    if move == "line":
        with work.acting(["shared.txt"]):
            set_line(folder, dice.randrange(1, SHARED_LINES, 2), f"agent {dice.random()}")
    elif move == "write" or not path.exists():
        with work.acting([name]):
            write(folder, {name: f"agent {dice.random()}\n"})
    elif move == "delete":
        with work.acting([name]):
            path.unlink()
    else:
        with work.acting(git=move.startswith("git")):
            run_program(folder, move, name)


def run_program(folder, move, name):
    if move == "chmod":
        (folder / name).chmod(0o711)
        return
    git(folder, "add", name)
    if move == "git rm":
        git(folder, "rm", "-q", "-f", name)
    elif move == "git mv":
        git(folder, "mv", "-f", name, f"{name}.moved")


def end(ending, project, work):
    run = project / ".opencode/memory/.local/runs/20260101T000000-00000000"
    write(run, {"events.jsonl": ""})
    if ending == "unsolved":  # as an interruption, an error and a decision end
        assert work.take_back(run).restored
    elif ending == "undone":
        kept = work.keep(run)
        work.close()
        if kept:
            undo(project)
    else:
        take_back_killed_run(project, work.workspace.store)


@pytest.mark.parametrize("ending", ["unsolved", "undone", "killed"])
@pytest.mark.parametrize("seed", range(12))
def test_the_persons_bytes_modes_and_index_are_intact(project, tmp_path, seed, ending):
    lay_out(project)
    twin = tmp_path / "twin"
    shutil.copytree(project, twin)
    work = Work(Workspace(project, tmp_path / "store"))
    dice = random.Random(f"{seed} {ending}")
    for _ in range(STEPS):
        turn = dice.choice(["agent", "agent", "person", "person during a build"])
        move = dice.getrandbits(32)
        if turn == "agent":
            agent_acts(project, work, dice)
            continue
        person_acts(twin, move)
        if turn == "person":
            person_acts(project, move)
        else:
            with work.building():
                person_acts(project, move)
    end(ending, project, work)
    assert state(project) == state(twin)
