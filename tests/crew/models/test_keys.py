"""A key goes only to the provider that it was set for. No test here calls a real address."""

import pytest
from support import write
from support.providers import HOSTED, Answer, Anthropic, Gemini, OpenAIChat
from support.providers.turns import DONE, FIX

from crew.models.choose import Models
from memory_store import ReflexionError, Unavailable

CONFIG = ".config/reflexion/config.yaml"
TWO_PROVIDERS = "model: anthropic/x\napi_key: made-up-first\nwriter_model: openai/y\n"
SDK_VARIABLES = [
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "GEMINI_API_KEY",
    "GOOGLE_API_KEY",
    "OPENAI_API_KEY",
    "OPENAI_ORG_ID",
    "OPENAI_PROJECT_ID",
    "OPENROUTER_API_KEY",
]


def key_of(role, **flags):
    """Return the key that the role's model would send. Choosing a model opens no connection."""
    return Models(print, **flags).of(role)._route.key


def test_another_providers_role_needs_a_key_of_its_own(home, monkeypatch):
    write(home, {CONFIG: TWO_PROVIDERS})
    with pytest.raises(ReflexionError, match=r"openai/y needs a key of its own.*OPENAI_API_KEY"):
        key_of("writer")
    monkeypatch.setenv("OPENAI_API_KEY", "made-up-second")
    assert (key_of("execution"), key_of("writer")) == ("made-up-first", "made-up-second")


def test_roles_at_one_provider_share_the_key_and_a_local_one_gets_none(home):
    roles = "pm_model: claude-y\nwriter_model: ollama/z\n"
    write(home, {CONFIG: f"model: anthropic/x\napi_key: made-up-first\n{roles}"})
    assert (key_of("pm-agent"), key_of("writer")) == ("made-up-first", "")


def test_the_files_key_does_not_follow_a_flag_or_a_variable_elsewhere(home, monkeypatch):
    write(home, {CONFIG: TWO_PROVIDERS})
    with pytest.raises(ReflexionError, match="GEMINI_API_KEY"):
        key_of("execution", model="gemini/z")
    assert key_of("execution", base_url="http://gateway.invalid") == ""
    monkeypatch.setenv("REFLEXION_MODEL", "gemini/z")
    with pytest.raises(ReflexionError, match="GEMINI_API_KEY"):
        key_of("execution")


def test_the_files_key_goes_with_a_flag_that_names_the_files_model(home):
    write(home, {CONFIG: TWO_PROVIDERS})
    assert key_of("execution", model="anthropic/x") == "made-up-first"


@pytest.mark.slow
@pytest.mark.parametrize("kind", HOSTED)
def test_a_server_of_ones_own_gets_nothing_from_the_sdks_variables(
    serve, run_on, monkeypatch, kind
):
    for name in SDK_VARIABLES:
        monkeypatch.setenv(name, "meant-for-another")
    provider = serve(kind, FIX, DONE)
    assert run_on(provider).status == "green"
    assert not any("meant-for-another" in str(headers) for headers in provider.headers_seen)


@pytest.mark.slow
@pytest.mark.parametrize("kind", [OpenAIChat, Anthropic, Gemini])
def test_a_key_does_not_follow_a_redirect_to_another_server(serve, run_on, kind):
    other = serve(kind)
    location = other.url.removesuffix(other.root) + other.route + "?alt=sse"
    provider = serve(kind, Answer(307, {}, {"location": location}))
    with pytest.raises(Unavailable, match="the key was refused"):
        run_on(provider)
    [headers] = other.headers_seen
    assert provider.key not in str(headers)
