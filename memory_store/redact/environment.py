"""Secrets that are known because this process's environment holds them."""

import os
import re
from collections.abc import Iterable, Iterator

from memory_store.redact import values
from memory_store.redact.names import is_secret_name
from memory_store.redact.shapes import Span

SHORTEST_SECRET = 8  # a shorter value would be found in ordinary text by chance


def secret_values() -> set[str]:
    """The lines of the secret variables, without those that ordinary text may also hold."""
    lines: set[str] = set()
    for name in filter(is_secret_name, os.environ):
        value = os.environ[name]
        if not os.path.exists(value):
            lines.update(line.strip() for line in value.splitlines())
    return {line for line in lines if _is_distinctive(line)}


def spans(text: str, known: Iterable[str]) -> Iterator[Span]:
    """Where a known value stands as a whole token."""
    for value in known:
        if value in text:
            yield from (found.span() for found in re.finditer(_whole_token(value), text))


def may_hold(contents: Iterable[bytes], value: str) -> bool:
    """Whether one has the value's longest run of letters and digits, which no escape cuts."""
    run = max(re.findall(rb"[A-Za-z0-9]+", os.fsencode(value)), key=len, default=b"")
    return any(run in content for content in contents)


def _whole_token(value: str) -> str:
    """A pattern for the value with no letter or digit beside it, other than an escape's."""
    literal = re.escape(value)
    starts = rf"(?<![^\W_]{literal})|(?<=\\[nrt]{literal})|(?<=%[0-9A-F]{{2}}{literal})"
    return rf"{literal}(?:{starts})(?![^\W_])"


def _is_distinctive(value: str) -> bool:
    if len(value) < SHORTEST_SECRET or value.startswith("-----"):
        return False
    return not values.is_word(value) and not values.is_stock(value)
