"""`reflexion reject`: tell the crew that the last run is not what you asked for."""

from argparse import ArgumentParser, Namespace
from collections.abc import Mapping
from dataclasses import asdict
from functools import partial

from memory_store.errors import ReflexionError
from memory_store.lesson import Lesson
from reflexion.cli.inputs import read_required
from reflexion.cli.options import model_options, open_roles
from reflexion.cli.output import emit, note
from reflexion.cli.running import follow, report, sandbox_choices, sandbox_options

TASK_CHARS_SHOWN = 200
REDO_QUESTION = "Have the crew redo the work, with your reason?"


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("reason", metavar="REASON", help="what is wrong; - reads standard input")
    parser.add_argument("--undo", action="store_true", help="also reverse the run, without asking")
    parser.add_argument(
        "--redo", action="store_true", help="have the crew mend its work, without asking"
    )
    model_options(parser)
    sandbox_options(parser)


def main(args: Namespace) -> int:
    from crew.upkeep.reject import MAX_REASON_CHARS, reflect_on, run_to_reject
    from crew.upkeep.undo import undo
    from memory_store import Memory
    from reflexion.cli.terminal import Terminal

    reason = read_required(args.reason, "reason", MAX_REASON_CHARS)
    run = run_to_reject(args.project)
    may_redo = run.standing or run.status != "green"
    if args.redo and (args.undo or not may_redo):
        raise ReflexionError("--redo builds on the run's work, which is not there once undone.")
    with open_roles(args) as roles, Memory(args.project, progress=note) as memory:
        task = " ".join(run.task.split())
        note(f"Run {run.id}: {task[:TASK_CHARS_SHOWN]}")
        lesson = reflect_on(run, reason, roles, memory)
    lines = [_what_was_learned(lesson)]
    document = {"run": run.id, "lesson": lesson.summary() if lesson else None, "undone": False}
    redo = args.redo or (may_redo and not args.undo and Terminal().confirm(REDO_QUESTION))
    if redo:
        lines.append("The crew takes up its work again.")
    elif not run.standing:
        lines.append("None of its changes are in your files.")
    elif args.undo or Terminal().confirm(f"Undo run {run.id}?"):
        try:
            lines.append(undo(args.project, run.folder))
            document["undone"] = True
        except ReflexionError as error:  # the lesson stands, and is still reported
            note(f"reflexion: {error}")
            document["error"] = str(error)
    else:
        lines.append(
            "Its changes are still in your files. `reflexion undo` reverses them, and "
            '`reflexion continue "what to do instead"` has the crew redo the work.'
        )
    for id in run.learned:
        lines.append(f"It learned [{id}]. If that is wrong too: reflexion retire {id}")
    if redo:
        note("\n".join(lines))
        return _redo(args, run.id, reason, document)
    emit(args, document, "\n".join(lines))
    return ReflexionError.exit_status if "error" in document else 0


def _redo(args: Namespace, run: str, reason: str, document: Mapping[str, object]) -> int:
    from crew.runner import continue_run

    flags = {"model": args.model, "base_url": args.base_url, **sandbox_choices(args)}
    start = partial(continue_run, args.project, reason, run=run, rejected=True, **flags)
    finished = follow(start, yes=False)
    return report(args, finished, {**document, "redone": asdict(finished)})


def _what_was_learned(lesson: Lesson | None) -> str:
    if not lesson:
        return "No lesson was stored. To teach one, say what you wanted instead."
    if lesson.status == "unproven":
        return (
            f"Noted as unproven [{lesson.id}]: {lesson.rule}\n"
            f"If that is right: reflexion approve {lesson.id}"
        )
    return f"The {lesson.status_word} lesson [{lesson.id}] already says this: {lesson.rule}"
