"""Where a model's name leads, and which key may go there."""

import os
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from memory_store.config import UserConfig
from memory_store.errors import ReflexionError
from memory_store.network import is_web_address
from memory_store.redact import redact


@dataclass(frozen=True)
class Provider:
    address: str = ""  # spelt out, so that no stray variable can redirect a key
    key_variable: str = ""
    families: tuple[str, ...] = ()  # how the names start that need no prefix
    account_variables: dict[str, str] = field(default_factory=dict)  # by their header


_OPENAI = Provider(
    "https://api.openai.com/v1",
    "OPENAI_API_KEY",
    ("gpt-", "o1", "o3", "o4"),
    {"openai-organization": "OPENAI_ORG_ID", "openai-project": "OPENAI_PROJECT_ID"},
)
PROVIDERS = {
    "openai": _OPENAI,
    "responses": _OPENAI,
    "anthropic": Provider(
        "https://api.anthropic.com",
        "ANTHROPIC_API_KEY",
        ("claude-",),
        {"anthropic-workspace-id": "ANTHROPIC_WORKSPACE_ID"},
    ),
    "gemini": Provider("https://generativelanguage.googleapis.com", "GEMINI_API_KEY", ("gemini-",)),
    "openrouter": Provider("https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"),
    "ollama": Provider("http://localhost:11434/v1"),
    "azure": Provider(key_variable="AZURE_OPENAI_API_KEY"),  # each user has an address of their own
    "bedrock": Provider(),
    "vertex": Provider(),
}
SIGNED_BY_SDK = ("bedrock", "vertex")  # the SDK finds the region's address and the user's login


@dataclass(frozen=True)
class Route:
    prefix: str  # a name in PROVIDERS
    model: str  # as the server knows it
    address: str  # without its query; "" leaves it to the SDK
    query: str = field(repr=False)
    own_server: bool  # the user's, and not the provider's
    key: str = field(repr=False)
    account_headers: dict[str, str]

    @property
    def host(self) -> str:
        """The host and port, without a password."""
        return urlsplit(self.address).netloc.rpartition("@")[2] or self.prefix


def route(name: str, config: UserConfig, key_owner: str) -> Route:
    """Return the route of a model. `config.api_key` goes only to the address `key_owner`."""
    prefix, model = _split(name, config.base_url)
    if not prefix:
        raise ReflexionError(
            f"Unknown model {name!r}. Write PROVIDER/NAME ({', '.join(PROVIDERS)}), "
            "add --base-url for another server, or give the path of a GGUF file."
        )
    provider = PROVIDERS[prefix]
    url = config.base_url.rstrip("/") or _address(prefix)
    if prefix == "azure" and not url:
        raise ReflexionError(f"{name} needs an address. Set AZURE_OPENAI_ENDPOINT or --base-url.")
    if prefix == "vertex" and not vertex_project()[0]:
        raise ReflexionError(f"{name} needs a project. Set GOOGLE_CLOUD_PROJECT.")
    if url and not is_web_address(url):
        raise ReflexionError(f"The base URL must start with http:// or https://: {redact(url)}")
    own_server = bool(config.base_url) or prefix == "ollama"
    key = config.api_key if url and url == key_owner else ""
    account = {}
    if provider.key_variable and not own_server:
        key = _variable(provider.key_variable) or key
        if not key:
            raise _no_key(name, provider.key_variable, config)
        named = provider.account_variables.items()
        account = {header: value for header, variable in named if (value := _variable(variable))}
    key = key.strip()
    if not (key.isascii() and key.isprintable()):
        raise ReflexionError(
            f"The key for {name} holds a character that no key has. Paste it anew."
        )
    address, _, query = url.partition("?")
    return Route(prefix, model, address.rstrip("/"), query, own_server, key, account)


def vertex_project() -> tuple[str, str]:
    """Return the user's project at Google Cloud, and its location."""
    return _variable("GOOGLE_CLOUD_PROJECT"), _variable("GOOGLE_CLOUD_LOCATION") or "global"


def _no_key(name: str, variable: str, config: UserConfig) -> ReflexionError:
    if config.api_key:
        why = "of its own, as api_key was not set for its provider"
        return ReflexionError(f"{name} needs a key {why}. Set {variable}.")
    return ReflexionError(f"{name} needs a key. Set {variable} or REFLEXION_API_KEY.")


def keyed_addresses(config: UserConfig) -> set[str]:
    """Return the addresses that an `api_key` among these settings could be meant for."""
    if config.base_url:
        return {config.base_url.rstrip("/")}
    roles = (config.pm_model, config.execution_model, config.writer_model, config.researcher_model)
    return _keyed_addresses(config.model) or _keyed_addresses(*roles)


def _keyed_addresses(*names: str) -> set[str]:
    prefixes = [prefix for prefix, _ in (_split(name, "") for name in names) if prefix]
    return {_address(prefix) for prefix in prefixes if PROVIDERS[prefix].key_variable}


def _address(prefix: str) -> str:
    if prefix == "azure":
        return _variable("AZURE_OPENAI_ENDPOINT").rstrip("/")
    return PROVIDERS[prefix].address


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()


def _split(name: str, base_url: str) -> tuple[str, str]:
    """Return the provider's prefix, which is empty if unknown, and its own name for the model."""
    prefix, _, rest = name.partition("/")
    if prefix in PROVIDERS and rest:
        return prefix, rest
    if base_url:
        return "openai", name
    for prefix, provider in PROVIDERS.items():
        if name.startswith(provider.families):
            return prefix, name
    return "", name
