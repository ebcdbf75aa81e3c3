"""Asks a model which standing rules some passages state, and checks its quotes."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from pydantic import Field, JsonValue, create_model, field_validator

from crew.learning.persons_words import sentence_with
from crew.learning.rule_checks import objection_to_rule, says_none, says_nothing
from crew.models.replies import Fields, sentence
from crew.models.roles import Roles
from memory_store.redact import Redactor
from reflexion.history.remarks import MAX_SHOWN_CHARS, Passage, sentences

TASK = "find_rules"
MAX_BATCH_CHARS = 40_000  # in a longer one, even a strong model overlooks rules
MAX_BATCH = 40
FRAME_CHARS = 50  # around each message
MIN_ROOM_CHARS = 500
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

    @field_validator("rules", mode="before")
    @classmethod
    def _allow_none(cls, rules: object) -> object:
        return [] if isinstance(rules, str) and says_none(rules) else rules


class Sorted(Fields):
    """A weak model's reply on one message."""

    kind: Literal["task", "question", "reaction", "standing rule"]
    quote: str = ""
    rule: str = sentence("")


class Message(NamedTuple):
    """A passage as the model gets it."""

    digest: str
    kind: str
    text: str


class Finding(NamedTuple):
    digest: str  # of its passage
    rule: str
    quote: str


def batches(passages: Sequence[Passage], roles: Roles) -> Iterator[list[Message]]:
    """Yield the passages as messages, so many at a time as the model can take."""
    instructions = roles.prompts.render(TASK, messages=[], alone=_is_weak(roles))
    room = min(roles.max_chars(TASK) - len(instructions), MAX_BATCH_CHARS)
    longest = min(max(room - FRAME_CHARS - MAX_PATH_CHARS, MIN_ROOM_CHARS), MAX_SHOWN_CHARS)
    most = 1 if _is_weak(roles) else MAX_BATCH
    redact = Redactor()
    batch: list[Message] = []
    used = 0
    for passage in passages:
        message = Message(passage.digest, _kind(passage), passage.shown(redact, longest))
        size = len((message.kind + message.text).encode()) + FRAME_CHARS  # bytes track tokens
        if batch and (used + size > room or len(batch) == most):
            yield batch
            batch, used = [], 0
        batch.append(message)
        used += size
    if batch:
        yield batch


def _kind(passage: Passage) -> str:
    first = passage.remarks[0]
    if first.source != "review":
        return "a prompt to a coding agent"
    path = _NO_PATH.sub("_", first.path[-MAX_PATH_CHARS:])  # it stands outside the fence
    return f"a review comment on {path or 'a pull request'}"


def findings(batch: Sequence[Message], roles: Roles) -> list[Finding] | None:
    """Return the rules whose quotes are true, or None if the model gave no usable reply."""
    stated = _in_one(batch[0], roles) if _is_weak(roles) else _in_many(batch, roles)
    if stated is None:
        return None
    found = []
    for one in filter(_is_a_rule, stated):
        # A model may miscount the messages. The quote is what tells where it comes from.
        named = batch[max(one.message - 1, 0) : one.message]
        for message in [*named, *batch]:
            if sentence_with(one.quote, message.text):
                found.append(Finding(message.digest, one.rule, one.quote))
                break
    return found


def _is_weak(roles: Roles) -> bool:
    """Whether the model, when it is asked for a list of rules, makes them up without end."""
    return roles.profile(TASK).is_small


def _in_many(batch: Sequence[Message], roles: Roles) -> list[StatedRule] | None:
    reply = roles.fields(TASK, StatedRules, {"messages": batch, "alone": False})
    return reply.rules if reply else None


def _in_one(message: Message, roles: Roles) -> list[StatedRule] | None:
    """Ask what kind of message it is. The schema allows only its own sentences as the quote."""
    choices: list[JsonValue] = ["none"]
    choices += [one[:MAX_QUOTE_CHARS] for one in dict.fromkeys(sentences(message.text))]
    quote = Field("", json_schema_extra={"enum": choices})
    shape = create_model("Sorted", __base__=Sorted, quote=(str, quote))
    reply = roles.fields(TASK, shape, {"messages": [message], "alone": True})
    if not reply:
        return None
    is_rule = reply.kind == "standing rule"
    return [StatedRule(quote=reply.quote, rule=reply.rule, lasting=is_rule)]


def _is_a_rule(stated: StatedRule) -> bool:
    rule = stated.rule
    return stated.lasting and not (says_none(rule) or says_nothing(rule) or objection_to_rule(rule))
