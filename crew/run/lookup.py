"""In a run: looks up an API that turned out not to exist. It searches, and asks no model."""

import keyword
import re
from collections.abc import Iterator, Sequence
from contextlib import closing

from crew.events import Event, Noted, Reflected
from crew.research.results import SearchResult, interleaved, listed
from crew.run.state import Run
from memory_store.guards.diffs import without_headers
from memory_store.logs.error_line import message
from memory_store.notation.code_spans import code_list
from memory_store.recall.query import words

MAX_RESULTS = 4
MAX_IMPORTS = 4
MAX_TASK_CHARS = 300

# The size of the results in the brief.
SOURCES_SHARE = 8  # together they take an eighth of it
ADDRESS_CHARS = 100  # set aside for each result's number and address
MIN_RESULT_CHARS = 200
MAX_RESULT_CHARS = 1200

_NAME = re.compile(r"(?P<quote>['\"`\u2018])?(?P<name>[A-Za-z_@][\w@/-]*)")
_PATH_IN_BRACKETS = re.compile(r" \(\S*/[^)]*\)")
# A module that an added or unchanged line of a diff imports.
_IMPORTED = re.compile(r"(?m)^[+ ].*?\b(?:import |from |require\()['\"]?(@?\w[\w/-]*)")
# What comes before site-packages/, or in the standard library before python3.12/.
_PYTHON_PREFIX = re.compile(
    r"^/.*/(?:(?=(?:site|dist)-packages/)|(?=python3\.\d+/(?!\w+-packages)))"
)


def invented(errors: Sequence[str], diff: str) -> tuple[str, str]:
    """Return the first error that names something the diff added, and the names in that error."""
    added = "\n".join(line for line in without_headers(diff).split("\n") if line.startswith("+"))
    names = (found["name"] for found in _NAME.finditer(added))
    written = {name for name in names if words(name) and not keyword.iskeyword(name)}
    for line in errors:
        error = _PATH_IN_BRACKETS.sub("", message(line))
        named = [name for quote, name in _NAME.findall(error) if quote or name in written]
        if written.intersection(named) and not error.lower().startswith("assert"):
            return error, " ".join(f"'{name}'" for name in named)
    return "", ""


def look_up(run: Run, reflected: Reflected) -> Iterator[Event]:
    """Search for the missing name, and put the results in the brief. No failure ends the run."""
    # A small model calls many faults a hallucination, so the log must agree.
    error, names = invented([reflected.evidence, *run.builds[-1].errors], run.brief.diff)
    if not error:
        return
    local: list[SearchResult] = []
    web: list[SearchResult] = []
    try:
        yield from _search_project(run, names, local)
        yield from _search_web(run, error, web)
    except Exception as failure:  # the run can do without it, whatever went wrong
        yield Noted(f"The researcher could not look it up: {failure}")
    found = interleaved([local, web])[:MAX_RESULTS]
    if found:
        run.research.found = found
        numbered = dict(enumerate(found, 1))
        run.brief.sources = listed(numbered, _chars_per_result(run.roles.max_chars("brief")))
    if reflected.lesson and not run.memory.store.get(reflected.lesson).trusted:
        cite(run, reflected.lesson, reflected.heuristic)


def _search_project(run: Run, names: str, found: list[SearchResult]) -> Iterator[Event]:
    from crew.research.local import ProjectSource
    from crew.research.sources import Sources

    imported = " ".join(f"'{name}'" for name in _IMPORTED.findall(run.brief.diff)[:MAX_IMPORTS])
    # The task tells what the invented call was for. It is searched on this machine only.
    topic = f"{names} {imported} {run.brief.task[:MAX_TASK_CHARS]}"
    # Neither the failing code nor the guess about it is a source.
    source = ProjectSource(run.project, topic, lessons=False, without=run.work.touched)
    with closing(source) as project:
        sources = Sources([project], run.research)
        queries = sources.new_queries([names])
        if not queries:
            return
        yield from sources.search(queries, found)
        # Keywords cannot lead from json.parse to json.loads. The list of real names can.
        if outline := project.outline(names):
            found.insert(1, outline)  # after the best match


def _search_web(run: Run, error: str, found: list[SearchResult]) -> Iterator[Event]:
    from crew.research.sources import Sources
    from crew.research.web import web_sources

    sources = Sources(web_sources(run.roles.models.config), run.research)
    if queries := sources.new_queries([error]):
        yield from sources.search(queries, found)


def _chars_per_result(max_brief_chars: int) -> int:
    chars = max_brief_chars // SOURCES_SHARE // MAX_RESULTS - ADDRESS_CHARS
    return max(MIN_RESULT_CHARS, min(chars, MAX_RESULT_CHARS))


def cite(run: Run, lesson_id: str, about: str) -> None:
    """Give a lesson the result that shares most words with `about`, unless it has a source."""
    store = run.memory.store
    if not run.research.found or "source" in store.get(lesson_id).fields:
        return
    wanted = set(words(about))

    def shared_words(result: SearchResult) -> int:
        return len(wanted.intersection(words(f"{result.url} {result.text}")))

    best = max(run.research.found, key=shared_words)
    # Lessons are shared, and the folder that Python is installed in is not.
    place = _PYTHON_PREFIX.sub("", best.url)
    store.update(lesson_id, fields={"source": code_list([place])})
