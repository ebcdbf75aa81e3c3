"""What the user grants beyond the sandbox, by flags or their own settings. A project has no say."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from memory_store.config import load_config
from memory_store.errors import ReflexionError

KINDS = ("bubblewrap", "sandlock", "sandbox-exec")
_ON = ("true", "yes", "on", "1")
_OFF = ("false", "no", "off", "0")


@dataclass(frozen=True)
class Grants:
    kinds: tuple[str, ...] = KINDS  # the sandboxes to try, in order. Empty if it is turned off
    network: bool = False
    writable: tuple[Path, ...] = ()
    hidden: tuple[Path, ...] = ()  # another checkout, whose code must not stand in for this one's
    lent: tuple[Path, ...] = ()  # what can be read there all the same


def grants_for(
    sandbox: bool | None = None,
    allow_network: bool | None = None,
    allow_write: Sequence[str | Path] = (),
) -> Grants:
    """Return the user's settings with these flags on top. None leaves a choice to the settings."""
    config = load_config()
    kinds = _kinds(config.sandbox.lower())
    if sandbox is not None:
        kinds = (kinds or KINDS) if sandbox else ()
    if allow_network is None:
        allow_network = _allows_network(config.allow_network.lower())
    standing = [path for path in config.allow_write.split(os.pathsep) if path]
    for path in standing:
        # It would mean a place in each project, where a clone could have put a link.
        if not os.path.isabs(os.path.expanduser(path)):
            raise ReflexionError(f"The setting allow_write takes absolute paths, not {path!r}.")
    return Grants(kinds, allow_network, (*existing_paths(standing), *existing_paths(allow_write)))


def existing_paths(paths: Sequence[str | Path]) -> list[Path]:
    """Return the real paths of what `allow_write` names."""
    if isinstance(paths, str | Path):
        raise ReflexionError("allow_write takes a list of paths.")
    expanded = [os.path.expanduser(path) for path in paths]
    for path in expanded:
        if not os.path.exists(path):
            raise ReflexionError(f"Cannot allow writing to {path!r}: create it first.")
    return [Path(path).resolve() for path in expanded]


def _kinds(setting: str) -> tuple[str, ...]:
    if setting in KINDS:
        return (setting,)
    if setting not in ("", *_ON, *_OFF):
        known = ", ".join(["on", "off", *KINDS])
        raise ReflexionError(f"The setting sandbox must be one of {known}, not {setting!r}.")
    return () if setting in _OFF else KINDS


def _allows_network(setting: str) -> bool:
    if setting not in ("", *_ON, *_OFF):
        raise ReflexionError(f"The setting allow_network must be true or false, not {setting!r}.")
    return setting in _ON
