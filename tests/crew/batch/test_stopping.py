"""Ctrl-C, kills, outages and caps: nothing is done twice, or lost."""

import os
import signal
import threading
import time

import pytest
from support import configure, eventually, git, reflexion, reflexion_json
from support.modules import (
    NEW,
    agent,
    batch,
    each,
    file_of,
    lay_out,
    names,
    on_branch,
    openings,
    put,
    start,
    statuses,
    subjects,
    turn_of,
)
from support.scripted import Failure

from crew.batch.ledger import Ledger, batch_folders

pytestmark = pytest.mark.slow


def ledger_of(project):
    return Ledger(eventually(lambda: batch_folders(project))[-1])


def test_every_task_lands_exactly_once_through_three_kills(project, model):
    lay_out(project, 12)
    model.turns = agent()
    words = each(model, "--jobs", "3")
    for landed in (1, 4, 8):
        process = start(project, *words)
        eventually(lambda n=landed: len(ledger_of(project).having("green")) >= n)
        process.kill()
        process.communicate()
        words = ["continue"]

    done = reflexion_json(project, "continue")

    assert sorted(line.split()[-1] for line in subjects(project, done)) == names(12)
    assert len({task["commit"] for task in done["tasks"]}) == 12
    assert len(git(project, "worktree", "list").splitlines()) == 1


def test_the_branch_outranks_a_log_that_has_lost_its_end(project, model):
    lay_out(project, 2)
    model.turns = agent()
    done = batch(project, model)
    log = ledger_of(project).folder / "events.jsonl"
    log.write_bytes(log.read_bytes().partition(b'"status": "green"')[0])
    asked = len(model.requests)

    again = reflexion_json(project, "continue")

    assert [x["commit"] for x in again["tasks"]] == [x["commit"] for x in done["tasks"]]
    assert len(model.requests) == asked


@pytest.mark.parametrize("how", ["SIGINT", "SIGKILL", "the worker dies"])
def test_work_that_was_broken_off_is_taken_up(project, model, how):
    lay_out(project, 2)
    halfway, go_on = threading.Event(), threading.Event()

    def turns(name, request):
        if name == "src/m002.py" and not halfway.is_set():
            if turn_of(request):
                halfway.set()
                go_on.wait(120)
            return [put("half.txt")]
        return [put(name)]

    model.turns = agent(turns)
    process = start(project, *each(model))
    assert halfway.wait(120)
    if how == "the worker dies":
        assert "still running" in reflexion(project, "continue").stderr
        os.kill(ledger_of(project).tasks[1].worker, signal.SIGKILL)
    else:
        process.send_signal(getattr(signal, how))
    process.communicate()
    go_on.set()
    assert process.returncode == {"SIGINT": 130, "SIGKILL": -9}.get(how, 0)

    done = reflexion_json(project, "continue")

    assert on_branch(project, done, "half.txt") == NEW
    assert [*map(file_of, openings(model))] == ["src/m001.py", "src/m002.py", "src/m002.py"]


def test_uninstall_removes_the_worktree_of_a_killed_batch(project, model):
    lay_out(project, 1)
    reached, go_on = threading.Event(), threading.Event()
    model.turns = agent(lambda *_: reached.set() or (go_on.wait(120) and ["Done."]))
    process = start(project, *each(model))
    assert reached.wait(120)
    assert "still running" in reflexion(project, "uninstall", "--yes").stderr
    process.kill()
    process.communicate()
    go_on.set()
    branch = ledger_of(project).plan.branch
    assert f"the branch {branch}" in reflexion_json(project, "uninstall", "--yes")["kept"]
    assert len(git(project, "worktree", "list").splitlines()) == 1


def test_an_outage_stops_the_batch_and_fails_no_task(project, model):
    lay_out(project, 3)
    model.turns = agent(lambda name, _: [Failure(503) if name == "src/m002.py" else put(name)])
    assert statuses(batch(project, model, status=3)) == ["green", "waiting", "waiting"]
    model.turns = agent()
    assert statuses(reflexion_json(project, "continue")) == 3 * ["green"]


def test_max_cost_holds_for_the_whole_batch_and_over_continue(project, model, monkeypatch):
    lay_out(project, 3)
    monkeypatch.setenv("REFLEXION_INPUT_PRICE", "10000")  # so a request costs a dollar
    monkeypatch.setenv("REFLEXION_OUTPUT_PRICE", "0")
    configure(project, {".opencode/reflexion.yaml": "max_cost: 5\n"})  # which is not committed
    model.turns = agent()

    done = batch(project, model, status=1)

    assert (done["cost"], statuses(done)) == (5, ["green", "waiting", "waiting"])
    assert "cap of $5" in reflexion_json(project, "continue", status=1)["stopped"]
    assert len(model.requests) == 5
    configure(project, {".opencode/reflexion.yaml": "max_cost: 50\n"})
    assert statuses(reflexion_json(project, "continue")) == 3 * ["green"]
    assert ".opencode" not in git(project, "ls-tree", "-r", done["branch"])


def test_one_tasks_rate_limit_holds_the_others_back(project, model):
    lay_out(project, 3)
    both, times = threading.Barrier(2), {}

    def turns(name, request):
        if name == "src/m002.py" and "limited" not in times:
            both.wait(120)
            times["limited"] = time.time()
            return [Failure(429, headers={"retry-after": "4"})]
        if name == "src/m003.py" and not turn_of(request):
            both.wait(120)
            eventually(lambda: ledger_of(project).paused_until)
        elif name == "src/m003.py":
            times["other"] = time.time()
        return [put(name)]

    model.turns = agent(turns)
    assert statuses(batch(project, model, "--jobs", "2")) == 3 * ["green"]
    assert times["other"] >= times["limited"] + 4


def test_continue_takes_a_later_run_before_the_batch(project, model):
    lay_out(project, 1)
    model.turns = agent()
    done = batch(project, model)
    reflexion_json(project, "run", "Modernise src/m001.py.", "--check", "true", *model.flags)
    assert "is done. To follow it up" in reflexion(project, "continue").stderr
    assert reflexion_json(project, "continue", "--batch", done["batch"])["tasks"] == done["tasks"]
