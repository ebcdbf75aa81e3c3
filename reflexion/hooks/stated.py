"""Ties an agent's `remember` to the person's own words, in the conversation that it comes from.

MCP does not say which conversation calls. The hook before the call does, and notes its quote.
"""

from __future__ import annotations

from crew.learning.persons_words import stands_in
from memory_store.logs.digest import digest
from reflexion.hooks.host_names import HOSTS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from reflexion.hooks.conversation import Conversation, Record


def announce(conversation: Conversation, quote: str) -> None:
    conversation.add("quoting", quote=digest(quote))


def speaker_of(quote: str, recent: list[Conversation]) -> Conversation | None:
    """Return the calling conversation, if a person wrote the quote in it.

    `recent` has the one that was active last first. That one stands in where no hook has told.
    """
    from memory_store.redact import redact

    of_hosts = [one for one in recent if one.host in HOSTS]
    if not of_hosts:
        return None
    announced = (one for one in of_hosts if _about(quote, one.all("quoting")))
    caller = next(announced, of_hosts[0])
    words = redact(quote)  # as the prompts are logged
    is_theirs = any(stands_in(words, prompt["text"]) for prompt in caller.all("prompt"))
    return caller if is_theirs else None


def note_kept(conversation: Conversation, quote: str, line: str) -> None:
    conversation.add("kept", quote=digest(quote), text=line)


def line_for_the_person(conversation: Conversation, quote: str) -> str:
    """Return what the call with this quote has kept, so that the host can show it."""
    records = _about(quote, conversation.all("quoting", "kept"))
    return str(records[-1].get("text", "")) if records else ""


def _about(quote: str, records: list[Record]) -> list[Record]:
    return [record for record in records if record["quote"] == digest(quote)]
