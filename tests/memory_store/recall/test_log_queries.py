"""What a log's cause and a text's programming language decide in recall."""

import pytest

from memory_store import Memory
from memory_store.recall.languages import languages
from memory_store.service.hook_queries import answer_by_keywords
from memory_store.service.keyword_memory import KeywordMemory
from memory_store.storage.store import Store

WRAPPER = "Error: Gradle task assembleRelease failed with exit code 1"
CAUSE = "Keystore file is absent from the release signing configuration."
RULE = "Put the keystore in place before the Gradle task assembleRelease."


@pytest.fixture
def memory(project):
    fields = {"heuristic": RULE, "evidence": f"{CAUSE}\n{WRAPPER}"}
    Store(project).add("pattern", "", fields, ["seen"])
    return KeywordMemory(project)


@pytest.mark.parametrize(
    ("text", "confident"),
    [
        (WRAPPER, False),
        (f"FAILURE: Build failed with an exception.\n{WRAPPER}", False),
        (f"* What went wrong:\n{CAUSE}\n{WRAPPER}", True),
        ("Put the keystore in place before assembleRelease", True),
    ],
)
def test_a_log_without_a_cause_is_no_confident_match(memory, text, confident):
    assert [hit.confident for hit in memory.recall(text, 1)] == [confident]


@pytest.mark.parametrize(
    ("error", "file_counts"),
    [
        ("ValueError: the invoice total must be rounded", False),
        ("E   assert 1 == 2", True),
    ],
)
def test_a_cited_file_adds_confidence_only_to_an_error_that_says_little(
    project, error, file_counts
):
    (project / "bills.py").touch()
    fields = {"heuristic": "Round the invoice total.", "evidence": error, "context": "`bills.py`"}
    Store(project).add("pattern", "", fields, ["proved"])
    with Memory(project) as memory:
        [elsewhere] = memory.recall(error, k=1)
        [here] = memory.recall(error, k=1, files=["bills.py"])
    assert here.score > elsewhere.score
    assert (here.merit != pytest.approx(elsewhere.merit)) == file_counts


def test_an_output_with_no_error_line_is_not_a_prompt(memory, project):
    request = {"output": "Put the keystore in place before assembleRelease", "command": "make"}
    assert answer_by_keywords(str(project), request)["lessons"] == []


@pytest.mark.parametrize(
    ("language", "example"),
    [
        ("javascript", "Error [ERR_REQUIRE_ESM]: require() of ES Module"),
        ("rust", "error[E0382]: borrow of moved value"),
        ("python", "sqlite3.OperationalError: database is locked"),
        ("c", "In C, free it"),
    ],
)
def test_each_sign_tells_its_language(language, example):
    assert languages(example) == {language}


@pytest.mark.parametrize(
    "text",
    [
        "PrismaClientInitializationError: too many connections",
        "ValidationError: name is required",
        "NoMethodError: undefined method 'past?' for nil",
        "Stop on Ctrl-C, Ctrl+C or ^C",
        "Run git -C with LANG=C, on drive C: and in C#",
        "Filter on table.c.id, then call history.go(-1)",
        "React to each event once",
    ],
)
def test_a_doubtful_sign_tells_none(text):
    assert languages(text) == frozenset()


def test_a_java_error_is_not_python():
    assert languages("java.lang.OutOfMemoryError: Java heap space") == {"java"}
