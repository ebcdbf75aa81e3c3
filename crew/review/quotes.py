"""Finds the added line that a reviewer has quoted. A finding without one is dropped. Pure."""

from collections.abc import Sequence

from crew.quotes import stands_in
from memory_store.guards.diffs import Line


def quoted_line(added: Sequence[Line], quote: str, path: str, number: int) -> Line | None:
    """Return the added line that holds the quote, or the first of its lines that was added.

    Models miscount and mistype, so `path` and `number` only choose among lines that hold it.
    """
    for row in quote.splitlines():
        holding = _holding(added, row) or _holding(added, row.lstrip().removeprefix("+"))
        if holding:
            return min(holding, key=lambda line: (line.path != path, abs(line.number - number)))
    return None


def _holding(added: Sequence[Line], text: str) -> list[Line]:
    whole = [line for line in added if text.strip() and line.text.strip() == text.strip()]
    return whole or [line for line in added if stands_in(text, line.text)]
