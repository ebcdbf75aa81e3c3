"""Wrong commands through the real hook: learned in one conversation, and stopped in the next."""

import json
import shutil

import pytest
from support import commit, git, reflexion, reflexion_json, write
from support.hosts import Host

from memory_store.storage.inbox import Inbox

pytestmark = pytest.mark.slow

NOT_FOUND = "bash: docker-compose: command not found"
NO_MODULE = "ModuleNotFoundError: No module named 'harbour'"
LATER = "docker-compose logs web"


def before(host, command):
    return host.send("PreToolUse", tool_name="Bash", tool_input={"command": command})


def taught(project, name="claude"):
    host = Host(project, name)
    assert host.ran("docker-compose up -d", 127, NOT_FOUND) == ""
    assert host.ran("which docker", 0, "/usr/bin/docker") == ""
    assert host.ran("docker compose up -d", 0, "Started") == ""
    [proposal] = Inbox(project).waiting()
    return proposal


@pytest.mark.parametrize("name", ["claude", "opencode"])
def test_a_later_conversation_is_stopped_once_and_may_insist(project, name):
    taught(project, name)
    later = Host(project, name, session="two")
    for innocent in ("docker compose ps", "which docker-compose", f"{LATER} || docker ps"):
        assert before(later, innocent) == ""
    told = before(later, LATER)
    assert "> This worked: docker compose up -d" in told and NOT_FOUND in told
    assert before(later, LATER) == ""
    assert before(Host(project, name, session="three"), f"cd {project} && {LATER} | tail")
    assert git(project, "status", "--porcelain", "-uall") == ""
    assert reflexion_json(project, "recall", "docker compose") == []


def test_a_failing_form_that_works_retires_until_it_fails_again(project):
    first = taught(project)
    later = Host(project, session="two")
    later.ran(f"{LATER} 2>&1 | tail -3", 0, NOT_FOUND)
    assert Inbox(project).waiting() == [first]
    later.ran(LATER, 0, "web | ready")
    assert Inbox(project).waiting() == []
    assert before(Host(project, session="three"), LATER) == ""
    later.ran("docker-compose ps", 127, NOT_FOUND)
    later.ran("docker compose ps", 0, "")
    assert [proposal.id for proposal in Inbox(project).waiting()] == [first.id]


def test_an_approved_one_warns_in_a_clone_and_a_pass_silences_it_there_alone(project, tmp_path):
    proposal = taught(project)
    reflexion_json(project, "approve", proposal.id, "--graduate")
    commit(project)
    git(tmp_path, "clone", "-q", project, "clone")
    clone = tmp_path / "clone"
    assert f"[{proposal.id}]" in before(Host(clone), LATER)
    assert git(clone, "status", "--porcelain", "-uall") == ""
    Host(clone).ran(LATER, 0, "")
    assert git(clone, "status", "--porcelain", "-uall") == ""
    assert before(Host(clone, session="two"), LATER) == ""
    assert proposal.rule not in Host(clone, session="two").send("SessionStart")
    assert f"[{proposal.id}] is silenced" in reflexion(clone, "doctor").stdout
    assert before(Host(project, session="two"), LATER)
    reflexion_json(clone, "approve", proposal.id)
    Host(clone).ran(LATER, 0, "")
    assert before(Host(clone, session="three"), LATER)


def test_a_silenced_one_warns_again_once_it_has_failed_again(project):
    proposal = taught(project)
    reflexion_json(project, "approve", proposal.id)
    assert "docker compose" in (project / "CONTRIBUTING.md").read_text()
    Host(project, session="two").ran(LATER, 0, "")
    later = Host(project, session="three")
    later.ran("docker-compose ps", 127, NOT_FOUND)
    later.ran("docker compose ps", 0, "")
    assert before(Host(project, session="four"), LATER)


def test_a_declined_one_neither_warns_nor_returns(project):
    reflexion_json(project, "retire", taught(project).id)
    later = Host(project, session="two")
    assert before(later, LATER) == ""
    later.ran("docker-compose ps", 127, NOT_FOUND)
    later.ran("docker compose ps", 0, "")
    assert Inbox(project).waiting() == []


@pytest.mark.parametrize(
    "between",
    [
        lambda host: host.edit("Edit", file_path="a.py", old_string="gone\n", new_string=""),
        lambda host: host.ran("sed -i s/a/b/ conftest.py", 0, ""),
        lambda host: host.ran("cat > conftest.py <<END\nimport sys\nEND", 0, ""),
        lambda host: host.ran("pip install -e .", 0, "Successfully installed harbour"),
    ],
    ids=["edit", "sed", "redirection", "install"],
)
def test_a_change_between_the_two_teaches_nothing(project, between):
    host = Host(project)
    host.ran("pytest", 2, NO_MODULE)
    between(host)
    host.ran("python -m pytest", 0, "3 passed in 0.1s")
    assert Inbox(project).proposals() == []


def test_a_command_that_runs_the_tests_works_although_one_fails(project):
    host = Host(project)
    host.ran("pytest", 127, "sh: 1: pytest: not found")
    host.ran("uv run pytest", 1, "FAILED t.py::test_a - assert 0\n1 failed, 8 passed in 0.12s")
    assert "uv run pytest" in before(Host(project, session="two"), "pytest -x t.py")


def test_a_refusal_behind_a_pipe_is_no_pass(project):
    host = Host(project)
    host.ran("./gradlew test --tests A | tail", 0, "Unknown command-line option '--tests'.")
    host.ran("./gradlew testDebug --tests A | tail", 0, "BUILD SUCCESSFUL in 2s")
    assert "testDebug" in before(Host(project, session="two"), "./gradlew test --tests B")


def test_a_secret_in_either_command_is_kept_nowhere(project):
    token, host = "ghp_" + "a1B2" * 9, Host(project)
    host.ran(f"python sync.py --token {token}", 127, "sh: 1: python: not found")
    host.ran(f"python3 sync.py --token {token}", 0, f"Signed in with {token}")
    assert "python3 sync.py --token [REDACTED]" in before(Host(project, session="two"), "python a")
    assert not [p for p in project.rglob("*") if p.is_file() and token.encode() in p.read_bytes()]


def test_a_lesson_typed_by_hand_warns_and_follows_its_file(project):
    entry = "\ufeff## Use pnpm\r\n- **Heuristic:** Add with pnpm.\r\n- **FAILS:** `npm install`\r\n"
    write(project, {".opencode/memory/patterns.md": entry})
    assert "Add with pnpm." in before(Host(project), "npm install dayjs")
    write(project, {".opencode/memory/patterns.md": entry.replace("install", "publish")})
    assert before(Host(project, session="two"), "npm install dayjs") == ""
    shutil.rmtree(project / ".opencode/memory/.local")
    assert before(Host(project, session="two"), "npm publish")


def test_a_damaged_inbox_costs_no_halt_and_doctor_names_it(project):
    write(project, {".opencode/memory/.local/inbox.json": "{"})
    host = Host(project)
    host.ran("pytest", 1, "1 failed in 0.1s")
    host.ran("make lint", 0, "")
    assert "Halt: 2" in host.edited().ran("pytest", 1, "1 failed in 0.1s")
    assert "inbox.json cannot be read" in json.dumps(reflexion(project, "doctor").stdout)
