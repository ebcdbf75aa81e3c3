"""`reflexion research`: answer a question, with checked citations."""

from argparse import ArgumentParser, Namespace
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from memory_store.errors import ReflexionError
from reflexion.cli.inputs import read_required
from reflexion.cli.options import model_options, open_roles
from reflexion.cli.output import emit, note

if TYPE_CHECKING:
    from crew.research.researcher import Report
    from crew.research.results import SearchResult

MAX_QUESTION_CHARS = 2_000
MAX_ROUNDS = 10
MAX_TIMEOUT_SECONDS = 600


def arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("question", metavar="QUESTION", help="in words; - reads standard input")
    add("--rounds", type=int, default=2, metavar="N", help="most rounds of search (default: 2)")
    add("--searxng", metavar="URL", help="a SearXNG server to search first")
    add(
        "--source",
        action="append",
        default=[],
        choices=["searxng", "tavily", "project"],
        help="use only this source; repeat it for fallbacks (default: all that are configured)",
    )
    add("--timeout", type=float, default=20, metavar="S", help="for one web search (default: 20)")
    add("--output", "-o", type=Path, metavar="FILE", help="write the Markdown to a file")
    model_options(parser)


def main(args: Namespace) -> int:
    # Every argument is checked before a model is loaded or paid.
    question = read_required(args.question, "question", MAX_QUESTION_CHARS).strip()
    _check_options(args)
    report, tokens = _research(question, args)
    status = report.failure.exit_status if report.failure else 0
    text = _markdown(report)
    if args.output:
        from memory_store.files import write_atomic

        try:
            write_atomic(args.output.resolve(), f"{text}\n")
            text = f"Wrote {args.output}."
        except (ReflexionError, OSError) as error:  # the answer is printed instead
            note(f"reflexion: {error}")
            status = ReflexionError.exit_status
    if report.failure:
        note(f"reflexion: the draft is unverified. {report.failure}")
    emit(args, _document(report, tokens), text)
    return status


def _check_options(args: Namespace) -> None:
    if not 1 <= args.rounds <= MAX_ROUNDS:
        raise ReflexionError(f"--rounds must be from 1 to {MAX_ROUNDS}.")
    if not 0 < args.timeout <= MAX_TIMEOUT_SECONDS:
        raise ReflexionError(
            f"--timeout must be above 0, and at most {MAX_TIMEOUT_SECONDS} seconds."
        )
    if args.output and args.output.exists() and not args.output.is_file():
        raise ReflexionError(f"--output must name a regular file, and {args.output} is not one.")


def _research(question: str, args: Namespace) -> tuple["Report", int]:
    """Return the researcher's report, and the tokens that it cost."""
    from crew.research.local import ProjectSource
    from crew.research.researcher import research
    from crew.research.results import Trail
    from crew.research.sources import Sources
    from crew.research.web import web_sources

    with (
        open_roles(args, searxng=args.searxng) as roles,
        closing(ProjectSource(args.project, question)) as project,
    ):
        web = web_sources(roles.models.config, args.timeout, args.source)
        usable = {source.name: source for source in (*web, project)}
        chosen = [usable[name] for name in dict.fromkeys(args.source or usable)]
        report = research(question, roles, Sources(chosen, Trail()), args.rounds)
    return report, roles.budget.tokens


def _document(report: "Report", tokens: int) -> dict[str, object]:
    names = ("question", "answer", "rounds", "missing", "queries", "removed", "problems")
    document = {name: getattr(report, name) for name in names}
    document["citations"] = [asdict(result) for result in report.citations]
    document["verified"] = bool(report.citations)
    document["tokens"] = tokens
    if report.failure:
        document["error"] = str(report.failure)
    return document


def _markdown(report: "Report") -> str:
    parts = [f"# {' '.join(report.question.split())}"]
    if not report.citations:
        why = "This is the model's draft." if report.failure else "The answer cites no source."
        parts.append(f"**Unverified.** {why}")
    parts.append(report.answer)
    if report.missing:
        parts.append(f"**Still open:** {report.missing}")
    if report.citations:
        lines = [_citation(number, result) for number, result in enumerate(report.citations, 1)]
        parts += ["## Sources", "\n".join(lines)]
    if report.removed:
        parts.append(f"Citations removed because no search returned them: {len(report.removed)}.")
    if report.problems:
        parts.append(f"Search problems: {' '.join(report.problems)}")
    return "\n\n".join(parts)


def _citation(number: int, result: "SearchResult") -> str:
    from memory_store.notation.code_spans import code_span

    place = f"<{result.url}>" if "://" in result.url else code_span(result.url)
    return f"{number}. {place} {code_span(result.title)}"
