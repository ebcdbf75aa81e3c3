"""Asks a model what recurs among many messages. It names groups, and code checks their quotes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import TypeVar

from crew.models.batches import Item, batches
from crew.models.replies import Fields, sentence
from crew.models.roles import Roles
from crew.quotes import stands_in
from memory_store.errors import Unavailable

MAX_CALLS = 5
MAX_DIGEST_BYTES = 80_000  # for one call
MAX_REPLY_TOKENS = 12_000
MAX_QUOTE_CHARS = 120
MAX_RULE_CHARS = 300
Reply = TypeVar("Reply", bound=Fields)


class Quote(Fields):
    message: int = 0
    quote: str = sentence("", MAX_QUOTE_CHARS)


class Group(Fields):
    rule: str = sentence("", MAX_RULE_CHARS)
    quotes: list[Quote] = []  # noqa: RUF012 (pydantic copies it)

    def checked_quotes(self, messages: Sequence[str]) -> dict[int, str]:
        """Return the true quotes, by the index of their message. A model may miscount."""
        found: dict[int, str] = {}
        for one in self.quotes:
            named = [one.message - 1] if 0 < one.message <= len(messages) else []
            for at in [*named, *range(len(messages))]:
                if stands_in(one.quote, messages[at]):
                    found.setdefault(at, one.quote)
                    break
        return found


def parts(
    items: Iterable[Item], text_of: Callable[[Item], str], roles: Roles, task: str
) -> Iterator[list[Item]]:
    """Split the items over a few calls. Half of a prompt is kept for what comes with them."""
    if roles.profile(task).is_small:  # asked for a list of groups, it makes them up without end
        raise Unavailable(f"{roles.model(task).name} is too small to tell what recurs.")
    room = min(roles.max_chars(task) // 2, MAX_DIGEST_BYTES)
    return islice(batches(items, text_of, room), MAX_CALLS)


def ask(roles: Roles, task: str, shape: type[Reply], **values: object) -> Reply:
    reply = roles.fields(task, shape, values, max_tokens=MAX_REPLY_TOKENS)
    if not reply:
        raise Unavailable(f"{roles.model(task).name} gave no usable reply. Try a stronger model.")
    return reply


def numbered(texts: Iterable[str]) -> str:
    """Return one line for each, so that no text can pass for another."""
    return "\n".join(f"{number}. {' '.join(text.split())}" for number, text in enumerate(texts, 1))
