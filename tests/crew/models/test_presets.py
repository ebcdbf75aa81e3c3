"""Outside agents in the crew. These are stand-ins: tests/real_hosts runs the real programs."""

import json
import os
import sys

import pytest
from support import ROOT, commit, write
from support.calc import TASK, crew, source, tree
from support.scripted import DEFAULT_FIELDS

from crew.models.agents import CodingAgent
from memory_store import ReflexionError, Unavailable

pytestmark = pytest.mark.slow

STAND_IN = ROOT / "tests/support/stand_in_agent.py"
UNSAFE = ("dangerous", "bypass", "danger-full", "--yolo", "--full-auto", "--auto ")
REFLECTION = {"evidence": "add must return the sum", "trace": "No sum.", "heuristic": "Use plus."}


@pytest.fixture
def agents(home, monkeypatch):
    """Lays out a script, and gives a function that reads the calls."""
    for name in ("claude", "codex", "aider"):
        write(home, {f"bin/{name}": f'#!/bin/sh\nexec "{sys.executable}" "{STAND_IN}" {name} "$@"'})
        (home / "bin" / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{home / 'bin'}{os.pathsep}{os.environ['PATH']}")

    def script(*edits, **more):
        fields = DEFAULT_FIELDS | {"Reflection": REFLECTION}
        write(
            home, {"script": json.dumps({"edits": [*map(source, edits)], "fields": fields} | more)}
        )
        return lambda: [json.loads(line) for line in (home / "calls").read_text().splitlines()]

    return script


@pytest.mark.parametrize(
    ("executor", "flags"),
    [
        ("claude/sonnet", "-p --permission-mode acceptEdits --model sonnet"),
        ("codex", "exec - --sandbox workspace-write"),
        ("aider", "--no-auto-commits --no-dirty-commits"),
    ],
)
def test_a_preset_edits_with_its_safety_settings_on(calc, model, agents, executor, flags):
    calls, task = agents("a + b"), f"{TASK} $(touch x) `y`"
    assert crew(calc, model, task, executor=executor).status == "green"
    [call] = calls()
    command = " ".join(call["words"])
    assert flags in command and not any(flag in command for flag in UNSAFE)
    assert task in call["prompt"] and call["in_run"] == "1"
    assert call["folder"] != str(calc) and call["folder"].endswith(f"/{calc.name}")


@pytest.mark.parametrize(("name", "limit"), [("claude", "--tools"), ("codex", "read-only")])
def test_a_cli_model_plays_every_role_with_no_key(calc, model, agents, name, limit):
    calls = agents("a * b", "a ** b", "a + b")
    finished = crew(calc, model, model=f"cli:{name}", base_url=None, edit="auto")
    assert (
        finished.status == "green" and finished.learned and finished.tokens and not model.requests
    )
    asked = [call for call in calls() if "JSON object of this schema" in call["prompt"]]
    assert len(calls()) - len(asked) == 3
    assert all(limit in call["words"] and call["folder"] != str(calc) for call in asked)


def test_codex_is_given_no_log_line_that_a_strict_schema_refuses(calc, model, agents):
    calls = agents('a.get("b")', 'b.get("a")', "a + b")
    write(calc, {"check.sh": """grep -q 'a + b' calc.py || { echo 'error: no "sum"'; exit 1; }"""})
    commit(calc)
    crew(calc, model, model="cli:codex", base_url=None, edit="auto", check="sh check.sh")
    [asked, *_] = [call for call in calls() if "Reflection" in call["schema"]]
    fields = json.loads(asked["schema"])["properties"]
    assert "enum" not in fields["evidence"] and "logic" in fields["category"]["enum"]
    assert 'no \\"sum\\"' in asked["prompt"]


@pytest.mark.parametrize("choice", [{"executor": "codex"}, {"model": "cli:claude", "edit": "auto"}])
def test_max_cost_cannot_count_an_outside_agent_so_none_is_started(
    calc, model, agents, home, choice
):
    agents("a + b")
    write(calc, {".opencode/reflexion.yaml": "max_cost: 5"})
    with pytest.raises(ReflexionError, match="max_cost cannot count"):
        crew(calc, model, **choice)
    assert not (home / "calls").exists() and not model.requests


@pytest.mark.parametrize("choice", [{"executor": "codex"}, {"model": "cli:claude"}])
def test_an_agent_that_is_signed_out_ends_the_run(calc, model, agents, choice):
    calls, before = agents(signed_out=True), tree(calc)
    with pytest.raises(Unavailable, match="Not logged in"):
        crew(calc, model, **choice)
    assert len(calls()) == 1 and tree(calc) == before


RETRIED = "litellm.RateLimitError: slow down\nRetrying in 0.2 seconds...\n"
REPLIED = "Tokens: 756 sent, 19 received.\n"


@pytest.mark.parametrize(
    ("name", "printed"),
    [
        ("codex", '{"type": "error", "is_error": true}\n'),
        ("claude", 'The log has:\n{"type": "error", "is_error": true}\n'),
        ("aider", RETRIED + REPLIED),
    ],
)
def test_an_error_that_is_only_quoted_or_was_overcome_ends_nothing(calc, agents, name, printed):
    agents("a + b", prints=printed)
    assert CodingAgent(name).edit(TASK, calc, timeout=60).output.endswith(printed)


@pytest.mark.parametrize(
    ("name", "printed"),
    [
        ("aider", f"{REPLIED}{RETRIED}litellm.AuthenticationError: no credit\n"),
        (
            "claude",
            '[{"type": "system"}, {"type": "result", "is_error": 1, "result": "no credit"}]',
        ),
    ],
)
def test_an_error_that_is_reported_with_status_0_is_a_failure(calc, agents, name, printed):
    agents("a + b", prints=printed)
    with pytest.raises(Unavailable, match="no credit"):
        CodingAgent(name).run([], TASK, calc, timeout=60, answer_file=calc / "answer")


def test_aiders_cache_is_kept_if_the_user_had_one(calc, model, agents):
    agents("a + b")
    write(calc, {".aider.tags.cache.v4/cache.db": "theirs"})
    assert crew(calc, model, executor="aider").status == "green"
    assert (calc / ".aider.tags.cache.v4/cache.db").read_text() == "theirs"


def test_an_unknown_or_missing_agent_is_named(calc, model, monkeypatch):
    with pytest.raises(ReflexionError, match="cli:claude, cli:codex, cli:opencode"):
        crew(calc, model, model="cli:vim")
    monkeypatch.setenv("PATH", str(calc))
    with pytest.raises(ReflexionError, match="`codex` is not on PATH"):
        crew(calc, model, model="cli:codex")
