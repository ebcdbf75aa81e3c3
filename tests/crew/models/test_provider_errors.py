"""A provider's errors: which are waited out, for how long, and which end the run at once."""

import re
import socket
from contextlib import closing

import pytest
from support import write
from support.calc import tree
from support.providers import (
    BROKEN_OFF,
    DROPPED,
    HOSTED,
    Answer,
    Anthropic,
    Bedrock,
    Gemini,
    Ollama,
    OpenAIChat,
    OpenAIResponses,
    OpenRouter,
)
from support.providers.turns import DONE, FIX

from crew.events import Noted, Used
from crew.models import budget, retries
from crew.models.base import NoToolCalling, Request, Tool
from crew.models.choose import Models
from memory_store import ReflexionError, Unavailable

pytestmark = pytest.mark.slow


def waits(events):
    notes = [event.text for event in events if isinstance(event, Noted)]
    return [float(seconds) for seconds in re.findall(r"Waiting ([\d.]+) s", " ".join(notes))]


@pytest.mark.parametrize(
    "kind", [OpenAIChat, OpenAIResponses, Anthropic, Gemini, OpenRouter, Bedrock, Ollama]
)
def test_each_passing_error_is_waited_out_and_repeats_no_work(serve, run_on, monkeypatch, kind):
    monkeypatch.setenv("REFLEXION_RETRIES", "10")
    provider, events = serve(kind), []
    errors = provider.passing_errors()
    provider.script = [FIX, *errors, DONE]
    assert run_on(provider, events=events).status == "green"
    assert len(waits(events)) == len(errors)
    assert waits(events).count(1.0) == 1  # the delay that the 429 asked for
    tries = provider.requests[-len(errors) - 1 :]
    assert all(body == tries[0] for body in tries)
    assert [event.tool for event in events if isinstance(event, Used)] == ["edit_file"]


def test_waits_double_up_to_a_limit_and_a_lasting_outage_ends_the_run(serve, run_on, monkeypatch):
    provider, events = serve(Anthropic), []
    provider.script = [FIX, provider.error(529, "Overloaded")]
    monkeypatch.setattr(retries, "FIRST_WAIT_SECONDS", 1)
    monkeypatch.setattr(budget.Budget, "wait", lambda *_: None)
    with pytest.raises(Unavailable, match=r"answered 529.*Gave up after 8 tries"):
        run_on(provider, events=events)
    for waited, most in zip(waits(events), [1, 2, 4, 8, 16, 30, 30], strict=True):
        assert most * 0.7 <= waited <= most


@pytest.mark.parametrize("kind", HOSTED)
def test_a_bad_key_is_tried_once_and_not_shown(serve, run_on, monkeypatch, kind):
    provider = serve(kind)
    monkeypatch.setenv("REFLEXION_API_KEY", "made-up-wrong")
    with pytest.raises(Unavailable, match="the key was refused") as failure:
        run_on(provider)
    assert len(provider.requests) == 1
    assert "made-up-wrong" not in str(failure.value)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (Answer(429, {"error": {"code": "insufficient_quota"}}), "the quota is used up"),
        (Answer(429, {"error": {"error_code": "enforced_spend_limit_reached"}}), "is used up"),
        (Answer(429, {"error": {"quotaId": "RequestsPerDayPerProject"}}), "is used up"),
        (Answer(402, {"error": {"message": "Add credit."}}), "no credit left"),
        (Answer(429, {}, {"retry-after": "7200"}), "the next try was 7200 s away"),
    ],
)
def test_an_error_that_will_not_pass_soon_is_not_retried(serve, run_on, answer, message):
    events = []
    with pytest.raises(Unavailable, match=message):
        run_on(serve(OpenAIChat, FIX, answer), events=events)
    assert waits(events) == []


def test_a_wait_past_the_time_cap_is_not_begun(serve, run_on, calc):
    write(calc, {".opencode/reflexion.yaml": "max_minutes: 5"})
    before = tree(calc)
    end = run_on(serve(OpenAIChat, FIX, Answer(429, {}, {"retry-after": "400"})))
    assert end.status == "unsolved" and "cap of 5 minutes" in end.reason
    assert tree(calc) == before


def test_the_number_of_retries_is_a_setting(serve, run_on, monkeypatch):
    monkeypatch.setenv("REFLEXION_RETRIES", "1")
    with pytest.raises(Unavailable, match="Gave up after 2 tries"):
        run_on(serve(OpenAIChat, DROPPED, BROKEN_OFF, DONE))
    monkeypatch.setenv("REFLEXION_RETRIES", "often")
    with pytest.raises(ReflexionError, match="retries must be 0 or more"):
        run_on(serve(OpenAIChat))


@pytest.mark.parametrize("words", ["maximum context length", "API key not valid"])
def test_the_models_own_words_in_a_broken_answer_are_no_error_message(serve, run_on, words):
    events = []
    broken = Answer(200, f'{{"choices": [{{"message": {{"content": "It logs {words}')
    assert run_on(serve(OpenAIChat, broken, FIX, DONE), events=events).status == "green"
    assert len(waits(events)) == 1


@pytest.mark.parametrize("kind", [OpenAIChat, Anthropic, Gemini, Ollama])
def test_a_server_that_is_down_from_the_start_is_not_waited_for(serve, run_on, kind):
    events = []
    with socket.socket() as closed, pytest.raises(Unavailable, match="that the server is up"):
        closed.bind(("127.0.0.1", 0))  # the port is ours, and takes no connection
        run_on(serve(kind), events=events, base_url=f"http://127.0.0.1:{closed.getsockname()[1]}")
    assert waits(events) == []


def test_a_web_page_is_a_wrong_address_at_first_and_an_outage_later(serve, run_on):
    page = Answer(200, "<!doctype html><title>Welcome</title>")
    wrong = serve(OpenAIChat, page)
    wrong.shaped = [page]
    with pytest.raises(Unavailable, match=r"its address.*a web page"):
        run_on(wrong)
    assert len(wrong.requests) == 1
    assert run_on(serve(OpenAIChat, FIX, page, DONE)).status == "green"


@pytest.mark.parametrize(
    "answer",
    [
        Answer(400, {"error": {"message": "the request exceeds the available context size"}}),
        Answer(413, "Too large."),
    ],
)
def test_an_overflow_in_other_words_names_the_setting(serve, run_on, answer):
    with pytest.raises(Unavailable, match="Set context_tokens"):
        run_on(serve(OpenAIChat, answer))


@pytest.mark.parametrize(
    "answer",
    [
        Answer(400, {"error": {"message": "This model does not support function calling."}}),
        Answer(404, {"error": {"message": "No endpoint supports tool use."}}),
        Answer(500, {"error": {"message": "The tools field needs another template."}}),
    ],
)
def test_a_refusal_of_tools_is_told_from_an_outage(serve, answer):
    provider = serve(OpenAIChat, answer)
    request = Request([{"role": "user", "content": "Fix it."}], 60, tools=[Tool("edit", "", {})])
    models = Models(print, model=provider.model, base_url=provider.url)
    with closing(models), pytest.raises(NoToolCalling):
        models.of("execution").complete(request)
