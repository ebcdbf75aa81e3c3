"""Whether one failed build is worth a question: it is, if the same failure was met before."""

from __future__ import annotations

from memory_store.logs.failure import same_failure
from reflexion.hosts.hooks.conversation import Conversation, names

TYPE_CHECKING = False
if TYPE_CHECKING:
    from reflexion.hosts.hooks.conversation import Record


def is_worth_asking(conversation: Conversation, closed: list[Record]) -> bool:
    """Whether a closed failure came before, has no lesson, and was never asked about."""
    if any(red.get("matched") for red in closed):
        return False
    project = conversation.project
    met_before = False
    for name in names(project):
        other = conversation if name == conversation.name else Conversation(project, name)
        same = {red["id"] for red in other.all("red") if _repeats(red, closed)}
        if any(green["asked"] and same & set(green["closes"]) for green in other.all("green")):
            return False
        met_before = met_before or bool(same)
    return met_before


def _repeats(red: Record, closed: list[Record]) -> bool:
    return red not in closed and any(same_failure(red["errors"], one["errors"]) for one in closed)
