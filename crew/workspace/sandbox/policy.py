"""What one command may reach, in terms that every kind of sandbox can enforce."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Policy:
    """Everything else can be read and not written. All paths exist, and hold no link."""

    command: str
    cwd: Path
    env: dict[str, str]
    writable: list[Path]
    read_only: list[Path]  # that the command needs, wherever they lie
    hidden: list[Path]
    network: bool
    overlays: dict[Path, Path]  # for a folder, the folder of the overlay that takes its writes


Launcher = Callable[[Policy], list[str]]  # gives the arguments that start the command, confined


def is_in(path: Path, folders: Iterable[Path]) -> bool:
    return any(map(path.is_relative_to, folders))
