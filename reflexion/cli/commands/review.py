"""`reflexion review`: put changes to the gate: the guards, the project's checks, and a model."""

from argparse import ArgumentParser, Namespace
from contextlib import ExitStack
from functools import cache, partial
from typing import TYPE_CHECKING

from memory_store.errors import ReflexionError, Unavailable
from memory_store.guards import changes, checking
from reflexion.cli.findings import CHECK, found_at, report, selected_paths, selection_options
from reflexion.cli.options import model_options, open_roles
from reflexion.cli.output import note
from reflexion.cli.running import sandbox_for, sandbox_options

if TYPE_CHECKING:
    from collections.abc import Callable

    from crew.gate.verdict import Review, Verdict, Work
    from crew.workspace.snapshots import Workspace
    from memory_store import Memory

NO_MODEL = "No model was chosen, so no reviewer read the changes. Give --model to check every rule."


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="*", metavar="PATH", help="review only the changes in these files or folders"
    )
    selection_options(parser)
    model_options(parser)
    sandbox_options(parser)
    parser.epilog = "With no model chosen, only the guards and the project's checks run."


def main(args: Namespace) -> int:
    from crew.gate.verdict import Work
    from crew.models.prompt_text import first_few
    from memory_store import Memory

    if not changes.in_git(args.project):
        raise ReflexionError(f"{args.project} is not in a git repository, so no change is known.")
    found = changes.changed_files(
        args.project, selected_paths(args), staged=args.staged, base=args.base
    )
    if unread := [change.path for change in found if change.binary]:
        note(f"Not checked, being binary or too large: {first_few(unread)}")
    work = Work(found, partial(changes.earlier_files, args.project, args.base))
    with Memory(args.project, progress=note) as memory:
        verdict, error = _verdict(args, memory, work)
    findings, reasons = verdict.findings, dict(verdict.review.reasons)
    for check in verdict.checks:
        if check.is_the_works_fault:
            findings.append(checking.Finding(CHECK, found[0].path, 1, f"{check.headline}.", ""))
            reasons[findings[-1]] = "\n    ".join(check.lines)
        else:
            note(check.text if check.lines else f"{check.headline}.")
    if error:
        for finding in findings:  # they hold, though the review as a whole has no result
            note(found_at(finding._asdict()))
        raise error
    return report(args, findings, reasons)


def _verdict(
    args: Namespace, memory: "Memory", work: "Work"
) -> tuple["Verdict", ReflexionError | None]:
    """Return what the gate found, and why the reviewer failed, if it did."""
    from crew.gate.checks import Bench
    from crew.gate.verdict import Review, gate
    from crew.settings import load_settings
    from crew.workspace.snapshots import UnsnappedWorkspace, snapshot_store

    settings, errors = load_settings(args.project), []
    store = snapshot_store(args.project, of_conversations=True)
    workspace = cache(partial(UnsnappedWorkspace, args.project, store))

    def reviewer(work: "Work") -> Review:
        try:
            return _ask_model(args, memory, workspace, work)
        except ReflexionError as error:
            errors.append(error)
            return Review()

    with ExitStack() as stack:
        verdict = gate(
            work,
            guards=partial(checking.check, memory.lessons(), report=note),
            checks={check.run: check.when for check in settings.checks},
            bench=Bench(workspace, partial(sandbox_for, args, stack), settings.timeout),
            reviewer=reviewer,
        )
    return verdict, next(iter(errors), None)


def _ask_model(
    args: Namespace, memory: "Memory", workspace: "Callable[[], Workspace]", work: "Work"
) -> "Review":
    from crew.gate.readings import all_standards
    from crew.gate.reviewer import TASK, can_review, review
    from crew.gate.verdict import Review
    from crew.models.budget import CapReached

    if not any(change.rows for change in work.changes):
        note("No line was changed, so there is nothing to review.")
        return Review()
    if not (standards := all_standards(memory, work.changes)):
        note("No rule is in scope for the changed files, so only guards and checks apply.")
        return Review()
    with open_roles(args, quiet=True) as roles:
        if not (roles.models.chosen(roles.prompts.tasks[TASK].agent) or args.base_url):
            note(NO_MODEL)
            return Review()
        if not can_review(roles):
            raise Unavailable(
                f"{roles.model(TASK).name} is too small to review. Choose a larger model, or "
                "check the guards alone with `reflexion guard`."
            )
        try:
            result = review(roles, memory, workspace(), standards, work)
        except CapReached as cap:  # whose exit status would read as a finding
            raise Unavailable(f"The review is not complete. {cap}") from None
    for text in result.notes:
        note(text)
    note(f"Rules read: {len(result.rules):,}. Parts of the diff: {result.parts}.")
    return result
