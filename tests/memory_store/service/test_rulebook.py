"""The rulebook gives what `scope` does, without a pass over all the lessons."""

from hypothesis import given
from hypothesis import strategies as st

from memory_store.lesson import Lesson
from memory_store.recall import scope
from memory_store.service.keyword_memory import KeywordMemory
from memory_store.service.rulebook import Rulebook, rulebook_of
from memory_store.storage.personal import personal_folder
from memory_store.storage.store import Store

GLOBS = [
    "src/**",
    "./src/*.py",
    "*.{ts,py}",
    "db/",
    "{src/a,db}/**",
    "app/[id]/",
    "**/a/*.rs",
    "./",
]
FILES = ["src/a.py", "src/a/b.rs", "x/db/c.sql", "app/[id]/p.ts", "README.md", "Makefile", "b.go"]
CONTEXTS = ["", "Python", "cargo", "`db/`, `b.go`", *(f"`{glob}`" for glob in GLOBS)]


def lesson(number, context=""):
    fields = {"heuristic": f"Use tool {number}.", "context": context}
    return Lesson(f"{number:08}", "pattern", "", fields)


@given(st.lists(st.sampled_from(CONTEXTS), max_size=12), st.sets(st.sampled_from(FILES)))
def test_it_agrees_with_scope(contexts, files):
    lessons = [lesson(number, context) for number, context in enumerate(contexts)]
    book, holding = Rulebook(lessons, []), scope.in_scope(lessons, files)
    assert {one.id for one in book.to_check(files).lessons} == {one.id for one in holding}
    limited = {one.id for one in holding if one.globs}
    assert {one.id for one in book.for_files(files).lessons} == limited


def test_a_question_looks_at_few_of_many_lessons(monkeypatch):
    contexts = [f"`src/p{number}/**`" if number % 2 else "" for number in range(2_000)]
    book = Rulebook([lesson(number, context) for number, context in enumerate(contexts)], [])
    looked_at, in_scope = [], scope.in_scope

    def counted(lessons, files):
        lessons = list(lessons)
        looked_at.extend(lessons)
        return in_scope(lessons, files)

    monkeypatch.setattr(scope, "in_scope", counted)
    chosen = book.to_check(["src/p7/a.py"])
    assert chosen.lessons[0].id == "00000007" and len(chosen.lessons) + chosen.left_out == 1_001
    assert len(looked_at) == 2 and book.at_start() is book.at_start()


def test_a_large_group_arrives_once_and_shuts_out_no_other():
    lessons = [lesson(0, "`db/`"), *(lesson(number, "`src/`") for number in range(1, 500))]
    book = Rulebook(lessons, [])
    first = book.for_files(["src/a.py"])
    known = {one.id for one in first.lessons}
    assert len(known) + first.left_out == 499 and first.left_out
    assert book.for_files(["src/b.py", "db/a.sql"], known).lessons == lessons[:1]


def test_it_is_made_again_only_when_a_lesson_changes(project):
    memory = KeywordMemory(project)
    rules = {project: "Keep dates in UTC.", personal_folder(): "Be brief."}
    for count, (folder, rule) in enumerate(rules.items(), 1):
        assert rulebook_of(memory) is rulebook_of(memory)
        Store(folder).add("pattern", "", {"heuristic": rule}, ["seen"])
        assert len(rulebook_of(memory).at_start().lessons) == count
