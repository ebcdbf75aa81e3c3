"""Personal lessons: they reach every project's agents with a label, and never a repository."""

import json
import stat
import subprocess
import sys
from pathlib import Path

import pytest
from support import commit, eventually, git, reflexion, reflexion_json, write
from support.calc import attempts, crew
from support.hosts import Host, over_mcp

from crew import events
from crew.execution.brief import Brief
from crew.run.planning import _standing_rules
from memory_store import Lesson, Memory
from memory_store.config import config_path
from memory_store.lesson import OWN_LESSONS_WIN
from memory_store.memory import personal_memory
from memory_store.root import personal_root
from memory_store.service import client
from memory_store.storage.personal import personal_folder
from memory_store.storage.store import Store
from reflexion.cli.event_lines import lines_of
from reflexion.hosts.hooks import sources

SHORT = "Keep answers short."
DATES = "Use timezone-aware datetimes everywhere."
ERROR = "TypeError: can't compare offset-naive and offset-aware datetimes"
PATTERNS = ".opencode/memory/patterns.md"


def add(folder, rule, *names, **fields):
    return Store(folder).add("pattern", "", {"heuristic": rule, **fields}, ["seen", *names])


def asked(project, **request):
    """The rule and origin of each lesson that a hook is given."""
    found = sources.ask(str(project), **request)["lessons"]
    return [(lesson["rule"], lesson.get("origin")) for lesson in found]


@pytest.fixture
def personal():
    return personal_folder()


@pytest.mark.slow
def test_the_commands_keep_list_show_and_recall_one_outside_the_repository(project):
    kept = reflexion_json(project, "remember", DATES, "--failure", ERROR, "--personal")
    assert stat.S_IMODE(Path(personal_root()).stat().st_mode) == 0o700
    assert reflexion_json(project, "list") == []
    [listed] = reflexion_json(project, "list", "--personal")
    shown = reflexion_json(project, "show", kept["id"])
    assert shown["path"] == f"{personal_root()}/{PATTERNS}"
    [hit] = reflexion_json(project, "recall", "How should I handle UTC clocks?")
    assert {(one["id"], one["origin"]) for one in (kept, listed, shown, hit)} == {
        (kept["id"], "personal")
    }
    assert "(personal, trusted" in reflexion(project, "recall", ERROR).stdout
    checked = reflexion(project, "check", "--", f'echo "{ERROR}"; exit 1')
    assert f"(personal) {DATES}" in checked.stderr and OWN_LESSONS_WIN in checked.stderr
    assert git(project, "status", "--porcelain") == ""
    assert Memory(project).recall(ERROR) == Memory(project).lessons() == []


def test_a_home_folder_in_git_does_not_take_them_in(home):
    git(home, "init", "-q")
    add(personal_folder(), SHORT)
    assert git(home, "status", "--porcelain") == ""


