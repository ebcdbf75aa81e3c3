"""What the log of one run or one conversation adds up to."""

from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal

Catcher = Literal["check", "guard", "wrong_command", "reviewer"]
Mark = Literal["", "rejected", "undone", "continued"]
NOT_STARTED = "not started"
CHECK_FAULTS = ("failed", "changed files")  # the outcomes for which an agent is sent back


@dataclass
class FailedBuild:
    at: str
    errors: list[str]


@dataclass
class Catch:
    """A check, a rule or a known command that sent the agent back."""

    by: Catcher
    subject: str = ""  # the command, or the rule, where the log has it
    lesson: str = ""
    fixed: bool | None = None  # None where the log does not say


@dataclass
class Added:
    """What we spent on top of the agent's own work."""

    turns: int = 0
    tokens: int = 0
    seconds: float = 0


@dataclass
class Summary:
    id: str
    at: str
    task: str = ""
    status: str = "live"
    mark: Mark = ""  # what a person has done with it since
    host: str = ""  # of a conversation
    subagents: list[str] = field(default_factory=list)  # the ids under which they are in lessons
    continues: str = ""  # the id of an earlier run
    batch: str = ""  # the id of the batch whose task it is
    needs: str = ""  # the decision that it waits for, or ended on
    only_answered: bool = False  # it was a question, and nothing was changed
    worked: bool = False  # else it says nothing of the lessons, as when its check cannot start
    ended: str | None = None  # of a conversation, its latest activity
    tokens: int = 0
    input_tokens: int = 0  # the cached ones included
    cached_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = 0.0  # in dollars, or None once a call's price is not known
    builds: list[bool] = field(default_factory=list)  # whether each passed, without the baseline
    failed_builds: list[FailedBuild] = field(default_factory=list)
    still_failing: int = 0  # a conversation's failed builds that no pass has closed
    checks: dict[str, str] = field(default_factory=dict)  # the gate's last outcome, by command
    reviews: int = 0
    caught: list[Catch] = field(default_factory=list)
    added: Added = field(default_factory=Added)
    troubles: list[str] = field(default_factory=list)  # the errors that hooks swallowed
    # The ids of lessons.
    learned: list[str] = field(default_factory=list)
    recalled: list[str] = field(default_factory=list)
    stated: dict[str, str] = field(default_factory=dict)  # by the person, with the time

    @property
    def ids(self) -> list[str]:
        return [self.id, *self.subagents]

    @property
    def outcome(self) -> str:
        """Its status, in the word that tells a person most."""
        if self.status == "error" and not self.worked:
            return NOT_STARTED
        if self.needs and not self.mark:
            return "waiting" if self.status == "live" else "undecided"
        return self.mark or ("answered" if self.only_answered else self.status)

    def document(self) -> dict[str, Any]:
        """Return the fields that the page receives."""
        document = vars(self) | {"outcome": self.outcome, "added": asdict(self.added)}
        document["caught"] = [asdict(catch) for catch in self.caught]
        del document["failed_builds"]
        if self.ended is None:
            del document["ended"]
        return document


def time_text(seconds: float) -> str:
    """Return the time as a run's log has it. Such texts sort by time."""
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%SZ}"
