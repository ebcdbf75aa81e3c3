"""Wrong commands in past conversations."""

import json

import pytest
from support import ROOT, commit, git
from support.hosts import Host
from support.in_process import command, document

from crew.history import commands
from crew.history.events import Command
from crew.history.places import Place
from crew.learning.commands.endings import REACH, ran
from crew.learning.commands.known import known_for
from crew.learning.commands.series import wrong_commands
from memory_store.storage.inbox import MAX_SIGHTINGS, Inbox

WORKS_NOW = ("python other.py", 0, "ok")


def proposed(project):
    return document(project, "learn")["proposed"]


def test_a_wrong_command_is_proposed_once_with_its_evidence(host, project):
    host.converse("Start the app", *host.WRONG)
    host.converse(host.WRONG[0], ("ls", 0, "app.py"), host.WRONG[1])
    (proposal,) = proposed(project)
    assert (proposal["rule"], proposal["source"]) == (
        "Run `python3` in place of `python`.",
        "command",
    )
    assert ["command not found" in one["quote"] for one in proposal["evidence"]] == [True, True]
    assert [one.id for one in Inbox(project).waiting()] == [proposal["id"]]
    assert proposed(project) == []


def test_an_edit_between_or_another_conversation_teaches_nothing(host, project):
    failed, worked = host.WRONG
    host.converse(failed, "edit", worked, failed)
    host.converse(worked, failed, *[("ls", 0, "app.py")] * REACH, worked)
    assert proposed(project) == []


def test_a_form_that_has_ever_worked_is_dropped_whichever_host_saw_it(hosts, claude, project):
    hosts["opencode-1"].converse(WORKS_NOW)
    claude.converse(*claude.WRONG)
    assert proposed(project) == []


def test_a_waiting_one_is_dropped_once_its_form_works(claude, project):
    claude.converse(*claude.WRONG)
    assert len(proposed(project)) == 1
    claude.converse(("python app.py | tail", 0, claude.WRONG[0][2]))  # which only seems to work
    assert (proposed(project), len(Inbox(project).waiting())) == ([], 1)
    claude.converse(WORKS_NOW)
    assert (proposed(project), Inbox(project).waiting()) == ([], [])


@pytest.mark.slow
def test_what_a_hook_finds_is_replayed_on_the_past(claude, project):
    claude.converse(WORKS_NOW)
    hook = Host(project)
    for step in claude.WRONG:
        hook.ran(*step)
    assert [one.state for one in Inbox(project).proposals()] == ["outdated"]


@pytest.mark.parametrize(
    ("failed", "error", "worked", "rules"),
    [
        ("/tmp/shop serv", "Error: unknown command serv", "rm /tmp/shop", []),
        (
            "git show --no-stat",
            "fatal: unrecognized argument: --no-stat",
            "git show --format= -- shop/cart.py",
            [],
        ),
        (
            "gh pr diff 7 --stat",
            "unknown flag: --stat",
            "gh pr diff 7 --name-only",
            ["Run `gh pr diff --name-only` in place of `gh pr diff --stat`."],
        ),
    ],
)
def test_a_replacement_must_do_the_same_job(claude, project, failed, error, worked, rules):
    claude.converse((failed, 1, error), (worked, 0, "ok"))
    assert [one["rule"] for one in proposed(project)] == rules


def test_one_scripts_lesson_concerns_no_other_script(claude, project):
    error = "ModuleNotFoundError: No module named 'yaml'"
    claude.converse(("python seed.py", 1, error), ("uv run python seed.py", 0, "ok"), WORKS_NOW)
    assert len(proposed(project)) == 1
    commands = ("python seed.py --all", "python other.py")
    assert [len(known_for(one, str(project), str(project))) for one in commands] == [1, 0]


def test_a_declined_command_does_not_return(claude, project):
    claude.converse(*claude.WRONG)
    Inbox(project).change(proposed(project)[0]["id"], state="declined")
    claude.converse(*claude.WRONG)
    assert proposed(project) == []


def test_a_command_that_is_met_very_often_is_not_news_on_every_run(claude, project):
    for number in range(MAX_SIGHTINGS + 5):
        claude.converse(*claude.WRONG, folder=project / str(number))
    assert len(proposed(project)[0]["evidence"]) == MAX_SIGHTINGS
    assert proposed(project) == []


def test_no_secret_and_no_path_of_a_checkout_reaches_the_inbox(claude, project, tmp_path):
    commit(project)
    tree = tmp_path / "branch"
    git(project, "worktree", "add", "-q", str(tree))
    secret = "ghp_" + "a1B2c3D4e5F6" * 3
    error = f"{tree}/app.py: ModuleNotFoundError: No module named 'shop'"
    run = f"python3 {tree}/app.py --token {secret}"
    claude.converse((run, 1, error), (f"PYTHONPATH={tree}/src {run}", 0, "ok"), folder=tree)
    assert "PYTHONPATH=" in command(project, "learn")
    stored = repr(Inbox(project).proposals())
    assert secret not in stored
    assert str(tmp_path) not in stored


def test_the_policy_is_not_asked_about_ordinary_work(claude, project, monkeypatch):
    asked = []
    monkeypatch.setattr(commands, "wrong_commands", lambda *args: asked.append(args) or [])
    for number in range(30):
        claude.converse(
            (f"pytest tests/test_{number}.py", 1, "1 failed in 0.1s"),
            (f"grep -n total shop/{number}.py", 1, ""),
            ("pytest tests/test_other.py", 0, "1 passed in 0.1s"),
            "edit",
            (f"curl localhost/{number}", 7, "curl: (7) Failed to connect"),
            ("docker ps", 0, ""),
        )
    command(project, "learn")
    assert len(asked) == 3


@pytest.mark.slow
def test_what_is_passed_over_for_speed_would_have_taught_nothing(project):
    place = Place(str(project), str(project))
    taught = []
    for line in (ROOT / "benchmarks/commands/tuning.jsonl").read_text().splitlines():
        case = json.loads(line)
        pair = [(case["failed"], case["status"], case["output"]), (case["worked"], 0, "")]
        series = [ran(text, place.folder, status, output) for text, status, output in pair]
        if wrong_commands(series, place.root):
            finder = commands.CommandFinder()
            for at, step in enumerate(pair):
                finder.add(Command("", at, place, *step), "Codex")
            taught.append((case["failed"], bool(finder.proposals())))
    assert len(taught) > 50
    assert [failed for failed, is_found in taught if not is_found] == []
