"""What a person does to a lesson from the page. Each action writes the Markdown, then the docs."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pydantic import BaseModel

from crew.upkeep import verdicts
from memory_store.errors import ReflexionError
from memory_store.guards.checking import require_readable
from memory_store.lesson import Status
from memory_store.redact import MARKER, redact
from memory_store.storage.store import Store
from reflexion.web.refusals import require_as_shown, require_unchanged


class Verdict(BaseModel, extra="forbid"):
    was: Status | None = None  # the status that the person saw


class Approval(Verdict):
    graduate: bool = False


class Retirement(Verdict):
    by: str | None = None
    reason: str = ""


class Pairing(BaseModel, extra="forbid"):
    other: str
    compatible: bool = True


class LessonEdit(BaseModel, extra="forbid"):
    values: dict[str, str]  # the title and the fields that changed, by label
    was: dict[str, str] = {}  # what the person saw in their place


def approve(approval: Approval, store: Store, id: str) -> dict[str, Any]:
    with _as_shown(approval, store, id):
        return verdicts.approve(store, id, approval.graduate).document


def retire(retirement: Retirement, store: Store, id: str) -> dict[str, Any]:
    with _as_shown(retirement, store, id):
        decision = verdicts.retire(store, id, retirement.by, retirement.reason)
    return {**decision.document, "redacted": _has_secret(retirement.reason)}


def restore(verdict: Verdict, store: Store, id: str) -> dict[str, Any]:
    with _as_shown(verdict, store, id):
        return verdicts.restore(store, id).document


def demote(verdict: Verdict, store: Store, id: str) -> dict[str, Any]:
    with _as_shown(verdict, store, id):
        return verdicts.demote(store, id).document


def unapprove(verdict: Verdict, store: Store, id: str) -> dict[str, Any]:
    with _as_shown(verdict, store, id):
        return verdicts.unapprove(store, id).document


def pair(pairing: Pairing, store: Store, id: str) -> dict[str, Any]:
    return verdicts.set_compatible(store, id, pairing.other, pairing.compatible).document


def edit(change: LessonEdit, store: Store, id: str) -> dict[str, object]:
    typed = {label.strip().lower(): text for label, text in change.values.items()}
    if any(MARKER in text for text in typed.values()):
        raise ReflexionError(f"{MARKER} stands for a secret. Take it out, or edit the file itself.")
    if typed.get("guard", "").strip():
        require_readable(typed["guard"])
    fields = {label: text for label, text in typed.items() if label != "title"}
    with store.locked():
        before = store.get(id)
        require_unchanged("lesson", {**before.fields, "title": before.title}, change.was, typed)
        lesson = store.update(id, title=typed.get("title"), fields=fields)
    has_new_reason = lesson.fields.get("trace") != before.fields.get("trace")
    saved = verdicts.with_docs(store, lesson, "", reword=has_new_reason).document
    return {**saved, "redacted": any(map(_has_secret, typed.values()))}


@contextmanager
def _as_shown(verdict: Verdict, store: Store, id: str) -> Iterator[None]:
    """Hold the lock around a verdict, so that of two equal requests the second is refused."""
    if verdict.was is None:
        yield
        return
    with store.locked():
        require_as_shown("lesson", verdict.was, store.get(id).status)
        yield


def _has_secret(text: str) -> bool:
    return redact(text) != text
