"""Runs queries on the first source that answers. One that fails twice is not asked again."""

import math
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from time import sleep

from crew.events import Event, Noted, Searched
from crew.research.results import SearchResult, Source, SourceFailed, Trail, encodable, interleaved
from memory_store.redact import MARKER, redact

MAX_QUERIES = 3
MAX_QUERY_CHARS = 380  # Tavily refuses 400
FAILURES_ALLOWED = 2
_PUNCTUATION = "?!.,;:\"'`"


class Sources:
    """Sources in the order in which they are tried."""

    def __init__(self, sources: Sequence[Source], trail: Trail) -> None:
        self._sources = sources
        self._trail = trail
        self.problems: list[str] = []

    @property
    def live(self) -> list[Source]:
        """The sources that may still be asked."""
        failures = self._trail.failures
        return [source for source in self._sources if failures[source.name] < FAILURES_ALLOWED]

    def new_queries(self, queries: Iterable[str]) -> list[str]:
        """Return the queries that were not asked before, with secrets removed."""
        new: dict[str, str] = {}
        for query in queries:
            without_secrets = redact(query).replace(MARKER, " ")
            safe = " ".join(without_secrets.split())[:MAX_QUERY_CHARS]
            has_words = any(char.isalnum() for char in safe)
            if has_words and _key(safe) not in self._trail.asked:
                new.setdefault(_key(safe), encodable(safe))
        return list(new.values())[:MAX_QUERIES]

    def search(self, queries: Sequence[str], results: list[SearchResult]) -> Iterator[Event]:
        """Add the results of the first source that has any to `results`, and yield progress."""
        self._trail.asked.update(_key(query) for query in queries)
        for source in self.live:
            to_ask = [source.topic, *queries] if source.topic else list(queries)
            answers: dict[str, list[SearchResult]] = {}
            while source in self.live and (failure := _ask(source, to_ask, answers)):
                yield self._note_failure(source, failure, retry=True)
                if source in self.live:
                    sleep(failure.wait or 0)
            if not answers:
                continue
            found = interleaved(answers.values())
            yield Searched(source.name, list(queries), [result.url for result in found])
            if found:
                results += found
                return
            if source in self.live:
                yield self._note_failure(source, SourceFailed("it found nothing"), retry=False)

    def _note_failure(self, source: Source, failure: SourceFailed, *, retry: bool) -> Noted:
        """Count the failure, and return a note that says what happens next."""
        later = self.live[self.live.index(source) + 1 :]
        self._trail.failures[source.name] += FAILURES_ALLOWED if failure.wait is None else 1
        note = f"{source.name}: {str(failure).rstrip('.')}."
        if note not in self.problems:
            self.problems.append(note)
        if source not in self.live:
            note += " It is not asked again."
        elif retry:
            return Noted(f"{note} Trying once more.")
        return Noted(f"{note} Moving to {later[0].name}." if later else note)


def _ask(
    source: Source, queries: list[str], answers: dict[str, list[SearchResult]]
) -> SourceFailed | None:
    """Run the queries that lack an answer, all at once. Return the failure that lasts longest."""
    pool = ThreadPoolExecutor(len(queries))
    pending = {
        query: pool.submit(source.search, query) for query in queries if query not in answers
    }
    pool.shutdown(wait=False)
    failures = []
    for query, outcome in pending.items():
        try:
            answers[query] = outcome.result()
        except SourceFailed as failure:
            failures.append(failure)
    return max(failures, key=lambda one: math.inf if one.wait is None else one.wait, default=None)


def _key(query: str) -> str:
    """Return a key that ignores case, the order of words and the punctuation around them."""
    words = {word.strip(_PUNCTUATION) for word in query.casefold().split()}
    return " ".join(sorted(word for word in words if word))
