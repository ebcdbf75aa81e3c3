"""Context sizes and prices, from the LiteLLM table that CrewAI ships, and the user's settings."""

import json
import math
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

from crew.models.base import Usage
from crew.models.bridge import MODEL_TABLE
from memory_store.config import UserConfig
from memory_store.errors import ReflexionError

_INPUT = "input_cost_per_token"
_OUTPUT = "output_cost_per_token"
_CACHE_READ = "cache_read_input_token_cost"
_CACHE_WRITE = "cache_creation_input_token_cost"
_PRICE_SETTINGS = {
    "input_price": _INPUT,
    "output_price": _OUTPUT,
    "cache_read_price": _CACHE_READ,
    "cache_write_price": _CACHE_WRITE,
}
_LONG_PROMPT_PRICE = re.compile(rf"{_INPUT}(?P<suffix>_above_(?P<thousands>\d+)k_tokens)")


@dataclass(frozen=True)
class Listing:
    """What the table says of one model. It is empty for a model that the table lacks."""

    entry: dict[str, Any]

    @property
    def context_tokens(self) -> int:
        return int(self.entry.get("max_input_tokens") or 0)

    @property
    def max_output_tokens(self) -> int:
        return int(self.entry.get("max_output_tokens") or 0)

    @property
    def may_reason(self) -> bool:
        return not self.entry or bool(self.entry.get("supports_reasoning"))

    @property
    def needs_responses(self) -> bool:
        """Whether this is an OpenAI model that Chat Completions serves badly, or not at all."""
        if self.entry.get("litellm_provider") != "openai":
            return False
        offered = "/v1/responses" in self.entry.get("supported_endpoints", [])
        return self.entry.get("mode") == "responses" or (offered and self.may_reason)

    def cost(self, usage: Usage) -> float | None:
        """Return the dollars for one call, or None if the price or the usage is not known."""
        if _INPUT not in self.entry or _OUTPUT not in self.entry or not usage.total:
            return None
        suffix = self._tier(usage.input)

        def price(name: str, default: float = 0) -> float:
            return float(self.entry.get(name + suffix, self.entry.get(name, default)))

        plain = price(_INPUT)
        return (
            (usage.input - usage.cached - usage.cache_written) * plain
            + usage.cached * price(_CACHE_READ, plain)
            + usage.cache_written * price(_CACHE_WRITE, plain)
            + usage.output * price(_OUTPUT)
        )

    def _tier(self, input_tokens: int) -> str:
        """Return the suffix of the prices for a prompt this long. Long ones can cost more."""
        tiers = filter(None, map(_LONG_PROMPT_PRICE.fullmatch, self.entry))
        suffixes = {int(tier["thousands"]) * 1000: tier["suffix"] for tier in tiers}
        passed = [start for start in suffixes if input_tokens > start]
        return suffixes[max(passed)] if passed else ""


def look_up(prefix: str, model: str) -> Listing:
    if prefix == "ollama":  # its context is what we ask for
        return Listing({})
    names = [f"{'vertex_ai' if prefix == 'vertex' else prefix}/{model}", model]
    if prefix == "openrouter":  # the table lists few of its models, but lists their makers' own
        name = model.rpartition("/")[2]
        names += [f"gemini/{name}", name, name.replace(".", "-")]
    table = _table()
    return Listing(next((table[name] for name in names if name in table), {}))


def stated_prices(config: UserConfig) -> Listing | None:
    """Return the prices that the user set, if any."""
    stated = [name for name in _PRICE_SETTINGS if getattr(config, name)]
    if not stated:
        return None
    if not (config.input_price and config.output_price):
        raise ReflexionError("A price needs both settings, input_price and output_price.")
    return Listing({_PRICE_SETTINGS[name]: _price_of_a_token(config, name) for name in stated})


def _price_of_a_token(config: UserConfig, name: str) -> float:
    value = getattr(config, name)
    with suppress(ValueError):
        if 0 <= float(value) < math.inf:
            return float(value) / 1_000_000
    raise ReflexionError(f"The setting {name} must be dollars for a million tokens, not {value!r}.")


@cache
def _table() -> dict[str, dict[str, Any]]:
    try:
        table: dict[str, dict[str, Any]] = json.loads(MODEL_TABLE.read_bytes())
    except FileNotFoundError:  # another release of CrewAI may move it
        return {}
    return table
