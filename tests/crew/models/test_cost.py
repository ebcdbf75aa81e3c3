"""Prices from the table, a run's cost, and the cap on it."""

import pytest
from support import write
from support.providers import Anthropic, OpenAIChat, OpenRouter
from support.providers.openai_chat import OPENROUTER_DOLLARS_A_CALL
from support.providers.turns import DONE, FIX, READ

from crew.events import Answered
from crew.models.base import Usage
from crew.models.choose import Models
from crew.models.hosted.catalog import Listing, look_up
from crew.settings import load_settings
from memory_store import ReflexionError

SETTINGS = ".opencode/reflexion.yaml"
PRICES = {
    "input_cost_per_token": 10,
    "output_cost_per_token": 50,
    "cache_read_input_token_cost": 1,
    "cache_creation_input_token_cost": 12,
    "input_cost_per_token_above_200k_tokens": 20,
}


def test_each_kind_of_token_has_its_own_price():
    usage = Usage(input=111, cached=100, cache_written=10, output=2)
    assert Listing(PRICES).cost(usage) == 1 * 10 + 100 * 1 + 10 * 12 + 2 * 50


def test_a_long_prompt_is_priced_at_its_tier():
    assert Listing(PRICES).cost(Usage(input=200_000)) == 200_000 * 10
    assert Listing(PRICES).cost(Usage(input=200_001)) == 200_001 * 20


def test_a_call_with_no_counts_or_no_price_has_no_cost():
    assert Listing(PRICES).cost(Usage()) is None
    assert look_up("anthropic", "unlisted").cost(Usage(input=1)) is None


@pytest.mark.parametrize(
    "name", ["anthropic/claude-sonnet-4-6", "openai/gpt-4.1", "openrouter/google/gemini-2.5-pro"]
)
def test_the_table_that_crewai_ships_is_found(name):
    listing = look_up(*name.split("/", 1))
    assert listing.context_tokens >= 200_000 and listing.cost(Usage(input=1)) > 0


@pytest.mark.slow
def test_a_runs_cost_is_the_providers_bill(serve, run_on):
    provider = serve(Anthropic, READ, READ, READ, FIX, DONE)
    end = run_on(provider)
    cached, written = provider.total("cached"), provider.total("written")
    plain = provider.total("input") - cached - written
    millionths = plain * 3 + cached * 0.3 + written * 3.75 + provider.total("output") * 15
    assert cached and written and end.cost == pytest.approx(millionths / 1e6)


@pytest.mark.slow
def test_max_cost_stops_the_run_before_the_next_call(serve, run_on, calc):
    write(calc, {SETTINGS: "max_cost: 0.007"})
    provider = serve(OpenRouter, FIX, READ)
    end = run_on(provider)
    assert end.status == "unsolved" and "cap of $0.007" in end.reason
    assert len(provider.requests) == 4
    assert end.cost == pytest.approx(4 * OPENROUTER_DOLLARS_A_CALL)
    assert end.patch


@pytest.mark.slow
def test_an_unknown_price_is_no_cost(serve, run_on):
    provider, events = serve(OpenAIChat, FIX, DONE), []
    end = run_on(provider, model="unlisted", events=events)
    assert (end.status, end.cost, end.input_tokens) == ("green", None, provider.total("input"))
    assert {event.cost for event in events if isinstance(event, Answered)} == {None}


@pytest.mark.slow
def test_a_cap_that_cannot_be_counted_stops_the_run(serve, run_on, calc):
    write(calc, {SETTINGS: "max_cost: 100"})
    provider = serve(OpenAIChat, FIX, DONE)
    end = run_on(provider, model="unlisted")
    assert end.status == "unsolved" and "Set input_price and output_price" in end.reason
    assert len(provider.requests) == 1


@pytest.mark.slow
def test_the_user_can_price_a_model_that_the_table_lacks(serve, run_on, calc, monkeypatch):
    write(calc, {SETTINGS: "max_cost: 100"})
    for name, value in {"INPUT": "4", "OUTPUT": "20", "CACHE_READ": "0.5"}.items():
        monkeypatch.setenv(f"REFLEXION_{name}_PRICE", value)
    provider = serve(Anthropic, READ, READ, READ, FIX, DONE)
    end = run_on(provider, model="anthropic/claude-next")
    cached = provider.total("cached")
    millionths = (provider.total("input") - cached) * 4 + cached / 2 + provider.total("output") * 20
    assert cached and (end.status, end.cost) == ("green", pytest.approx(millionths / 1e6))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"input_price": "3"}, "both settings"),
        ({"input_price": "$3", "output_price": "15"}, "input_price must be dollars"),
        ({"input_price": "3", "output_price": "nan"}, "output_price must be dollars"),
        ({"effort": "hard"}, "effort must be one of"),
    ],
)
def test_a_bad_price_or_effort_is_named(settings, message):
    with pytest.raises(ReflexionError, match=message):
        Models(print, model="ollama/x", **settings).of("execution")


@pytest.mark.parametrize("value", ["0", "-1", "nan", "cheap"])
def test_a_bad_max_cost_is_named(project, value):
    write(project, {SETTINGS: f"max_cost: {value}"})
    with pytest.raises(ReflexionError, match="max_cost"):
        load_settings(project)
