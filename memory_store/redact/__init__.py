"""Removes secrets from text, in linear time and without changing the number of lines.

Hooks import this package as they start, so no pattern is compiled before a text needs it.
"""

from collections.abc import Iterable

from memory_store.redact import assignments, environment, shapes, tokens
from memory_store.redact.escapes import Unescaped
from memory_store.redact.names import is_secret_name
from memory_store.redact.shapes import Span

MARKER = "[REDACTED]"
__all__ = [
    "MARKER",
    "Redactor",
    "is_secret_name",
    "redact",
    "redact_for_sharing",
    "redactor",
    "without_random_tokens",
]


class Redactor:
    """Finds and masks secrets. It reads the environment once, when it is made."""

    def __init__(self) -> None:
        self._known = [value for value in environment.secret_values() if value not in MARKER]

    def __call__(self, text: str) -> str:
        return _masked(text, self.spans(text))

    def spans(self, text: str) -> list[Span]:
        """Where the secrets start and end, in order. None overlaps another or holds a line end."""
        found = self._found(text)
        if "\\n" in text or '\\"' in text:  # code or a file inside a string, as in JSON
            inner = Unescaped(text)
            found += map(inner.original_span, self._found(inner.text))
        return _merged((start, end) for start, end in found if text[start:end] != MARKER)

    def known_in(self, contents: list[bytes]) -> list[str]:
        """Return the environment's secrets that these files may hold, escaped or not."""
        return sorted(value for value in self._known if environment.may_hold(contents, value))

    def _found(self, text: str) -> list[Span]:
        # `str.lower` can change a text's length, and positions must hold for both texts.
        lower = text.encode("ascii", "replace").lower().decode()
        return [
            *shapes.spans(text, lower),
            *assignments.spans(text, lower),
            *environment.spans(text, self._known),
        ]

    def between(self, before: str, piece: str, after: str) -> str:
        """Mask a piece cut from a longer text, including its part of a secret that was cut."""
        spans = [
            (max(start - len(before), 0), min(end - len(before), len(piece)))
            for start, end in self.spans(before + piece + after)
        ]
        return _masked(piece, [(start, end) for start, end in spans if start < end])


def redact(text: str) -> str:
    return Redactor()(text)


def redact_for_sharing(text: str) -> str:
    """`redact` for what a program wrote and other people will get. Random tokens go too."""
    return without_random_tokens(redact(text))


def without_random_tokens(text: str) -> str:
    return _masked(text, list(tokens.spans(text)))


def redactor() -> Redactor:
    """`redact` for many texts: it reads the environment once."""
    return Redactor()


def _merged(spans: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    reached = -1
    for start, end in sorted(spans):
        if start <= reached:
            start, _ = merged.pop()
        reached = max(reached, end)
        merged.append((start, reached))
    return merged


def _masked(text: str, spans: list[Span]) -> str:
    kept = []
    position = 0
    for start, end in spans:
        kept.append(text[position:start])
        position = end
    kept.append(text[position:])
    return MARKER.join(kept)
