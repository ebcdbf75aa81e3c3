"""What happened in one conversation, as JSON lines. Hooks run side by side, so they only append.

A record's "kind" is one of:
    gave        text that the agent received: "on", "ids", "text". For a stopped "command",
                also whether that was "by_guard"
    followed    the "command" after that one, whether it was "ok", and the stop's "lesson"
    called      the agent has called a "tool" of ours
    forked      the records before this one are copies of the original conversation's
    prompt      the "text" that a person wrote, with the host's "prompt_id" and "transcript"
    quoting     the agent is about to call `remember`, with the "quote" that has this digest
    kept        the "text" that tells the person what such a call has stored, and its "lesson"
    cleared     the host dropped what the agent had been told
    edited      "files" that the agent was let to edit
    changed     "files" that a tool or a shell command did change
    versions    of the "files" that a tool "call" names, "when" it is before or after that call
    asked       the "text" by which a step was left to the person
    told        the "text" that the person was shown
    gate        a stop's "checks", its "seconds", whether it "spoke", and of which "findings"
    reviewed    how many "rules" the reviewer read, and its "tokens"
    finding     one that the agent was sent back with: "by", "rule_id", and whether it was "fixed"
    failure     a failed command that is no build: "command", "folder", "status", "errors", "log"
    ran         any other "command" soon after a failure, and whether it was "ok"
    proposed    the "proposal" and the "rule" for a wrong command
    corrected   a "command" has worked in place of a wrong one, and "closes" its red builds
    passed      a build's "parts", where the pass closes and judges nothing in this log
    red, green  a build: "parts"; a red one is a failure too, and a green one "closes" red ones
    snapshot    the "tree" at a "build"
    reflection  a "lesson" that the agent wrote about a "build"; "refuted" once it is a dead end
    excused     the agent has found no mistake of its own in a "build"
    verdict     on a green "build": the "lesson" that it proved, or "why" it proves nothing,
                and the lessons that it "judged"
    confirmed   the agent has answered about the wording
    trouble     an error that a hook swallowed

A subagent's records name their "parent". A line with only "hook_seconds" times one hook call.
"""

from __future__ import annotations

import os
import time
from functools import cached_property

from crew import event_log
from memory_store.errors import ReflexionError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import IO, Any

    from crew.learning.commands.endings import Ran
    from crew.learning.episodes import Build

    Record = dict[str, Any]

FOLDER = event_log.CONVERSATIONS
KEPT = 100  # each subagent has a log of its own
MAX_TROUBLE_CHARS = 500
# A lesson that comes on these was not found to bear on the work, so no build can judge it.
_UNJUDGED = ("start", "file", "stop", "command")
_BUILDS = (b'{"kind": "red"', b'{"kind": "green"')  # how their lines start


