"""What `doctor` and `status` both look for. It needs no index, hook or sandbox."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from crew.learning.guards import stops_ordinary_code
from crew.status.stale import stale_references
from memory_store.errors import ReflexionError
from memory_store.lesson import open_conflicts
from memory_store.root import is_private
from memory_store.storage import presence, proofs
from memory_store.storage.audit import Remark, audit
from memory_store.storage.in_use import InUse
from memory_store.storage.store import Store

Section = Callable[[Store], Iterable[Remark]]


def examined(section: Section, store: Store) -> list[Remark]:
    """Return a section's remarks. An error becomes one of them, so the other sections still run."""
    remarks: list[Remark] = []
    try:
        remarks.extend(section(store))
    except (ReflexionError, OSError) as error:
        remarks.append(Remark(str(error)))
    return remarks


def fact(message: str) -> Remark:
    return Remark(message, problem=False)


def _files(store: Store) -> Iterator[Remark]:
    project = store.project
    presence.require_present(project)
    if presence.are_ignored(project):
        ignored = "git ignores the lesson files, so your team does not get them."
        yield Remark(ignored, problem=not is_private(str(project)))
    statuses = Counter(lesson.status_word for lesson in store.lessons())
    counts = "".join(f", {count} {status}" for status, count in sorted(statuses.items()))
    yield fact(f"Lessons on file: {statuses.total()}{counts}.")
    yield from audit(store)
    for lesson in store.lessons():
        if lesson.trusted and lesson.count("proved") and stops_ordinary_code(lesson):
            yield Remark(f"The guard of [{lesson.id}] stops ordinary code. Delete or narrow it.")
        try:
            if lesson.count("proved") and not proofs.load(project, lesson.id):
                yield fact(f"[{lesson.id}] has no proof on file, so `verify` cannot test it.")
        except ReflexionError as error:
            yield Remark(str(error))


def _advice(store: Store) -> Iterator[Remark]:
    from crew.settings import SETTINGS_FILE, settings_request, written_checks

    lessons = InUse(store.project).follow(store.lessons())
    remarks = [
        Remark(
            f"[{id}] and [{other.id}] conflict. Keep one: reflexion retire ID --by ID. "
            f"Or both: reflexion approve {id} --beside {other.id}"
        )
        for id, others in open_conflicts(lessons).items()
        for other in others
        if other.id > id
    ]
    checks: list[str] = []
    with suppress(ReflexionError):  # the section on the docs names a broken settings file
        checks = [check.run for check in written_checks(store.project)]
    if checks and not settings_request(store.project).is_agreed():
        remarks.append(Remark(f"The checks in {SETTINGS_FILE} wait for `reflexion trust`."))
    remarks += stale_references(store.project, [one for one in lessons if one.active], checks)
    yield from remarks or [fact("No lessons conflict, and no named path or script is gone.")]


def _docs(store: Store) -> Iterator[Remark]:
    from crew.settings import load_settings  # slow to import, and `--help` loads this module
    from crew.writer.promote import promote
    from crew.writer.targets import has_conflict, targets

    for target in targets(store.project, load_settings(store.project)):
        if has_conflict(store.project, target):
            yield Remark(f"{target.name} has a merge conflict in its block. Run: reflexion promote")
    outlook = promote(store, dry_run=True)
    changes = outlook.messages
    yield fact("`reflexion promote` would change:" if changes else "The blocks are up to date.")
    contradictions = [one.text for one in outlook.contradictions]
    for text in changes + outlook.notes():
        yield Remark(text, problem=text in contradictions)


SECTIONS: dict[str, Section] = {
    "files": _files,
    "advice": _advice,
    "docs": _docs,
}
