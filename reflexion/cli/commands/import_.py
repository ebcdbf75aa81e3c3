"""`reflexion import`: read lessons from a Markdown file in a person's own shape."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from memory_store.errors import ReflexionError
from memory_store.lesson import plain_rule
from memory_store.storage.importing import Imported, import_file
from memory_store.storage.inbox import Inbox, Proposal
from reflexion.cli.options import chosen_model, model_options, open_roles
from reflexion.cli.output import emit, note

# How much of a skipped line is quoted.
QUOTED_CHARS = 70
QUOTED_JSON_CHARS = 200


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="headings, labelled lines, lists or tables")
    parser.add_argument("--dry-run", action="store_true", help="show the result and write nothing")
    model_options(parser)
    parser.add_argument(
        "--no-model", action="store_true", help="use none, even if your settings choose one"
    )
    parser.epilog = (
        "What is not surely a rule goes to the inbox. A model words it only if you have chosen one."
    )


def main(args: Namespace) -> int:
    path = Path(args.file)
    if not path.exists():
        path = Path(args.folder, args.file)
    result = import_file(args.project, path, dry_run=args.dry_run)
    if not args.dry_run:
        _have_worded(args, result)
    counts = {
        "added": len(result.added),
        "merged": len(result.merged),
        "skipped": len(result.skipped),
    }
    summary = ", ".join(f"{count} {name}" for name, count in counts.items()) + "."
    if result.corrected:
        summary += f" {len(result.corrected)} corrected."
    if result.proposed:
        summary += f" {len(result.proposed)} proposed: `reflexion inbox` lets you decide."
    if args.dry_run:
        summary += " Dry run: nothing was written."
    skips = [skip._replace(text=skip.text[:QUOTED_JSON_CHARS]) for skip in result.skipped]
    document = {
        **counts,
        "dry_run": args.dry_run,
        "lessons": [lesson.summary() for lesson in result.added + result.merged],
        "skips": [skip._asdict() for skip in skips],
        "corrected": [lesson.summary() for lesson in result.corrected],
        "proposed": [
            {**proposal.summary(), "line": line, "reason": reason}
            for line, reason, proposal in result.proposed
        ],
    }
    emit(args, document, "\n".join([*_details(result), summary]))
    return 0


def _have_worded(args: Namespace, result: Imported) -> None:
    """Let a chosen model word the file's open proposals, but for those reworded before."""
    proposals = [*(unsure.proposal for unsure in result.proposed), *result.waiting]
    as_read = [proposal for proposal in proposals if plain_rule(proposal.rule) == proposal.key]
    if not as_read:
        return
    worded: dict[str, Proposal] = {}
    try:
        if model := chosen_model(args, "word_imported"):
            from reflexion.cli.commands.import_wording import wordings

            note(f"Passages to be worded by {model}, with secrets redacted: {len(as_read)}.")
            with open_roles(args, quiet=True) as roles:
                for id, rule in wordings(as_read, roles):
                    worded[id] = Inbox(args.project).change(id, rule=rule)
            note(f"It worded {len(worded)}. The others keep the file's words.")
    except ReflexionError as error:  # the import itself is done
        note(f"reflexion: {error}\nThe proposals are kept. Import again to have them worded.")
    result.proposed = [
        unsure._replace(proposal=worded.get(unsure.proposal.id, unsure.proposal))
        for unsure in result.proposed
    ]


def _details(result: Imported) -> list[str]:
    lines = [f"+ [{lesson.id}] {lesson.rule}" for lesson in result.added]
    for lesson in result.merged:
        lines.append(f"= [{lesson.id}] now met {lesson.recurrence} times: {lesson.rule}")
    lines += [f"~ [{lesson.id}] corrected: {lesson.rule}" for lesson in result.corrected]
    for line, why, proposal in result.proposed:
        id = f"[{proposal.id}] " if proposal.id else ""
        lines.append(f"? {id}line {line} proposed ({why}): {proposal.rule}")
    for line, text, why in result.skipped:
        lines.append(f"- line {line} skipped ({why}): {text[:QUOTED_CHARS]}")
    return lines
