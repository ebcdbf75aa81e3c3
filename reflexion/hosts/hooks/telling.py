"""Which of the matching lessons an agent is given, and the record of what it was told."""

from __future__ import annotations

from reflexion.hosts.hooks import wording

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from reflexion.hosts.hooks.conversation import Conversation, Record

IN_VIEW = ("start", "file", "prompt", "error")  # a lesson given on these is not offered again
MATCHED_LESSONS = 3
MATCHED_BYTES = 1_800  # 600 tokens, at a cautious three bytes each


def tell(
    conversation: Conversation, on: str, text: str, lessons: Sequence[Record] = (), **more: object
) -> str:
    """Log that the agent receives `text` on this occasion, and return it."""
    conversation.add("gave", on=on, ids=[lesson["id"] for lesson in lessons], text=text, **more)
    return text


def for_prompt(conversation: Conversation, found: list[Record]) -> str:
    known = conversation.given(*IN_VIEW)
    return _new_ones(conversation, "prompt", wording.FOR_PROMPT, found, known)


def for_error(conversation: Conversation, found: list[Record]) -> str:
    own = {reflection["lesson"] for reflection in conversation.all("reflection")}
    known = conversation.given("error") | own
    had = conversation.given(*IN_VIEW)
    found = [one | {"rule": wording.GIVEN_ABOVE} if one["id"] in had else one for one in found]
    return _new_ones(conversation, "error", wording.FOR_ERROR, found, known)


def _new_ones(
    conversation: Conversation, on: str, heading: str, found: list[Record], known: set[str]
) -> str:
    new = [lesson for lesson in found if lesson["id"] not in known][:MATCHED_LESSONS]
    if not new:
        return ""
    return tell(conversation, on, wording.lessons(heading, new, MATCHED_BYTES), new)
