"""Every prompt that asks for a lesson allows "none", and that stores nothing."""

import pytest
from support import ROOT
from support.calc import attempts, crew

from crew.learning.rule_checks import says_none
from crew.models.prompts import Prompts
from crew.upkeep.reject import Rejection
from memory_store.storage.store import Store

SMALL, LARGE = 8192, 100_000


def allows_none(schema):
    field = schema["properties"]["heuristic"]
    return any(
        way.get("minLength", 0) <= len("none") and "none" in way.get("enum", ["none"])
        for way in field.get("anyOf", [field])
    )


@pytest.mark.parametrize(
    "text", ["none", "None.", "N/A", "", '"none"', "None. It was a slip.", "None - a typo", "null"]
)
def test_the_ways_to_say_none(text):
    assert says_none(text)


@pytest.mark.parametrize(
    "text",
    ["Return None for a missing key.", "Nothing may import cli.", "`None`, not 0, is empty."],
)
def test_a_rule_about_none_is_a_rule(text):
    assert not says_none(text)


def test_each_prompt_for_a_heuristic_offers_none():
    tasks = Prompts(ROOT).tasks
    asking = {name for name, task in tasks.items() if '"heuristic"' in task.description}
    assert asking >= {"reflect", "distil", "distil_one_failure", "reflect_on_rejection"}
    assert [name for name in asking if '"none"' not in tasks[name].description] == []
    assert allows_none(Rejection.model_json_schema())


@pytest.mark.slow
@pytest.mark.parametrize("context", [SMALL, LARGE])
def test_a_diagnosis_of_none_stores_nothing_then_or_after_green(calc, model, context):
    model.turns = attempts("a * b", "a / b", "a + b")
    model.fields["Reflection"] = lambda request: {
        "evidence": request.error_line,
        "trace": "The check expected another value.",
        "heuristic": "None.",
    }
    end = crew(calc, model, context_tokens=context)
    assert (end.status, end.reflections, Store(calc).lessons()) == ("green", 0, [])
    (request,) = [request for request in model.requests if request.name not in ("", "Plan")]
    assert '"none"' in request.last
    assert allows_none(request.schema)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("context", "reply"),
    [
        (SMALL, {"heuristic": "none"}),
        (SMALL, {"heuristic": ""}),
        (LARGE, {"heuristic": "n/a"}),
        (LARGE, {"heuristic": None}),
        (LARGE, "None."),
    ],
)
def test_none_does_not_fall_through_to_the_diagnosis_or_the_diff(calc, model, context, reply):
    model.turns = attempts("a * b", "a / b", "a + b")
    model.fields["Distilled"] = reply
    end = crew(calc, model, context_tokens=context)
    assert (end.status, end.reflections, end.learned) == ("green", 1, [])
    assert not any(lesson.trusted for lesson in Store(calc).lessons())
    request = model.asked("Distilled")[0]
    assert '"none"' in request.last
    assert allows_none(request.schema)
