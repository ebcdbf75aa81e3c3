"""A linked worktree's new lessons also wait in the clone's inbox, where they outlive it."""

import os
from contextlib import suppress
from dataclasses import astuple
from pathlib import Path

from memory_store.errors import ReflexionError
from memory_store.files import read_text, write_atomic
from memory_store.git import git_text
from memory_store.lesson import Event, Lesson
from memory_store.root import LESSON_FILES, MEMORY_DIR, in_main_checkout
from memory_store.storage import proofs, splice
from memory_store.storage.inbox import Inbox, Proposal, Sighting
from memory_store.storage.store import Store


def checkouts(project: Path) -> list[Path]:
    """Return the project's folder in each checkout. It may be one package of a repository."""
    below = git_text(project, "rev-parse", "--show-prefix")
    lines = git_text(project, "worktree", "list", "--porcelain").splitlines()
    tops = [line.removeprefix("worktree ") for line in lines if line.startswith("worktree ")]
    folders = [project, *(Path(top, below) for top in tops)]
    return list(dict.fromkeys(Path(os.path.realpath(folder)) for folder in folders))


def share(store: Store) -> None:
    """Bring the inbox in line with this checkout's lessons. Call it after a change to them."""
    project = store.project
    with suppress(ReflexionError):  # `doctor` names a broken inbox, and the lesson is on file
        inbox = Inbox(project)
        kept = {one.id: one for one in inbox.proposals() if one.source == "worktree"}
        if not in_main_checkout(str(project)):
            inbox.forget([one.key for id, one in kept.items() if store.find(id)])  # it has arrived
            return
        committed = "".join(
            git_text(project, "show", f"HEAD:./{MEMORY_DIR}/{name}") for name in LESSON_FILES
        )
        trusted = {lesson.id: lesson for lesson in store.lessons() if lesson.trusted}
        due = [one for id, one in trusted.items() if id in kept or id not in committed]
        drafts = [_as_proposal(project, lesson) for lesson in due]
        if new := [one for one in drafts if one != kept.get(one.id)]:
            inbox.put(new)
        own = [one for one in kept.values() if one.evidence[0].where == str(project)]
        inbox.forget([one.key for one in own if one.id not in trusted])


def adopt(store: Store, proposal: Proposal) -> Lesson:
    """Write a worktree's lesson into this checkout's files, with its history and its proof."""
    fields = {**proposal.fields, "heuristic": proposal.rule}
    events = [Event(*event) for event in proposal.history]
    with store.locked():
        file = Store(store.project).files["pattern"]
        file.refresh()
        entry = splice.entry(proposal.id, proposal.title, fields, events)
        file.save(file.appended(file.stamped(), entry))
    if proposal.proof:
        write_atomic(proofs.path_of(store.project, proposal.id), proposal.proof)
    return store.get(proposal.id)


def _as_proposal(project: Path, lesson: Lesson) -> Proposal:
    return Proposal(
        lesson.rule,
        "worktree",
        (Sighting(str(project), lesson.failure),),
        {label: text for label, text in lesson.fields.items() if label != "heuristic"},
        key=f"worktree {lesson.id}",
        id=lesson.id,
        title=lesson.title,
        history=tuple(map(astuple, lesson.events)),
        proof=read_text(proofs.path_of(project, lesson.id)),
    )
