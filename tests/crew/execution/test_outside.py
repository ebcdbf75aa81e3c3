"""An outside executor works in a copy, so that a person's edits are never taken for its own."""

import json
import signal
import subprocess
from pathlib import Path

import pytest
from support import REFLEXION, commit, eventually, git, reflexion, write
from support.calc import CHECK, TASK, TEST, crew, lay_out, source, tree

from memory_store.environment import user_env

pytestmark = pytest.mark.slow

FIXES = "sed 's/a - b/a + b/' calc.py > new && cat new > calc.py && rm new"


@pytest.fixture
def out(tmp_path):
    """A folder outside the project, for the executor's script and what it reports."""
    folder = tmp_path / "out"
    folder.mkdir()
    return folder


def executor(out, *lines):
    """Return the command for a script. A project's path in there is the person's way in."""
    write(out, {"executor.sh": "\n".join(["set -e", f"pwd >> {out}/folders", *lines, ""])})
    return f"sh {out}/executor.sh"


def folders(out):
    return (out / "folders").read_text().splitlines()


def test_what_a_person_saves_meanwhile_outlasts_a_failed_run(calc, model, out):
    person = f"echo '# mine' >> {calc}/test_calc.py; echo mine > {calc}/idea.txt"
    script = executor(out, "echo 'x = 1' >> calc.py", person)
    end = crew(calc, model, executor=script, max_attempts=1)
    assert (end.status, end.restored) == ("unsolved", True)
    mine = {"calc.py": source("a - b"), "test_calc.py": f"{TEST}# mine\n", "idea.txt": "mine\n"}
    assert tree(calc) == {name: text.encode() for name, text in mine.items()}
    patch = Path(end.patch).read_text()
    assert "+x = 1" in patch and "mine" not in patch


def test_a_persons_lines_win_and_the_agent_is_told_in_the_same_copy(calc, model, out):
    write(calc, {"list.txt": "one\ntwo\nthree\n"})
    (calc / "list.txt").chmod(0o600)
    script = executor(
        out,
        f"if test -e {out}/brief; then cat > {out}/brief; cp list.txt {out}; exit; fi",
        f"touch {out}/brief; {FIXES}",
        "printf 'its\\ntwo\\nits\\n' > list.txt",
        f"printf 'mine\\ntwo\\nthree\\n' > {calc}/list.txt",
    )
    assert crew(calc, model, executor=script).status == "green"
    assert (calc / "list.txt").read_text() == (out / "list.txt").read_text() == "mine\ntwo\nits\n"
    assert (calc / "list.txt").stat().st_mode & 0o777 == 0o600
    assert "list.txt could not all be applied" in (out / "brief").read_text()
    first, second = folders(out)
    assert first == second and not Path(first).parent.exists()
    assert reflexion(calc, "undo").returncode == 0
    assert (calc / "list.txt").read_text() == "mine\ntwo\nthree\n"


def test_git_settings_and_ignored_files_do_not_come_back(calc, model, out):
    write(calc, {".gitignore": "*.db\n", "data.db": "rows", ".claude/settings.json": "{}"})
    commit(calc)
    head, before = git(calc, "rev-parse", "HEAD"), tree(calc)
    names = ".claude/settings.json .opencode/reflexion.yaml opencode.json data.db new.db"
    script = executor(
        out,
        f"mkdir -p .opencode; for name in {names}; do echo 'x: y' > $name; done",
        f"{FIXES}; git config user.name It; git -c user.email=it@example.invalid commit -qam its",
    )
    assert crew(calc, model, executor=script).status == "green"
    assert tree(calc) == before | {"calc.py": source("a + b").encode()}
    assert not (calc / ".opencode/reflexion.yaml").exists()
    assert git(calc, "rev-parse", "HEAD") == head and "It" not in git(calc, "config", "-l")


@pytest.mark.parametrize("kind", ["repository", "worktree", "package", "project in a repository"])
def test_the_copy_has_what_the_executor_needs(project, model, out, tmp_path, kind):
    below = "packages/calc" if kind in ("package", "project in a repository") else ""
    write(project, {".gitignore": "node_modules/\n", "AGENTS.md": "Be brief.\n", "lib/a": "a\n"})
    (project / "link").symlink_to("lib/a")
    lay_out(project / below)
    if kind == "worktree":
        git(project, "worktree", "add", "-q", tmp_path / "worktree")
        project = (tmp_path / "worktree").resolve()
    write(project, {"node_modules/dep/index.js": "installed\n"})
    top = "$(git rev-parse --show-toplevel)"
    script = executor(
        out,
        f"{FIXES}; git status --short > {out}/status",
        f"(git log --format=%s; git diff; cd {top}; cat AGENTS.md node_modules/*/*) > {out}/seen",
        'echo "I worked in $PWD"',
    )
    root, folder = (project, below) if kind == "package" else (project / below, "")
    end = crew(root, model, executor=script, folder=folder)
    assert (end.status, end.message) == ("green", f"I worked in {project / below}")
    status = [line for line in (out / "status").read_text().splitlines() if ".opencode" not in line]
    assert status == [" M calc.py"]
    seen = (out / "seen").read_text()
    assert all(text in seen for text in ("work\n", "+    return a + b", "Be brief.", "installed"))
    assert (project / below / "calc.py").read_text() == source("a + b")


def test_an_attempt_that_runs_out_of_time_is_saved(calc, model, out):
    write(calc, {".opencode/reflexion.yaml": "max_minutes: 0.3"})
    end = crew(calc, model, executor=executor(out, FIXES, "sleep 100"))
    assert "cap of 0.3 minutes" in end.reason and "+    return a + b" in Path(end.patch).read_text()
    assert (calc / "calc.py").read_text() == source("a - b")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_an_attempt_that_is_broken_off_is_saved_and_its_copy_removed(calc, model, out, stop):
    script = executor(out, FIXES, f"touch {out}/edited", "sleep 100")
    words = [REFLEXION, "run", TASK, "--json", "--check", CHECK, "--executor", script, *model.flags]
    with subprocess.Popen(words, cwd=calc, env=user_env(), stdout=subprocess.PIPE) as run:
        eventually((out / "edited").exists)
        run.send_signal(stop)
        printed, _ = run.communicate(timeout=60)
    if stop == signal.SIGINT:
        patch = json.loads(printed)["patch"]
    else:
        patch = reflexion(calc, "undo").stdout.split()[-1].removesuffix(".")
    assert "+    return a + b" in Path(patch).read_text()
    assert (calc / "calc.py").read_text() == source("a - b")
    assert not Path(folders(out)[0]).parent.exists()
