"""The wrong commands that are known in a project: those in its inbox, and those in its lessons.

The hook before every shell command asks this, so it reads a cache and imports nothing heavy.
"""

from __future__ import annotations

import json
import os
from collections import namedtuple

from crew.learning.commands.calls import TIME_LIMIT, calls_in
from crew.learning.commands.forms import Form, read_form
from memory_store.root import LOCAL_DIR, lesson_paths
from memory_store.storage.local_state import LocalState

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping

CACHE_FILE = f"{LOCAL_DIR}/commands.cache"
CACHE_FORMAT = 2
SHOWN = 3
LINE_CHARS = 400
_WRONG = '"wrong"]'  # how the row of a wrong command ends


class Known(namedtuple("Known", "id form rule error example kind")):
    """A wrong command, or one that a guard forbids. It is a JSON list in the cache."""

    id: str  # of its lesson, or of its proposal
    form: Form
    rule: str
    error: str
    example: str  # the whole command that worked
    kind: str  # "wrong", "forbidden", or "unconfirmed" if only an agent has heard the rule


def known_for(command: str, folder: str, project: str, *, fallbacks: bool = True) -> list[Known]:
    """Return the known wrong commands that this one repeats.

    Without `fallbacks`, a call is passed over that has a second way behind it, after `||`.
    """
    stamp = _stamp(project)
    if not stamp:
        return []
    calls = calls_in(command, folder, project)
    if TIME_LIMIT in command:
        calls += calls_in(command, folder, project, limits=True)
    rows = _cached_rows(project, stamp) if calls else []
    found = {}
    for call in calls:
        for row in _starting_with(call.words, rows):
            id, stored, *texts = json.loads(row)
            known = Known(id, Form(*stored), *texts)
            repeats = known.form.matches(call) and (fallbacks or call.operator != "||")
            if repeats if known.kind == "wrong" else known.form.forbids(call):
                found[id] = known
    return list(found.values())


def stop_message(known: list[Known]) -> str:
    """Return what an agent is told before it repeats one. What was learned is quoted, as data."""
    lines = []
    for one in known[:SHOWN]:
        lines.append(f"[{one.id}] {one.rule}")
        if one.error:
            lines.append(f"It failed with: {one.error}")
        if one.example:
            lines.append(f"This worked: {one.example}")
    quoted = "\n".join(f"> {' '.join(line.split())[:LINE_CHARS]}" for line in lines)
    kinds = {one.kind for one in known}
    why = "this form of it has failed in" if kinds == {"wrong"} else "it breaks a rule of"
    way_out = "This is said once. If the command is right as it is, it runs when it is sent again."
    if "forbidden" in kinds:
        way_out = "Take another way. If there is none, tell the user, who can run it themselves."
    return f"The command was not run, since {why} this project:\n{quoted}\n{way_out}"


def _starting_with(words: list[str], rows: list[str]) -> list[str]:
    """Return the rows whose form may start as these words do. Most need no parsing."""
    alone = json.dumps(words[:1])
    with_more = json.dumps(words[:2]).removesuffix("]")
    return [row for row in rows if alone in row or with_more in row or not row.endswith(_WRONG)]


def _stamp(project: str) -> str:
    """Return a text that changes with the lesson files and the local state, or "" without any."""
    stats = [os.stat(path) for path in lesson_paths(project) if os.path.isfile(path)]
    facts = [(one.st_ino, one.st_size, one.st_ctime_ns) for one in stats]
    local = LocalState(project).stamp()
    return f"{CACHE_FORMAT} {facts} {local}" if facts or local else ""


def _cached_rows(project: str, stamp: str) -> list[str]:
    path = f"{project}/{CACHE_FILE}"
    if os.path.isfile(path):
        with open(path, encoding="ascii", errors="replace") as file:
            first, *rows = file.read().split("\n")
        if first == stamp:
            return rows
    return _rebuilt_rows(project, stamp)


def _rebuilt_rows(project: str, stamp: str) -> list[str]:
    from contextlib import suppress
    from pathlib import Path

    from memory_store.errors import ReflexionError
    from memory_store.files import write_atomic
    from memory_store.project import local_dir

    rows = [json.dumps(known) for known in _all_known(project)]
    with suppress(ReflexionError, OSError):  # a checkout that is read-only is only slower
        path = local_dir(Path(project)) / os.path.basename(CACHE_FILE)
        write_atomic(path, "\n".join([stamp, *rows]))
    return rows


def _all_known(project: str) -> Iterator[Known]:
    """Yield the wrong commands of the trusted lessons, and of the proposals that still wait."""
    from pathlib import Path

    from memory_store.storage.in_use import InUse
    from memory_store.storage.inbox import Inbox
    from memory_store.storage.store import Store

    for lesson in InUse(Path(project)).follow(Store(Path(project)).lessons()):
        if lesson.trusted and "fails" in lesson.fields:
            yield from _known(lesson.id, lesson.rule, lesson.failure, lesson.fields)
        if lesson.active and (form := read_form(lesson.forbidden_command)):
            kind = "forbidden" if lesson.trusted else "unconfirmed"
            yield Known(lesson.id, form, lesson.rule, "", "", kind)
    for proposal in Inbox(Path(project)).waiting():
        error = proposal.fields.get("evidence", "")
        yield from _known(proposal.id, proposal.rule, error, proposal.fields)


def _known(id: str, rule: str, error: str, fields: Mapping[str, str]) -> Iterator[Known]:
    from memory_store.notation.code_spans import code_spans

    if form := read_form(fields.get("fails", "")):
        example = "".join(code_spans(fields.get("works", ""))[:1])
        yield Known(id, form, rule, error.partition("\n")[0], example, "wrong")
