"""`reflexion prune`: move retired lessons to the archive file."""

from argparse import ArgumentParser, Namespace

from memory_store.root import MEMORY_DIR
from memory_store.storage.archive import prune
from reflexion.cli.output import emit


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--dry-run", action="store_true", help="show the result and write nothing")


def main(args: Namespace) -> int:
    moved, kept = prune(args.project, dry_run=args.dry_run)
    verb = "Would move" if args.dry_run else "Moved"
    lines = [f"[{lesson.id}] {lesson.title}" for lesson in moved]
    lines.append(
        f"{verb} {len(moved)} to {MEMORY_DIR}/archive.md." if moved else "Nothing to move."
    )
    for lesson in kept:
        lines.append(
            f"[{lesson.id}] is in text of your own shape. Delete it by hand: {lesson.title}"
        )
    document = {
        "moved": [lesson.id for lesson in moved],
        "kept": [lesson.id for lesson in kept],
        "dry_run": args.dry_run,
    }
    emit(args, document, "\n".join(lines))
    return 0
