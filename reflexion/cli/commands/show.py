"""`reflexion show`: one lesson, with its history and its proof."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from textwrap import indent
from typing import NamedTuple

from memory_store.errors import ReflexionError
from memory_store.lesson import PERSONAL, Lesson, open_conflicts
from memory_store.redact import redact
from memory_store.storage import proofs
from memory_store.storage.personal import store_holding
from memory_store.storage.store import Store
from reflexion.cli.output import emit, note


class _Found(NamedTuple):
    lesson: Lesson
    path: str = ""  # none for a local lesson, or a team's
    line: int = 0
    answers: Sequence[Lesson] = ()
    conflicts: Sequence[Lesson] = ()


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", help="as `reflexion list` shows it")


def main(args: Namespace) -> int:
    from memory_store.recall.ranking import missing_paths

    lesson, name, line, answers, conflicts = _find(args.project, args.id)
    proof = None if lesson.origin else _load_proof(args.project, lesson)
    missing = [] if lesson.origin else missing_paths(args.project, lesson)
    lines = [
        *_heading(lesson, name, line),
        *(f"{label.capitalize()}: {text}" for label, text in lesson.fields.items()),
        *(f"Answered by [{other.id}]: {other.rule}" for other in answers),
        *(f"Conflicts with [{other.id}]: {other.rule}" for other in conflicts),
        *(f"Cites a file that is gone: {gone}" for gone in missing),
    ]
    if lesson.events:
        lines += _history(lesson)
    if proof:
        lines += _proof_lines(proof)
    document = {
        **lesson.summary(),
        "path": name,
        "line": line,
        "fields": dict(lesson.fields),
        "events": [asdict(event) for event in lesson.events],
        "proof": asdict(proof) if proof else None,
        "answered_by": [other.id for other in answers],
        "conflicts": [other.id for other in conflicts],
        "missing_paths": missing,
    }
    emit(args, document, "\n".join(lines))
    return 0


def _find(project: Path, id: str) -> _Found:
    """Look among the project's lessons, then the personal, the local and the team's."""
    from memory_store.memory import Memory

    own = Store(project)
    store = store_holding(own, id)
    with Memory(store.project, progress=note) as memory:
        if not store.find(id) and (unfiled := memory.unfiled_lesson(id)):
            return _Found(unfiled)
        lesson = memory.store.get(id)
        path, line = memory.store.where(lesson.id)
        answers = [other for other in memory.lessons() if lesson.id in other.fixes]
        conflicts = open_conflicts(memory.lessons()).get(lesson.id, [])
    if store is own:
        path = path.relative_to(memory.project)
    else:
        lesson = replace(lesson, origin=PERSONAL)
    return _Found(lesson, path.as_posix(), line, answers, conflicts)


def _load_proof(project: Path, lesson: Lesson) -> proofs.Proof | None:
    """Return the lesson's proof. A broken one is reported, and the lesson is shown without it."""
    try:
        return proofs.load(project, lesson.id)
    except ReflexionError as error:
        note(str(error))
        return None


def _heading(lesson: Lesson, path: str, line: int) -> list[str]:
    met = f"{lesson.recurrence} times" if lesson.recurrence > 1 else "once"
    place = f"at {path}:{line}" if path else ""
    facts = filter(None, [lesson.origin, lesson.kind, lesson.status_word, f"met {met}", place])
    return [f"{lesson.title} [{lesson.id}]", ", ".join(facts), ""]


def _history(lesson: Lesson) -> list[str]:
    rows = [f"  {event.at or 'undated':17} {event.name:9} {event.note}" for event in lesson.events]
    return ["", "History", *rows]


def _proof_lines(proof: proofs.Proof) -> list[str]:
    tests = "intact" if proof.tests_intact else "changed"
    heading = f"Proof: `{proof.check}` went green in run {proof.run}, with the tests {tests}"
    body = "\n".join([*proof.errors, "", proof.diff]).rstrip()
    return ["", heading, indent(redact(body), "  ")]
