"""Scores the candidates for a query, and says which are safe to show unasked."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from memory_store.lesson import Lesson
from memory_store.logs import error_line, failure
from memory_store.notation import globs
from memory_store.recall.languages import languages_of
from memory_store.recall.query import Query


class Signals(NamedTuple):
    """What speaks for a lesson, each from 0 to 1; or how much each of those counts."""

    wording: float  # the query means what the lesson says
    evidence: float  # the query means what the lesson's error said
    words: float  # the share of the query's words that the lesson has, by rarity
    fingerprint: float
    surroundings: float  # words of the source and commands around a log's error
    language: float  # -1 for another programming language
    file: float  # the lesson's Context names a file in play, or has the query's words


# Fitted on benchmarks/recall and recall_second. Rerun score.py after any change.
PROSE_WEIGHTS = Signals(
    wording=0.8, evidence=0.25, words=0.35, fingerprint=0, surroundings=0, language=0.08, file=0.15
)
LOG_WEIGHTS = Signals(
    wording=0.25,
    evidence=0.5,
    words=0.3,
    fingerprint=0.1,
    surroundings=0.1,
    language=0.05,
    file=0.05,
)
BARE_LOG_WEIGHTS = Signals(  # for an error that says as little as `assert 1 == 2`
    wording=0.25,
    evidence=0.2,
    words=0.1,
    fingerprint=0.2,
    surroundings=0.15,
    language=0.05,
    file=0.15,
)
WORDS_DAMPING = 0.5  # added to the query's total rarity, so that one shared word is no full match
MEANING_FROM_WORDS = 0.7  # without an embedder, shared words stand in for meaning at this rate
FULL_SURROUNDINGS = 5  # the rarity of shared surrounding words at which that signal is 1

CONFIDENT = 0.5
CONFIDENT_ALONE = 0.45  # enough for a hit that has no rival
RIVAL = 0.75  # a hit with less than this share of the best score is no rival, and is not confident
OUTCOME = 0.02  # for each time that a lesson helped or missed
MAX_OUTCOMES = 3
DOUBT = 0.85  # what is left to a lesson that keeps missing, or whose files are gone

SPARE_HITS = 3  # kept beyond `k`, since they can move up
MAX_WORDS_SHOWN = 5

# These patterns are compiled on first use, since few lessons cite a path.
_PROJECT_PATH = (
    r"(?![/~@$]|.*(?:\.\.|:))"  # not /etc/x, ~/x, @scope/x, $HOME/x, ../x or a URL
    r"(?:.*/.*"  # src/db
    r"|.+\.(?:py|[cm]?[jt]sx?|rs|go|java|kt|rb|php|cs|c|h|cc|cpp"  # db.ts
    r"|sh|sql|md|css|html|json|toml|ya?ml|ini|cfg|txt))"
)
_FILE_IN_A_FOLDER = r"/.*[*.]\w*$"  # src/db.ts, src/*
_FROM_FIRST_WILDCARD = r"[^/]*[*?{].*"  # "test_*/a.py" in src/test_*/a.py


class Meaning(NamedTuple):
    """The cosine of a query with a lesson's wording, and with its evidence."""

    wording: float
    evidence: float


class Match(NamedTuple):
    """What a lesson has in common with a query."""

    lesson: Lesson
    total: float  # the rarity of all the query's words
    text: Mapping[str, float]  # words in its wording, by rarity
    error: Mapping[str, float]  # words in its evidence
    meaning: Meaning | None = None  # None without an embedder
    place: Mapping[str, float] = {}  # words in its Context
    foreign: bool = False  # the embedder does not know the language, so `meaning` only ranks


@dataclass(frozen=True)
class Hit:
    lesson: Lesson
    score: float
    confident: bool
    why: tuple[str, ...] = ()
    conflicts: tuple[str, ...] = ()  # the ids of lessons that are marked to contradict it
    missing: tuple[str, ...] = ()  # files that it cites and that are gone
    project: str = ""  # named only in a search of every project
    merit: float = 0  # the part of the score that can make it confident

    def summary(self) -> dict[str, object]:
        summary = {
            **self.lesson.summary(),
            "score": round(self.score, 3),
            "confident": self.confident,
            "why": list(self.why),
            "conflicts": list(self.conflicts),
            "missing": list(self.missing),
            "failure": self.lesson.failure,
            "context": self.lesson.context,
        }
        if self.project:
            summary["project"] = self.project
        return summary


class _Scored(NamedTuple):
    score: float
    merit: float
    match: Match
    signals: Signals


def rank(query: Query, matches: Sequence[Match], k: int, project: Path | None = None) -> list[Hit]:
    """Return the best `k` in order. With `project`, a lesson whose files are gone ranks lower."""
    weights = _weights_for(query)
    candidates = [_score(query, match, weights) for match in matches]
    candidates.sort(key=lambda scored: (-scored.score, scored.match.lesson.id))
    hits = [_hit(query, scored, project) for scored in candidates[: k + SPARE_HITS]]
    hits.sort(key=lambda hit: -hit.score)
    bar = confidence_bar(sorted((hit.merit for hit in hits), reverse=True))
    return [replace(hit, confident=hit.merit >= bar) for hit in hits[:k]]


def _weights_for(query: Query) -> Signals:
    if not query.errors:
        return PROSE_WEIGHTS
    return BARE_LOG_WEIGHTS if query.bare else LOG_WEIGHTS


def _score(query: Query, match: Match, weights: Signals) -> _Scored:
    found = signals(query, match)
    relevance = _weighted(found, weights)
    sure = signals(query, match._replace(meaning=None)) if match.foreign else found
    merit = _merit(query, match.lesson, _weighted(sure, weights), weights.file * found.file)
    factor = standing(match.lesson)
    return _Scored(max(0, relevance) * factor, max(0, min(merit, relevance)) * factor, match, found)


