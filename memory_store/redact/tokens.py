"""Long tokens that look random. Nothing names them a secret, but shared text cannot risk one."""

import re
from collections.abc import Iterator

from memory_store.redact import values
from memory_store.redact.shapes import Span

SHORTEST = 20
LONG = 32  # few names are, and most keys
# A joint is where a digit meets a letter, or a capital follows a small letter. Random text has one
# every two to four characters. So may a name in camel case, but that can be read as words.
CHARS_A_JOINT = 4
CHARS_A_JOINT_IF_UNREADABLE = 8
READABLE_SHARE = 0.45  # of its characters, in runs of small letters

# A test runner shortens a long value to its two ends, with dots between them.
_TOKEN = rf"(?:[A-Za-z\d+/_-]|(?<=\w)\.\.\.(?=\w)){{{SHORTEST},}}+=*"
_UNBROKEN = rf"[A-Za-z\d]{{{SHORTEST},}}"
_JOINT = r"(?=\d[A-Za-z]|[A-Za-z]\d|[a-z][A-Z])"
_SMALL_LETTERS = r"[a-z]{3,}"


def spans(text: str) -> Iterator[Span]:
    for token in re.finditer(_TOKEN, text):
        parts = re.compile(_UNBROKEN).finditer(text, *token.span())  # such as one step of a path
        candidates = [token] if _is_random(token[0]) else parts
        yield from (found.span() for found in candidates if _is_random(found[0]))


def _is_random(token: str) -> bool:
    joints = len(re.findall(_JOINT, token))
    if joints * CHARS_A_JOINT >= len(token):
        return True
    return joints * CHARS_A_JOINT_IF_UNREADABLE >= len(token) and _is_unreadable(token)


def _is_unreadable(token: str) -> bool:
    if token.isalnum() and values.is_generated(token):
        return True
    readable = sum(map(len, re.findall(_SMALL_LETTERS, token)))
    return len(token) >= LONG and readable < READABLE_SHARE * len(token)
