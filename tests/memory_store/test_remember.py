"""When a lesson is new, and when it is one more sighting of an old one."""

import pytest
from support import reflexion, reflexion_json, write

from memory_store import Memory
from memory_store.memory import Relation
from memory_store.storage.archive import prune

RULE = "Pass text=True to subprocess.run, or decode stdout, before treating output as a string."
RESTATED = "Before you treat output as a string, pass text=True to subprocess.run or decode stdout."
PARAPHRASED = "Ask subprocess for text mode so that stdout arrives as str."
ERROR = "TypeError: a bytes-like object is required, not 'str'"


@pytest.fixture
def memory(project):
    with Memory(project) as memory:
        yield memory


def test_a_repeat_raises_recurrence(memory):
    first = memory.remember("Use tabs in `GNUmakefile`.")
    again = memory.remember("use  TABS in GNUmakefile", failure=ERROR, costly=True)
    assert (again.id, again.recurrence, again.status) == (first.id, 2, "graduated")
    assert again.failure == ERROR


def the_nearest(rule, near):
    return Relation(same_as=near[0])


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (RULE, RESTATED),
        ("Run `git branch -d`.", "Run `git branch -D`."),
        ("Run git branch -d.", "Run git branch -D."),
        ("Call getUser.", "Call getuser."),
        ("Set `DEBUG`.", "Set `debug`."),
    ],
)
def test_code_merges_only_exact_repeats(memory, one, other):
    assert memory.remember(one, failure=ERROR).id != memory.remember(other, failure=ERROR).id


def test_other_words_merge_on_a_judges_word_and_stay_on_file(memory):
    first = memory.remember(RULE, failure=ERROR)
    again = memory.remember(PARAPHRASED, failure=ERROR, judge=the_nearest)
    assert (again.id, again.recurrence, again.rule) == (first.id, 2, RULE)
    assert again.events[-1].note.endswith(PARAPHRASED)


@pytest.mark.parametrize(
    ("first", "second", "scope"),
    [
        ("`web/**`", "`api/**`", ("web/**", "api/**")),
        ("web/**", "`api/a.py`, `make test`", ("web/**", "api/a.py")),
        ("`web/**`", "", ()),
        ("", "`web/**`", ()),
    ],
)
def test_scopes_add_up(memory, first, second, scope):
    memory.remember(RULE, context=first)
    assert memory.remember(RULE, context=second).scope == scope


def test_a_lesson_written_by_hand_counts_as_met_once(memory, project):
    write(project, {".opencode/memory/patterns.md": f"## Bytes\n- **Rule:** {RULE}\n"})
    assert memory.remember(RULE).recurrence == 2


def test_a_whole_log_is_reduced_and_redacted(memory, project):
    url = "postgres://app:" + "hunter2pass" + "@db/app"
    lesson = memory.remember(RULE, failure="ok\n" * 9_000 + f"OSError: no route to {url}\nbye\n")
    memory.recall(RULE)
    assert lesson.failure.startswith("OSError: no route to postgres://app:")
    files = (path for path in (project / ".opencode").rglob("*") if path.is_file())
    assert not any(b"hunter2pass" in path.read_bytes() for path in files)


def test_a_model_that_echoes_a_lesson_changes_nothing(memory):
    lesson = memory.remember(RULE)
    for run in range(20):
        memory.remember(RULE, origin="guess", run=f"r{run}")
    assert memory.lessons() == [lesson]


def test_a_guess_is_seen_once_a_run_and_a_person_approves_it(memory):
    for run in ("one", "one", "two"):
        guess = memory.remember(RULE, kind="anti-pattern", origin="guess", run=run)
    assert (guess.status, guess.recurrence) == ("unproven", 2)
    assert memory.remember(RULE, origin="guess").id != guess.id  # another kind
    assert memory.remember(RULE).trusted


def test_two_guesses_at_one_failure_stay_apart(memory):
    for rule in ("Decode stdout before splitting it.", "Split the output on a bytes literal."):
        memory.remember(rule, failure=ERROR, kind="anti-pattern", origin="guess")
    assert len(memory.lessons()) == 2


