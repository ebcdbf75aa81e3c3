"""What a run of `learn` has done, in words and as JSON."""

from collections.abc import Collection
from dataclasses import dataclass, field

from memory_store.errors import ReflexionError
from memory_store.storage.inbox import Proposal
from reflexion.history.remarks import Passage, counted, described
from reflexion.hosts.transcripts.events import Skipped

MAX_LISTED = 20
MAX_QUOTE_CHARS = 160


@dataclass
class Report:
    skipped: Skipped
    conversations: int = 0
    comments: int | None = None  # None without --reviews
    left_out: int = 0
    proposed: Collection[Proposal] = ()
    unread: list[Passage] = field(default_factory=list)  # by any model
    has_model: bool = False
    errors: list[ReflexionError] = field(default_factory=list)

    @property
    def status(self) -> int:
        return max((error.exit_status for error in self.errors), default=0)

    def document(self) -> dict[str, object]:
        document: dict[str, object] = {
            "read": self.conversations + (self.comments or 0),
            "proposed": [proposal.summary() for proposal in self.proposed],
            "conversations": self.conversations,
            "comments": self.comments or 0,
            "unread": len(self.unread),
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
        lines = [self.reading()]
        for proposal in list(self.proposed)[:MAX_LISTED]:
            lines += [f"[{proposal.id}] {proposal.rule}", _evidence(proposal)]
        if self.proposed:
            count = counted(len(self.proposed), "proposal")
            lines.append(f"{count}. Accept, edit or decline with `reflexion inbox`.")
        else:
            lines.append("Nothing new to propose.")
        if self.unread and not self.has_model:
            lines.append(
                f"A model could read {described(self.unread)} for rules that people stated. "
                "Choose one with --model PROVIDER/NAME, or --model cli:claude for an agent that "
                "you are signed in to."
            )
        return "\n".join(lines)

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


def _evidence(proposal: Proposal) -> str:
    latest = proposal.evidence[-1]
    quote = " ".join(latest.quote.split())
    if len(quote) > MAX_QUOTE_CHARS:
        quote = f"{quote[:MAX_QUOTE_CHARS]}…"
    others = len(proposal.evidence) - 1
    more = f", and {others} more" if others else ""
    return f"    {latest.where}{more}: {quote}"
