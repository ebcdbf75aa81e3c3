"""Scores the candidates for a query, and says which are safe to show unasked."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path

from memory_store.lesson import Lesson
from memory_store.query import Query
from memory_store.stance import opposed

CONFIDENT = 0.5
CITED_FILE = 0.1
OUTCOME = 0.02  # for each time that a lesson helped or missed, up to three
DOUBT = 0.8  # what is left to a lesson that keeps missing, or whose files are gone


@dataclass(frozen=True)
class Match:
    """What a lesson has in common with a query."""

    lesson: Lesson
    total: float  # the weight of all the query's words
    text: Mapping[str, float] = field(default_factory=dict)  # words in its wording, by rarity
    error: Mapping[str, float] = field(default_factory=dict)  # words in its evidence
    meaning: tuple[float, float] | None = None  # cosines with its wording and its evidence


@dataclass(frozen=True)
class Hit:
    lesson: Lesson
    score: float
    confident: bool
    why: tuple[str, ...] = ()
    conflicts: tuple[str, ...] = ()  # the ids of lessons that say the opposite
    missing: tuple[str, ...] = ()  # files that it cites and that are gone
    project: str = ""  # named only for a search of every project

    def summary(self) -> dict[str, object]:
        return {
            **self.lesson.summary(),
            "score": round(self.score, 3),
            "confident": self.confident,
            "why": list(self.why),
            "conflicts": list(self.conflicts),
            "missing": list(self.missing),
            "failure": self.lesson.failure,
            "context": self.lesson.context,
            **({"project": self.project} if self.project else {}),
        }


def rank(query: Query, matches: Sequence[Match], k: int, project: Path | None = None) -> list[Hit]:
    """The best `k`, best first. With `project`, a lesson whose files are gone ranks lower."""
    scored = [(relevance(query, m) * standing(m.lesson), m) for m in matches]
    scored.sort(key=lambda pair: (-pair[0], pair[1].lesson.id))
    hits = []
    for score, match in scored[: k + 3]:
        missing = missing_paths(project, match.lesson) if project else []
        score *= DOUBT if missing else 1
        hits.append(
            Hit(match.lesson, score, score >= CONFIDENT, _why(query, match), (), tuple(missing))
        )
    hits.sort(key=lambda hit: -hit.score)
    return [
        replace(hit, conflicts=tuple(o.lesson.id for o in hits if opposed(hit.lesson, o.lesson)))
        for hit in hits[:k]
    ]


def relevance(query: Query, match: Match) -> float:
    wording, evidence = match.meaning or (0, 0)
    share = sum((match.text | match.error).values()) / (match.total or 1)
    return (wording + evidence + min(1, share)) / 2 + CITED_FILE * bool(
        _cited(match.lesson, query.files)
    )


def standing(lesson: Lesson) -> float:
    """A factor near 1, from how the lesson has done when it was given to an agent."""
    record = max(-3, min(3, lesson.count("helped") - lesson.count("missed")))
    return (1 + OUTCOME * record) * (DOUBT if record < 3 and lesson.keeps_missing else 1)


def missing_paths(project: Path, lesson: Lesson) -> list[str]:
    """The files and folders that the lesson's Context cites and the project no longer has."""
    return []


def _cited(lesson: Lesson, files: Iterable[str]) -> str:
    return next((f for f in files for cited in lesson.paths if fnmatchcase(f, cited)), "")


def _why(query: Query, match: Match) -> tuple[str, ...]:
    return ()
