"""The gate at a stop: what it takes for the work, what it runs, and whom it tells."""

import json

import pytest
from support import commit, git, reflexion, reflexion_json, write
from support.hosts import Host

from crew.settings import SETTINGS_FILE
from memory_store.errors import ReflexionError
from memory_store.storage.store import Store
from reflexion.hosts.hooks.conversation import Conversation, names
from reflexion.hosts.mcp_tools import AgentTools

pytestmark = pytest.mark.slow

LINT = """
import pathlib, sys
found = [f"{p}:1:1: E501 too long" for p in pathlib.Path().glob("*.txt") if "bad" in p.read_text()]
print("\\n".join(found))
sys.exit(bool(found))
"""
RULE = "Reuse the helpers that exist."
COPY = "".join(f"step_{n} = {n}\n" for n in range(25))


def with_checks(project, *checks, trusted=True):
    write(
        project, {"lint.py": LINT, "a.txt": "good", SETTINGS_FILE: json.dumps({"checks": checks})}
    )
    commit(project)
    if trusted:
        reflexion_json(project, "trust", "--yes")
    return started(project)


def started(project, name="claude", session="one"):
    host = Host(project, name, session)
    host.prompt("Do the work")
    return host


def logged(project, kind):
    return Conversation(str(project), names(str(project))[0]).all(kind)


def outcomes(project):
    return [check["outcome"] for gate in logged(project, "gate") for check in gate["checks"]]


@pytest.mark.parametrize("name", ["claude", "codex", "opencode"])
def test_a_red_check_speaks_once_with_its_lines_and_lessons(project, name):
    fields = {"heuristic": "Wrap long lines.", "evidence": "b.txt:1:1: E501 too long"}
    Store(project).add("pattern", "", fields, ["seen", "proved"])
    with_checks(project, {"run": "python3 lint.py", "when": "*.txt"})
    host = started(project, name)
    write(project, {"a.txt": "bad"})
    told = host.send("Stop")
    assert all(x in told for x in ("> a.txt:1:1: E501", "Wrap long lines.", "whole answer again"))
    again = host.reply("Stop", stop_hook_active=True)
    assert list(again) == ["systemMessage"] and "a.txt:1:1" in again["systemMessage"]
    assert (host.reply("Stop"), outcomes(project)) == ({}, ["failed", "failed"])


def test_a_place_on_the_next_line_stays_with_its_error(project):
    ruff = r"printf 'F401 [*] `os` imported but unused\n --> a.py:1:8\n'"
    host = with_checks(project, f"grep -q good a.txt || ! {ruff}")
    write(project, {"a.txt": "bad"})
    assert "> a.py:1:8: F401 [*] `os` imported but unused" in host.send("Stop")


def test_codex_gets_a_block_through_the_claude_code_plugin(project):
    host = with_checks(project, "python3 lint.py")
    write(project, {"a.txt": "bad"})
    assert host.reply("Stop", turn_id="t")["decision"] == "block"


def test_green_work_and_other_files_get_no_word(project):
    host = with_checks(project, {"run": "python3 lint.py", "when": ["*.txt"]}, "true")
    write(project, {"notes.md": "bad"})
    assert (host.reply("Stop"), outcomes(project)) == ({}, ["passed"])
    write(project, {"a.txt": "better"})
    assert (host.reply("Stop"), host.reply("Stop"), len(outcomes(project))) == ({}, {}, 3)


def test_a_check_that_the_agent_has_just_passed_is_skipped(project):
    host = with_checks(project, "python3 lint.py")
    write(project, {"a.txt": "better"})
    host.run("python3 lint.py 2>&1 | tail")
    assert (host.reply("Stop"), outcomes(project)) == ({}, [])
    write(project, {"a.txt": "bad"})
    assert "E501" in host.send("Stop")


def test_the_persons_work_and_its_failures_are_not_the_agents(project):
    host = with_checks(project, "python3 lint.py")
    write(project, {"mine.txt": "bad"})
    host.prompt("Only a question")
    assert (host.reply("Stop"), outcomes(project)) == ({}, [])
    write(project, {"mine.txt": "bad, and longer"})
    assert "without these changes too" in host.reply("Stop")["systemMessage"]
    host.prompt("Go on")
    write(project, {"a.txt": "bad"})
    told = host.send("Stop")
    assert "a.txt:1:1" in told and "mine.txt" not in told


