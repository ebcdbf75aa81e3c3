"""What is searched for, and what of a lesson is searched. Pure, and light enough for a hook."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

from memory_store.errors import ReflexionError
from memory_store.lesson import Lesson
from memory_store.logs import error_line, failure
from memory_store.notation.code_spans import code_spans
from memory_store.recall.languages import languages
from memory_store.redact import redact

MAX_QUERY_CHARS = 16_000_000
MAX_PROSE_CHARS = 2_000
MAX_WORDS = 80
MAX_PATHS = 20
MAX_ERROR_LINES = 3  # of a log, in the text that is embedded
VECTORS_A_LESSON = 2  # its wording and its evidence
SURROUNDING_CHARS = 900
REDACTED_CHARS = 4 * MAX_PROSE_CHARS  # more than is kept: a secret that is cut short is not found

_FIRST_NON_LATIN = "\u0370"  # Greek begins here
_ASCII_WORD = re.compile(r"[^\W_]+")
_FOLDERS = re.compile(r"(?<![\w.@-])(?:[\w.@-]*/)+")  # "src/app/" in src/app/page.ts
_FILE_PATH = re.compile(r"(?<![\w./-])[\w./-]*\w\.[a-z]{1,4}\b(?![(\w])")  # not a call: a.get()
# The rest are compiled on first use, since most text is ASCII.
_ANY_WORD = r"[^\s\0-/:-@\[-`{-\x7f]+"  # up to a space or an ASCII sign: \w would split at a mark
# Thai and Lao, Burmese, Khmer, kana, Chinese characters, Hangul.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_UNSPACED_RUN = f"[{_UNSPACED}]{{2,}}"
_STOP_WORDS = """a about after all also an and any are as at be because been before but by can could
did do does each for from get had has have how i if in into is it its just me my no not of on one
only or our out s should so some t than that the their them then there these they this those to too
up us use used using was we were what when where which while who why will with would you your"""
STOP_WORDS = frozenset(_STOP_WORDS.split())


@dataclass(frozen=True)
class Query:
    text: str  # what is embedded: the prose, or a log's error messages
    words: tuple[str, ...]
    errors: tuple[str, ...] = ()  # a log's decisive lines; none for prose
    surroundings: tuple[str, ...] = ()  # words of the source and commands around those lines
    files: tuple[str, ...] = ()
    languages: frozenset[str] = frozenset()
    lacks_cause: bool = False  # a log that says only that something failed

    @cached_property
    def shapes(self) -> frozenset[str]:
        return error_line.shapes("\n".join(self.errors))

    @property
    def latin(self) -> bool:
        """Whether at least half of the words are in the Latin script."""
        latin_words = [word for word in self.words if word[0] < _FIRST_NON_LATIN]
        return len(latin_words) >= len(self.words) / 2

    @cached_property
    def bare(self) -> bool:
        """Whether the first error says as little as `assert 1 == 2`."""
        return bool(self.errors) and error_line.is_bare(self.errors[0])


def parse_query(text: str, files: Iterable[str] = ()) -> Query:
    """Read the text as a log if it has error lines, and otherwise as prose."""
    if len(text) > MAX_QUERY_CHARS:
        raise ReflexionError(
            f"The query is past the limit of {MAX_QUERY_CHARS:,} characters. Pass the end of it."
        )
    text = text.encode(errors="replace").decode()  # JSON can hold half a surrogate pair
    errors, around, has_cause = failure.reduce_log(text, SURROUNDING_CHARS)
    if errors:
        query = _log_query([redact(line) for line in errors], redact(around), tuple(files))
        return replace(query, lacks_cause=not has_cause)
    return _prose_query(text, tuple(files))


def _prose_query(text: str, files: tuple[str, ...]) -> Query:
    prose = redact(text[:REDACTED_CHARS]).strip()[:MAX_PROSE_CHARS]
    return Query(
        text=prose,
        words=words(prose),
        files=(*files, *_paths(prose)),
        languages=languages(" ".join((prose, *files))),
    )


def _log_query(errors: list[str], around: str, files: tuple[str, ...]) -> Query:
    messages = error_text(errors)
    error_words = words(messages)
    words_around = words(without_folders(around))
    return Query(
        text=messages,
        words=error_words,
        errors=tuple(errors),
        surroundings=tuple(word for word in words_around if word not in error_words),
        files=(*files, *_paths(around)),
        languages=languages(around),
    )


def lesson_text(lesson: Lesson) -> str:
    """Return what a lesson says. Where it was met is left out: a folder is not a subject."""
    return f"{lesson.title}. {_without_places(lesson)}. {lesson.rule}"


def _without_places(lesson: Lesson) -> str:
    """Return the lesson's Context without its files, globs and commands."""
    context = lesson.context
    places = {*lesson.paths, *lesson.globs}
    if spans := code_spans(context):
        for span in spans:
            if span in places or " " in span:
                context = context.replace(span, "")
        return context.strip("`, ")
    listed = context.replace(",", " ").split()
    if places.issuperset(listed):
        return ""
    return " ".join(word for word in context.split() if "/" not in word)


def error_text(lines: Sequence[str]) -> str:
    """Return what the first error lines say, without the places that they point to."""
    messages = [error_line.message(line) for line in lines if not error_line.names_a_test(line)]
    first = (messages or lines)[:MAX_ERROR_LINES]
    return without_folders("\n".join(first))


def words(text: str) -> tuple[str, ...]:
    """Return the distinct words that are worth searching for."""
    found = _ASCII_WORD.findall(text) if text.isascii() else re.findall(_ANY_WORD, spaced(text))
    distinct = dict.fromkeys(word.lower() for word in found if word[0].isalnum())
    return tuple(word for word in distinct if word not in STOP_WORDS)[:MAX_WORDS]


def spaced(text: str) -> str:
    """Rewrite a script that has no spaces as overlapping pairs of characters, in place of words."""
    if text.isascii():
        return text
    return re.sub(_UNSPACED_RUN, _as_pairs, text)


def _as_pairs(found: re.Match[str]) -> str:
    pairs = [first + second for first, second in pairwise(found.group())]
    return f" {' '.join(pairs)} "


def without_folders(text: str) -> str:
    return _FOLDERS.sub("", text)


def _paths(text: str) -> list[str]:
    return list(dict.fromkeys(_FILE_PATH.findall(text)))[:MAX_PATHS]
