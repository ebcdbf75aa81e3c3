"""What goes out to a provider: the stream, the effort, the address and the account."""

import json
from dataclasses import replace

import pytest
from support.calc import crew
from support.providers import (
    CLOUDS,
    HOSTED,
    Answer,
    Anthropic,
    Azure,
    Bedrock,
    Gemini,
    Ollama,
    OpenAIChat,
    OpenAIResponses,
    Turn,
    VertexClaude,
    VertexGemini,
)
from support.providers.turns import CHECK, DONE, FIX, change
from support.scripted import call

from crew.models.choose import Models
from crew.models.hosted.wire import joined
from crew.models.routes import PROVIDERS
from memory_store import ReflexionError, Unavailable

pytestmark = pytest.mark.slow
FORMATS = [OpenAIChat, OpenAIResponses, Anthropic, Gemini, Ollama]


@pytest.mark.parametrize("kind", [*HOSTED, *CLOUDS, Ollama])
def test_every_call_is_streamed_and_counted(serve, run_on, kind):
    provider = serve(kind, FIX, DONE)
    end = run_on(provider)
    assert end.status == "green" and end.cost is not None
    assert all(provider.wants_stream(body) for body in provider.requests)
    assert end.tokens == provider.total("input") + provider.total("output")


@pytest.mark.parametrize("kind", FORMATS)
def test_a_server_may_answer_a_stream_with_plain_json(serve, run_on, kind):
    provider = serve(kind, FIX, DONE)
    provider.ignores_stream = True
    assert run_on(provider).status == "green"


@pytest.mark.parametrize("kind", [OpenAIChat, OpenAIResponses])
def test_a_server_that_refuses_to_stream_is_asked_without(serve, run_on, kind):
    provider = serve(kind, FIX, DONE)
    provider.shaped = [Answer(400, {"error": {"message": "Unsupported.", "param": "stream"}})]
    assert run_on(provider).status == "green"
    first, second, *rest = provider.requests
    assert first["stream"] and not any(body["stream"] for body in [second, *rest])
    assert provider.schema(second) == provider.schema(first)


def test_tool_calls_that_share_an_index_or_have_none_stay_apart():
    def chunk(**fields):
        return {"tool_calls": [fields]}

    shared = [chunk(index=0, id="a", arguments="{"), chunk(index=0, id="", arguments="}")]
    whole = joined([*shared, chunk(index=0, id="b", arguments="[]"), chunk(arguments="1")])
    assert [made["arguments"] for made in whole["tool_calls"]] == ["{}", "[]", "1"]


def test_a_stream_may_hold_fields_of_any_shape():
    chunks = [{"sources": ["a"], "content": None}, {"sources": ["b"], "content": "Hi"}]
    assert joined([*chunks, {"sources": None}]) == {"sources": ["a", "b"], "content": "Hi"}


def test_half_an_emoji_can_be_sent_back(serve, run_on):
    assert run_on(serve(OpenAIChat, replace(FIX, text="So \ud83d."), DONE)).status == "green"


@pytest.mark.parametrize(
    ("kind", "field"),
    [
        (OpenAIChat, '"reasoning_effort": "low"'),
        (OpenAIResponses, '"reasoning": {"effort": "low"}'),
        (Anthropic, '"effort": "low"'),
        (Gemini, '"LOW"'),
        (Ollama, '"think": "low"'),
    ],
)
def test_the_effort_is_a_setting(serve, run_on, monkeypatch, kind, field):
    monkeypatch.setenv("REFLEXION_EFFORT", "low")
    provider = serve(kind, FIX, DONE)
    assert run_on(provider).status == "green"
    assert all(field in json.dumps(body) for body in provider.requests)


@pytest.mark.parametrize("kind", [*FORMATS, *CLOUDS])
def test_a_base_url_keeps_its_query(serve, run_on, kind):
    provider = serve(kind, FIX, DONE)
    assert run_on(provider, base_url=f"{provider.url}/?api-version=7").status == "green"
    assert all(path.count("api-version=7") == 1 for path in provider.paths)


@pytest.mark.parametrize(
    ("kind", "end"), [(Anthropic, "/v1"), (Gemini, "/v1beta/"), (Azure, "/openai/v1")]
)
def test_a_base_url_may_end_in_the_apis_version(serve, run_on, kind, end):
    provider = serve(kind, FIX, DONE)
    assert run_on(provider, base_url=provider.url + end).status == "green"


def test_the_workspace_goes_to_anthropic_and_to_no_other_server(serve, run_on, calc, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_WORKSPACE_ID", "wrkspc_made_up")
    gateway = serve(Anthropic, FIX, DONE)
    run_on(gateway)
    assert {headers["anthropic-workspace-id"] for headers in gateway.headers_seen} == {None}

    itself = serve(Anthropic, change("a + b", "b + a"), DONE)
    monkeypatch.setitem(PROVIDERS, "anthropic", replace(PROVIDERS["anthropic"], address=itself.url))
    run_on(itself, base_url=None)
    assert {seen["anthropic-workspace-id"] for seen in itself.headers_seen} == {"wrkspc_made_up"}


def test_anthropic_gets_the_choices_of_a_field_as_an_enum(serve, run_on):
    wrong = [change("a - b", "a * b"), CHECK, change("a * b", "a / b"), CHECK]
    provider = serve(Anthropic, *wrong, change("a / b", "a + b"), DONE)
    run_on(provider)
    schemas = [schema for body in provider.requests if (schema := provider.schema(body))]
    [reflection] = [schema for schema in schemas if schema["title"] == "Reflection"]
    assert "hallucination" in reflection["properties"]["category"]["enum"]


def test_a_gemini_reply_that_awaits_continuation_is_cut_off(serve, run_on, calc):
    half = Turn("I will", (call("write_file", path="half.py", content="def"),), "CONTINUATION")
    provider = serve(Gemini, half, half, half, FIX, DONE)
    assert run_on(provider).status == "green" and not (calc / "half.py").exists()
    assert any("cut off" in json.dumps(body) for body in provider.requests)


def test_azure_takes_its_own_variables(serve, run_on, monkeypatch):
    provider = serve(Azure, FIX, DONE)
    monkeypatch.delenv("REFLEXION_API_KEY")
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", f"{provider.url}/")
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", provider.key)
    assert run_on(provider, base_url=None).status == "green"


def test_bedrock_takes_an_api_key(serve, run_on, monkeypatch):
    provider = serve(Bedrock, FIX, DONE)
    monkeypatch.setenv("AWS_BEARER_TOKEN_BEDROCK", provider.key)
    assert run_on(provider).status == "green"
    assert {seen["authorization"] for seen in provider.headers_seen} == {f"Bearer {provider.key}"}


@pytest.mark.parametrize(
    ("name", "variable"),
    [("azure/x", "AZURE_OPENAI_ENDPOINT"), ("vertex/x", "GOOGLE_CLOUD_PROJECT")],
)
def test_a_cloud_names_the_variable_that_it_lacks(name, variable):
    with pytest.raises(ReflexionError, match=variable):
        Models(print, model=name).of("execution")


@pytest.mark.parametrize("kind", [Bedrock, VertexClaude, VertexGemini])
def test_a_missing_login_ends_the_run_at_once(serve, calc, home, monkeypatch, kind):
    provider = serve(kind)
    monkeypatch.delenv("AWS_REGION", raising=False)
    (home / "account.json").unlink(missing_ok=True)
    with pytest.raises(Unavailable, match="Check that you are signed in"):
        crew(calc, provider, model=provider.model)
    assert provider.requests == []
