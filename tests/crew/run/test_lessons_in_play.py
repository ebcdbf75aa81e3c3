"""Guards and outcomes: a mistake is made once, proven, guarded, and then stopped."""

import pytest
from support import reflexion_json, write
from support.calc import attempts, crew, source
from support.scripted import call, whole

from crew.learning.guards import tried_guard
from crew.workspace.snapshots import scratch_workspace
from memory_store import Memory

pytestmark = pytest.mark.slow

RULE = "Read the time through `clock.now()`, never `time.time()`."
CHECK = "python -S check.py"
PROJECT = {
    "clock.py": "import time\n\n\ndef now():\n    return time.time()\n",
    "app/start.py": "",
    "app/stop.py": "",
    "check.py": "import glob\n"
    "for name in sorted(glob.glob('app/*.py')):\n"
    "    if 'time.time' in open(name).read():\n"
    "        raise RuntimeError('the wall clock cannot be frozen in tests')\n"
    "    compile(open(name).read(), name, 'exec')\n",
}


def mistake(name, n=0):
    return whole(f"app/{name}.py", f"import time\n{name} = time.time() + {n}\n")


def fix(name):
    return whole(f"app/{name}.py", f"import clock\n{name} = clock.now()\n")


def only_pattern(project):
    with Memory(project) as memory:
        (pattern,) = [lesson for lesson in memory.lessons() if lesson.kind == "pattern"]
    return pattern


@pytest.fixture
def taught(project, model):
    write(project, PROJECT)
    model.turns = [mistake("start"), mistake("start", 1), fix("start")]
    model.fields["Distilled"] = {"heuristic": RULE, "title": "Wall clock", "forbid": "("}
    assert crew(project, model, "Fill in app/start.py", check=CHECK).learned
    model.requests.clear()
    return project


def follow_up(project, model, *turns, **options):
    write(project, {"app/stop.py": ""})
    model.turns = list(turns)
    return crew(project, model, "Fill in app/stop.py", check=CHECK, **options)


def test_a_mistake_made_once_is_stopped_before_the_build(taught, model):
    lesson = only_pattern(taught)
    assert lesson.fields["guard"] == r"forbid `\btime\.time\(` in `app/**/*.py`"
    end = follow_up(taught, model, mistake("stop"), fix("stop"))
    assert [(a["build"], a["guards"]) for a in end.attempts] == [(None, [lesson.id]), (1, [])]
    assert RULE in model.asked()[1].text and "+start = clock.now()" in model.asked()[1].text
    assert (only_pattern(taught).count("helped"), only_pattern(taught).recurrence) == (1, 2)
    write(taught, {"app/mine.py": "x = time.time()\n"})
    assert [f["path"] for f in reflexion_json(taught, "guard", status=1)] == ["app/mine.py"]


def test_a_guard_that_cannot_be_satisfied_leaves_it_to_the_build(taught, model):
    model.turns = [mistake("stop")]
    end = crew(taught, model, "Fill in app/stop.py", check="true")
    assert (end.status, [a["build"] for a in end.attempts]) == ("green", [None, None, 1])


def test_an_edit_that_a_guard_stopped_is_still_built_before_green(taught, model):
    stopped = call("write_file", path="app/stop.py", content="x = time.time()\n")
    end = follow_up(taught, model, call("run_check"), stopped, "Done.", edit="auto", max_attempts=3)
    assert (end.status, end.attempts[-1]["build"]) == ("unsolved", 1)


def test_a_recall_by_error_brings_the_fix_from_last_time(taught, model):
    end = follow_up(taught, model, mistake("stop"), fix("stop"), guards=False)
    assert end.recalled == [only_pattern(taught).id]
    assert "+start = clock.now()" in model.asked()[1].text
    assert only_pattern(taught).count("helped") == 1


def test_a_lesson_that_keeps_missing_leaves_the_docs(taught, model):
    model.fields["PlanWithLessons"] = {"lessons": [1]}
    for _ in range(3):
        assert "clock.now" in (taught / "CONTRIBUTING.md").read_text()
        follow_up(taught, model, mistake("stop"), fix("stop"), guards=False)
    assert only_pattern(taught).count("missed") == 3
    assert "clock.now" not in (taught / "CONTRIBUTING.md").read_text()


def test_passing_runs_are_no_evidence_for_a_lesson_that_the_plan_names(calc, model):
    with Memory(calc) as memory:
        memory.remember("Add with the plus sign.", context="`calc.py`")
    model.fields["PlanWithLessons"] = {"lessons": [1], "steps": ["Add with the plus sign."]}
    model.turns = attempts("a + b")
    for _ in range(4):
        write(calc, {"calc.py": source("a - b")})
        assert crew(calc, model, check="true").learned == []
    lesson = only_pattern(calc)
    assert (lesson.recurrence, lesson.count("helped"), lesson.status) == (1, 0, "proven")


def test_an_unrelated_failure_blames_no_lesson(calc, model):
    with Memory(calc) as memory:
        memory.remember("Close every cursor.", failure="OperationalError: database is locked")
        memory.remember(
            "Quote paths.", failure="FileNotFoundError: no such file", context="`calc.py`"
        )
        memory.remember("Pin the locale.", failure="UnicodeDecodeError: bad byte")
    model.fields["PlanWithLessons"] = {"lessons": [1, 2, 3]}
    model.turns = attempts("a + bb")
    assert len(crew(calc, model, max_attempts=1).recalled) == 3
    assert "missed" not in (calc / ".opencode/memory/patterns.md").read_text()


def test_the_model_judges_whether_a_lesson_restates_a_near_one(taught, model):
    model.fields["Distilled"] = {
        "heuristic": "Timestamps come from the clock module, so tests can freeze time."
    }
    model.fields["Repeat"] = {"same_as": 1}
    end = follow_up(taught, model, mistake("stop"), mistake("stop", 1), fix("stop"), guards=False)
    assert end.learned == [only_pattern(taught).id] and only_pattern(taught).recurrence == 2


@pytest.mark.parametrize(
    ("proposed", "elsewhere", "kept"),
    [
        (r"\* 1\.2", "", r"\* 1\.2"),
        ("price", "", None),  # also fires on the fixed version
        ("discount", "", None),  # silent on the failing version
        (r"\* 1\.2", "total = net * 1.2\n", None),  # fires on existing code
        ("(a+)+(?=b)", "", None),
    ],
)
def test_a_proposed_guard_is_kept_only_if_it_passes_its_own_test(
    project, proposed, elsewhere, kept
):
    write(project, {"a.py": "gross = price * 1.2\n", "b.py": elsewhere})
    with scratch_workspace(project) as workspace:
        red = workspace.snapshot()
        write(project, {"a.py": "gross = price * VAT\n"})
        guard = tried_guard(workspace, workspace.diff(red, workspace.snapshot()), proposed)
    assert (guard and guard.pattern) == kept
