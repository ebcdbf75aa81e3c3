"""The active rules for an agent: at its start, for the files that it touches, and for its check.

`scope` decides what holds where. Here the lessons are sorted and grouped once for each version of
the lesson files, so that a question looks only at the few groups that could answer it.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from heapq import merge
from itertools import islice
from operator import attrgetter, is_
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

from memory_store.errors import ReflexionError
from memory_store.lesson import ID, Lesson
from memory_store.recall import scope
from memory_store.recall.languages import languages_of
from memory_store.storage.personal import personal_store

if TYPE_CHECKING:
    from memory_store.memory import Memory
    from memory_store.service.keyword_memory import KeywordMemory

Group = list[Lesson]  # with one and the same scope, strongest first
Scoping = Callable[[Lesson], Hashable]  # gives what a lesson's scope depends on

# With its heading a full list is about 2,000 tokens, and below every host's cap on a hook's output.
LIST_BYTES = 7_500
TOUCH_BYTES = 3_000
RULE_BYTES = 1_000  # a longer rule may be clipped to this
LABEL_BYTES = len("> [12345678] \n")
HEARD_BYTES = len(', unconfirmed The user said: ""')
PERSONAL_SHARE = 5  # local and personal rules have a claim to one part in so many of a budget
MAX_CANDIDATES = 300  # as many as the largest budget holds of rules that have two words

_ID = re.compile(rf"\b{ID}\b")
_BRACES = re.compile(r"\{[^{}]*\}")
_WILDCARD = re.compile(r"[*?{}]|^\.?$|^\s|\s$")
_ANY_PATH = ""


class Selection(NamedTuple):
    lessons: list[Lesson]  # the project's own first
    left_out: int  # how many more apply, and did not fit


class Rulebook:
    def __init__(
        self, own: Sequence[Lesson], personal: Sequence[Lesson], languages: Scoping = languages_of
    ) -> None:
        ranked = scope.strongest_first(lesson for lesson in (*own, *personal) if lesson.active)
        self._standing = scope.everywhere(ranked)
        self._rank = {lesson.id: place for place, lesson in enumerate(ranked)}
        self._limited = _GlobIndex(
            _grouped((one for one in ranked if one.globs), attrgetter("scope"))
        )
        self._languages = languages
        self._general: list[Group] | None = None
        self._starts: dict[str, Selection] = {}  # by the text of an instruction file

    def at_start(self, instructions: str = "") -> Selection:
        """Return the rules that apply everywhere, but for those that `instructions` holds."""
        if instructions not in self._starts:
            new = _not_in(instructions, self._standing)
            lessons = _fitted(new, LIST_BYTES)
            self._starts[instructions] = Selection(lessons, len(new) - len(lessons))
        return self._starts[instructions]

    def for_files(self, files: Collection[str], known: Collection[str] = ()) -> Selection:
        """Return the rules whose globs match one of the files, but for the `known` ids.

        Only a group's strongest rules are ever offered, so that a large one does not arrive anew
        with each file.
        """
        groups = _holding(self._limited.candidates(files), files)
        offered = [_fitted(group[:MAX_CANDIDATES], TOUCH_BYTES) for group in groups]
        new = [lesson for lesson in self._strongest(offered) if lesson.id not in known]
        lessons = _fitted(new, TOUCH_BYTES)
        had = sum(lesson.id in known for group in offered for lesson in group)
        return Selection(lessons, sum(map(len, groups)) - had - len(lessons))

    def to_check(self, files: Collection[str]) -> Selection:
        """Return the rules that a change to these files can break. Those with globs come first."""
        limited = _about_code(_holding(self._limited.candidates(files), files))
        general = _about_code(_holding(self._general_groups(), files))
        lessons = _fitted(self._strongest(limited) + self._strongest(general), LIST_BYTES)
        return Selection(lessons, sum(map(len, limited + general)) - len(lessons))

    def _general_groups(self) -> list[Group]:
        if self._general is None:
            self._general = _grouped(self._standing, self._languages)
        return self._general

    def _strongest(self, groups: list[Group]) -> list[Lesson]:
        """Return the first candidates among the project's own, and then the local and personal."""
        strongest: list[Lesson] = []
        for origin in sorted({group[0].origin for group in groups if group}):
            alike = [group for group in groups if group and group[0].origin == origin]
            strongest += islice(merge(*alike, key=self._place), MAX_CANDIDATES)
        return strongest

    def _place(self, lesson: Lesson) -> int:
        return self._rank[lesson.id]


