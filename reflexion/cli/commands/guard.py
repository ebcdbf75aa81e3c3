"""`reflexion guard`: check lines against the lessons' guards, with no model and no index."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from pathlib import Path

from memory_store.errors import ReflexionError
from memory_store.guards import changes, checking, diffs
from memory_store.root import has_lesson_files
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
    lines = list(_lines(args))
    findings = _findings(args.project, "", lines)
    paths = {line.path for line in lines}
    folders = {str(folder) for path in paths for folder in Path(path).parents[:-1]}
    for package in sorted(x for x in folders if has_lesson_files(f"{args.project}/{x}")):
        findings += _findings(args.project, f"{package}/", lines)
    return report(args, sorted(findings, key=lambda one: (one.path, one.line)), {})


def _findings(project: Path, prefix: str, lines: list[diffs.Line]) -> list[checking.Finding]:
    """Return what the guards of the project find, or those of its package in `prefix`."""
    if prefix:
        inside = (line for line in lines if line.path.startswith(prefix))
        lines = [line._replace(path=line.path.removeprefix(prefix)) for line in inside]
    found = checking.check(Store(project / prefix).lessons(), lines, report=note)
    return [finding._replace(path=prefix + finding.path) for finding in found]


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
