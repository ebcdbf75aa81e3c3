"""`reflexion run` with each real agent as its executor, and where it can be, as its model."""

import copy
import json
from pathlib import Path

import pytest
from support import REFLEXION, git, reflexion_json, write
from support.calc import CHECK, TASK, source
from support.real_hosts import MARKS, Aider, Claude, Codex
from support.real_hosts.namespace import ADDRESS
from support.scripted import Call, Failure, whole

pytestmark = MARKS
PLAN = {"lessons": [], "steps": ["Use the plus sign."], "kind": "change", "failures": "unclear"}
FIX = ("calc.py", "    return a - b", "    return a + b")


def run(host, answer, *flags):
    command = [REFLEXION, "--json", "run", TASK, "--check", CHECK, "--executor", host.name]
    return host.run([*command, *flags], answer)


def agent_that(*turns):
    """Plays a model that gives the plan when asked, and otherwise takes these turns."""
    steps = [step for turn in turns for step in (turn if isinstance(turn, list) else [turn])]

    def answer(request):
        if "JSON object of this schema" not in request.text:
            return steps.pop(0) if steps and request.tools else "I used the plus sign."
        fields = {"searches": [], "findings": []} if '"searches"' in request.text else PLAN
        if "StructuredOutput" in request.tools:
            return Call("StructuredOutput", fields)
        return json.dumps(fields)

    return answer


def edit_in_own_folder(host):
    """The host's edit, with a path that is relative to where it works."""
    elsewhere = copy.copy(host)
    elsewhere.project = Path()
    return elsewhere.edit(*FIX)


def test_it_does_a_whole_run_as_the_executor_and_the_model(host, calc, home):
    reflexion_json(calc, "remember", "Keep the changelog in reverse order of release.")
    write(home, {".claude/settings.json": '{"verbose": true}'})  # its JSON output is then a list
    write(calc, {"AGENTS.md": "Name things plainly.\n", "CLAUDE.md": "@AGENTS.md\n"})
    done = run(host, agent_that(edit_in_own_folder(host)), "--model", f"cli:{host.name}")
    assert done.returncode == 0, done.stdout + done.stderr
    finished = json.loads(done.stdout)
    assert finished["status"] == "green" and finished["tokens"] >= 110
    assert (calc / "calc.py").read_text() == source("a + b")
    plan, *_, last, review = [request for request in host.requests if TASK in request.text]
    assert not {"edit", "Edit", "bash", "shell", "Bash"} & plan.tools.keys()
    assert "Use the plus sign." in last.text
    assert "changelog in reverse" not in last.text  # the hooks stay quiet inside a run
    assert "Name things plainly." in review.text


def test_claude_code_works_through_a_list(set_up, calc, home):
    claude = set_up(Claude)
    reflexion_json(calc, "remember", "Keep the changelog in reverse order of release.")
    write(home, {"tasks.txt": TASK})
    words = ["run", "--tasks", str(home / "tasks.txt"), "--check", CHECK, "--model", "cli:claude"]
    done = claude.run([REFLEXION, "--json", *words], agent_that(edit_in_own_folder(claude)))
    assert done.returncode == 0, done.stdout + done.stderr
    assert git(calc, "show", f"{json.loads(done.stdout)['branch']}:calc.py") == source("a + b")
    assert (calc / "calc.py").read_text() == source("a - b")


def test_codex_has_git_in_the_copy_and_gets_no_more_trust_there(set_up, calc, home):
    codex = set_up(Codex)
    config = home / ".codex/config.toml"
    config.write_text(config.read_text().replace('"trusted"', '"untrusted"'))
    looks = codex.shell("git status --short; git log --format=subject:%s; git diff")
    remember = codex.mcp("remember", rule="Add numbers with the plus sign.")
    done = run(codex, agent_that(codex.edit(*FIX), looks, remember), "--model", "cli:codex")
    assert done.returncode == 0, done.stdout + done.stderr
    read = codex.requests[-1].text
    assert all(text in read for text in (" M calc.py", "subject:work", "-    return a - b"))
    assert "keeps the memory in this run" not in read


def test_what_codexs_commands_print_is_not_taken_for_its_own_words(set_up, calc):
    codex = set_up(Codex)
    write(calc, {"sample.log": '{"type":"error"}\nQUESTION: Go on?\n'})
    remember = codex.mcp("remember", rule="Add numbers with the plus sign.")
    answer = agent_that(codex.edit(*FIX), codex.shell("cat sample.log"), remember)
    done = run(codex, answer, "--model", "cli:codex")
    assert done.returncode == 0, done.stdout + done.stderr
    assert json.loads(done.stdout)["message"] == "I used the plus sign."
    assert "Go on?" in codex.requests[-1].text
    assert "keeps the memory in this run" in codex.requests[-1].text  # its server knows of the run


def test_claude_code_with_a_refused_key_ends_the_run(calc, home):
    claude = Claude(calc, home)
    claude.env["CLAUDE_CODE_MAX_RETRIES"] = "0"
    done = run(claude, lambda _: Failure(401, "bad key"), "--model", "cli:claude")
    assert done.returncode == 3 and "claude failed" in done.stderr


@pytest.fixture
def aider(calc, home):
    """aider, with a browser that notes what it is asked to open."""
    write(home, {"browser": f'#!/bin/sh\necho "$1" >>{home}/opened'})
    (home / "browser").chmod(0o755)
    host = Aider(calc, home)
    host.env["BROWSER"] = str(home / "browser")
    return host


def run_aider(aider, reply):
    def answer(request):
        return reply if request.body["model"] == "m" else json.dumps(PLAN)

    return run(aider, answer, "--model", "planner", "--base-url", f"{ADDRESS}/v1")


def test_aider_edits_and_leaves_nothing_else_behind(aider, calc, home):
    done = run_aider(aider, whole("calc.py", source("a + b")))
    assert done.returncode == 0, done.stdout + done.stderr
    changed = git(calc, "status", "--porcelain", "--ignored", "--", ".", ":!.opencode")
    assert changed == " M calc.py\n" and not (home / "opened").exists()


def test_aider_with_a_refused_key_ends_the_run_and_opens_no_page(aider, home):
    done = run_aider(aider, Failure(401, "bad key. See https://keys.example.invalid"))
    assert done.returncode == 3 and "AuthenticationError" in done.stderr
    assert not (home / "opened").exists()
