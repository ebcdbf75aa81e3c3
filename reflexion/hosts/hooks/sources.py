"""What a hook reads: the lessons and the project's settings."""

from __future__ import annotations

import json

from memory_store.logs.digest import digest
from memory_store.root import (
    MEMORY_DIR,
    has_lesson_files,
    has_own_lessons,
    may_have_a_team,
    personal_root,
)
from memory_store.service import client
from memory_store.storage.instruction_files import text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from _socket import socket
    from collections.abc import Sequence

    from reflexion.hosts.hooks.conversation import Record

SERVICE_SECONDS = 0.2  # less than between two of its signs of life, so that this bounds the wait
DEFAULT_HALT_AFTER = 2
SILENT_FAILURE = "Error: it failed and printed nothing."


class HookSettings:
    """`checks` has the commands of both `check` and `checks`. Hooks only recognise them."""

    def __init__(self, checks: Sequence[str] = (), halt_after: int = DEFAULT_HALT_AFTER) -> None:
        self.checks = checks
        self.halt_after = halt_after


def has_lessons(project: str) -> bool:
    """Whether any lesson may apply here: the project's own, a personal one or the team's."""
    return has_own_lessons(project) or has_lesson_files(personal_root()) or may_have_a_team()


class Question:
    """A request to the service. Once it is sent, the hook can do other work until the answer."""

    def __init__(self, project: str, **request: object) -> None:
        self._project = project
        self._request = {**request, "op": "hook_query"}
        self._connection: socket | None = None

    def send(self) -> None:
        if not self._connection and self._has_lessons():
            self._connection = client.send(self._project, self._request, SERVICE_SECONDS)

    def answer(self) -> Record:
        """The service's answer. If it is not up, one by keywords, and it is started."""
        self.send()
        if not (self._connection or self._has_lessons()):
            from memory_store.service.hook_queries import answer_without_lessons

            return answer_without_lessons(self._request)
        reply = client.receive(self._connection)
        if reply and "error" not in reply:
            return reply
        return _without_service(self._project, self._request, is_up=bool(reply))

    def _has_lessons(self) -> bool:
        if "lines" in self._request:  # guards are the project's own
            return has_own_lessons(self._project)
        return has_lessons(self._project)


def ask(project: str, **request: object) -> Record:
    return Question(project, **request).answer()


def about_failure(project: str, command: str, output: str) -> Question:
    """Return the question for a failure's redacted record, and the lessons that match it."""
    log = output.replace(f"{project}/", "").strip() or SILENT_FAILURE
    return Question(project, output=log, command=command)


def _without_service(project: str, request: Record, *, is_up: bool) -> Record:
    from memory_store.service.hook_queries import answer_by_keywords

    by_keywords = answer_by_keywords(project, request)
    if not is_up:
        from contextlib import suppress

        from memory_store.errors import ReflexionError

        with suppress(ReflexionError, OSError):  # a slip in the user's config costs no answer
            if not client.start(project) and may_have_a_team():
                client.fetch_team_later(project)
    return by_keywords


def settings(project: str) -> HookSettings:
    """What hooks need of the project's settings. Parsing YAML is slow, so the result is kept."""
    written = text_of(f"{project}/.opencode/reflexion.yaml")
    if not written:
        return HookSettings()
    match json.loads(text_of(f"{project}/{MEMORY_DIR}/.local/hook-settings.json") or "[]"):
        case [stamp, checks, halt_after] if stamp == digest(written):
            return HookSettings(checks, halt_after)
    return _parse_settings(project, digest(written))


def _parse_settings(project: str, stamp: str) -> HookSettings:
    from contextlib import suppress
    from pathlib import Path

    from memory_store.config import read_mapping
    from memory_store.errors import ReflexionError
    from memory_store.files import write_atomic
    from memory_store.project import local_dir
    from memory_store.redact import redact

    try:
        values = read_mapping(Path(project, ".opencode/reflexion.yaml"))
    except ReflexionError:  # `doctor` names the fault
        values = {}
    typed = str(values.get("halt_after"))
    halt_after = int(typed) if typed.isdecimal() else DEFAULT_HALT_AFTER
    listed = values.get("checks")
    entries = [values.get("check", ""), *(listed if isinstance(listed, list) else ())]
    checks = [redact(str(one.get("run", "") if isinstance(one, dict) else one)) for one in entries]
    record = json.dumps([stamp, checks, halt_after])
    with suppress(ReflexionError, OSError):  # a checkout that is read-only is only slower
        write_atomic(local_dir(Path(project)) / "hook-settings.json", record)
    return HookSettings(checks, halt_after)
