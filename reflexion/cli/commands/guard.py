"""`reflexion guard`: check lines against the lessons' guards, with no model and no index."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from pathlib import Path

from memory_store.errors import ReflexionError
from memory_store.guards import changes, checking, diffs
from memory_store.storage.store import Store
from reflexion.cli.findings import report, selected_paths, selection_options
from reflexion.cli.output import note


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        nargs="*",
        metavar="PATH",
        help="files or folders to check whole (default: the lines added since the last commit)",
    )
    selection_options(parser)


def main(args: Namespace) -> int:
    store = Store(args.project)
    findings = checking.check(store.lessons(), _lines(args), report=note)
    return report(args, findings, {})


def _lines(args: Namespace) -> Iterable[diffs.Line]:
    """Return the lines to check: the changed ones, or all those of the named files."""
    project: Path = args.project
    paths = selected_paths(args)
    if changes.in_git(project) and (args.staged or args.base or not paths):
        return changes.changed_lines(project, paths, staged=args.staged, base=args.base)
    if args.staged or args.base:
        raise ReflexionError(f"{project} is not in a git repository. Name the files to check.")
    files: list[str] = []
    for path in paths or ["."]:
        if (project / path).is_dir():
            files += changes.files_under(project, path)
        else:
            files.append(path)
    return changes.file_lines(project, dict.fromkeys(files))
