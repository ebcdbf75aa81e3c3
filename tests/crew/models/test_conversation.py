"""Replies go back whole, odd replies are answered, and a full context is compacted."""

import json

import pytest
from support import commit, write
from support.calc import crew, tree
from support.providers import (
    CLOUDS,
    HOSTED,
    Anthropic,
    Bedrock,
    DeepSeek,
    Gemini,
    Ollama,
    OpenAIChat,
    OpenAIResponses,
    OpenRouter,
    Turn,
)
from support.providers.server import SUMMARY
from support.providers.turns import CHECK, DONE, FIX, READ, change
from support.scripted import Call, call

from crew.events import Built, Noted, Refused
from memory_store import Unavailable

pytestmark = pytest.mark.slow
FORMATS = [OpenAIChat, OpenAIResponses, Anthropic, Gemini]
NOTE_FILES = 8


def last_request(provider):
    return json.dumps([body for body in provider.requests if body.get("tools")][-1])


def count(events, kind):
    return sum(isinstance(event, kind) for event in events)


def compactions(events):
    return sum(isinstance(event, Noted) and "context is full" in event.text for event in events)


@pytest.fixture
def long_reads(calc):
    """Turns that read about 2,500 tokens each."""
    text = "A line of the notes, which is about this long.\n" * 180
    write(calc, {f"notes_{number}.txt": text for number in range(NOTE_FILES)})
    commit(calc)
    return [Turn(calls=(call("read_file", path=f"notes_{n}.txt"),)) for n in range(NOTE_FILES)]


@pytest.mark.parametrize("kind", [*HOSTED, *CLOUDS, Ollama])
def test_a_halt_and_its_lesson_keep_every_rule_of_the_format(serve, run_on, kind):
    wrong = [change("a - b", "a * b"), CHECK, change("a * b", "a / b"), CHECK]
    provider = serve(kind, *wrong, change("a / b", "a + b"), CHECK, DONE)
    end = run_on(provider)
    assert (end.status, end.reflections, len(end.learned)) == ("green", 1, 1)
    assert sum(bool(provider.schema(body)) for body in provider.requests) >= 3


@pytest.mark.parametrize("kind", [*HOSTED, Ollama])
def test_the_words_beside_a_tool_call_are_sent_back(serve, run_on, kind):
    provider = serve(kind, READ, FIX, DONE)
    run_on(provider)
    assert READ.text in last_request(provider) and FIX.text in last_request(provider)


@pytest.mark.parametrize("kind", [*HOSTED, Ollama])
def test_a_cut_off_reply_does_nothing_and_does_not_finish(serve, run_on, calc, kind):
    half = Turn("I will", (call("write_file", path="half.py", content="def"),), "cut_off")
    provider = serve(kind, half, FIX, DONE)
    end = run_on(provider)
    assert (end.status, end.builds) == ("green", 1)
    assert not (calc / "half.py").exists()
    assert "cut off" in last_request(provider)


@pytest.mark.parametrize("kind", FORMATS)
def test_fields_that_are_cut_off_are_asked_for_again(serve, run_on, kind):
    provider, events = serve(kind, FIX, DONE), []
    provider.shaped = [Turn('{"steps": ["Read the', ending="cut_off")]
    assert run_on(provider, events=events).status == "green"
    [refused] = [event for event in events if isinstance(event, Refused)]
    assert "cut off" in refused.reason


UNUSABLE = [
    *((kind, "refusal", "refused the task") for kind in FORMATS),
    (Anthropic, "refusal", "It looks like malware"),
    (Anthropic, "malformed", "malformed tool call"),
    (Gemini, "PUP_LIMITED_DISABLED", r"refused the task \(PUP_LIMITED_DISABLED"),
    (Gemini, "malformed", "malformed tool call"),
    (OpenRouter, "malformed", "malformed tool call"),
]


@pytest.mark.parametrize(("kind", "ending", "_message"), UNUSABLE)
def test_one_unusable_reply_costs_no_attempt(serve, run_on, kind, ending, _message):
    end = run_on(serve(kind, READ, Turn(ending=ending), FIX, DONE), max_attempts=1)
    assert (end.status, end.builds) == ("green", 1)


