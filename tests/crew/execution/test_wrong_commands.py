"""Wrong commands in a run: learned from the agent's commands and the check, with no model."""

import pytest
from support import commit, reflexion, write
from support.calc import CHECK, FIX, TASK, agent, source
from support.scripted import call

from crew import events, run_task
from memory_store.migrations.json_inbox import FILE as INBOX_FILE
from memory_store.storage.inbox import Inbox
from memory_store.storage.store import Store

pytestmark = pytest.mark.slow

FAILS, WORKS = "python9 report.py", "python report.py"
STOPPED = "The command was not run"


def run(command):
    return call("run_command", command=command)


@pytest.fixture
def calc(calc):
    write(calc, {"report.py": "print('the report')\n"})
    commit(calc)
    return calc


@pytest.fixture
def proposal(calc, model):
    """What an earlier run has learned. Its work is taken out again, and its requests forgotten."""
    agent(calc, model, run(FAILS), run(WORKS), FIX, allow=True)
    write(calc, {"calc.py": source("a - b")})
    model.requests.clear()
    (found,) = Inbox(calc).waiting()
    return found


def results(model):
    """What the agent was told after each of its calls."""
    return [request.last for request in model.asked()[1:]]


def notes(seen):
    return [event.text for event in seen if isinstance(event, events.Noted)]


def install(folder, name, monkeypatch):
    write(folder, {name: '#!/bin/sh\nexec python "$@"\n'})
    (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(folder), prepend=":")


def test_a_failure_and_its_replacement_reach_the_inbox_and_the_terminal(calc, model):
    model.turns = [run(FAILS), run(WORKS), FIX, "Done."]
    done = reflexion(calc, "run", TASK, "--check", CHECK, "--yes", *model.flags)
    (proposal,) = Inbox(calc).waiting()
    assert (done.returncode, proposal.source, Store(calc).lessons()) == (0, "command", [])
    (line,) = [line for line in done.stderr.splitlines() if "`reflexion inbox`" in line]
    assert proposal.rule in line
    assert {request.name for request in model.requests} == {"Plan", ""}


def test_a_later_run_is_stopped_once_without_asking_the_person_and_may_insist(
    calc, model, proposal
):
    asked = []

    def allow(command):
        asked.append(len(model.asked()))
        return True

    again = run("python9 other.py")
    model.turns = [again, again, again, FIX, "Done."]
    run_task(calc, TASK, allow=allow, check=CHECK, model="scripted", base_url=model.url)
    stop, *insisted = results(model)[:3]
    assert STOPPED in stop
    assert f"> [{proposal.id}] {proposal.rule}" in stop
    assert "the report" not in stop  # what worked is shown, and not run
    assert all("Exit status 127" in result for result in insisted)
    assert asked == [2, 3]


def test_a_command_with_a_second_way_behind_it_is_not_stopped(calc, model, proposal):
    agent(calc, model, run(f"{FAILS} || {WORKS}"), FIX, allow=True)
    assert "the report" in results(model)[0]
    assert Inbox(calc).waiting() == [proposal]


def test_a_failing_form_that_works_is_silenced(calc, model, proposal, tmp_path, monkeypatch):
    install(tmp_path / "bin", "python9", monkeypatch)
    seen = []
    agent(calc, model, run(FAILS), run(FAILS), FIX, allow=True, events=seen)
    assert Inbox(calc).get(proposal.id).state == "outdated"
    assert any(note.startswith(f"Silenced [{proposal.id}]") for note in notes(seen))


def test_the_check_is_never_stopped(calc, model, proposal, tmp_path, monkeypatch):
    write(tmp_path, {"bin/python9": "#!/bin/sh\necho 'Error: it is broken'; exit 1\n"})
    (tmp_path / "bin/python9").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=":")
    end = agent(calc, model, FIX, run(FAILS), check=FAILS)
    assert end.builds == 1
    assert not any(STOPPED in result for result in results(model))


@pytest.mark.parametrize("editing", [FIX, run("echo 'x = 1' >> calc.py")], ids=["tool", "shell"])
def test_an_edit_starts_the_series_afresh(calc, model, editing):
    agent(calc, model, run(FAILS), editing, run(WORKS), allow=True)
    assert "the report" in results(model)[2]
    assert Inbox(calc).proposals() == []


def test_a_replacement_may_write_files(calc, model):
    write(calc, {"report.py": "open('report.txt', 'w').write('done')\n"})
    agent(calc, model, run(FAILS), run(WORKS), FIX, allow=True)
    assert len(Inbox(calc).waiting()) == 1


def test_a_failed_check_counts_as_a_failure(calc, model):
    needs_a_setting = (
        "import os, sys\nsys.exit(0 if 'APP_ENV' in os.environ else 'Error: APP_ENV is not set')\n"
    )
    write(calc, {"report.py": needs_a_setting})
    agent(calc, model, run(f"APP_ENV=test {WORKS}"), check=WORKS, allow=True)
    (proposal,) = Inbox(calc).waiting()
    assert "APP_ENV" in proposal.rule


def test_the_check_can_be_the_replacement_though_it_is_not_run_again(calc, model):
    write(calc, {"calc.py": source("a + b")})
    agent(calc, model, run(CHECK.replace("python", "python9")), run(CHECK), allow=True)
    assert "not run again" in results(model)[1]
    assert len(Inbox(calc).waiting()) == 1


def test_a_replacement_that_was_stopped_at_the_time_limit_has_not_worked(calc, model):
    write(calc, {"report.py": "import time\nprint('1 passed', flush=True)\ntime.sleep(600)\n"})
    agent(calc, model, run(FAILS), run(WORKS), FIX, allow=True, timeout=3)
    assert "It was stopped" in results(model)[1]
    assert Inbox(calc).proposals() == []


def test_no_secret_reaches_the_inbox(calc, model):
    token = "ghp_" + "a1B2" * 9
    agent(calc, model, run(f"{FAILS} {token}"), run(f"{WORKS} {token}"), FIX, allow=True)
    assert Inbox(calc).waiting()
    assert token.encode() not in (calc / ".git/reflexion/state.db").read_bytes()


def test_without_memory_nothing_is_stopped_or_noted(calc, model, proposal):
    other = [run("python8 report.py"), run(WORKS)]
    agent(calc, model, run(FAILS), *other, FIX, allow=True, memory=False)
    assert "Exit status 127" in results(model)[0]
    assert Inbox(calc).proposals() == [proposal]


def test_a_broken_inbox_is_named_once_and_the_run_goes_on(calc, model):
    write(calc, {INBOX_FILE: "{"})
    seen = []
    end = agent(calc, model, run(FAILS), run(WORKS), FIX, allow=True, events=seen)
    assert end.status == "green"
    assert len([note for note in notes(seen) if "cannot be read" in note]) == 1
