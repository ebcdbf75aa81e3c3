"""What a run of `learn` has done, in words and as JSON."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from crew.history.events import Skipped
from crew.history.passages import described
from crew.history.remarks import Remark, counted
from memory_store.errors import ReflexionError
from memory_store.lesson import ALREADY_IN
from memory_store.storage.inbox import Proposal

MAX_LISTED = 20
MAX_QUOTE_CHARS = 160
CURES = {
    "check": "A check",
    "command": "A wrong command, which is stopped",
    "correction": "A correction",
}


@dataclass
class Report:
    skipped: Skipped
    conversations: int = 0
    comments: int | None = None  # None without --reviews
    left_out: int = 0
    by_id: dict[str, Proposal] = field(default_factory=dict)  # new, or with new evidence
    unread: list[Remark] = field(default_factory=list)  # by any model
    outdated_notes: list[str] = field(default_factory=list)
    has_model: bool = False
    errors: list[ReflexionError] = field(default_factory=list)

    @property
    def status(self) -> int:
        return max((error.exit_status for error in self.errors), default=0)

    @property
    def proposed(self) -> list[Proposal]:
        return sorted(self.by_id.values(), key=lambda proposal: -proposal.count)

    def add(self, proposals: Iterable[Proposal]) -> None:
        for proposal in proposals:
            self.by_id[proposal.id] = proposal

    def document(self) -> dict[str, object]:
        document: dict[str, object] = {
            "read": self.conversations + (self.comments or 0),
            "proposed": [proposal.summary() for proposal in self.proposed],
            "conversations": self.conversations,
            "comments": self.comments or 0,
            "unread": len({remark.text for remark in self.unread}),
            "outdated_notes": self.outdated_notes,
            "skipped": {
                "broken": self.skipped.broken,
                "unknown": self.skipped.unknown,
                "bots_and_outsiders": self.left_out,
            },
        }
        if self.errors:
            document["error"] = " ".join(map(str, self.errors))
        return document

    def text(self) -> str:
        lines = [self.reading(), *map(listed, self.proposed[:MAX_LISTED])]
        if self.proposed:
            count = counted(len(self.proposed), "proposal")
            lines.append(f"{count}. Accept, edit or decline with `reflexion inbox`.")
        else:
            lines.append("Nothing new to propose.")
        return "\n".join([*lines, *self.advice()])

    def advice(self) -> list[str]:
        lines = [f"A newer rule contradicts this note: {where}" for where in self.outdated_notes]
        if self.unread and self.has_model:
            lines.append(f"Not yet read: {described(self.unread)}. `reflexion learn` goes on.")
        elif self.unread:
            lines.append(
                f"A model could find what people keep having to say in {described(self.unread)}. "
                "Choose one with `reflexion learn --model PROVIDER/NAME`, or `--model cli:claude` "
                "for an agent that you are signed in to."
            )
        return lines

    def reading(self) -> str:
        text = f"Read {counted(self.conversations, 'conversation')}"
        if self.comments is not None:
            text += f" and {counted(self.comments, 'review comment')}"
        text += "."
        if self.left_out:
            text += f" Left out {counted(self.left_out, 'comment')} by bots and outsiders."
        if self.skipped.broken:
            text += f" Skipped {counted(self.skipped.broken, 'broken record')}."
        return text


def listed(proposal: Proposal) -> str:
    """Return the proposal with its count, a quote and its cure."""
    quote = " ".join((proposal.said or proposal.evidence[-1].quote).split())
    if len(quote) > MAX_QUOTE_CHARS:
        quote = f"{quote[:MAX_QUOTE_CHARS]}…"
    shown = ("when", "takes", "file", "old", "new", ALREADY_IN)
    details = [f"{name}: {proposal.fields[name]}" for name in shown if name in proposal.fields]
    cure = "; ".join([CURES.get(proposal.source, "A rule for the reviewer"), *details])
    return f'{proposal.count:>3}x {proposal.rule} [{proposal.id}]\n     "{quote}"\n     {cure}'
