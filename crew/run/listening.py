"""What the person tells a run: a model finds the standing rules, and code checks its quotes."""

from collections.abc import Iterator

from pydantic import Field

from crew.events import Event, Noted, Refused
from crew.learning import stated_rules
from crew.learning.persons_words import sentence_with
from crew.learning.rule_checks import retired_note, says_none
from crew.learning.stated_rules import MAX_QUOTE_CHARS, kept_line
from crew.models.prompt_text import clip
from crew.models.replies import Fields, sentence
from crew.run.options import is_plain_yes
from crew.run.state import Run
from memory_store.errors import ReflexionError
from memory_store.redact import redact

MAX_RULES = 5  # from one message
MAX_RULE_CHARS = 300
MAX_CONTEXT_CHARS = 1_000  # of the task, and of the question
MESSAGE_SHARE = 2  # the message takes at most half of the prompt
NOT_THEIR_WORDS = "its quote is not in the person's message. Copy their words exactly."
_TASK = "hear_rules"


class HeardRule(Fields):
    quote: str = sentence("", MAX_QUOTE_CHARS)
    rule: str = sentence("", MAX_RULE_CHARS)


class Heard(Fields):
    rules: list[HeardRule] = Field(default=[], json_schema_extra={"maxItems": MAX_RULES})

    @property
    def stated(self) -> list[HeardRule]:
        return [heard for heard in self.rules if not says_none(heard.rule)][:MAX_RULES]


def listen(run: Run, message: str, question: str) -> Iterator[Event]:
    """Keep the standing rules in the person's message, which may answer a `question`."""
    if not (run.options.memory and message) or is_plain_yes(message):
        return
    if run.roles.profile(_TASK).is_small:
        return
    words = redact(message)  # as the model sees them
    try:
        stated = _ask(run, words, question)
    except ReflexionError as error:
        yield Noted(f"Your message was not searched for standing rules: {error}")
        return
    for heard in stated:
        yield _keep(run, heard, words)


def _ask(run: Run, words: str, question: str) -> list[HeardRule]:
    def objection(answer: Heard) -> str:
        quoted = [sentence_with(heard.quote, words) for heard in answer.stated]
        return NOT_THEIR_WORDS if quoted and not any(quoted) else ""

    values = {
        "task": clip(run.earlier.run.task if run.earlier else run.options.task, MAX_CONTEXT_CHARS),
        "question": clip(question, MAX_CONTEXT_CHARS),
        "message": clip(words, run.roles.max_chars(_TASK) // MESSAGE_SHARE),
    }
    answer = run.roles.fields(_TASK, Heard, values, objection=objection)
    return answer.stated if answer else []


def _keep(run: Run, heard: HeardRule, words: str) -> Event:
    said = sentence_with(heard.quote, words)
    if not said:
        return Refused(
            f"A rule was not kept, as your message does not hold its quote: {heard.rule}"
        )
    try:
        draft = stated_rules.heard(heard.rule, said, f"Run {run.id}")
        lesson = stated_rules.keep(run.memory, draft)
    except (ReflexionError, OSError) as error:
        return Refused(str(error))
    if lesson.status == "retired":
        return Noted(retired_note(lesson))
    run.stated_rules.append(lesson.id)
    return Noted(kept_line(lesson))
