"""Shows how far a long step has come, on standard error."""

import sys
from collections.abc import Iterable, Sequence
from typing import TypeVar

Item = TypeVar("Item")


def with_bar(items: Sequence[Item], label: str) -> Iterable[Item]:
    """Return the items. At a terminal, a bar moves on as they are taken."""
    if not (items and sys.stderr.isatty()):
        return items
    from rich.console import Console
    from rich.progress import track

    return track(items, label, console=Console(stderr=True), transient=True)
