"""Which model plays a role. The choice is the user's: a flag, a variable or their own config."""

import os
from collections.abc import Callable
from dataclasses import replace

from crew.models.base import Model
from crew.models.routes import keyed_addresses, route
from memory_store.config import UserConfig, config_path, load_config, read_mapping
from memory_store.errors import ReflexionError

_ON_PM_MODEL = ("pm-agent", "reviewer", "learner")


class Models:
    """Opens each role's model on first use. Roles that choose the same one share it."""

    def __init__(self, say: Callable[[str], None], **flags: object) -> None:
        config = load_config()
        if flags.get("model"):  # a flag outranks what the config chose for single roles
            config = replace(
                config, pm_model="", execution_model="", writer_model="", researcher_model=""
            )
            if flags["model"] != config.model and config.model:
                config = replace(
                    config, base_url="", api_key=os.environ.get("REFLEXION_API_KEY", "")
                )
        self.config: UserConfig = replace(config, **{k: str(v) for k, v in flags.items() if v})
        self._say = say
        self._open: dict[str, Model] = {}

    def chosen(self, role: str) -> str:
        """The name that the user gave for this role, if any."""
        setting = "pm_model" if role in _ON_PM_MODEL else f"{role}_model"
        return getattr(self.config, setting, "") or self.config.model

    def of(self, role: str) -> Model:
        name = self.chosen(role)
        if name not in self._open:
            self._open[name] = self._connect(name)
        return self._open[name]

    def _connect(self, name: str) -> Model:
        config = self.config
        if not name and config.base_url:
            raise ReflexionError("--base-url needs --model, the name that the server knows it by.")
        if name in ("", "embedded") or (name.lower().endswith(".gguf") and not config.base_url):
            from crew.models.embedded.model import EmbeddedModel

            file = os.path.expanduser("" if name == "embedded" else name)
            return EmbeddedModel(file, config.number("threads", 0), self._say)
        if name.startswith("cli:"):
            from crew.models.cli_model import CliModel

            return CliModel(name, config)
        from crew.models.hosted.model import ServedModel

        return ServedModel(name, route(name, config, self._key_owner()), config)

    def _key_owner(self) -> str:
        """Return the one address that `api_key` was set for, or "" if that is not clear."""
        addresses = keyed_addresses(self.config)
        if self.config.api_key and not os.environ.get("REFLEXION_API_KEY"):
            # A key in the file belongs with the file's models, whatever has replaced them.
            addresses = keyed_addresses(UserConfig(**read_mapping(config_path()))) or addresses
        return addresses.pop() if len(addresses) == 1 else ""

    def close(self) -> None:
        for model in self._open.values():
            model.close()
