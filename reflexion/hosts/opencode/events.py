"""How a command ended in OpenCode. Our plugin passes on the status, unless it has timed out."""

from __future__ import annotations

from reflexion.hosts.hooks.tool_calls import TIMED_OUT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

CAN_ASK = False


def ending(payload: dict[str, Any]) -> tuple[int, str]:
    return TIMED_OUT, (payload.get("tool_response") or {}).get("output") or ""
