"""What a capable writer model is asked: to word rules, to file them, and to read the page."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from pydantic import Field

from crew.learning.rule_checks import says_none
from crew.models.replies import Fields, sentence
from crew.settings import Shape
from crew.writer.judgements import Edit, Judgements
from crew.writer.prose import Prose
from crew.writer.wording import as_it_stands, joined
from memory_store.lesson import Lesson
from memory_store.notation.code_spans import code_spans

if TYPE_CHECKING:
    from crew.models.roles import Roles

MAX_QUOTE_CHARS = 400
MAX_SUBJECT_CHARS = 30
MAX_ERROR_CHARS = 300
RULES_AT_ONCE = 40
TOKENS_FOR_A_RULE = 300  # in a reply
PAGE_SHARE = 2  # the page takes at most half of the prompt
_WORD = "word_rule"
_FIND = "find_in_page"
_GROUP = "group_rules"
_SUBJECT = re.compile(r"[^\W\d_][^\W_]*(?:[ /-][^\W_]+){0,3}")


class Wording(Fields):
    rule: str = sentence()
    reason: str = sentence("")


class Said(Fields):
    number: int = 0
    quote: str = sentence("", MAX_QUOTE_CHARS)


class Contradiction(Said):
    mended: str = sentence("", MAX_QUOTE_CHARS)


class AlreadySaid(Fields):
    rules: list[Said] = Field(default=[])
    contradictions: list[Contradiction] = Field(default=[])


class Placed(Fields):
    number: int = 0
    subject: str = sentence("", MAX_SUBJECT_CHARS)


class Subjects(Fields):
    rules: list[Placed] = Field(default=[])


def editor_of(roles: "Roles") -> "Editor | None":
    """Return the chosen writer model. The default one is small, and is not loaded to say so."""
    is_chosen = roles.models.chosen(roles.prompts.tasks[_WORD].agent)
    return Editor(roles) if is_chosen else None


class Editor:
    def __init__(self, roles: "Roles") -> None:
        self._roles = roles

    def word(self, lesson: Lesson) -> str:
        """Return the lesson as a line of the docs. A wording must keep the code that it names."""
        cause = lesson.fields.get("trace") or lesson.failure[:MAX_ERROR_CHARS]
        answer = self._ask(_WORD, Wording, [], rule=lesson.rule, reason=cause)
        if not answer or says_none(answer.rule):
            return as_it_stands(lesson)
        if not all(name in answer.rule for name in code_spans(lesson.rule)):
            return as_it_stands(lesson)
        return joined(answer.rule, "" if says_none(answer.reason) else answer.reason)

    def read_page(
        self, lessons: Sequence[Lesson], name: str, prose: Prose, judgements: Judgements
    ) -> None:
        """Note each passage in which the page already says one of the rules, or the opposite."""
        question, about = f"{_FIND} {name}", "\n".join(prose.sentences)
        fresh = [one for one in lessons if not judgements.is_asked(one, question, about)]
        if not fresh or not prose.paragraphs:
            return
        parts = list(_parts(prose.text, self._roles.max_chars(_FIND) // PAGE_SHARE))
        for start in range(0, len(fresh), RULES_AT_ONCE):
            batch = fresh[start : start + RULES_AT_ONCE]
            answers = [self._ask(_FIND, AlreadySaid, batch, page=part) for part in parts]
            said = [one for answer in answers if answer for one in answer.rules]
            against = [one for answer in answers if answer for one in answer.contradictions]
            for number, lesson in enumerate(batch, 1):
                edits = [Edit(one.quote, one.mended) for one in against if one.number == number]
                edits = [edit for edit in edits if edit.place_in(prose.text)]
                judgements.set_edits(lesson, name, edits)
                found = (prose.sentences_around(one.quote) for one in said if one.number == number)
                if not edits and (passage := next(filter(None, found), "")):
                    judgements.add_passage(lesson, passage)
                if all(answers):
                    judgements.add_asked(lesson, question, about)

    def subjects(
        self, loose: Sequence[Lesson], headings: Iterable[str], judgements: Judgements
    ) -> dict[str, str]:
        """Return subjects by lesson id, for rules without a subheading, if one of them is new."""
        if all(judgements.is_asked(one, _GROUP) for one in loose):
            return {}
        batch = loose[-RULES_AT_ONCE:]
        known = "\n".join(filter(_SUBJECT.fullmatch, dict.fromkeys(headings)))
        answer = self._ask(_GROUP, Subjects, batch, subjects=known)
        if not answer:
            return {}
        for lesson in loose:
            judgements.add_asked(lesson, _GROUP)
        ids = {number: lesson.id for number, lesson in enumerate(batch, 1)}
        return {
            ids[one.number]: one.subject[0].upper() + one.subject[1:]
            for one in answer.rules
            if one.number in ids and _is_subject(one.subject)
        }

    def _ask(
        self, task: str, shape: type[Shape], lessons: Sequence[Lesson], **values: str
    ) -> Shape | None:
        if self._roles.profile(task).is_small:
            return None
        rules = "\n".join(f"{number}. {one.rule}" for number, one in enumerate(lessons, 1))
        max_tokens = TOKENS_FOR_A_RULE * (len(lessons) + 1)
        return self._roles.fields(task, shape, {"rules": rules, **values}, max_tokens=max_tokens)


def _is_subject(text: str) -> bool:
    return len(text) <= MAX_SUBJECT_CHARS and bool(_SUBJECT.fullmatch(text)) and not says_none(text)


def _parts(text: str, max_chars: int) -> Iterator[str]:
    """Yield the text in parts that fit, cut before a heading or else between paragraphs."""
    while len(text) > max_chars:
        cuts = (text.rfind(edge, max_chars // 2, max_chars) for edge in ("\n#", "\n\n"))
        end = next((cut for cut in cuts if cut > 0), max_chars)
        yield text[:end]
        text = text[end:]
    yield text
