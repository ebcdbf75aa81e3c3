"""Format 2 kept a project's inbox in a JSON file, one for each worktree."""

from __future__ import annotations

import json

from memory_store.errors import ReflexionError
from memory_store.root import LOCAL_DIR

TYPE_CHECKING = False  # importing typing would slow every hook
if TYPE_CHECKING:
    from typing import Any

FILE = f"{LOCAL_DIR}/inbox.json"
_NEEDED = {"id", "key", "rule", "source", "evidence", "state"}


def add_proposals(text: str, by_key: dict[str, Any]) -> None:
    """Add the file's proposals. Where another worktree had one too, a verdict on it holds."""
    try:
        for stored in json.loads(text)["proposals"] if text else []:
            if missing := _NEEDED - stored.keys():
                raise ValueError(f"a proposal lacks its {min(missing)}")
            known = by_key.setdefault(stored["key"], stored)
            more = [one for one in stored["evidence"] if one not in known["evidence"]]
            settled = stored if known["state"] == "open" != stored["state"] else known
            by_key[stored["key"]] = settled | {"evidence": known["evidence"] + more}
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise ReflexionError(
            f"{FILE} cannot be read ({error}). Mend it, or move it away to start afresh."
        ) from None
