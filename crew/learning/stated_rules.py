"""Keeps a rule that an agent heard. It holds on this machine until a person shares or drops it."""

import time
from dataclasses import replace

from memory_store.errors import ReflexionError
from memory_store.lesson import Lesson, plain_rule
from memory_store.memory import Memory
from memory_store.storage.inbox import Inbox, Proposal, Sighting
from memory_store.storage.store import QUOTED_ID_CHARS

MAX_QUOTE_CHARS = 300


def heard(rule: str, said: str, where: str) -> Proposal:
    """Return the draft of a rule that was heard in the person's sentence `said`."""
    return Proposal(rule, "heard", (Sighting(where, said, at=time.time()),), said=said)


def keep(memory: Memory, draft: Proposal, *, same_as: str = "", replaces: str = "") -> Lesson:
    """Keep the draft as a local lesson. Returns that, or the lesson that already says it.

    The lesson is retired if the person has dropped it since they said this.
    """
    if same_as and replaces:
        raise ReflexionError("A rule repeats a lesson or replaces it. Give one of the two.")
    inbox = Inbox(memory.project)
    rule = plain_rule(draft.rule)
    if same_as:
        twin = _named(memory, same_as)
        if plain_rule(twin.rule) != rule:
            inbox.withdraw(draft.rule, draft.evidence[0].where)  # the call before this one made it
        if twin.trusted:
            return twin  # what an agent hears adds to no count in the shared files
        draft = replace(draft, key=inbox.get(twin.id).key)
    elif replaces:
        old = _named(memory, replaces)
        inherited = inbox.get(old.id).replaces if old.said else ()
        draft = replace(draft, replaces=(old.id, *inherited))
    else:
        for known in (*memory.in_use(), *memory.personal_lessons()):
            if known.trusted and plain_rule(known.rule) == rule:
                return known
    if draft.source == "note":  # only a person brings back what was retired
        retired = (old for old in memory.store.retired() if plain_rule(old.rule) == rule)
        if old_rule := next(retired, None):
            return old_rule
    proposal = inbox.keep_locally(draft)
    return memory.store.find(proposal.id) or proposal.as_lesson()


def _named(memory: Memory, id: str) -> Lesson:
    """Return the lesson that an agent names, even if one of its earlier calls has hidden it."""
    proposal = Inbox(memory.project).find(id)
    local = proposal.as_lesson() if proposal and proposal.is_local_lesson else None
    lesson = memory.store.find(id) or memory.unfiled_lesson(id) or local
    if not (lesson and lesson.active):
        raise ReflexionError(f"No lesson in use has the id {id[:QUOTED_ID_CHARS]!r}.")
    return lesson


def kept_line(lesson: Lesson, *, personal: bool = False, replaces: str = "") -> str:
    """Return the one line that tells the person what was kept, and how to share or drop it."""
    if not lesson.said:
        return f'Known already as [{lesson.id}]: "{lesson.rule}"'
    instead = f", in place of [{replaces}]" if replaces else ""
    share = "To keep it for all your projects" if personal else "To share it"
    return (
        f'Kept on this machine only, unconfirmed{instead}: "{lesson.rule}" '
        f"{share}: reflexion approve {lesson.id}. To drop it: reflexion retire {lesson.id}"
    )
