"""After green: the writer brings the docs in line with the lessons."""

from collections.abc import Iterator

from crew.events import Event, Promoted
from crew.run.state import Run
from crew.writer.editor import editor_of
from crew.writer.promote import promote


def promote_after(run: Run) -> Iterator[Event]:
    with run.work.building():  # the blocks follow the lessons, and are no part of the agent's work
        result = promote(run.memory.store, editor_of(run.roles))
    met_in_this_run = [
        one.lesson.id
        for one in result.left_out
        if any(event.run == run.id and event.name == "seen" for event in one.lesson.events)
    ]
    if messages := result.messages + result.notes_on([*met_in_this_run, *result.added]):
        yield Promoted(result.added, messages)