def test_a_build_merges_only_with_patterns(memory):
    guess = memory.remember(RULE, kind="anti-pattern", origin="guess", run="a")
    first = memory.remember(RULE, origin="build", run="a", fields={"fixes": f"[{guess.id}]"})
    again = memory.remember(RULE, origin="build", run="b", fields={"fixes": "[bbbbbbbb]"})
    assert guess.id != first.id == again.id
    assert (again.status, again.recurrence, again.fixes) == ("proven", 2, (guess.id, "bbbbbbbb"))


@pytest.mark.parametrize("pruned", [False, True])
def test_only_a_person_brings_back_a_retired_rule(memory, pruned):
    old = memory.store.record(memory.remember(RULE, failure=ERROR).id, "retired")
    if pruned:
        prune(memory.project)
    before = memory.lessons()
    answers = [
        memory.remember(RULE, origin="build", run="b"),
        memory.remember(RULE, kind="anti-pattern", origin="guess", run="b"),
        memory.remember(RESTATED, origin="build", judge=the_nearest),
    ]
    assert [(lesson.id, lesson.status) for lesson in answers] == [(old.id, "retired")] * 3
    assert memory.lessons() == before
    back = memory.remember(RULE)
    assert back.trusted
    assert memory.remember(RULE, origin="build", run="c").id == back.id


def test_the_judge_is_asked_only_in_doubt_and_only_about_near_lessons(memory):
    asked = []

    def judge(rule, near):
        asked.append([lesson.rule for lesson in near])
        return Relation(near[0])

    first = memory.remember(RULE, judge=judge)
    memory.remember("Indent Makefile recipes with a tab.", judge=judge)
    memory.remember(RULE, judge=judge)
    assert asked == []
    assert memory.remember("Decode what a child process prints.", judge=judge).id == first.id
    assert asked == [[RULE]]


@pytest.mark.parametrize("words", [[" "], ["x" * 5_000], ["A rule.", "--supersedes", "nothing"]])
def test_a_refused_lesson_writes_nothing(project, words):
    assert reflexion_json(project, "remember", *words, status=2)["error"]
    assert Memory(project).lessons() == []


@pytest.mark.slow
def test_a_person_says_what_a_rule_repeats_or_replaces(project):
    old = reflexion_json(project, "remember", "Add a changelog line to each change.")
    assert (old["merged"], old["nearest"]) == (False, [])
    other_words = "Each change needs a line in the changelog."
    assert [one["id"] for one in reflexion_json(project, "remember", other_words)["nearest"]] == [
        old["id"]
    ]
    again = reflexion_json(project, "remember", other_words, "--same-as", old["id"])
    assert (again["id"], again["recurrence"]) == (old["id"], 2)
    stop = "Stop adding changelog lines."
    assert f"[{old['id']}]" in reflexion(project, "remember", stop).stdout
    assert not reflexion_json(project, "remember", stop, "--replaces", old["id"])["merged"]
    assert [lesson.rule for lesson in Memory(project).lessons() if lesson.trusted] == [stop]


@pytest.mark.slow
def test_a_marked_conflict_is_a_problem_until_it_is_settled(project, memory):
    old = memory.remember("Indent with tabs.")
    new = memory.remember(
        "Indent with spaces.", judge=lambda _, near: Relation(contradicts=near[0])
    )
    assert {hit.conflicts for hit in memory.recall("indent")} == {(old.id,), (new.id,)}
    assert reflexion_json(project, "doctor", status=1)["problems"] == 1
    reflexion_json(project, "approve", old.id, "--beside", new.id)
    assert reflexion_json(project, "doctor")["problems"] == 0
    reflexion_json(project, "remember", new.rule, "--contradicts", old.id)
    assert reflexion_json(project, "show", old.id)["conflicts"] == [new.id]
    reflexion_json(project, "retire", old.id, "--by", new.id)
    assert [hit.conflicts for hit in memory.recall("indent")] == [()]
