"""`reflexion verify`: take each proven fix back out, and see whether the build still fails."""

from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import asdict
from typing import TYPE_CHECKING

from memory_store.lesson import Lesson
from memory_store.storage.store import Store
from reflexion.cli.output import emit, note, printable
from reflexion.cli.running import sandbox_for, sandbox_options

if TYPE_CHECKING:
    from crew.upkeep.verify import ChosenCheck, Verdict

STALE = "no longer reproduces"


def arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("ids", nargs="*", metavar="ID", help="default: every lesson that a build proved")
    add("--check", metavar="CMD", help="the command that judges (default: the project's)")
    add("--timeout", type=float, metavar="S", help="seconds for one build (default: 600)")
    add("--retire", action="store_true", help="retire the lessons that no longer reproduce")
    sandbox_options(parser)
    parser.epilog = "It works in a scratch copy, and needs no model."


def main(args: Namespace) -> int:
    from crew.settings import load_settings
    from crew.upkeep.verify import ChosenCheck
    from crew.workspace.checks import choose_check
    from crew.writer.promote import refresh_docs

    store = Store(args.project)
    settings = load_settings(args.project, {"timeout": args.timeout})
    lessons = _chosen_lessons(store, args.ids)
    if not lessons:
        emit(args, [], "No build has proved a lesson yet, so there is nothing to verify.")
        return 0
    command, source = choose_check(args.project, args.check, settings.check)
    note(f"Check: {command}  (from {source})")
    check = ChosenCheck(command, settings.timeout, source == "--check")
    rows = []
    doc_changes = []
    outcomes: Counter[str] = Counter()
    for verdict in _verdicts(args, lessons, check):
        retire = args.retire and verdict.outcome == STALE
        if retire and store.get(verdict.id).status != "retired":
            store.record(verdict.id, "retired", note="its proof no longer reproduces")
            doc_changes += refresh_docs(store)
        rows.append(asdict(verdict) | {"retired": retire})
        outcomes[verdict.outcome] += 1
        # Builds are slow, so each verdict is shown as it comes.
        text = _verdict_text(verdict, retired=retire)
        if args.json:
            note(text)
        else:
            print(printable(text))
    emit(args, rows, "\n".join(doc_changes + _closing_lines(outcomes, retiring=args.retire)))
    return 0


def _verdicts(args: Namespace, lessons: list[Lesson], check: "ChosenCheck") -> Iterator["Verdict"]:
    from crew.upkeep.verify import verify

    with ExitStack() as stack:
        sandbox = sandbox_for(args, stack)
        note(f"Sandbox: {sandbox.name or 'none'}")
        yield from verify(args.project, lessons, check, sandbox)


def _chosen_lessons(store: Store, ids: list[str]) -> list[Lesson]:
    """Return the named lessons, each once, or else all that a build proved."""
    if not ids:
        return [lesson for lesson in store.lessons() if lesson.trusted and lesson.count("proved")]
    by_id = {lesson.id: lesson for lesson in map(store.get, ids)}
    return list(by_id.values())


def _verdict_text(verdict: "Verdict", *, retired: bool) -> str:
    outcome = f"{verdict.outcome}, retired" if retired else verdict.outcome
    return f"[{verdict.id}] {outcome}: {verdict.title}\n  {verdict.reason}"


def _closing_lines(outcomes: Counter[str], *, retiring: bool) -> list[str]:
    counts = " ".join(f"{outcome.capitalize()}: {count}." for outcome, count in outcomes.items())
    if not outcomes[STALE]:
        return [counts]
    if retiring:
        return [counts, "`reflexion approve ID` brings a lesson back."]
    return [counts, "--retire retires those that no longer reproduce."]