class _GlobIndex:
    """Finds the groups that may match a path. Each glob is filed under its rarest plain name."""

    def __init__(self, groups: list[Group]) -> None:
        self._groups = groups
        names = [
            (number, _plain_names(glob))
            for number, group in enumerate(groups)
            for glob in group[0].scope
        ]
        uses = Counter(name for _, plain in names for name in plain)
        self._by_name: dict[str, set[int]] = defaultdict(set)
        for number, plain in names:
            self._by_name[min(plain, key=uses.__getitem__, default=_ANY_PATH)].add(number)

    def candidates(self, files: Iterable[str]) -> list[Group]:
        names = {_ANY_PATH, *(name for file in files for name in file.split("/"))}
        numbers = {number for name in names for number in self._by_name.get(name, ())}
        return [self._groups[number] for number in sorted(numbers)]


class _Latest:
    """A memory's rulebook, and the lists of lessons that it was made from."""

    def __init__(self) -> None:
        self._personal_store = personal_store()
        self._sources: tuple[Sequence[Lesson], Sequence[Lesson]] = ([], [])
        self._book = Rulebook((), ())
        self._spoken: dict[str, tuple[Lesson, frozenset[str]]] = {}

    def book(self, memory: Memory | KeywordMemory) -> Rulebook:
        sources = (memory.in_use(), self._personal_on_file())
        if not all(map(is_, sources, self._sources)):
            own, personal = sources
            holding = memory.personal_lessons() if personal else []
            holding.reverse()  # into the order of their file
            self._book = Rulebook(own, holding, self._languages_of)
            self._sources = sources
        return self._book

    def _languages_of(self, lesson: Lesson) -> frozenset[str]:
        """Reuses the last answer while the store returns the same Lesson object."""
        cached, spoken = self._spoken.get(lesson.id, (None, frozenset()))
        if cached is not lesson:
            spoken = languages_of(lesson)
            self._spoken[lesson.id] = (lesson, spoken)
        return spoken

    def _personal_on_file(self) -> Sequence[Lesson]:
        try:
            return self._personal_store.lessons()
        except (ReflexionError, OSError):  # `doctor` names a damaged personal file
            return ()


_LATEST: WeakKeyDictionary[object, _Latest] = WeakKeyDictionary()


def rulebook_of(memory: Memory | KeywordMemory) -> Rulebook:
    """Return the memory's rulebook. It is the same object until a lesson changes."""
    if memory not in _LATEST:
        _LATEST[memory] = _Latest()
    return _LATEST[memory].book(memory)


def _grouped(lessons: Iterable[Lesson], scoping: Scoping) -> list[Group]:
    """Group the lessons by all that `scope` judges them by, so that the first stands for all."""
    groups: dict[object, Group] = defaultdict(list)
    for lesson in lessons:
        is_about_code = bool(scope.about_code([lesson]))
        groups[lesson.origin, scoping(lesson), is_about_code].append(lesson)
    return list(groups.values())


def _plain_names(glob: str) -> list[str]:
    """Return the names of folders and files that every matching path must hold."""
    names = _BRACES.sub("*", glob).split("/")
    return [name for name in names if not _WILDCARD.search(name)]


def _holding(groups: list[Group], files: Collection[str]) -> list[Group]:
    ids = {lesson.id for lesson in scope.in_scope((group[0] for group in groups), files)}
    return [group for group in groups if group[0].id in ids]


def _about_code(groups: list[Group]) -> list[Group]:
    return [group for group in groups if scope.about_code(group[:1])]


def _not_in(instructions: str, lessons: list[Lesson]) -> list[Lesson]:
    """Return the lessons whose id and rule the text lacks. It may wrap a rule over lines."""
    ids = set(_ID.findall(instructions))
    text = " ".join(instructions.split())
    return [one for one in lessons if one.id not in ids and " ".join(one.rule.split()) not in text]


def _fitted(lessons: list[Lesson], budget: int) -> list[Lesson]:
    """Return the first lessons that fit the budget: the project's own, and then the others."""
    own = [lesson for lesson in lessons if not lesson.origin]
    personal = [lesson for lesson in lessons if lesson.origin]
    reserved = sum(map(_size, scope.within(personal, budget // PERSONAL_SHARE, _size)))
    own = scope.within(own, budget - reserved, _size)
    return own + scope.within(personal, budget - sum(map(_size, own)), _size)


def _size(lesson: Lesson) -> int:
    origin = f" ({lesson.origin})" if lesson.origin else ""
    said = HEARD_BYTES + len(lesson.said.encode()) if lesson.said else 0
    return LABEL_BYTES + len(origin) + said + min(len(lesson.rule.encode()), RULE_BYTES)
