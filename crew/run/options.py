"""What a person chooses for one run, and what they are asked during it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

_YES = re.compile(r"(?i)\s*(y|yes|ok|okay|accept|keep|keep it)[.!]?\s*")


@dataclass(frozen=True)
class RunOptions:
    """None leaves a choice to the settings."""

    task: str
    check: str | None = None
    model: str | None = None
    base_url: str | None = None
    executor: str | None = None
    context_tokens: int | None = None
    edit: str = "auto"
    max_attempts: int | None = None
    halt_after: int | None = None
    timeout: float | None = None
    allow_test_changes: bool | None = None
    reflect: bool = True
    memory: bool = True
    guards: bool = True
    promote: bool = True
    research: bool = True
    allow_known_failures: bool | None = None
    folder: str = ""  # where the check and commands run, below the project: a monorepo's package
    review: bool | None = None
    sandbox: bool | None = None
    allow_network: bool | None = None
    allow_write: Sequence[str | Path] = ()


@dataclass(frozen=True)
class Decision:
    """Something that only the person can settle."""

    needs: str
    allowances: tuple[str, ...] = ()  # the settings that together settle it, if any do
    gave_up: bool = False  # the agent could not do the work, and asks nothing


def is_plain_yes(answer: str) -> bool:
    return bool(_YES.fullmatch(answer))


def _stay_silent(_decision: Decision, _diff: str) -> str:
    return ""


@dataclass(frozen=True)
class Person:
    """How a run reaches the person. By default nobody is there."""

    # Whether the agent may run this command. With None, it may run those that are confined.
    allow: Callable[[str], bool] | None = None
    decide: Callable[[Decision, str], str] = _stay_silent  # their answer, given the diff, or ""
