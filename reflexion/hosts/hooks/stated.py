"""Ties an agent's `remember` to the person's own words, in the conversation that it comes from.

Not every host says which conversation calls. The hook before the call does, and notes its quote.
"""

from __future__ import annotations

from crew.learning.persons_words import sentence_with
from memory_store.logs.digest import digest
from reflexion.hosts import HOSTS
from reflexion.hosts.hooks.host_files import first_record, is_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from reflexion.hosts.hooks.conversation import Conversation, Record

_NOT_TYPED = ("isMeta", "isCompactSummary", "isVisibleInTranscriptOnly")


def announce(conversation: Conversation, quote: str) -> None:
    conversation.add("quoting", quote=digest(quote))


def caller_of(quote: str, recent: list[Conversation]) -> Conversation | None:
    """`recent` has the one that was active last first. That stands in where no hook has told."""
    of_hosts = [one for one in recent if one.host in HOSTS]
    announced = (one for one in of_hosts if _about(quote, one.all("quoting")))
    return next(announced, of_hosts[0] if of_hosts else None)


def persons_sentence(conversation: Conversation, quote: str) -> str:
    """Return the latest sentence in which a person wrote the quote there, or ""."""
    from memory_store.redact import redact

    words = redact(quote)  # as the prompts are logged
    for prompt in reversed(conversation.all("prompt")):
        sentence = sentence_with(words, prompt["text"])
        if sentence and not _came_from_a_machine(prompt):
            return sentence
    return ""


def _came_from_a_machine(prompt: Record) -> bool:
    """Claude Code may tell that only in its transcript, which it writes after the prompt's hook."""
    transcript, id = prompt.get("transcript", ""), prompt.get("prompt_id")
    record = (
        first_record(transcript, promptId=id, type="user") if id and is_file(transcript) else {}
    )
    return not is_typed(record)


def is_typed(record: Record) -> bool:
    """Whether a person wrote this prompt of a Claude Code transcript."""
    sender = record.get("origin") or {}
    is_scheduled = record.get("promptSource") == "system" or record.get("turnOrigin") == "scheduled"
    by_host = any(map(record.get, _NOT_TYPED)) or sender.get("kind", "human") != "human"
    return not (is_scheduled or by_host)


def note_kept(conversation: Conversation, quote: str, line: str, lesson: str) -> None:
    conversation.add("kept", quote=digest(quote), text=line, lesson=lesson)


def line_for_the_person(conversation: Conversation, quote: str) -> str:
    """Return what the call with this quote has kept, so that the host can show it."""
    records = _about(quote, conversation.all("quoting", "kept"))
    return str(records[-1].get("text", "")) if records else ""


def _about(quote: str, records: list[Record]) -> list[Record]:
    return [record for record in records if record["quote"] == digest(quote)]
