"""Leaves it to the person when an agent would vouch, or edit the lessons or our settings."""

from __future__ import annotations

import os

from crew.learning.vouching import is_persons_file, persons_part
from reflexion.hosts.hooks.tool_calls import EDITORS, SHELLS, folder_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from reflexion.hosts.hooks.conversation import Record

MAX_STEP_CHARS = 200
ASKS = "The agent wants to {step}. That counts as your own word, and can bind your team."
REFUSES = (
    "Only the user may {step}, since that counts as their own word. Ask them to do it themselves, "
    "in their own terminal or editor. To keep a rule that they stated, call the `remember` tool."
)


def decision(step: str, *, can_ask: bool) -> Record:
    step = " ".join(step.split())[:MAX_STEP_CHARS]
    verdict, reason = ("ask", ASKS) if can_ask else ("deny", REFUSES)
    return {"permissionDecision": verdict, "permissionDecisionReason": reason.format(step=step)}


def step_in(payload: Record) -> str:
    """Return the part of a tool call that is a person's to make, in words, or ""."""
    tool = str(payload.get("tool_name")).lower()
    if tool in SHELLS:
        return persons_part(payload["tool_input"]["command"], folder_of(payload))
    if tool not in EDITORS:
        return ""
    from reflexion.hosts.hooks.touched_files import edited_by

    paths = (os.path.join(payload["cwd"], name) for name in edited_by(payload["tool_input"]))
    return next((f"change {path}" for path in paths if is_persons_file(path)), "")