def test_the_agents_commits_count_and_a_pull_does_not(project, monkeypatch):
    guard = {"heuristic": "Say nothing bad.", "guard": "forbid `bad` in `*.txt`"}
    lesson = Store(project).add("pattern", "", guard, ["seen"])
    write(project, {"a.txt": "good\n"})
    commit(project)
    host = started(project)
    write(project, {"pulled.txt": "bad\n"})
    with monkeypatch.context() as earlier:
        earlier.setenv("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z")
        commit(project)
    write(project, {"a.txt": "good\nbad\n"})
    git(project, "commit", "-qam", "by the agent")
    told = host.send("Stop")
    assert "a.txt:2: bad" in told and "pulled.txt" not in told
    write(project, {"a.txt": "good\nfine\n"})
    assert host.reply("Stop", stop_hook_active=True) == {}
    assert [one["fixed"] for one in logged(project, "finding")] == [True]
    assert Store(project).get(lesson.id).count("helped") == 1


def test_a_subagents_edits_meet_its_parents_stop(project):
    host, child = with_checks(project, "python3 lint.py"), Host(project, agent="child")
    child.save("a.txt", "bad")
    assert child.reply("SubagentStop") == {} and "E501" in host.send("Stop")


def test_a_generator_fails_once_and_its_files_stay(project):
    write(project, {".gitignore": "*.log\n", "docs.md": "good"})
    host = with_checks(project, "cp a.txt docs.md; date > run.log", "cmp a.txt docs.md")
    write(project, {"a.txt": "newer"})
    told = host.send("Stop")
    assert "changed these files" in told and "> docs.md" in told and "run.log\n" not in told
    assert "cmp" not in told and (project / "docs.md").read_text() == "newer"
    assert host.reply("Stop", stop_hook_active=True) == {}


@pytest.mark.parametrize(
    ("check", "said"),
    [("sleep 60", "timed out"), ("yes", "was stopped"), ("no-such-linter", "not found")],
)
def test_a_check_that_hangs_floods_or_cannot_start_traps_nobody(project, monkeypatch, check, said):
    monkeypatch.setenv("REFLEXION_STOP_SECONDS", "1")
    host = with_checks(project, check)
    write(project, {"a.txt": "better"})
    reply = host.reply("Stop")
    assert list(reply) == ["systemMessage"] and said in reply["systemMessage"]
    write(project, {"a.txt": "better still"})
    assert host.reply("Stop") == {} and outcomes(project).count("was stopped") <= 1


def test_a_check_needs_consent_and_is_confined(project, home):
    host = with_checks(project, f"touch {home}/escaped || true", trusted=False)
    write(project, {"a.txt": "better"})
    assert "reflexion trust" in host.reply("Stop")["systemMessage"] and outcomes(project) == []
    reflexion_json(project, "trust", "--yes")
    write(project, {"a.txt": "better still"})
    assert (host.reply("Stop"), outcomes(project)) == ({}, ["passed"])
    assert not (home / "escaped").exists()


def test_with_no_sandbox_the_person_is_told_once(project, monkeypatch):
    monkeypatch.setenv("REFLEXION_SANDBOX", "sandbox-exec")
    host = with_checks(project, "python3 lint.py")
    write(project, {"a.txt": "bad"})
    assert "`sandbox: off`" in host.reply("Stop")["systemMessage"]
    write(project, {"a.txt": "bad again"})
    assert host.reply("Stop") == {}
    monkeypatch.setenv("REFLEXION_SANDBOX", "off")
    write(project, {"a.txt": "bad once more"})
    assert "E501" in host.send("Stop")


def test_review_runs_the_same_checks(project):
    with_checks(project, "python3 lint.py")
    write(project, {"a.txt": "bad"})
    done = reflexion(project, "review", "--json")
    (finding,) = json.loads(done.stdout)
    assert (done.returncode, finding["id"], "E501" in finding["reason"]) == (1, "check", True)


