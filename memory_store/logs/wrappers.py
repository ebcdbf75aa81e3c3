"""Tells the lines of programs that run other programs: build systems, package managers and CI.

Such a line is the same whatever went wrong below it, so it is never a cause.
"""

from functools import lru_cache

from memory_store.logs.asides import ASIDE_LINE, RELAYED_ASIDE
from memory_store.logs.grades import NESTED_MARK
from memory_store.logs.headings import HEADING_LINE, RAISED_HEADING_LINE
from memory_store.logs.prefixes import MAX_STACKED, without_prefix
from memory_store.logs.relays import RELAY
from memory_store.logs.tables import Lazy
from memory_store.logs.verdicts import is_verdict
from memory_store.logs.wrapper_patterns import ENDING_LINE, WRAPPER_LINE

MAX_RELAYED_CHARS = 1200
_LISTS_NAMES_BELOW = Lazy(r".*\b\d+ \w+ failed:$")  # "error: 2 targets failed:"


def unrelayed(text: str) -> str:
    """Return the message that a stripped line passes on, or the line itself."""
    for _ in range(MAX_STACKED):
        found = RELAY.match(text[:MAX_RELAYED_CHARS])
        if not found:
            break
        text = text[found.end() :]
    return text


@lru_cache(maxsize=1024)
def own_words(line: str) -> str:
    """Return a line without its prefixes and relays, which stored evidence may still have."""
    return unrelayed(without_prefix(line).strip())


def is_heading(text: str) -> bool:
    """Whether the message of this failure is on the lines below."""
    if HEADING_LINE.match(text) or RAISED_HEADING_LINE.match(text):
        return True
    if not text.endswith(":") or _LISTS_NAMES_BELOW.match(text):
        return False
    return is_verdict(text) and not _is_listed(text)


@lru_cache(maxsize=1024)
def is_wrapper(line: str) -> bool:
    """Whether the line would be the same for another failure under the same wrapper."""
    return is_listed_wrapper(line) or is_verdict(own_words(line).removeprefix(NESTED_MARK))


@lru_cache(maxsize=1024)
def is_listed_wrapper(line: str) -> bool:
    """Whether a table knows the line as a wrapper's."""
    text = own_words(line).removeprefix(NESTED_MARK)
    is_relayed = bool(RELAY.match(without_prefix(line).strip()))
    if is_relayed and (not text or RELAYED_ASIDE.match(text)):
        return True
    return _is_listed(text)


def _is_listed(text: str) -> bool:
    return any(rows.match(text) for rows in (WRAPPER_LINE, HEADING_LINE, ENDING_LINE, ASIDE_LINE))
