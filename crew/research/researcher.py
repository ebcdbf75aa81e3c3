"""Draft, search, revise, cite: reflexion for a question that no build can judge."""

from dataclasses import dataclass, field

from crew.events import Critiqued, Noted, Refused
from crew.models.prompt_text import bullets, clip
from crew.models.roles import Roles
from crew.research import citations
from crew.research.drafts import Draft, Revision, revision_with_quote
from crew.research.results import SearchResult, listed
from crew.research.sources import Sources
from memory_store.errors import ReflexionError, Unavailable
from memory_store.redact import redact

MAX_REPLY_TOKENS = 800

# What one prompt holds.
RESULTS_SHARE = 2  # the results take at most half of a prompt
DRAFT_SHARE = 2  # and the draft at most half as much as they do
MAX_RESULTS_CHARS = 24_000
CHARS_PER_RESULT = 1500
SMALL_MODEL_RESULTS = 3
MAX_CRITIQUE_CHARS = 500
LATEST_QUERIES = 9
LATEST_PROBLEMS = 3


@dataclass
class Report:
    question: str
    answer: str = ""
    citations: list[SearchResult] = field(default_factory=list)
    rounds: int = 0  # revisions made
    missing: str = ""
    queries: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    failure: ReflexionError | None = None  # why the draft was never revised


def research(question: str, roles: Roles, sources: Sources, rounds: int) -> Report:
    """Answer the question. A failure after the first draft is reported, and the draft is kept."""
    researcher = _Researcher(question, roles, sources)
    report = researcher.report
    draft = researcher.write(round_number=0, shown={}, previous=None)
    try:
        researcher.improve(draft, rounds)
    except ReflexionError as error:
        roles.emit(Noted(str(error)))
        sources.problems.append(str(error))
        if not report.rounds:
            report.failure = error
    report.problems = sources.problems
    if not report.rounds and not report.failure:
        report.failure = Unavailable(f"No source gave a result. {' '.join(report.problems)}")
    return report


class _Researcher:
    def __init__(self, question: str, roles: Roles, sources: Sources) -> None:
        self.report = Report(redact(question))
        self._question = question
        self._roles = roles
        self._sources = sources
        self._results: list[SearchResult] = []  # all that the model was shown; [n] is the nth
        self._answer = citations.CheckedAnswer()
        self._max_chars = min(roles.max_chars("research") // RESULTS_SHARE, MAX_RESULTS_CHARS)
        self._small_model = roles.profile("research").is_small

    def improve(self, draft: Draft, rounds: int) -> None:
        """Search and revise, until nothing is missing or there is nothing new to search for."""
        for round_number in range(1, rounds + 1):
            queries = self._sources.new_queries(draft.queries)
            if not queries and not self._results:
                queries = self._sources.new_queries([self._question])
            if not queries:
                return
            shown = self._choose_results(self._search(queries))
            if shown:
                draft = self.write(round_number, shown, draft)
                if not self.report.missing:
                    return
            elif self._results or round_number == rounds or not self._sources.live:
                return
            else:
                # No search has found anything yet. The model is told so, and tries other words.
                draft = self.write(round_number, {}, draft)

    def write(
        self, round_number: int, shown: dict[int, SearchResult], previous: Draft | None
    ) -> Draft:
        """Ask the model for a draft, or for a revision if there are results to show."""
        shape: type[Draft] = Revision if shown else Draft
        if shown and self._small_model:
            shape = revision_with_quote(shown, self.report.question)
            shown = dict(reversed(shown.items()))  # a small model reads best what comes last
        reply = self._roles.fields(
            "research",
            shape,
            self._prompt_values(shown, previous),
            objection=_objection,
            max_tokens=MAX_REPLY_TOKENS,
        )
        if not reply:
            raise Unavailable("The model gave no usable answer. Try another with --model.")
        _cite_the_quoted_result(reply, shown)
        self._answer = citations.check(reply.answer, self._results)
        if shown:
            self.report.rounds += 1
        self._report_answer(round_number, reply)
        return reply

    def _search(self, queries: list[str]) -> list[SearchResult]:
        self.report.queries += queries
        found: list[SearchResult] = []
        for event in self._sources.search(queries, found):
            self._roles.emit(event)
        return found

    def _choose_results(self, found: list[SearchResult]) -> dict[int, SearchResult]:
        """Return the cited and the new results by number, or none if there is no new one."""
        known = {result.url for result in self._results}
        limit = SMALL_MODEL_RESULTS if self._small_model else self._max_chars // CHARS_PER_RESULT
        new = [result for result in found if result.url not in known][:limit]
        if not new:
            return {}
        shown = self._cited_results()
        for result in new:
            self._results.append(result)
            shown[len(self._results)] = result
        return shown

    def _cited_results(self) -> dict[int, SearchResult]:
        return {number: self._results[number - 1] for number in self._answer.cited}

    def _prompt_values(
        self, shown: dict[int, SearchResult], previous: Draft | None
    ) -> dict[str, str]:
        draft = clip(self._answer.text(renumbered=False), self._max_chars // DRAFT_SHARE)
        if shown and self._small_model and not self._answer.cited:
            draft = ""  # a small model would copy a draft that rests on nothing
        instruction = "research_revise" if shown else "research_draft"
        return {
            "question": self.report.question,
            "results": listed(shown, self._max_chars // len(shown)) if shown else "",
            "draft": draft,
            "missing": clip(previous.missing, MAX_CRITIQUE_CHARS) if previous else "",
            "superfluous": clip(previous.superfluous, MAX_CRITIQUE_CHARS) if previous else "",
            "searched": bullets(self.report.queries[-LATEST_QUERIES:]),
            "problems": bullets(self._sources.problems[-LATEST_PROBLEMS:]),
            "instruction": self._roles.prompts.render(
                instruction, in_paragraphs=not self._small_model
            ),
        }

    def _report_answer(self, round_number: int, reply: Draft) -> None:
        """Put the checked answer in the report, and announce its critique."""
        report = self.report
        report.answer = self._answer.text(renumbered=True)
        report.citations = list(self._cited_results().values())
        report.missing = "" if reply.complete else reply.missing
        removed = dict.fromkeys(self._answer.removed)
        report.removed += [source for source in removed if source not in report.removed]
        self._roles.emit(
            Critiqued(round_number, report.missing, reply.superfluous, len(report.citations))
        )
        if removed:
            self._roles.emit(Refused(f"No search returned {', '.join(removed)}. Removed."))


def _objection(reply: Draft) -> str:
    return "" if any(paragraph.text for paragraph in reply.answer) else "its answer is empty."


def _cite_the_quoted_result(reply: Draft, shown: dict[int, SearchResult]) -> None:
    """An answer that quotes a result rests on it. A small model seldom says so."""
    if isinstance(reply, Revision) and reply.evidence and len(reply.answer) == 1:
        quoted = [number for number, result in shown.items() if reply.evidence in result.text]
        reply.answer[0].citations[:0] = map(str, quoted[-1:])
