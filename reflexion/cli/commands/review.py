"""`reflexion review`: check changes against the rules in scope, by guards and then by a model."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from typing import TYPE_CHECKING

from memory_store.errors import ReflexionError, Unavailable
from memory_store.guards import changes, checking
from memory_store.guards.diffs import FileChange
from reflexion.cli.findings import found_at, report, selected_paths, selection_options
from reflexion.cli.options import model_options, open_roles
from reflexion.cli.output import note

if TYPE_CHECKING:
    from crew.review.reviewer import Review
    from memory_store import Memory

NO_MODEL = "No model was chosen, so only guards were checked. Give --model to check every rule."


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="*", metavar="PATH", help="review only the changes in these files or folders"
    )
    selection_options(parser)
    model_options(parser)
    parser.epilog = "With no model chosen, only guards are checked."


def main(args: Namespace) -> int:
    from crew.models.prompt_text import first_few
    from memory_store import Memory

    if not changes.in_git(args.project):
        raise ReflexionError(f"{args.project} is not in a git repository, so no change is known.")
    found = changes.changed_files(
        args.project, selected_paths(args), staged=args.staged, base=args.base
    )
    if unread := [change.path for change in found if change.binary]:
        note(f"Not checked, being binary or too large: {first_few(unread)}")
    with Memory(args.project, progress=note) as memory:
        added = (line for change in found for line in change.added)
        by_guards = checking.check(memory.lessons(), added, report=note)
        try:
            by_model = _ask_model(args, memory, found)
        except ReflexionError:
            for finding in by_guards:  # they hold, though the review as a whole has no result
                note(found_at(finding._asdict()))
            raise
    places = {(one.id, one.path, one.line) for one in by_guards}
    new = [one for one in by_model.findings if (one.id, one.path, one.line) not in places]
    findings = sorted(by_guards + new, key=lambda finding: (finding.path, finding.line))
    return report(args, findings, by_model.reasons)


def _ask_model(args: Namespace, memory: "Memory", found: Sequence[FileChange]) -> "Review":
    from crew.models.budget import CapReached
    from crew.review.readings import rules_for
    from crew.review.reviewer import TASK, Review, can_review, review

    if not any(change.added for change in found):
        note("No line was added, so there is nothing to review.")
        return Review()
    if not rules_for(memory, found):
        note("No rule is in scope for the changed files.")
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
            result = review(roles, memory, found)
        except CapReached as cap:  # whose exit status would read as a finding
            raise Unavailable(f"The review is not complete. {cap}") from None
    for text in result.notes:
        note(text)
    note(f"Rules read: {len(result.rules):,}. Parts of the diff: {result.parts}.")
    return result
