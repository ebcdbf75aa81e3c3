"""`reflexion promote`: write proven lessons into the docs."""

from argparse import ArgumentParser, Namespace

from reflexion.cli.options import model_options, open_roles
from reflexion.cli.output import emit


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--dry-run", action="store_true", help="show the changes and write nothing")
    parser.add_argument(
        "--mend", action="store_true", help="make the edits offered where a page contradicts a rule"
    )
    model_options(parser)
    parser.epilog = "With no model chosen, the heuristics are used as they stand."


def main(args: Namespace) -> int:
    from crew.writer.editor import editor_of
    from crew.writer.promote import promote
    from memory_store.storage.store import Store

    store = Store(args.project)
    with open_roles(args, quiet=True) as roles:
        result = promote(store, editor_of(roles), dry_run=args.dry_run, mend=args.mend)
    lines = result.messages or ["The docs are up to date."]
    lines += result.notes()
    if args.dry_run and result.files:
        lines.append("Dry run: nothing was written.")
    proven = [lesson for lesson in store.lessons() if lesson.status == "proven"]
    waiting = sum(not (lesson.count("proved") or "fails" in lesson.fields) for lesson in proven)
    if waiting:
        lines.append(
            f"Recalled but not in the docs: {waiting}. A lesson gets there when a build proves it, "
            "when it is met three times, or with `remember --costly`."
        )
    if unconfirmed := [lesson.id for lesson in proven if lesson.rests_on_an_agent]:
        lines.append(
            f"Proved only by an agent's own builds: {len(unconfirmed)}, "
            f"such as [{unconfirmed[0]}]. `reflexion approve ID` lets one into the docs."
        )
    document = {
        "promoted": result.added,
        "removed": result.removed,
        "files": result.files,
        "dry_run": args.dry_run,
        "left_out": [
            {"id": one.lesson.id, "file": one.target.name, "why": one.why}
            for one in result.left_out
        ],
        "contradictions": [
            {"id": one.lesson.id, "file": one.page, "line": one.line, **one.edit._asdict()}
            for one in result.contradictions
        ],
    }
    emit(args, document, "\n".join(lines))
    return 0