class Conversation:
    def __init__(self, project: str, name: str, parent: str = "") -> None:
        """`name` is the host, a hyphen and the id that stands for this conversation in lessons."""
        self.parent = parent or name  # another only for a subagent
        self.for_the_person: list[str] = []  # what this hook call has to tell them
        self.project, self.name = project, name
        self.host, _, self.run = name.partition("-")
        self.path = f"{project}/{FOLDER}/{name}.jsonl"

    @cached_property
    def records(self) -> list[Record]:
        """Read on first use, since most hooks need none of a long conversation."""
        return event_log.read(self.path, (b'{"kind"',)) if self.has_begun else []

    @property
    def has_begun(self) -> bool:
        return os.path.isfile(self.path)

    def reload(self) -> None:
        vars(self).pop("records", None)

    def locked(self) -> IO[bytes]:
        """Wait for any other hook that holds the lock. It lasts until the result is closed."""
        import fcntl

        try:
            self._make_room()
            file = open(event_log.opened(self.path), "ab")  # noqa: SIM115
        except (OSError, ReflexionError):
            return open(os.devnull, "ab")
        fcntl.flock(file, fcntl.LOCK_EX)
        self.reload()
        return file

    def all(self, *kinds: str) -> list[Record]:
        return [record for record in self.records if record["kind"] in kinds]

    def about(self, kind: str, build_id: str) -> Record | None:
        """Return the latest record of this kind about a build."""
        return next((r for r in reversed(self.all(kind)) if r["build"] == build_id), None)

    def given(self, *occasions: str) -> set[str]:
        """The lessons that the agent still has in view from these occasions."""
        ids: set[str] = set()
        for record in self.all("gave", "cleared"):
            if record["kind"] == "cleared":
                ids.clear()
            elif record["on"] in occasions:
                ids.update(record["ids"])
        return ids

    def builds(self) -> list[Build]:
        """Return the builds as the learning policy takes them."""
        from crew.learning.episodes import Build
        from memory_store.logs.builds import BuildCommand

        trees = {snapshot["build"]: snapshot["tree"] for snapshot in self.all("snapshot")}
        return [
            Build(
                id=record["id"],
                command=record.get("command", ""),
                parts=[BuildCommand(*stored) for stored in record["parts"]],
                ok=record["kind"] == "green",
                errors=record.get("errors", []),
                log=record.get("log", ""),
                tree=trees.get(record["id"], ""),
            )
            for record in self.all("red", "green")
        ]

    def build(self, build_id: str) -> Build:
        return next(build for build in self.builds() if build.id == build_id)

    def reflections_closed_by(self, green: Build) -> list[Record]:
        closed = next(record["closes"] for record in self.all("green") if record["id"] == green.id)
        return [one for one in self.all("reflection") if one["build"] in closed]

    def lessons_given(self) -> dict[str, int]:
        """Return the lessons that were given because they applied, with the builds before each."""
        builds_before: dict[str, int] = {}
        builds = 0
        for record in self.all("red", "green", "gave"):
            if record["kind"] != "gave":
                builds += 1
            elif record["on"] not in _UNJUDGED:
                builds_before = dict.fromkeys(record["ids"], builds) | builds_before
        return builds_before

    def is_fixing(self) -> bool:
        """Whether a failed build is still open. Few records are parsed, since every call asks."""
        builds = event_log.read(self.path, _BUILDS) if self.has_begun else []
        closed = {id for build in builds for id in build.get("closes", ())}
        return any(build["kind"] == "red" and build["id"] not in closed for build in builds)

    def commands_since_edit(self) -> list[Ran]:
        """Return the last few commands since the last edit, from the first failure among them."""
        from crew.learning.commands.endings import REACH, Ran

        series: list[Ran] = []
        for one in self.all("edited", "red", "failure", "ran")[-REACH:]:
            if "folder" not in one:  # an edit, or a record of version 0.1
                series.clear()
            elif series or one["kind"] != "ran":
                ok = one.get("ok", False)
                series.append(Ran(one["command"], one["folder"], one["status"], one["log"], ok))
        return series

    def has_lessons_to_judge(self) -> bool:
        """Whether a lesson that was given has no outcome yet, and a pass now could give it one."""
        judged = {id for verdict in self.all("verdict") for id in verdict.get("judged", ())}
        work = self.all("red", "edited", "green")
        has_evidence = bool(self.all("red") or self.given("edit"))
        is_new = bool(work) and work[-1]["kind"] != "green"
        return bool(self.lessons_given().keys() - judged) and has_evidence and is_new

    def awaiting_verdict(self) -> list[Record]:
        """Return the passes that may prove a reflection or judge a lesson, and have not yet."""
        due = (green for green in self.all("green") if green["asked"] or green.get("judges"))
        return [green for green in due if not self.about("verdict", green["id"])]

    def add(self, kind: str, **values: object) -> Record:
        record = {"kind": kind, "id": os.urandom(3).hex(), "at": time.time(), **values}
        if self.parent != self.name:
            record["parent"] = self.parent
        try:
            self._make_room()
            event_log.append(self.path, record)
        except (OSError, ReflexionError):  # a full disk, or a read-only checkout, costs no answer
            self.records.append(record)
            return record
        if "records" in vars(self):
            self.records.append(record)
        return record

    def note_seconds(self, seconds: float) -> None:
        try:
            if self.has_begun:
                event_log.append(self.path, {"hook_seconds": round(seconds, 3)})
        except OSError:  # as in `add`
            return

    def tell_the_person_once(self, text: str) -> None:
        if all(record["text"] != text for record in self.all("told")):
            self.for_the_person.append(text)
            self.add("told", text=text)

    def note_trouble(self, on: str, error: Exception) -> None:
        """Keep an error that a hook swallows, for `doctor`."""
        from memory_store.redact import redact

        self.add("trouble", on=on, text=redact(str(error))[:MAX_TROUBLE_CHARS])

    def _make_room(self) -> None:
        if self.has_begun:
            return
        folder = os.path.dirname(self.path)
        if not os.path.isdir(folder) or os.path.realpath(folder) != folder:
            from pathlib import Path

            from memory_store.project import inside, local_dir

            local_dir(Path(self.project))
            inside(Path(self.project), FOLDER).mkdir(exist_ok=True)
        for name in names(self.project)[KEPT:]:
            from contextlib import suppress

            with suppress(FileNotFoundError):  # subagents start side by side
                os.unlink(f"{folder}/{name}.jsonl")


def names(project: str) -> list[str]:
    """The project's conversations, the one that was active last first."""
    folder = f"{project}/{FOLDER}"
    files = [f for f in os.scandir(folder) if f.is_file()] if os.path.isdir(folder) else []
    files.sort(key=_changed_at, reverse=True)
    return [file.name.removesuffix(".jsonl") for file in files if file.name.endswith(".jsonl")]


def _changed_at(file: os.DirEntry[str]) -> int:
    try:
        return file.stat().st_mtime_ns
    except FileNotFoundError:
        return 0
