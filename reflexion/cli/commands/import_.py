"""`reflexion import`: read lessons from a Markdown file in a person's own shape."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from memory_store.errors import ReflexionError
from memory_store.storage.importing.plan import Imported, Proposed, import_file
from memory_store.storage.importing.source_file import Skipped
from memory_store.storage.inbox import Inbox
from memory_store.storage.store import Store
from reflexion.cli.options import chosen_model, model_options, open_roles
from reflexion.cli.output import emit, note

# How much of a skipped line is quoted.
QUOTED_CHARS = 70
QUOTED_JSON_CHARS = 200
HOW_TO_SETTLE = "Go through them with `reflexion inbox`, or add --accept FILE to take them all."


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="headings, labelled lines, lists or tables")
    parser.add_argument("--dry-run", action="store_true", help="show the result and write nothing")
    model_options(parser)
    parser.add_argument(
        "--no-model", action="store_true", help="use none, even if your settings choose one"
    )
    parser.epilog = "Text with no labels goes to the inbox. A chosen model picks its rules."


def main(args: Namespace) -> int:
    path = Path(args.file)
    if not path.exists():
        path = Path(args.folder, args.file)
    result = import_file(args.project, path, dry_run=args.dry_run)
    if result.retired and not args.dry_run:
        from crew.writer.promote import refresh_docs

        refresh_docs(Store(args.project))
    if result.unworded and not args.dry_run:
        _have_worded(args, result)
    counts = {
        "added": len(result.added),
        "merged": len(result.merged),
        "skipped": len(result.skipped),
    }
    summary = ", ".join(f"{count} {name}" for name, count in counts.items()) + "."
    if result.retired:
        summary += f" {len(result.retired)} retired."
    if result.proposed:
        summary += f" {len(result.proposed)} proposed. {HOW_TO_SETTLE}"
    if args.dry_run:
        summary += " Dry run: nothing was written."
    skips = [skip._replace(text=skip.text[:QUOTED_JSON_CHARS]) for skip in result.skipped]
    document = {
        **counts,
        "dry_run": args.dry_run,
        "lessons": [lesson.summary() for lesson in result.added + result.merged],
        "skips": [skip._asdict() for skip in skips],
        "retired": [lesson.id for lesson in result.retired],
        "proposed": [{**proposal.summary(), "line": line} for line, proposal in result.proposed],
    }
    emit(args, document, "\n".join([*_details(result), summary]))
    return 0


def _have_worded(args: Namespace, result: Imported) -> None:
    """Let a chosen model pick and word the rules among the passages that wait."""
    outcomes: list[Proposed] = []
    try:
        if model := chosen_model(args, "word_imported"):
            from crew.upkeep.import_wording import worded

            note(f"Passages to be read by {model}, with secrets redacted: {len(result.unworded)}.")
            with open_roles(args, quiet=True) as roles:
                outcomes.extend(worded(result.unworded, roles, Inbox(args.project)))
    except ReflexionError as error:  # the import itself is done
        note(f"reflexion: {error}\nThe passages wait in the inbox. Import again to have them read.")
    read = {proposal.id for _, proposal in outcomes}
    result.proposed = [one for one in result.proposed if one.proposal.id not in read]
    lines = {line for line, _ in outcomes}
    result.skipped = [skip for skip in result.skipped if skip.line not in lines]
    for line, proposal in outcomes:
        if proposal.state == "open":
            result.proposed.append(Proposed(line, proposal))
        else:
            why = f"the model found no rule; to keep it: reflexion approve {proposal.id}"
            result.skipped.append(Skipped(line, proposal.title, why))


def _details(result: Imported) -> list[str]:
    lines = [f"+ [{lesson.id}] {lesson.rule}" for lesson in result.added]
    for lesson in result.merged:
        lines.append(f"= [{lesson.id}] now met {lesson.recurrence} times: {lesson.rule}")
    lines += [
        f"x [{one.id}] retired, as the file has lost it: {one.rule}" for one in result.retired
    ]
    for line, proposal in result.proposed:
        id = f"[{proposal.id}] " if proposal.id else ""
        lines.append(f"? {id}line {line} proposed: {proposal.rule}")
    for line, text, why in result.skipped:
        lines.append(f"- line {line} skipped ({why}): {text[:QUOTED_CHARS]}")
    return lines
