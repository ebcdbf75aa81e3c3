"""Each task gains from the ones before, also from those of another shard."""

import pytest
from support import git
from support.chroma_server import Server
from support.modules import agent, batch, file_of, lay_out, on_branch, openings, put, subjects
from support.scripted import call

from memory_store import Memory

pytestmark = pytest.mark.slow
RULE = "Spell every style as `house_style` gives it."
ODD = "STYLE = 'odd'\n"


@pytest.fixture
def learner(model):
    """An agent that makes the same mistake until it is told the rule."""
    model.fields["Distilled"] = {"heuristic": RULE, "title": "Odd spelling"}

    def turns(name, request):
        knows = RULE in request.messages[1]["content"]
        return [put(name)] if knows else [put(name, ODD), call("run_check"), put(name)]

    model.turns = agent(turns)
    return model


def test_a_lesson_lands_with_its_task_and_reaches_all_later_ones(project, learner):
    lay_out(project, 4)

    done = batch(project, learner, "--jobs", "3")

    assert [task["builds"] for task in done["tasks"]] == [[False, True], *3 * [[True]]]
    assert [lesson["rule"] for lesson in done["learned"]] == [RULE]
    first = done["tasks"][0]["commit"]
    assert RULE in git(project, "show", f"{first}:.opencode/memory/patterns.md")
    second = openings(learner)[1].text
    assert "+STYLE = 'new'" in second and "patterns.md" not in second.partition("The task:")[2]
    assert subjects(project, done)[4:] == ["Bring the docs in line with the lessons"]
    assert RULE in on_branch(project, done, "CONTRIBUTING.md")
    assert git(project, "status", "--porcelain") == ""


def test_without_memory_each_task_pays_again(project, learner):
    done = batch(lay_out(project, 2), learner, "--no-memory")
    assert done["first_build"] == {"passed": 0, "of": 2}
    assert "earlier" not in openings(learner)[1].text
    assert ".opencode" not in git(project, "ls-tree", done["branch"])


def test_a_task_about_a_test_can_prove_a_lesson(project, learner):
    lay_out(project, 0, {"tests/test_a.py": "STYLE = 'old'\n"})
    done = batch(project, learner, glob="tests/*.py")
    assert [lesson["rule"] for lesson in done["learned"]] == [RULE]


def test_the_lessons_of_tasks_that_ran_side_by_side_are_all_kept(project, model):
    lay_out(project, 4, {"src/m001.py": "STYLE = 'new'\n"})
    words = {"2": "apples", "3": "pears", "4": "plums"}
    model.fields["Distilled"] = lambda request: {
        "heuristic": f"Count the {next(x for x in words.values() if x in request.text)} first."
    }

    def turns(name, request):
        if word := words.get(name[-4]):
            return [put(name, f"{word} = 1\n"), call("run_check"), put(name)]
        return []

    model.turns = agent(turns)
    error = "NameError: name '$(cut -d' ' -f1 {})' is not defined"
    check = 'grep -q new {} || { echo "' + error + '"; false; }'
    done = batch(project, model, "--jobs", "3", check=check)

    git(project, "merge", "-q", done["branch"])
    rules = {lesson.rule for lesson in Memory(project).lessons() if lesson.trusted}
    assert rules == {f"Count the {word} first." for word in words.values()}


def test_reflections_that_cluster_become_one_line_of_the_later_briefs(project, model):
    lay_out(project, 3)
    check = call("run_check")
    model.turns = agent(lambda name, _: [put(name, ODD), check, put(name, f"{ODD}x = 1\n"), check])

    batch(project, model, "--max-attempts", "2", status=1)

    error = "- AssertionError: every style must be spelled as house_style gives it"
    line = f"{error} (in 2 tasks) Unproven diagnosis: Read the failing assertion"
    briefs = {file_of(request): request.text for request in openings(model)}
    assert [text.count(line) for text in briefs.values()] == [0, 0, 1]
    assert [text.count(error) for text in briefs.values()] == [0, 1, 1]


def test_the_teams_server_carries_a_lesson_to_another_shard(project, learner, tmp_path):
    lay_out(project, 4)
    server = Server(tmp_path)
    server.start()
    shards = []
    try:
        for place in (1, 2):
            clone, home = tmp_path / f"clone{place}", tmp_path / f"home{place}"
            git(tmp_path, "clone", "-q", str(project), str(clone))
            home.mkdir()
            env = {"REFLEXION_CHROMA_URL": server.url, "HOME": str(home)}
            shards.append(batch(clone, learner, "--shard", f"{place}/2", env=env))
            git(clone, "push", "-q", "origin", shards[-1]["branch"])
    finally:
        server.stop()

    files = [[task["file"][-4] for task in shard["tasks"]] for shard in shards]
    assert files == [["1", "3"], ["2", "4"]]
    assert [shard["first_build"]["passed"] for shard in shards] == [1, 2]
    for shard in shards:
        git(project, "merge", "-q", "--no-edit", shard["branch"])
    assert "old" not in git(project, "grep", "STYLE", "--", "src")
