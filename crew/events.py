"""What happens in a run. The terminal, the run log and the web page all read these."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

RunStatus = Literal["green", "unsolved", "interrupted", "error"]


@dataclass(frozen=True)
class Event:
    def record(self) -> dict[str, Any]:
        return {"event": type(self).__name__.lower(), **asdict(self)}


@dataclass(frozen=True)
class Started(Event):
    run: str
    task: str
    check: str
    check_source: str
    models: dict[str, str]  # by role
    continues: str = ""  # the id of an earlier run
    sandbox: str | None = None
    batch: str = ""  # the id of the batch whose task it is


@dataclass(frozen=True)
class Noted(Event):
    text: str


@dataclass(frozen=True)
class Asking(Event):
    role: str
    purpose: str  # the entry in tasks.yaml


@dataclass(frozen=True)
class Answered(Event):
    """One model call. In a conversation, `messages` holds only what is new since the last call."""

    role: str
    purpose: str
    messages: list[dict[str, str]]
    reply: str
    tokens: int
    input_tokens: int = 0  # the cached ones included
    cached_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None  # in dollars, or None where the price is not known
    calls: list[str] = field(default_factory=list)  # the reply's tool calls, with their arguments
    flaw: str = ""  # of the reply: "cut off", "declined" or "malformed"


@dataclass(frozen=True)
class Recalled(Event):
    by: Literal["task", "error", "guard"]
    lessons: list[dict[str, object]]


@dataclass(frozen=True)
class Planned(Event):
    steps: list[str]
    relation: str = "unclear"  # of the baseline's failures to the task
    only_a_question: bool = False


@dataclass(frozen=True)
class Used(Event):
    tool: str
    subject: str
    ok: bool


@dataclass(frozen=True)
class Edited(Event):
    attempt: int
    diff: str  # since the attempt before


@dataclass(frozen=True)
class Refused(Event):
    """Code turned down an edit, a reflection or a lesson."""

    reason: str


@dataclass(frozen=True)
class Guarded(Event):
    findings: list[dict[str, Any]]


@dataclass(frozen=True)
class Stopped(Event):
    """A command of the agent's was not run: it is known to be wrong, or a guard names it."""

    command: str
    lesson: str  # or its proposal
    rule: str
    by_guard: bool


@dataclass(frozen=True)
class Gated(Event):
    """One of the project's `checks` has run."""

    command: str
    outcome: str
    lines: list[str]
    seconds: float


@dataclass(frozen=True)
class Reviewed(Event):
    rules: int  # how many the reviewer read
    findings: list[dict[str, Any]]
    notes: list[str]  # on what was left out or dropped


@dataclass(frozen=True)
class Built(Event):
    number: int  # 0 is the baseline
    ok: bool
    errors: list[str]
    fingerprint: str
    seconds: float
    log: str
    command: str = ""  # if it is the agent's own, and not the check
    counts: str = ""  # such as "12 passed, 1 failed"
    known: list[str] = field(default_factory=list)  # if only these fail, as they did before


@dataclass(frozen=True)
class Retested(Event):
    """The second run: the check with its judges as they were at the start."""

    changed: list[str]
    ok: bool
    objection: str


@dataclass(frozen=True)
class Waiting(Event):
    """The person is being asked. That ends with `Decided`, or with a `needs` of ""."""

    needs: str


@dataclass(frozen=True)
class Decided(Event):
    """The person was needed. With no `answer`, the run ends here."""

    needs: str
    allowances: list[str]
    answer: str


@dataclass(frozen=True)
class Reflected(Event):
    lesson: str  # empty when memory is off
    halt: str
    evidence: str
    trace: str
    heuristic: str
    replan: bool


@dataclass(frozen=True)
class Searched(Event):
    source: str
    queries: list[str]
    results: list[str]  # addresses, or path:line


@dataclass(frozen=True)
class Critiqued(Event):
    """The researcher wrote an answer, and judged it."""

    round: int  # 0 is the draft
    missing: str
    superfluous: str
    citations: int


@dataclass(frozen=True)
class Refuted(Event):
    lesson: str
    heuristic: str


@dataclass(frozen=True)
class Learned(Event):
    lesson: str
    rule: str
    guard: str


@dataclass(frozen=True)
class Judged(Event):
    lesson: str
    outcome: Literal["helped", "missed"]


@dataclass(frozen=True)
class Promoted(Event):
    lessons: list[str]
    messages: list[str]


@dataclass(frozen=True)
class Finished(Event):
    run: str
    status: RunStatus
    reason: str = ""
    builds: int = 0
    reflections: int = 0
    recalled: list[str] = field(default_factory=list)
    learned: list[str] = field(default_factory=list)
    promoted: list[str] = field(default_factory=list)
    tokens: int = 0
    attempts: list[dict[str, Any]] = field(default_factory=list)
    changes: str = ""  # as `git diff --stat` prints them
    warnings: list[str] = field(default_factory=list)
    patch: str = ""
    log: str = ""
    message: str = ""  # the agent's last words
    needs: str | None = None  # what the person must decide
    changed_tests: list[str] = field(default_factory=list)
    known_failures: list[str] = field(default_factory=list)
    restored: bool = False  # the agent's changes were taken out of the tree
    input_tokens: int = 0  # the cached ones included
    cached_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None  # in dollars, or None where the price is not known
    findings: list[dict[str, Any]] = field(default_factory=list)  # of the review, not mended
    sandbox: str | None = None  # the one that confined its checks and commands
