"""The trusted rules in a conversation: at its start, and at a file's first touch."""

from __future__ import annotations

from memory_store.storage.instruction_files import loaded_by
from reflexion.hosts.hooks import sources, telling, wording

TYPE_CHECKING = False
if TYPE_CHECKING:
    from reflexion.hosts.hooks.conversation import Conversation, Record
    from reflexion.hosts.hooks.touched_files import Touched


def at_start(conversation: Conversation, payload: Record) -> str:
    project = conversation.project
    if not sources.has_lessons(project):
        return ""
    if payload.get("source") in ("clear", "compact"):
        conversation.add("cleared")
    found = sources.ask(project, start=loaded_by(conversation.host, project))
    known = conversation.given(*telling.IN_VIEW)
    new = [lesson for lesson in found["lessons"] if lesson["id"] not in known]
    return telling.tell(conversation, "start", wording.standing_rules(new, found["left_out"]), new)


def after_touch(conversation: Conversation, touched: Touched) -> str:
    """Note the files that a tool has changed, and return the new rules for all that it touched."""
    files = sorted({*touched.read, *touched.changed})
    if not files:
        return ""
    has_lessons = sources.has_lessons(conversation.project)
    if touched.changed and (has_lessons or conversation.has_begun):
        conversation.add("changed", files=touched.changed)
    if not has_lessons:
        return ""
    known = sorted(conversation.given(*telling.IN_VIEW))
    found = sources.ask(conversation.project, touched=files, known=known)
    if not found["lessons"]:
        return ""
    with conversation.locked():  # a host reads several files at once
        given = conversation.given("file")
        new = [lesson for lesson in found["lessons"] if lesson["id"] not in given]
        if not new:
            return ""
        text = wording.rules_for_files(files, new, found["left_out"])
        return telling.tell(conversation, "file", text, new)