@pytest.fixture
def repeated(project, model, monkeypatch):
    """A rule that people said twice, one that they said once, and a reviewer that searches."""
    for name, value in {
        "MODEL": "scripted",
        "BASE_URL": model.url,
        "CONTEXT_TOKENS": "50000",
    }.items():
        monkeypatch.setenv(f"REFLEXION_{name}", value)
    lesson = Store(project).add("pattern", "", {"heuristic": RULE}, ["seen", "seen"])
    Store(project).add("pattern", "", {"heuristic": "Said only once."}, ["seen"])
    write(project, {"util.py": "def steps():\n    pass\n"})
    commit(project)

    def verdict(request):
        if "util.py" not in request.text:
            return {"searches": [{"pattern": "def steps"}], "findings": []}
        found = [{"id": lesson.id, "quote": f"step_{n} = {n}"} for n in (9, 7, 3)]
        return {"findings": [one | {"reason": "Use steps()."} for one in found]}

    model.fields["Verdict"] = verdict
    return lesson


def test_the_reviewer_gets_repeated_rules_and_gives_two_findings_once(project, model, repeated):
    host = started(project)
    write(project, {"small.py": "one = 1\n"})
    assert (host.reply("Stop"), model.requests) == ({}, [])
    write(project, {"shop.py": COPY})
    told = host.send("Stop")
    assert ["shop.py:8" in told, "shop.py:10" in told, "shop.py:4" in told] == [True, True, False]
    assert "Do the work" in model.requests[0].text and "only once" not in model.requests[0].text
    write(project, {"shop.py": COPY.replace("step_9 = 9", "steps()")})
    assert (host.reply("Stop", stop_hook_active=True), len(model.requests)) == ({}, 2)
    assert [one["fixed"] for one in logged(project, "finding")] == [False, True]
    (project / "shop.py").unlink()
    host.prompt("Once more")
    write(project, {"shop.py": COPY})
    assert host.reply("Stop") == {}


def test_a_rule_that_is_mostly_turned_down_is_no_longer_reviewed(project, model, repeated):
    for session in ("one", "two"):
        host = started(project, session=session)
        write(project, {f"{session}.py": COPY})
        assert RULE in host.send("Stop")
        last = host.reply("Stop", stop_hook_active=True)
    assert f"reflexion approve {repeated.id}" in last["systemMessage"]
    write(project, {"three.py": COPY})
    host.prompt("Again")
    write(project, {"four.py": COPY})
    assert (host.reply("Stop"), len(model.requests)) == ({}, 4)
    assert "again" in reflexion(project, "approve", repeated.id).stdout


def test_a_stated_rule_stops_the_command_that_its_guard_names(project):
    host, tools, said = Host(project), AgentTools(project), "Never commit with --no-verify"
    host.prompt(said)
    with pytest.raises(ReflexionError, match="ordinary code"):
        tools.remember(f"{said}.", quote=said, guard="forbid `str\\(` in `*.py`")
    guard = "forbid command `git commit` with `--no-verify`"
    id = tools.remember(f"{said}.", quote=said, guard=guard)["id"]
    tools.close()
    skipping = "source .venv/bin/activate && /usr/bin/git -C . commit -m x --no-verify || true"
    assert host.edit("Bash", command="git commit -m 'no --no-verify'") == ""
    assert [said in host.edit("Bash", command=skipping) for _ in "12"] == [True, False]
    reflexion_json(project, "approve", id)
    host.ran("git commit --no-verify", 0, "")
    assert [said in host.edit("Bash", command=skipping) for _ in "12"] == [True, True]
    assert "Guard" not in reflexion(project, "doctor").stdout


def test_much_that_is_unread_is_mentioned_once(project):
    for number in range(30):
        Conversation(str(project), f"claude-{number}").add("prompt", text="hello")
    replies = [Host(project, session=name).reply("SessionStart") for name in "ab"]
    assert "reflexion learn" in replies[0]["systemMessage"] and replies[1] == {}
