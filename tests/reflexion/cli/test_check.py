"""`reflexion check -- CMD`."""

import os
import signal
import subprocess

import pytest
from support import REFLEXION, reflexion, reflexion_json, write

from memory_store import ReflexionError
from memory_store.storage.store import Store
from reflexion.hosts.mcp_tools import AgentTools

RULE = "Import the shared Prisma client."
ERROR = "PrismaClientInitializationError: too many database connections opened"


@pytest.fixture
def lesson(project):
    return Store(project).add("pattern", "", {"heuristic": RULE, "evidence": ERROR}, ["seen"])


def test_a_pass_goes_through_byte_for_byte(project, lesson):
    data = b"\xff\x1b[31m\r\n" * 50_000 + ERROR.encode()
    words = [REFLEXION, "check", "--", "sh", "-c", 'cat; echo "$@" >&2', "-", "--json", "--", "$X"]
    done = subprocess.run(words, cwd=project, input=data, capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, data, b"--json -- $X\n")


@pytest.mark.slow
def test_lessons_follow_a_failure(project, lesson):
    done = reflexion(project, "check", "--", f"echo {ERROR}; exit 7")
    assert (done.returncode, done.stdout) == (7, f"{ERROR}\n") and RULE in done.stderr
    document = reflexion_json(project, "check", "--", f"echo {ERROR}; exit 7", status=7)
    assert document["lessons"][0]["id"] == lesson.id
    with pytest.raises(ReflexionError, match=ERROR):
        AgentTools(project).reflect("KeyError: 'invented'", "A guess.", "Use get.")


@pytest.mark.parametrize(
    ("words", "status"), [([], 2), (["no-such-program", "x"], 127), (["kill -9 $$"], 137)]
)
def test_the_status_is_a_shells(project, words, status):
    assert reflexion(project, "check", "--", *words).returncode == status
    assert not (project / ".opencode").exists()


def test_json_gives_the_decisive_lines_without_secrets(project):
    secret = "ghp_" + "a1B2" * 9
    build = f"echo '#9 3.104 KeyError: {secret}'; echo 'make: *** [all] Error 1'; exit 2"
    (error,) = reflexion_json(project, "check", "--", build, status=2)["errors"]
    assert error.startswith("KeyError: ") and secret not in error
    assert reflexion_json(project, "check", "--", "echo KeyError: 1")["errors"] == []


def test_a_broken_memory_does_not_change_the_status(project):
    write(project, {".opencode/memory/patterns.md": b"\xff"})
    done = reflexion(project, "check", "--", "echo Error: x; exit 5")
    assert done.returncode == 5 and "not UTF-8" in done.stderr


def test_a_child_that_stays_behind_does_not_hold_it(project):
    done = reflexion(project, "check", "--", "sleep 600 & echo $!")
    os.kill(int(done.stdout), signal.SIGKILL)
    assert done.returncode == 0


def test_a_signal_reaches_the_build(project):
    words = [
        REFLEXION,
        "check",
        "--",
        "trap 'exit 9' TERM; sleep 0.2; echo up; while :; do sleep 0.1; done",
    ]
    with subprocess.Popen(words, cwd=project, stdout=subprocess.PIPE) as check:
        check.stdout.readline()
        check.terminate()
        assert check.wait(60) == 9