def _weighted(found: Signals, weights: Signals) -> float:
    return sum(weight * signal for weight, signal in zip(weights, found, strict=True))


def _merit(query: Query, lesson: Lesson, relevance: float, from_its_place: float) -> float:
    """Return how much of the relevance speaks for showing the lesson unasked."""
    # A guess comes back only for its own failure. So does any lesson if the log states no cause.
    needs_same_failure = query.lacks_cause or not lesson.active
    if needs_same_failure and not failure.same_failure(lesson.failure, query.errors):
        return 0
    # A file tells apart errors that say little. Otherwise it says only where the lesson was met.
    return relevance if query.bare else relevance - from_its_place


def _hit(query: Query, scored: _Scored, project: Path | None) -> Hit:
    lesson = scored.match.lesson
    missing = missing_paths(project, lesson) if project else []
    factor = DOUBT if missing else 1
    return Hit(
        lesson,
        scored.score * factor,
        confident=False,
        why=_why(query, scored.match, scored.signals),
        missing=tuple(missing),
        merit=scored.merit * factor,
    )


def confidence_bar(scores: Sequence[float]) -> float:
    """Return the score from which a hit is confident, given all the scores in falling order."""
    if not scores:
        return CONFIDENT
    best, *others = scores
    rival_score = RIVAL * best
    has_rival = max(others, default=0) >= rival_score
    return max(CONFIDENT if has_rival else CONFIDENT_ALONE, rival_score)


def signals(query: Query, match: Match) -> Signals:
    shared = {**match.text, **match.error}
    # The query's own words are taken out, which leaves those of its surroundings.
    own_rarity = sum([shared.pop(word) for word in query.words if word in shared])
    words = own_rarity / (match.total + WORDS_DAMPING)
    meaning = match.meaning or Meaning(MEANING_FROM_WORDS * words, MEANING_FROM_WORDS * words)
    return Signals(
        wording=meaning.wording,
        evidence=meaning.evidence,
        words=words,
        fingerprint=bool(match.error) and _same_error(query, match.lesson),
        surroundings=min(1, sum(shared.values()) / FULL_SURROUNDINGS),
        language=_language_signal(query, match.lesson),
        file=1 if _cited_file(match.lesson, query.files) else _share_in_place(match),
    )


def _share_in_place(match: Match) -> float:
    """Return the share of the query's words that the lesson has in its Context alone."""
    only_there = match.place.keys() - match.text.keys() - match.error.keys()
    return sum(match.place[word] for word in only_there) / (match.total + WORDS_DAMPING)


def standing(lesson: Lesson) -> float:
    """Return a factor near 1, from how the lesson has done when it was given to an agent."""
    balance = lesson.count("helped") - lesson.count("missed")
    factor = 1 + OUTCOME * max(-MAX_OUTCOMES, min(MAX_OUTCOMES, balance))
    return factor * DOUBT if lesson.keeps_missing else factor


def missing_paths(project: Path, lesson: Lesson) -> list[str]:
    """Return the files that the lesson's Context cites and that are gone.

    A glob is gone when the folder before its first wildcard is.
    """
    paths = [path for path in lesson.paths if re.fullmatch(_PROJECT_PATH, path)]
    is_a_list = "`" in lesson.context or len(lesson.paths) == len(lesson.context.split())
    if not is_a_list:  # in a sentence, "math.h" and "and/or" are no claims about the project
        paths = [path for path in paths if re.search(_FILE_IN_A_FOLDER, path)]
    return [path for path in paths if not _exists(project, path)]


def _exists(project: Path, glob: str) -> bool:
    return os.path.lexists(project / re.sub(_FROM_FIRST_WILDCARD, "", glob))


def _same_error(query: Query, lesson: Lesson) -> bool:
    if query.bare:
        return failure.same_failure(query.errors, lesson.failure.splitlines())
    return bool(query.errors and query.shapes & error_line.shapes(lesson.failure))


def _language_signal(query: Query, lesson: Lesson) -> int:
    """Return 1 for the same programming language, -1 for another, and 0 if either is unknown."""
    if not query.languages:
        return 0
    theirs = languages_of(lesson)
    if not theirs:
        return 0
    return 1 if query.languages & theirs else -1


def _cited_file(lesson: Lesson, files: Sequence[str]) -> str:
    """Return the first of the files that the lesson's Context names, or ""."""
    if not files:
        return ""
    for cited in lesson.paths:
        for file in files:
            if globs.matches_anywhere(cited, file):
                return file
    return ""


def _why(query: Query, match: Match, found: Signals) -> tuple[str, ...]:
    lesson = match.lesson
    reasons = []
    if found.fingerprint:
        reasons.append("same kind of error")
    if match.meaning:
        reasons.append(f"meaning {max(found.wording, found.evidence):.2f}")
    if shared := _telling_words(query, match):
        reasons.append(f"words: {', '.join(shared)}")
    if cited := _cited_file(lesson, query.files):
        reasons.append(f"cites {cited}")
    if found.language > 0:
        reasons.append("same language")
    if helped := lesson.count("helped"):
        reasons.append(f"helped {helped}x")
    if lesson.keeps_missing:
        reasons.append("keeps missing")
    return tuple(reasons)


def _telling_words(query: Query, match: Match) -> list[str]:
    """Return the rarest shared words, with the query's own before those of its surroundings."""
    rarity = {**match.place, **match.text, **match.error}
    in_order = sorted(rarity, key=lambda word: (word not in query.words, -rarity[word]))
    return in_order[:MAX_WORDS_SHOWN]
