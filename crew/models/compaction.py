"""Turns a conversation that has filled the model's context into the opening of a new one."""

from crew.models.base import Message, as_text
from crew.models.prompt_text import clip
from crew.models.prompts import quote
from crew.models.roles import Roles

OPENING = 2  # the role and the task
MAX_SUMMARY_TOKENS = 800  # binds only a small model
SHORTEST_CLIP = 60
LATEST_SHARE = 2  # the latest exchange takes at most half of the room


def size(messages: list[Message]) -> int:
    """Return how many characters the messages hold, apart from hidden reasoning."""
    return sum(len(as_text(message)) for message in messages)


def compacted(
    roles: Roles, task: str, opening: list[Message], rest: list[Message]
) -> list[Message]:
    """Return the opening, with a summary of the rest and its latest exchange added as text.

    No reply is carried over as a reply, because its reasoning is bound to the old history.
    """
    # The real context may be smaller than the stated one. Half of what nearly fitted does fit.
    room = min(roles.max_chars(task), roles.max_chars("compact"), size(opening + rest) // 2)
    system, request = opening
    prompt = roles.prompts.render("compact", transcript=_transcript([request, *rest], room))
    summary = roles.text("compact", prompt, max_tokens=MAX_SUMMARY_TOKENS).text
    summary = clip(summary.rpartition("</think>")[2].strip(), room // LATEST_SHARE)
    last_reply = max(at for at, message in enumerate(rest) if message["role"] == "assistant")
    latest = _transcript(rest[last_reply:], room // LATEST_SHARE)
    content = (
        f"{request['content']}\n\nYou have begun this work, and your edits are in the files. "
        f"Your notes on it:\n{quote(summary)}\n\n"
        f"Your latest step:\n{quote(latest)}\n\nGo on from there."
    )
    return [system, {"role": "user", "content": content}]


def _transcript(messages: list[Message], max_chars: int) -> str:
    """Return the messages as text. The longest are clipped, all to one length, until it fits."""
    texts = [f"[{message['role']}] {as_text(message)}" for message in messages]
    limit = max_chars
    while limit > SHORTEST_CLIP and sum(len(clip(text, limit)) for text in texts) > max_chars:
        limit = limit * 9 // 10
    return "\n".join(clip(text, limit) for text in texts)