@pytest.mark.parametrize(("kind", "ending", "message"), UNUSABLE)
def test_unusable_replies_in_a_row_end_the_run_with_the_cause(
    serve, run_on, calc, kind, ending, message
):
    before, events = tree(calc), []
    with pytest.raises(Unavailable, match=f"{message}.*3 times in a row"):
        run_on(serve(kind, FIX, Turn(ending=ending)), events=events)
    assert count(events, Built) == 1  # the baseline
    assert tree(calc) == before


@pytest.mark.parametrize("kind", FORMATS)
def test_an_empty_reply_leaves_a_history_that_is_accepted(serve, run_on, kind):
    provider = serve(kind, change("a - b", "a * b"), Turn(), change("a * b", "a + b"), DONE)
    assert run_on(provider).status == "green"


@pytest.mark.parametrize("kind", [OpenAIChat, OpenAIResponses, OpenRouter])
@pytest.mark.parametrize("arguments", ["[1,2]", "null", '"calc.py"', '{"path": '])
def test_arguments_that_are_no_object_are_answered_as_an_error(serve, run_on, kind, arguments):
    provider = serve(kind, Turn(calls=(Call("read_file", arguments),)), FIX, DONE)
    assert run_on(provider).status == "green"
    assert "Error: " in last_request(provider)


@pytest.mark.parametrize("repeated", [READ, Turn(calls=(call("read_file"),))])
def test_the_same_call_many_times_over_does_not_end_the_conversation(serve, run_on, repeated):
    provider = serve(OpenAIChat, *[repeated] * 11, FIX, DONE)
    assert run_on(provider).status == "green"
    messages = [body for body in provider.requests if body.get("tools")][-1]["messages"]
    results = [message["content"] for message in messages if message["role"] == "tool"]
    assert [result.startswith(results[0]) for result in results] == [True] * 11 + [False]


@pytest.mark.parametrize("kind", [*FORMATS, Bedrock, DeepSeek, OpenRouter, Ollama])
def test_an_overflow_starts_one_new_conversation_from_notes(serve, run_on, long_reads, kind):
    provider, events = serve(kind, FIX, *long_reads, DONE, context_tokens=15_000), []
    assert run_on(provider, events=events, context_tokens=500_000).status == "green"
    assert compactions(events) == 1
    assert SUMMARY in last_request(provider) and "Fix add" in last_request(provider)


def test_a_known_context_is_compacted_before_it_overflows(serve, run_on, long_reads):
    provider, events = serve(Anthropic, FIX, *long_reads, DONE, context_tokens=16_000), []
    assert run_on(provider, events=events, context_tokens=16_000).status == "green"
    assert compactions(events) == 1
    assert len(provider.bills) == len(provider.requests)  # each was answered


def test_a_listed_model_keeps_all_that_its_context_holds(serve, run_on, long_reads):
    provider, events = serve(OpenAIChat, FIX, *long_reads * 7, DONE), []
    assert run_on(provider, events=events).status == "green"
    assert compactions(events) == 0
    assert max(bill.input for bill in provider.bills) > 120_000


def test_a_first_prompt_that_does_not_fit_names_the_setting(serve, run_on):
    with pytest.raises(Unavailable, match="Set context_tokens"):
        run_on(serve(Anthropic, context_tokens=50))


def test_ollama_is_asked_for_a_context_that_holds_the_prompt(serve, run_on, long_reads):
    provider, events = serve(Ollama, FIX, *long_reads[:3], DONE), []
    end = run_on(provider, events=events)
    assert (end.status, end.cost, compactions(events)) == ("green", 0, 0)
    assert max(bill.input for bill in provider.bills) > 4096


def test_a_reasoning_model_that_the_table_lacks_is_moved_to_responses(serve, calc):
    provider = serve(OpenAIResponses, FIX, DONE)
    assert crew(calc, provider, model="openai/gpt-next", edit="auto").status == "green"
    assert provider.refused == ["Sent to Chat Completions."]
    assert not any("reasoning" in body or "reasoning_effort" in body for body in provider.requests)