def test_a_relative_data_folder_is_not_used(home, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", "data")
    assert personal_root().startswith(str(home))


def test_a_data_folder_that_cannot_be_made_is_named(project, home):
    write(home, {"file": ""})
    env = {"XDG_DATA_HOME": str(home / "file")}
    done = reflexion(project, "remember", SHORT, "--personal", env=env)
    assert done.returncode == 2 and "XDG_DATA_HOME" in done.stderr


def test_superseding_does_not_cross_between_the_stores(project, personal):
    own, mine = add(project, DATES), add(personal, SHORT)
    refused = reflexion(project, "remember", "Use UTC.", "--personal", "--supersedes", own.id)
    assert refused.returncode == 2 and "cannot be tied" in refused.stderr
    refused = reflexion(project, "remember", "Be brief.", "--supersedes", mine.id)
    assert refused.returncode == 2 and "Add --personal" in refused.stderr
    assert (Store(project).lessons(), Store(personal).lessons()) == ([own], [mine])


@pytest.mark.slow
def test_the_real_hook_gives_them_in_a_project_without_lessons(project, personal):
    add(personal, DATES, evidence=ERROR)
    add(personal, SHORT)
    assert f"(personal) {SHORT}" in Host(project).send("SessionStart")
    assert f"(personal) {DATES}" in Host(project, session="two").ran("npm test", 1, ERROR)
    assert DATES in Host(project, session="three").prompt("Make the datetimes timezone-aware")
    assert Host(project, session="four").prompt("Rename the login button") == ""
    assert git(project, "status", "--porcelain") == ""


def test_only_trusted_ones_travel_and_their_guards_do_not(project, personal):
    add(personal, DATES, "guessed", evidence=ERROR)
    add(personal, SHORT, "retired")
    add(personal, "Parse text with json.loads.", guard=r"forbid `eval\(` in `*.py`")
    assert asked(project, start="") == [("Parse text with json.loads.", "personal")]
    assert asked(project, output=ERROR, command="make") == []
    assert sources.ask(str(project), lines=[["a.py", 1, "eval(x)"]]) == {"findings": []}


def test_a_busy_project_leaves_them_places_at_the_start(project, personal):
    for number in range(20):
        add(project, f"Run job {number} at night{', and again' * 40}.")
        add(personal, f"Water plant {number} weekly{', or more' * 40}.")
    origins = [origin for _, origin in asked(project, start="")]
    assert origins == [None] * 13 + ["personal"] * 3


@pytest.mark.parametrize("rule", [DATES, DATES.upper()])
def test_one_that_repeats_the_projects_is_left_out(project, personal, rule):
    own = add(project, rule)
    add(personal, DATES)
    assert asked(project, start="") == [(rule, None)]
    assert asked(project, prompt="timezone-aware datetimes everywhere") == [(rule, None)]
    assert "origin" not in own.summary()
    Store(project).record(own.id, "retired")
    assert asked(project, start="") == [(DATES, "personal")]


def test_a_word_that_is_common_in_the_project_is_no_evidence_for_one(project, personal):
    add(personal, "Keep the invoice export small.")
    prompt = "invoice export crashes yesterday"
    assert asked(project, prompt=prompt) == [("Keep the invoice export small.", "personal")]
    for number in range(25):
        add(project, f"Run invoice export step {number} at night.")
    assert asked(project, prompt=prompt) == []


@pytest.mark.slow
def test_mcp_lists_the_projects_first_and_says_that_they_win(project, personal):
    add(project, "Install the packages with npm.")
    add(personal, "Install the packages offline.")

    async def talk(session):
        result = await session.call_tool("recall", {"query": "install the packages offline"})
        return result.structuredContent

    answer = over_mcp(project, talk)
    assert [lesson.get("origin") for lesson in answer["lessons"]] == [None, "personal"]
    assert answer["note"] == OWN_LESSONS_WIN
    text = reflexion(project, "recall", "install the packages offline").stdout
    assert text.index("with npm") < text.index(OWN_LESSONS_WIN) < text.rindex("offline")


@pytest.mark.slow
def test_a_run_gets_them_and_writes_none_into_the_project(calc, model, personal):
    own = add(calc, "Name the arguments of add in calc.py a and b.")
    commit(calc)
    error = "AssertionError: 6 != 5 : add must return the sum of its arguments"
    plus = add(personal, "Add numbers with the plus sign.", "costly", evidence=error)
    short = add(personal, SHORT)
    before, seen = (personal / PATTERNS).read_bytes(), []
    model.turns = attempts("a * b", "a + b")
    model.fields["PlanWithLessons"] = {"lessons": [1, 2], "steps": []}
    end = crew(calc, model, events=seen)

    assert (end.status, set(end.recalled)) == ("green", {own.id, plus.id, short.id})
    assert f"(personal) {plus.rule}" in model.asked("PlanWithLessons")[0].text
    brief = model.asked()[0].text
    told = [own.rule, f"(personal) {plus.rule}", f"(personal) {SHORT}", OWN_LESSONS_WIN]
    assert sorted(told, key=brief.index) == told
    lines = [line.text for event in seen for line in lines_of(event)]
    assert f"{SHORT}  [{short.id}, personal, trusted, by task]" in lines
    assert plus.id not in [event.lesson for event in seen if isinstance(event, events.Judged)]
    assert (personal / PATTERNS).read_bytes() == before
    commit(calc)
    history = git(calc, "log", "-p")
    assert not [text for text in (SHORT, short.id, plus.rule, plus.id) if text in history]

    write(calc, {"calc.py": "def add(a, b):\n    return 0\n"})
    assert crew(calc, model, memory=False).recalled == []
    assert SHORT not in model.asked()[-1].text


def lesson(id, origin="", **fields):
    return Lesson(id, "pattern", "", {"heuristic": f"Rule {id}.", **fields}, origin=origin)


def test_far_lessons_never_push_the_projects_out_of_a_brief(project):
    brief = Brief("task", "check")
    brief.give([lesson("a"), lesson("b"), lesson("c")], project)
    brief.give([lesson(id, "team: shop/billing") for id in "xyz"], project)
    assert [one.id for one in brief.lessons] == ["a", "b", "c", "x", "y"]


def test_standing_rules_are_few_short_and_tied_to_no_error_or_file():
    personal = [
        lesson("error", evidence=ERROR),
        lesson("file", context="`src/*.ts`"),
        lesson("long", heuristic="Very long. " * 100),
        lesson("topic", context="commit messages"),
        *map(lesson, "abcdef"),
    ]
    assert [one.id for one in _standing_rules(personal)] == list("abcde")
    assert [one.id for one in _standing_rules(personal[:5])] == ["a", "topic"]


@pytest.mark.slow
def test_a_damaged_file_takes_no_lesson_from_the_project_and_doctor_names_it(project, personal):
    own = add(project, DATES, evidence=ERROR)
    write(personal, {PATTERNS: b"\xff\xfe"})
    assert DATES in Host(project).send("SessionStart")
    assert DATES in Host(project, session="two").ran("npm test", 1, ERROR)
    recalled = reflexion(project, "recall", ERROR)
    assert DATES in recalled.stdout and recalled.stderr.count("are left out") == 1
    assert reflexion_json(project, "show", own.id)["rule"] == DATES
    [remark] = reflexion_json(project, "doctor", status=1)["sections"]["personal"]
    assert f"{personal / PATTERNS}:1 is not UTF-8" in remark["message"]


@pytest.mark.slow
def test_the_service_serves_them_and_follows_their_file(project, monkeypatch, tmp_path):
    with personal_memory() as mine:
        mine.remember(DATES)
    monkeypatch.delenv("REFLEXION_SERVICE")

    def confident(prompt):
        request = {"op": "hook_query", "prompt": prompt, "wait": True}
        reply = eventually(lambda: client.ask(str(project), request, 60))
        return [lesson["rule"] for lesson in reply["lessons"]]

    try:
        assert client.start(str(project))
        assert confident("Store dates with a timezone") == [DATES]
        add(personal_folder(), "Water the office plants weekly.")
        assert confident("watering the plants") == ["Water the office plants weekly."]
        with monkeypatch.context() as moved:
            moved.setenv("XDG_DATA_HOME", str(tmp_path / "other"))
            assert client.ask(str(project), {"op": "status", "wait": True}, 60) is None
    finally:
        client.stop()
    assert not (project / ".opencode").exists()


def test_with_no_lesson_anywhere_asking_only_redacts(project, monkeypatch):
    monkeypatch.delenv("REFLEXION_SERVICE")
    script = f"""
import json, sys
from reflexion.hosts.hooks import sources
prompt = sources.ask({str(project)!r}, prompt="use ghp_" + "a1B2c3" * 6)
failure = sources.ask({str(project)!r}, output={ERROR!r}, command="make")
print(json.dumps([prompt, failure, list(sys.modules)]))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    prompt, failure, modules = json.loads(done.stdout)
    assert prompt["prompt"].startswith("use ") and "a1B2c3" not in prompt["prompt"]
    assert (prompt["lessons"], failure["lessons"], failure["errors"]) == ([], [], [ERROR])
    assert not {"subprocess", "sqlite3", "yaml", "memory_store.lesson"} & set(modules)


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ("chroma_url: http://127.0.0.1:1\n", True),
        ("Chroma-URL: http://127.0.0.1:1\n", True),
        ("# chroma_url: http://127.0.0.1:1\nmodel: small\n", False),
    ],
)
@pytest.mark.parametrize("variable", ["", "XDG_CONFIG_HOME", "REFLEXION_CONFIG"])
def test_a_hook_sees_a_team_in_the_users_config(
    project, home, monkeypatch, variable, config, expected
):
    if variable:
        monkeypatch.setenv(variable, str(home / "chosen"))
    write(config_path().parent, {config_path().name: config})
    assert sources.has_lessons(str(project)) is expected
