"""How a command ended in Codex. Its hook call has no exit status, but its transcript does."""

from __future__ import annotations

import re
import time

from reflexion.hosts.hooks.host_files import is_file, records_from

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

CAN_ASK = False
# Codex writes the transcript on another thread, which may lag behind the hook.
PAUSES_SECONDS = (0, 0.02, 0.08, 0.2)
STATUS_WITHIN_CHARS = 300
_STATED_STATUS = r"(?m)^(?:Exit code:?|Process exited with code) (\d+)\s*$\n?"


def ending(payload: dict[str, Any]) -> tuple[int | None, str]:
    """Return the exit status, or None where there is no transcript to tell it, and the output."""
    output = str(payload.get("tool_response") or "")
    execution = _execution(payload.get("transcript_path", ""), payload.get("tool_use_id", ""))
    if execution:
        # Of a command that was polled, the hook call holds only the last piece of output.
        return execution["exit_code"], execution.get("aggregated_output") or output
    stated = re.search(_STATED_STATUS, output[:STATUS_WITHIN_CHARS])  # as older versions have it
    if stated:
        return int(stated[1]), output[: stated.start()] + output[stated.end() :]
    return None, output


def _execution(transcript: str, call_id: str) -> dict[str, Any] | None:
    """Return the transcript's item for the finished command."""
    if not (call_id and is_file(transcript)):
        return None
    for pause in PAUSES_SECONDS:
        time.sleep(pause)
        for record in records_from(transcript, f'"{call_id}"', '"CommandExecution"'):
            item = _item_of(record)
            if item.get("id") == call_id and isinstance(item.get("exit_code"), int):
                return item
    return None


def _item_of(record: dict[str, Any]) -> dict[str, Any]:
    event = record.get("payload")
    item = event.get("item") if isinstance(event, dict) else None
    return item if isinstance(item, dict) else {}
