"""`reflexion install`: set up OpenCode, Claude Code or Codex to use this memory."""

import shlex
import shutil
from argparse import ArgumentParser, Namespace
from difflib import unified_diff
from typing import TYPE_CHECKING

from memory_store.errors import ReflexionError
from reflexion.cli.output import emit, note
from reflexion.hosts import HOSTS, module_of

if TYPE_CHECKING:
    from reflexion.hosts.install import Change

_WOULD = {"created": "would create", "updated": "would update", "removed": "would remove"}


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("host", choices=HOSTS)
    parser.add_argument("--dry-run", action="store_true", help="show the changes, and make none")
    parser.add_argument("--uninstall", action="store_true", help="take it out; the lessons stay")
    set_up_options(parser)


def set_up_options(parser: ArgumentParser) -> None:
    parser.add_argument("--private", action="store_true", help="leave nothing to commit")
    parser.add_argument(
        "--program",
        metavar="CMD",
        help="how the host starts reflexion, such as 'uv run reflexion' (default: as before)",
    )


def main(args: Namespace) -> int:
    from reflexion.hosts.install import carry_out, plan
    from reflexion.hosts.install.private import make_private

    program = split_program(args.program)
    if args.private and not (args.dry_run or args.uninstall):
        make_private(args.project)
    changes = plan(args.project, args.host, program, uninstall=args.uninstall)
    made = [change for change in changes if change.old != change.new]
    if not args.dry_run:
        carry_out(args.project, made, uninstall=args.uninstall)
    lines = [f"kept {change.name}: {change.kept}" for change in changes if change.kept]
    for change in made:
        lines += _preview(change) if args.dry_run else [f"{change.action} {change.name}"]
    if not made:
        lines.append("Nothing to change.")
    elif not (args.dry_run or args.uninstall):
        lines.append(module_of(args.host, "install").NEXT_STEP)
    if program and not (args.uninstall or shutil.which(program[0])):
        note(f"{program[0]} is not on PATH, so the host cannot start it. Add it, or use --program.")
    files = [{"path": change.name, "action": change.action} for change in changes]
    document = {"host": args.host, "changed": bool(made), "dry_run": args.dry_run, "files": files}
    emit(args, document, "\n".join(lines))
    return 0


def _preview(change: "Change") -> list[str]:
    from memory_store.redact import redact

    lines = [f"{_WOULD[change.action]} {change.name}"]
    if change.action == "updated":
        diff = unified_diff(change.old.splitlines(), change.new.splitlines(), n=0, lineterm="")
        without_file_names = list(diff)[2:]
        lines += [f"  {redact(line)}" for line in without_file_names]
    return lines


def split_program(typed: str | None) -> list[str] | None:
    if typed is None:
        return None
    try:
        program = shlex.split(typed)
    except ValueError as error:
        raise ReflexionError(f"Cannot read --program: {error}.") from None
    # A later install finds its own hooks by this name.
    if not program or not program[-1].endswith("reflexion"):
        raise ReflexionError("--program must end in `reflexion`, as 'uv run reflexion' does.")
    return program
