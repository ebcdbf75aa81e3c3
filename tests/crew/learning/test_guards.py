"""A model offers a guard. Code keeps it if it fires on the mistake, and on nothing else."""

import pytest
from support import reflexion, write
from support.docs import add

from crew.learning.guards import tried_guard
from crew.workspace.snapshots import scratch_workspace

WRONG, FIXED = "stamp = int(time.time())", "stamp = clock.now()"


def guard_for(project, offered, *texts, **others):
    write(project, {"src/app/a.py": f"{FIXED}\n", **others})
    diff = f"--- a/src/app/a.py\n+++ b/src/app/a.py\n@@ -1 +1 @@\n-{WRONG}\n+{FIXED}\n"
    with scratch_workspace(project) as workspace:
        guard = tried_guard(workspace, diff, offered, *texts)
    return guard and guard.text


@pytest.mark.parametrize("offered", [r"time\.time\(", "time.time("])
def test_a_pattern_or_plain_code_becomes_a_guard(project, offered):
    assert guard_for(project, offered).endswith(r"time\.time\(` in `**/*.py`")


def test_it_holds_only_where_the_project_does_not_do_the_same(project):
    guard = guard_for(project, r"time\.time\(", **{"clock.py": "now = time.time()\n"})
    assert guard.endswith("in `src/**/*.py`")


@pytest.mark.parametrize("offered", ["", "sleep", "stamp", r"\bint\(", ".*", "(["])
def test_one_that_misses_the_mistake_or_stops_good_code_is_dropped(project, offered):
    assert guard_for(project, offered) is None


@pytest.mark.slow
def test_doctor_names_a_learned_guard_that_stops_ordinary_code(project):
    lesson = add(project, "Round prices.", "proved", guard=r"forbid `\bint\(` in `**/*.py`")
    add(project, "Keep money in cents.", guard=r"forbid `float\(`")  # a person's own choice
    done = reflexion(project, "doctor")
    assert done.returncode == 1 and done.stdout.count("stops ordinary code") == 1
    assert f"The guard of [{lesson.id}]" in done.stdout


def test_quoted_code_becomes_a_guard_only_if_the_fix_took_it_out(project):
    assert guard_for(project, "", "Use `clock.now()`.") is None
    guard = guard_for(project, "", "Use the clock.", "E1: `clock.now()`, not `time.time()`")
    assert guard.endswith(r"time\.time\(` in `**/*.py`")
