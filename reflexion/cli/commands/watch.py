"""`reflexion watch`: keeps the index and the docs in step with the lessons until interrupted."""

import signal
from argparse import ArgumentParser, Namespace
from contextlib import closing, suppress

from memory_store.errors import ReflexionError
from reflexion.cli.output import emit, note


def arguments(parser: ArgumentParser) -> None:
    """This command has no arguments of its own."""


def main(args: Namespace) -> int:
    from crew.writer.promote import refresh_docs
    from memory_store.memory import Memory
    from memory_store.storage.watching import wakeups

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    note(f"Watching the lessons of {args.project}. Ctrl-C stops it.")
    seen = None
    last_problem = ""
    updates = 0
    with (
        suppress(KeyboardInterrupt),
        Memory(args.project, progress=note, mirror=True) as memory,
        closing(wakeups(args.project)) as changes,
    ):
        for _ in changes:
            if not args.project.is_dir():
                raise ReflexionError(f"{args.project} is gone, so there is nothing to watch.")
            try:
                lessons = memory.lessons()
                memory.refresh()
                if lessons is not seen:
                    for change in refresh_docs(memory.store):
                        note(change)
                    noun = "lesson" if len(lessons) == 1 else "lessons"
                    note(f"Up to date: {len(lessons):,} {noun}.")
                    seen = lessons
                    last_problem = ""
                    updates += 1
            except ReflexionError as error:  # a file in mid-edit: the next save may mend it
                if str(error) != last_problem:
                    last_problem = str(error)
                    note(last_problem)
    emit(args, {"updates": updates}, "")
    return 0
