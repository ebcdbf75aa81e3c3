"""Brings this machine's copy of the team's lessons up to date with the server."""

import re
import sys
import zlib
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import get_args

from memory_store.config import load_config
from memory_store.lesson import ID, Kind, Lesson
from memory_store.redact import Redactor, redactor
from memory_store.sharing.team_copy import MAX_LESSONS, Copied, TeamCopy, team_origin
from memory_store.sharing.team_server import TeamServer

MAX_DOCUMENT_CHARS = 100_000
_KEY = re.compile(rf".{{1,200}}/{ID}")


def fetch(team: TeamServer) -> None:
    """Replace the copy with what the server shares now. Only changed lessons' vectors are sent."""
    copy = TeamCopy(team.config)
    digests = {
        key: f"{zlib.crc32(ascii(document).encode()):08x}"
        for key, document in team.documents(MAX_LESSONS).items()
        if _KEY.fullmatch(key) and key.isprintable() and len(document) <= MAX_DOCUMENT_CHARS
    }
    entries = {one.key: one for one in copy.entries() if digests.get(one.key) == one.digest}
    redact = redactor()
    for project, lesson, vectors in team.read([key for key in digests if key not in entries]):
        if lesson.trusted and lesson.rule and lesson.kind in get_args(Kind):
            key = f"{project}/{lesson.id}"
            labelled = replace(_cleaned(lesson, redact), origin=team_origin(key))
            entries[key] = Copied(key, digests[key], labelled, vectors.as_bytes())
    copy.save([entries[key] for key in sorted(entries)])


def _cleaned(lesson: Lesson, redact: Redactor) -> Lesson:
    """Return the lesson without secrets or half surrogate pairs. Anyone may have written it."""

    def clean(text: str) -> str:
        return redact(text.encode(errors="replace").decode())

    fields = {label: clean(text) for label, text in lesson.fields.items()}
    return replace(lesson, title=clean(lesson.title), fields=fields)


if __name__ == "__main__":  # started by a hook, where no service keeps the copy
    with closing(TeamServer(Path(sys.argv[1]), load_config())) as server:
        fetch(server)
