"""What a capable writer model is asked about a whole page. Code checks each answer."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from pydantic import Field

from crew.learning.rule_checks import objection_to_rule, says_none
from crew.models.replies import Fields, sentence
from crew.settings import Shape
from crew.writer.prose import Prose
from crew.writer.repeats import OwnText
from crew.writer.verdicts import Verdicts
from memory_store.lesson import Lesson

if TYPE_CHECKING:
    from crew.models.roles import Roles

MAX_QUOTE_CHARS = 400
MAX_SUBJECT_CHARS = 30
RULES_AT_ONCE = 40
TOKENS_FOR_A_RULE = 150  # in a reply
PAGE_SHARE = 2  # the page takes at most half of the prompt
_FIND = "find_in_page"
_GROUP = "group_rules"
_SUBJECT = re.compile(r"[^\W\d_][^\W_]*(?:[ /-][^\W_]+){0,3}")


class Said(Fields):
    number: int = 0
    quote: str = sentence("", MAX_QUOTE_CHARS)


class AlreadySaid(Fields):
    rules: list[Said] = Field(default=[])


class Placed(Fields):
    number: int = 0
    subject: str = sentence("", MAX_SUBJECT_CHARS)


class Subjects(Fields):
    rules: list[Placed] = Field(default=[])


class Editor:
    def __init__(self, roles: "Roles") -> None:
        self._roles = roles

    def find_in_page(self, lessons: Sequence[Lesson], prose: Prose, verdicts: Verdicts) -> None:
        """Add to `verdicts` each passage in which the page already says one of the rules."""
        question = "\n".join([_FIND, *(one.text for one in prose.sentences)])
        fresh = [lesson for lesson in lessons if not verdicts.is_asked(lesson, question)]
        has_sentences = any(one.is_direct for one in prose.sentences)
        if not fresh or not has_sentences or not self._is_capable(_FIND):
            return
        own = OwnText(prose)
        parts = list(_parts(prose.text, self._roles.max_chars(_FIND) // PAGE_SHARE))
        for batch in _batches(fresh):
            answers = [self._ask(_FIND, AlreadySaid, batch, page=part) for part in parts]
            claims = [said for answer in answers if answer for said in answer.rules]
            for number, lesson in enumerate(batch, 1):
                quotes = [said.quote for said in claims if said.number == number]
                passages = [own.bearing_out(quote, lesson.rule) for quote in quotes]
                if passage := next(filter(None, passages), ""):
                    verdicts.add_passage(lesson, passage)
                if all(answers):
                    verdicts.add_asked(lesson, question)

    def subjects(
        self, loose: Sequence[Lesson], headings: Iterable[str], verdicts: Verdicts
    ) -> dict[str, str]:
        """Return subjects by lesson id, for rules without a subheading, if one of them is new."""
        if all(verdicts.is_asked(one, _GROUP) for one in loose) or not self._is_capable(_GROUP):
            return {}
        batch = loose[-RULES_AT_ONCE:]
        known = "\n".join(filter(_SUBJECT.fullmatch, dict.fromkeys(headings)))
        answer = self._ask(_GROUP, Subjects, batch, subjects=known)
        if not answer:
            return {}
        for lesson in loose:
            verdicts.add_asked(lesson, _GROUP)
        ids = {number: lesson.id for number, lesson in enumerate(batch, 1)}
        return {
            ids[one.number]: one.subject[0].upper() + one.subject[1:]
            for one in answer.rules
            if one.number in ids and _is_subject(one.subject)
        }

    def _is_capable(self, task: str) -> bool:
        # The default model is small, and would have to be loaded to say so.
        if not self._roles.models.chosen(self._roles.prompts.tasks[task].agent):
            return False
        return not self._roles.profile(task).is_small

    def _ask(
        self, task: str, shape: type[Shape], lessons: Sequence[Lesson], **values: str
    ) -> Shape | None:
        rules = "\n".join(f"{number}. {one.rule}" for number, one in enumerate(lessons, 1))
        max_tokens = TOKENS_FOR_A_RULE * (len(lessons) + 1)
        return self._roles.fields(task, shape, {"rules": rules, **values}, max_tokens=max_tokens)


def _is_subject(text: str) -> bool:
    if len(text) > MAX_SUBJECT_CHARS or not _SUBJECT.fullmatch(text):
        return False
    return not says_none(text) and not objection_to_rule(text)


def _batches(lessons: Sequence[Lesson]) -> Iterator[Sequence[Lesson]]:
    for start in range(0, len(lessons), RULES_AT_ONCE):
        yield lessons[start : start + RULES_AT_ONCE]


def _parts(text: str, max_chars: int) -> Iterator[str]:
    """Yield the text in parts that fit, cut before a heading or else between paragraphs."""
    while len(text) > max_chars:
        cuts = (text.rfind(edge, max_chars // 2, max_chars) for edge in ("\n#", "\n\n"))
        end = next((cut for cut in cuts if cut > 0), max_chars)
        yield text[:end]
        text = text[end:]
    yield text
