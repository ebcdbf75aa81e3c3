"""Small helpers that the tests share."""

import io
import json
import subprocess
import sys
import time
from contextlib import redirect_stdout
from pathlib import Path

from memory_store.environment import user_env
from reflexion.cli import main

ROOT = Path(__file__).parents[2]
DATA = ROOT / "tests/data"
REFLEXION = str(Path(sys.executable).parent / "reflexion")


def eventually(condition):
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result


def git(folder, *words):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    command = ["git", *identity, "-C", str(folder), *words]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def commit(folder, message="work"):
    git(folder, "add", "-A")
    git(folder, "commit", "-q", "--allow-empty", "-m", message)


def committable(folder):
    """The text of all that git would commit of ours: the memory, and the pages with a block."""
    names = git(folder, "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0")
    ours = [
        name for name in names if name.startswith((".opencode/", "CONTRIBUTING.md", "AGENTS.md"))
    ]
    return "\n".join((folder / name).read_text() for name in ours)


def write(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)


def configure(folder, files):
    """Write a project's settings, and agree to them as its user would."""
    write(folder, files)
    trust(folder)


def trust(folder):
    with redirect_stdout(io.StringIO()):
        assert main(["-C", str(folder), "trust", "--yes"]) == 0


def reflexion(folder, *words, stdin="", env=None):
    """Run the installed command in `folder`. No command may ever show a traceback of its own."""
    done = subprocess.run(
        [REFLEXION, *map(str, words)],
        cwd=folder,
        input=stdin,
        env={**user_env(), **(env or {})},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert f'File "{ROOT}' not in done.stderr, done.stderr
    return done


def reflexion_json(folder, *words, status=0, **options):
    done = reflexion(folder, "--json", *words, **options)
    assert done.returncode == status, done.stderr
    return json.loads(done.stdout)
