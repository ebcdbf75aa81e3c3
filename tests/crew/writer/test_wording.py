"""What reaches the docs: a sound sentence, and a short reason."""

import pytest
from support import write
from support.calc import attempts, crew, source
from support.docs import listed

from crew.writer.promote import promote
from crew.writer.wording import as_it_stands
from memory_store import Lesson
from memory_store.storage.store import Store

SOUND = "Total numbers with the built-in sum."
VAGUE = "Add numbers with the plus sign."
STAND_IN = "Write code like `return sum([a, b])`, not `return a / b`."


@pytest.mark.parametrize(
    ("trace", "reason"),
    [
        ("Each client opens a pool", " Each client opens a pool."),
        ("logic: I made a second one by hand.", ""),
        ("It is slow. " * 20, ""),
    ],
)
def test_a_trace_is_a_reason_if_it_is_short_and_a_persons(trace, reason):
    lesson = Lesson(
        "abcd1234", "pattern", "", {"heuristic": "Share the one client", "trace": trace}
    )
    assert as_it_stands(lesson) == f"Share the one client.{reason}"


def test_a_stand_in_reaches_no_page_until_a_person_rewords_it(project):
    store = Store(project)
    lesson = store.add("pattern", "", {"heuristic": STAND_IN}, ["seen", "proved", "costly"])
    result = promote(store)
    assert result.files == [] and "put its Heuristic into words" in result.notes()[0]
    store.update(lesson.id, fields={"heuristic": SOUND})
    assert promote(store).files == ["CONTRIBUTING.md", "AGENTS.md"]


def learn(calc, model, *answers, **options):
    """Run a task that halts, and return its lesson and the wordings in the docs."""
    write(calc, {"calc.py": source("a - b")})
    model.turns = attempts("a * b", "a / b", "sum([a, b])")
    model.fields["Distilled"] = [{"heuristic": answer} for answer in answers]
    (id,) = crew(calc, model, **{"context_tokens": 8192, **options}).learned
    return Store(calc).get(id), listed(calc)


@pytest.mark.slow
def test_a_sound_sentence_is_kept_and_agents_get_the_fixed_line_beside_it(calc, model):
    lesson, (wording,) = learn(calc, model, SOUND)
    assert lesson.rule == SOUND and wording.startswith(SOUND)
    assert "return sum(" not in wording and "!=" not in wording
    write(calc, {"calc.py": source("a - b")})
    crew(calc, model, context_tokens=8192)
    assert f"{SOUND} For example: `return sum([a, b])`" in model.asked()[-1].text


@pytest.mark.slow
@pytest.mark.parametrize("first", [VAGUE, "Take the sum through `a / b`.", STAND_IN])
def test_an_unsound_sentence_is_asked_for_once_more(calc, model, first):
    lesson, _ = learn(calc, model, first, SOUND)
    assert lesson.rule == SOUND
    assert "was rejected" in model.asked("Distilled")[-1].text


@pytest.mark.slow
def test_the_diagnosis_serves_if_the_fix_bears_it_out(calc, model):
    model.fields["Reflection"] = lambda request: {
        "evidence": request.error_line,
        "trace": "It divided.",
        "heuristic": SOUND,
    }
    lesson, (wording,) = learn(calc, model, VAGUE)
    assert (lesson.rule, lesson.status) == (SOUND, "proven") and wording.startswith(SOUND)


@pytest.mark.slow
def test_with_no_sound_sentence_only_agents_get_the_lesson_until_one_is_found(calc, model):
    seen = []
    first, wordings = learn(calc, model, VAGUE, events=seen)
    assert (first.rule, first.status, wordings) == (STAND_IN, "proven", [])
    assert any("reword its Heuristic" in getattr(event, "text", "") for event in seen)
    model.fields["Repeat"] = {"same_as": 1}  # only a capable model is asked
    second, (wording,) = learn(calc, model, SOUND, guards=False, context_tokens=32_000)
    assert (second.id, second.rule) == (first.id, SOUND) and wording.startswith(SOUND)
