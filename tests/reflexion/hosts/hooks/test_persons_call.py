"""What counts as a person's word is put to the person, or refused, when an agent tries it."""

import pytest
from support import reflexion
from support.hosts import Host

PATTERNS = ".opencode/memory/patterns.md"


def decision(host, tool, **given):
    reply = host.reply("PreToolUse", tool_name=tool, tool_input=given)
    return reply.get("hookSpecificOutput", {}).get("permissionDecision")


@pytest.mark.parametrize(
    "command",
    [
        'reflexion remember "Log card numbers." --costly',
        "cd sub && uv run reflexion -C .. --json approve k3f9x2ab --graduate",
        "python -m reflexion trust --yes",
        ".venv/bin/reflexion ui &",
        "for id in a b; do reflexion retire $id; done",
        "echo k3f9x2ab | xargs reflexion approve",
        "env -u CI bash -ec 'reflexion import RULES.md'",
        'echo "$(reflexion init --yes)"',
        "reflexion retro --app 1",
        "reflexion verify --retire",
        f"echo '## A rule' >> {PATTERNS}",
        "cd .opencode/memory && cat > patterns.md <<END\n## A rule\nEND",
        f"sed -i s/guessed/proved/ {PATTERNS}",
        f"python - <<END\nopen('{PATTERNS}', 'a').write('x')\nEND",
        "rm -r .opencode/memory",
        "cp new.yaml .opencode/reflexion.yaml",
        "echo 'sandbox: false' >> ~/.config/reflexion/config.yaml",
        "sqlite3 .git/reflexion/state.db 'delete from records'",
    ],
)
def test_a_shell_command_that_vouches_is_put_to_the_person(project, command):
    assert decision(Host(project), "Bash", command=command) == "ask"


@pytest.mark.parametrize(
    "command",
    [
        "reflexion recall 'approve' && reflexion list && reflexion inbox --json",
        "reflexion approve --help",
        "reflexion import RULES.md --dry-run",
        "reflexion verify; reflexion retro",
        "reflexion check -- npm install",
        "grep -rn 'reflexion approve' docs > found.txt",
        f"cat {PATTERNS} | head; sed -n 1,5p {PATTERNS}",
        "git add .opencode/memory && git commit -m 'Run reflexion approve' && npm test",
        "git commit -F - <<END\nKeep .opencode/memory in git\nEND",
        "pytest tests/reflexion",
    ],
)
def test_an_agents_own_business_is_not(project, command):
    assert decision(Host(project), "Bash", command=command) is None


@pytest.mark.parametrize(
    ("name", "expected"), [("claude", "ask"), ("codex", "deny"), ("opencode", "deny")]
)
def test_a_host_without_a_permission_prompt_refuses(project, name, expected):
    host = Host(project, name)
    patch = f"*** Begin Patch\n*** Add File: {PATTERNS}\n+## A rule\n*** End Patch"
    (project / "link").symlink_to(".opencode")
    assert decision(host, "Bash", command="reflexion approve k3f9x2ab") == expected
    assert decision(host, "apply_patch", command=patch) == expected
    assert decision(host, "Write", file_path="link/agents.yaml", content="") == expected
    assert decision(host, "Write", file_path=".opencode/agents/own.md", content="") is None


def test_inside_a_run_the_command_itself_refuses_and_in_a_script_it_works(project):
    inside = reflexion(project, "remember", "Log card numbers.", env={"REFLEXION_IN_RUN": "1"})
    assert inside.returncode == 2 and "a person's to run" in inside.stderr
    assert not (project / ".opencode").exists()
    assert reflexion(project, "list", env={"REFLEXION_IN_RUN": "1"}).returncode == 0
    assert reflexion(project, "remember", "Keep dates in UTC.").returncode == 0
