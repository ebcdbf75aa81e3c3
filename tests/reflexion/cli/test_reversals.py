"""Taking a verdict back from the terminal."""

import pytest
from support.in_process import command

from memory_store import Memory
from memory_store.storage.store import Store

CENTS = "Keep money in cents."


def add(project, *events, rule=CENTS):
    return Store(project).add("pattern", "", {"heuristic": rule}, events)


def status_after(project, *words):
    command(project, *words)
    return Store(project).get(words[1]).status


@pytest.mark.parametrize("events", [["graduated"], ["costly"], ["seen", "seen", "seen"]])
def test_a_lesson_stops_binding_whatever_the_counts_and_can_bind_again(project, events):
    id = add(project, *events).id
    assert status_after(project, "approve", id, "--graduate", "--undo") == "proven"
    assert Store(project).record(id, "helped", "helped", "helped").status == "proven"
    assert status_after(project, "approve", id, "--graduate") == "graduated"
    assert CENTS in (project / "AGENTS.md").read_text()
    assert status_after(project, "approve", id, "--graduate", "--undo") == "proven"
    with Memory(project) as memory:
        assert memory.remember(CENTS, costly=True).status == "graduated"


def test_undo_brings_a_guess_back_as_a_guess_and_approve_vouches_for_it(project):
    id = add(project, "guessed", "retired").id
    assert status_after(project, "retire", id, "--undo") == "unproven"
    assert status_after(project, "retire", id) == "retired"
    assert status_after(project, "approve", id) == "proven"
    assert status_after(project, "approve", id, "--undo") == "unproven"


def test_saying_it_twice_writes_one_line(project):
    id, other = add(project, "seen").id, add(project, "seen", rule="Use floats.").id
    for words in (["retire", id, "--by", other], ["retire", id, "--undo"]):
        assert status_after(project, *words) == status_after(project, *words)
    assert [event.name for event in Store(project).get(id).events] == [
        "seen",
        "retired",
        "restored",
    ]


def test_a_conflict_is_dismissed_and_reopened(project):
    id = add(project, "seen", rule="Always use tabs for indentation.").id
    other = add(project, "seen", rule="Never use tabs for indentation.").id
    with Memory(project) as memory:
        status_after(project, "approve", id, "--beside", other)
        assert memory.store.get(other).conflicts == set()
        status_after(project, "approve", other, "--beside", id, "--undo")
        assert memory.store.get(other).conflicts == {id}


@pytest.mark.parametrize(
    "words",
    [
        ["approve", "--undo"],
        ["approve", "--undo", "--personal"],
        ["approve", "--beside", "zzzzzzzz"],
        ["retire", "--undo", "--reason", "why"],
    ],
)
def test_what_cannot_be_undone_is_refused(project, words):
    lesson = add(project, "seen")
    command(project, *words, lesson.id, status=2)
    assert Store(project).get(lesson.id) == lesson
