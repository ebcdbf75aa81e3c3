"""When lessons go to the team's server and come from it, and how everyone's are searched."""

import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from threading import Thread
from typing import TYPE_CHECKING, Literal

from memory_store.config import UserConfig
from memory_store.errors import ReflexionError
from memory_store.lesson import Lesson
from memory_store.recall.keywords import CANDIDATES, Keywords
from memory_store.recall.query import Query
from memory_store.recall.ranking import Hit, rank
from memory_store.recall.search import Search, with_meaning
from memory_store.root import MEMORY_DIR
from memory_store.sharing.team_copy import FETCH_SECONDS

if TYPE_CHECKING:
    from memory_store.recall.embedding import LessonVectors
    from memory_store.sharing.team_server import TeamServer

Wait = Literal["never", "briefly", "to the end"]

RETRY_SECONDS = 20
REST = 20  # after a fetch, this many times its duration passes before the next
WILL_BE_SHARED = " Lessons are kept here, and will be shared later."
RECORDS_A_CANDIDATE = 4  # more than at home, since the server has no keyword search to add to them
MAX_RECORDS = 140
WAIT_SECONDS = 3.0  # the most that is waited in all, until the server is quick again
QUICK_SECONDS = 0.5


class Exchange:
    """One exchange with the server. It starts at once, and does not keep the process alive."""

    def __init__(self, work: Callable[[], None]) -> None:
        self.error = ""
        self.seconds = 0.0  # how long it took
        self.ended_at = 0.0
        self._thread = Thread(target=self._run, args=[work], daemon=True)
        self._thread.start()

    @property
    def is_done(self) -> bool:
        return not self._thread.is_alive()

    @property
    def went_well(self) -> bool:
        return self.is_done and not self.error and self.seconds < QUICK_SECONDS

    def wait(self, seconds: float | None) -> None:
        self._thread.join(seconds)

    def _run(self, work: Callable[[], None]) -> None:
        started_at = time.monotonic()
        try:
            work()
        except (ReflexionError, OSError) as error:
            self.error = str(error)
        except (AttributeError, LookupError, TypeError, ValueError):
            self.error = "The server at chroma_url does not answer as Chroma does. Check it."
        self.ended_at = time.monotonic()
        self.seconds = self.ended_at - started_at


class WaitBudget:
    """The time that may still be spent on waiting for exchanges."""

    def __init__(self) -> None:
        self._seconds = WAIT_SECONDS

    def wait_for(self, exchange: Exchange) -> None:
        if not exchange.is_done:
            started_at = time.monotonic()
            exchange.wait(self._seconds)
            self._seconds = max(0, self._seconds - (time.monotonic() - started_at))
        if exchange.went_well:
            self._seconds = WAIT_SECONDS


class TeamSync:
    def __init__(self, search: Search, config: UserConfig) -> None:
        self._search = search
        self._config = config
        self.on = bool(config.chroma_url)
        self._published: Sequence[Lesson] = ()
        self._exchange: Exchange | None = None  # the latest, until its result is taken
        self._sending: Sequence[Lesson] = ()  # what is published once that has succeeded
        self._budget = WaitBudget()
        self._failed_at: float | None = None
        self._fetched: Exchange | None = None  # the last that succeeded
        self._has_complained = False

    def catch_up(self, lessons: Sequence[Lesson], *, fetch: bool, wait: Wait) -> None:
        """Publish what is new and, with `fetch`, renew the copy of the team's lessons.

        A server that is down or slow costs one notice and one wait, and is tried again later.
        """
        if not self.on:
            return
        self._finish(wait)
        if not (self._exchange or self._failed_recently()):
            self._start(lessons, fetch=fetch and self._fetch_is_due(wait))
            self._finish(wait)

    def recall(self, lessons: Sequence[Lesson], query: Query, k: int) -> list[Hit]:
        """Publish this project's lessons, and return the best `k` of all projects."""
        if not self.on:
            raise ReflexionError(
                "Searching every project needs a Chroma server. Set chroma_url in your config, "
                "or REFLEXION_CHROMA_URL."
            )
        vector = self._search.required_embedder().one(query.text)
        self._finish("to the end")
        with closing(self._team()) as team:
            team.publish(lessons, self._search.vectors, check=True)
            count = min(RECORDS_A_CANDIDATE * max(k, CANDIDATES), MAX_RECORDS)
            found = team.search(vector, count)
        keywords = Keywords([shared.lesson for shared in found])
        candidates = [(shared.lesson, shared.vectors) for shared in found]
        matches = with_meaning(keywords, query, vector, candidates)
        hits = rank(query, self._search.mark_foreign(query, matches), k)
        # By the object, since two projects can hold lessons with the same id.
        projects = {id(shared.lesson): shared.project for shared in found}
        return [replace(hit, project=projects[id(hit.lesson)]) for hit in hits]

    def _start(self, lessons: Sequence[Lesson], *, fetch: bool) -> None:
        vectors = self._vectors_to_send(lessons)
        if vectors is None and not fetch:
            return
        from memory_store.sharing import fetching

        team = self._team()

        def work() -> None:
            with closing(team):
                try:
                    if vectors is not None:
                        team.publish(lessons, lambda batch: [vectors[one.id] for one in batch])
                finally:  # a token may be good for reading alone
                    fetching.fetch(team)

        self._sending = self._published if vectors is None else lessons
        self._exchange = Exchange(work)

    def _vectors_to_send(self, lessons: Sequence[Lesson]) -> "dict[str, LessonVectors] | None":
        """Return the trusted lessons' vectors by id, or None if nothing is to be published.

        They are read here, since their cache is not for the background to use.
        """
        if lessons is self._published or not (self._search.project / MEMORY_DIR).exists():
            return None
        trusted = [lesson for lesson in lessons if lesson.trusted]
        try:
            if self._team().has_news(lessons):
                vectors = zip(trusted, self._search.vectors(trusted), strict=True)
                return {lesson.id: pair for lesson, pair in vectors}
            self._published = lessons
        except (ReflexionError, OSError) as error:
            self._failed_at = time.monotonic()
            self._complain(str(error))
        return None

    def _finish(self, wait: Wait) -> None:
        """Wait for the exchange as long as is allowed, and take its result if it has one."""
        exchange = self._exchange
        if not exchange:
            return
        if wait == "briefly":
            self._budget.wait_for(exchange)
        elif wait == "to the end":
            exchange.wait(None)
        if not exchange.is_done:
            if wait == "briefly":
                self._complain("The team's Chroma server is slow, so it is not waited for.")
            return
        self._exchange = None
        if exchange.error:
            self._failed_at = exchange.ended_at
            self._complain(exchange.error)
        else:
            self._published = self._sending
            self._fetched = exchange
        if exchange.went_well and not self._failed_recently():
            self._has_complained = False

    def _complain(self, reason: str) -> None:
        if not self._has_complained:
            self._has_complained = True
            self._search.progress(reason + WILL_BE_SHARED)

    def _fetch_is_due(self, wait: Wait) -> bool:
        if not self._fetched:
            return True
        pause = REST * self._fetched.seconds
        if wait != "briefly":
            pause = max(pause, FETCH_SECONDS)
        return time.monotonic() > self._fetched.ended_at + pause

    def _failed_recently(self) -> bool:
        return self._failed_at is not None and time.monotonic() < self._failed_at + RETRY_SECONDS

    def _team(self) -> "TeamServer":
        from memory_store.sharing.team_server import TeamServer

        return TeamServer(self._search.project, self._config)
