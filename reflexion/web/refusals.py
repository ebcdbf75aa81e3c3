"""Refusing a write that was asked for on an outdated page."""

from collections.abc import Mapping

from memory_store.errors import ReflexionError
from memory_store.storage import entries
from reflexion.web import word_merge


class ChangedMeanwhile(ReflexionError):
    """`details` go to the page beside the message, so that it can offer a way on."""

    def __init__(self, message: str, **details: object) -> None:
        super().__init__(message)
        self.details = details


def require_as_shown(noun: str, shown: str | None, now: str) -> None:
    """Refuse a verdict on something that is no longer in the state that the page had shown."""
    if shown is not None and shown != now:
        raise ChangedMeanwhile(f"The {noun} is {now} by now, so nothing more was done.")


def require_unchanged(
    noun: str, now: Mapping[str, str], was: Mapping[str, str], typed: Mapping[str, str]
) -> None:
    """Refuse to write over another edit. The refusal holds the two merged, where they can be."""
    merged = {}
    for label, seen in was.items():
        on_file = now.get(label, "")
        ours = entries.one_line(label, typed.get(label, seen))
        if on_file not in (seen, ours):
            merged[label] = word_merge.merged(seen, ours, on_file)
    if merged:
        readings = " ".join(f"The {label} now reads: {now.get(label, '')}" for label in merged)
        message = f"The {noun} changed on file while you were editing, so nothing was saved."
        raise ChangedMeanwhile(f"{message} {readings}", now=now, merged=merged)
