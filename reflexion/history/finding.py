"""Asks a model which standing rules some passages state, and checks its quotes."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from crew.learning.persons_words import sentence_with
from crew.learning.rule_checks import says_none
from crew.models.batches import batches
from crew.models.replies import Fields, sentence
from crew.models.roles import Roles
from memory_store.errors import Unavailable
from memory_store.redact import Redactor
from reflexion.history.remarks import Passage

TASK = "find_rules"
MAX_QUOTE_CHARS = 300
MAX_PATH_CHARS = 200

_NO_PATH = re.compile(r"[^\w./-]")


class StatedRule(Fields):
    message: int = 0
    quote: str = sentence("", MAX_QUOTE_CHARS)
    lasting: bool = True
    rule: str = sentence("")


class StatedRules(Fields):
    rules: list[StatedRule]


class Message(NamedTuple):
    """A passage as the model gets it."""

    digest: str
    kind: str
    text: str


class Finding(NamedTuple):
    digest: str  # of its passage
    rule: str
    quote: str


def messages_in_batches(passages: Sequence[Passage], roles: Roles) -> Iterator[list[Message]]:
    if roles.profile(TASK).is_small:  # asked for a list of rules, it makes them up without end
        raise Unavailable(f"{roles.model(TASK).name} is too small to tell what is a rule.")
    redact = Redactor()
    messages = (Message(one.digest, _kind(one), one.shown(redact)) for one in passages)
    room = roles.max_chars(TASK) - len(roles.prompts.render(TASK, messages=[]))
    return batches(messages, lambda message: message.kind + message.text, room)


def _kind(passage: Passage) -> str:
    first = passage.remarks[0]
    if first.source != "review":
        return "a prompt to a coding agent"
    path = _NO_PATH.sub("_", first.path[-MAX_PATH_CHARS:])  # it stands outside the fence
    return f"a review comment on {path or 'a pull request'}"


def findings(batch: Sequence[Message], roles: Roles) -> list[Finding] | None:
    """Return the rules whose quotes are true, or None if the model gave no usable reply."""
    reply = roles.fields(TASK, StatedRules, {"messages": batch})
    if not reply:
        return None
    found = []
    for one in (one for one in reply.rules if one.lasting and not says_none(one.rule)):
        # A model may miscount the messages. The quote is what tells where it comes from.
        named = batch[max(one.message - 1, 0) : one.message]
        for message in [*named, *batch]:
            if sentence_with(one.quote, message.text):
                found.append(Finding(message.digest, one.rule, one.quote))
                break
    return found
