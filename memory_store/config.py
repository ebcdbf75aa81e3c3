"""The user's own choices: `REFLEXION_*` variables over a YAML file. Never a project's files."""

import os
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from memory_store.errors import ReflexionError
from memory_store.files import read_text
from memory_store.root import config_file


@dataclass(frozen=True)
class UserConfig:
    """An empty value means that the user made no choice."""

    model: str = ""
    pm_model: str = ""
    execution_model: str = ""
    writer_model: str = ""
    researcher_model: str = ""
    base_url: str = ""
    api_key: str = field(default="", repr=False)
    context_tokens: str = ""
    effort: str = ""
    input_price: str = ""  # the prices are dollars for a million tokens
    output_price: str = ""
    cache_read_price: str = ""
    cache_write_price: str = ""
    retries: str = ""
    threads: str = ""
    executor: str = ""
    embedder: str = ""
    service: str = ""
    service_idle_seconds: str = ""
    chroma_url: str = ""
    chroma_token: str = field(default="", repr=False)
    chroma_tenant: str = ""
    chroma_database: str = ""
    searxng: str = ""
    tavily_key: str = field(default="", repr=False)
    tavily_url: str = ""
    stop_seconds: str = ""
    sandbox: str = ""
    allow_network: str = ""
    allow_write: str = ""  # paths, joined as in PATH

    def number(self, name: str, default: int) -> int:
        """Return a setting that must be a positive whole number, or `default` if it is unset."""
        value: str = getattr(self, name)
        if value and not (value.isdecimal() and int(value) > 0):
            raise ReflexionError(f"The setting {name} must be a positive number, not {value!r}.")
        return int(value or default)


def config_path() -> Path:
    return Path(config_file())


def load_config() -> UserConfig:
    path = config_path()
    written = read_mapping(path) if path.exists() else {}
    names = [setting.name for setting in fields(UserConfig)]
    paths = written.get("allow_write")
    if isinstance(paths, list) and all(isinstance(each, str) for each in paths):
        written["allow_write"] = os.pathsep.join(paths)
    for name, value in written.items():
        if name not in names:
            raise ReflexionError(f"{path}: unknown setting {name!r}. Known: {', '.join(names)}.")
        if not isinstance(value, str):
            raise ReflexionError(f"{path}: {name} takes one value, not a list or a table.")
    values = {}
    for name in names:
        from_environment = os.environ.get(f"REFLEXION_{name.upper()}")
        values[name] = from_environment or written.get(name, "")
    return UserConfig(**values)


def parse_yaml(text: str, path: Path) -> object:
    """Return the document of the file at `path`. Its values stay text."""
    import yaml

    text = text.replace("\N{NO-BREAK SPACE}", " ")  # pasted from a web page
    try:
        # BaseLoader, because YAML would read `check: true` as a truth value and not as a command.
        return yaml.load(text, Loader=yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        reason = " ".join(str(error).split())
        raise ReflexionError(f"{path} is not valid YAML: {reason}") from None


def read_mapping(path: Path) -> dict[str, Any]:
    """Read a YAML file of settings. `Max-Attempts` becomes `max_attempts`."""
    document = parse_yaml(read_text(path), path) or {}
    if not isinstance(document, dict):
        raise ReflexionError(f"{path} must hold `name: value` lines.")
    return {setting_name(name): value for name, value in document.items()}


def setting_name(typed: str) -> str:
    """Return a setting's name as the code spells it: in lower case, with underscores."""
    words = typed.lower().replace("-", " ").split()
    return "_".join(words)
