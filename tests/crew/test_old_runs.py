import os
import time

import pytest
from support import write
from support.calc import attempts, crew

from crew import journal
from crew.journal import run_folders

DAY = 86_400


def add_runs(project, count, days_old=0, size=0):
    first = len(run_folders(project))
    for number in range(first, first + count):
        folder = project / f".opencode/memory/.local/runs/2020{number:04}-{number:08}"
        write(folder, {"events.jsonl": "", "build-0.log": b""})
        os.truncate(folder / "build-0.log", size)
        for path in folder.iterdir():
            os.utime(path, (time.time() - days_old * DAY,) * 2)
    return run_folders(project)[first:]


@pytest.mark.slow
def test_old_runs_go_when_a_run_starts_and_the_person_is_told(calc, model):
    add_runs(calc, 2, days_old=91)
    recent = add_runs(calc, 6, days_old=89)
    model.turns = attempts("a + b")
    events = []
    crew(calc, model, events=events)
    assert run_folders(calc)[:-1] == recent
    assert "size limit: 2" in events[0].text


def test_the_oldest_runs_go_past_the_size_limit(project):
    runs = add_runs(project, 10, size=journal.MAX_BYTES // 7)
    assert journal.remove_old_runs(project) == 3
    assert run_folders(project) == runs[3:]


def test_the_newest_runs_stay_whatever_their_age_and_size(project):
    runs = add_runs(project, 6, days_old=400, size=journal.MAX_BYTES)
    journal.remove_old_runs(project)
    assert run_folders(project) == runs[1:]
