"""Adds up what the hooks logged of a conversation and its subagents, in a run's shape. Pure."""

from collections.abc import Mapping
from heapq import merge
from typing import Any

from crew.learning.commands.causes import cause_of
from crew.status.summary import CHECK_FAULTS, Catch, FailedBuild, Summary, time_text
from memory_store.logs.builds import BuildCommand, covers, same_tool

Record = dict[str, Any]
MAX_TASK_CHARS = 500
CHARS_PER_TOKEN = 4
_SENT_BACK = ("edit", "command", "stop")  # the occasions that cost the agent a turn


def events_of(logs: Mapping[str, list[Record]], id: str) -> list[Record]:
    """Return the records of these logs, which are by id, as one series in the shape of a run's."""
    series = [
        [record | {"subagent": name} if name != id else record for record in _own(records)]
        for name, records in logs.items()
    ]
    return [_as_event(record) for record in merge(*series, key=seconds_of)]


def _own(records: list[Record]) -> list[Record]:
    """Leave out the lines that are no events, and what a fork has copied from its original."""
    kinds = [record.get("kind") for record in records]
    start = len(kinds) - 1 - kinds[::-1].index("forked") if "forked" in kinds else 0
    return [record for record in records[start:] if "kind" in record]


def seconds_of(record: Record) -> float:
    at = record.get("at")
    return at if isinstance(at, int | float) else 0


def _as_event(record: Record) -> Record:
    fields = {name: value for name, value in record.items() if name != "kind"}
    at = seconds_of(record)
    return fields | {"event": record["kind"], "at": time_text(at) if at else ""}


def summarise_conversation(id: str, host: str, logs: Mapping[str, list[Record]]) -> Summary:
    """Return the summary. An event of an unknown kind or shape is passed over.

    Its status is "failing" or "fixed" once a build has failed, and "quiet" before.
    """
    events = events_of(logs, id)
    times = [event["at"] for event in events if event["at"]] or [""]
    talk = Summary(id, times[0], status="quiet", host=host, ended=times[-1], cost=None)
    talk.subagents = [name for name in logs if name != id]
    # Each session and subagent that is merely opened gets its lessons, and a log.
    talk.worked = any(event.get("on") != "start" for event in events)
    before_this_turn = 0  # how many of the catches
    for event in events:
        if event["event"] == "prompt":
            before_this_turn = len(talk.caught)
        _add_work(talk, event)
        _add_costs(talk, event)
        _note_fates(talk, event, before_this_turn)
        talk.caught += _caught_in(event)
    talk.recalled = list(dict.fromkeys(talk.recalled))
    talk.added.seconds = sum(one.get("hook_seconds", 0) for log in logs.values() for one in log)
    if talk.failed_builds:
        talk.still_failing = len(_open_failures(events))
        talk.status = "failing" if talk.still_failing else "fixed"
    return talk


def _add_work(talk: Summary, event: Record) -> None:
    match event:
        case {"event": "prompt", "text": str(text)} if not talk.task:
            talk.task = text[:MAX_TASK_CHARS]
        case {"event": "red", "errors": list(errors)}:
            talk.builds.append(False)
            talk.failed_builds.append(FailedBuild(event["at"], errors))
        case {"event": "green" | "passed"}:
            talk.builds.append(True)
        case {"event": "gate", "checks": list(checks)}:
            talk.checks |= {check["command"]: check["outcome"] for check in checks}
        case {"event": "gave", "ids": list(ids)}:
            talk.recalled += ids
        case {"event": "kept", "lesson": str(lesson)}:
            talk.stated.setdefault(lesson, event["at"])
        case {"event": "verdict", "lesson": str(lesson)} if lesson:
            talk.learned.append(lesson)
        case {"event": "trouble", "on": on, "text": text}:
            talk.troubles.append(f"A hook failed at {on}, and stayed silent: {text}")


def _add_costs(talk: Summary, event: Record) -> None:
    match event:
        case {"event": "gave", "text": str(text)}:
            talk.added.tokens += len(text) // CHARS_PER_TOKEN
            if event.get("on") in _SENT_BACK:
                talk.added.turns += 1
        case {"event": "called"}:
            talk.added.turns += 1
        case {"event": "reviewed", "tokens": int(tokens)}:
            talk.reviews += 1
            talk.added.tokens += tokens


def _caught_in(event: Record) -> list[Catch]:
    match event:
        case {"event": "gave", "on": "edit", "ids": list(ids)}:
            return [Catch("guard", lesson=id) for id in dict.fromkeys(ids)]
        case {"event": "gave", "on": "command", "ids": [str(id), *_]}:
            command = event.get("command", "")
            return [Catch("guard" if event.get("by_guard") else "wrong_command", command, id)]
        case {"event": "gate", "spoke": True, "checks": list(checks)}:
            failed = [one["command"] for one in checks if one["outcome"] in CHECK_FAULTS]
            broken = {(one["by"], one["id"]): one["rule"] for one in event.get("findings", [])}
            rules = [Catch(by, rule, id) for (by, id), rule in broken.items()]
            return [*(Catch("check", command) for command in failed), *rules]
    return []


def _note_fates(talk: Summary, event: Record, before_this_turn: int) -> None:
    match event:
        case {"event": "gate", "checks": list(checks)}:
            outcomes = {check["command"]: check["outcome"] for check in checks}
            for number, catch in enumerate(talk.caught):
                # In its own turn, a check is skipped only if the agent has passed it, or taken the
                # change back.
                if_skipped = "passed" if number >= before_this_turn else ""
                outcome = outcomes.get(catch.subject, if_skipped)
                if catch.by == "check" and outcome and not catch.fixed:
                    catch.fixed = outcome == "passed"
        case {"event": "finding", "rule_id": id, "fixed": bool(fixed)}:
            for catch in [one for one in talk.caught if one.lesson == id and one.subject][-1:]:
                catch.fixed = fixed and catch.fixed is not False
        case {"event": "followed", "command": str(command), "lesson": id}:
            for catch in [one for one in talk.caught if one.lesson == id][-1:]:
                catch.fixed = False if command == catch.subject else event.get("ok") or None


def _open_failures(events: list[Record]) -> list[str]:
    """A pass closes a failure whoever ran it, and so does the corrected form of its command."""
    failing: dict[str, list[BuildCommand]] = {}
    last_build: Record = {}
    for event in events:
        match event:
            case {"event": "red", "id": str(id), "parts": list(parts)}:
                failing[id] = [BuildCommand(*part) for part in parts]
                last_build = event
            case {"event": "green" | "passed", "parts": list(parts)}:
                ran = [BuildCommand(*part) for part in parts]
                failing = {id: red for id, red in failing.items() if not covers(ran, red)}
                tried = failing.get(last_build.get("id", ""), [])
                if same_tool(ran, tried) and not _found_fault(last_build):
                    del failing[last_build["id"]]  # as with a mistyped path
                last_build = event
            case {"event": "corrected", "closes": list(closed)}:
                failing = {id: red for id, red in failing.items() if id not in closed}
    return list(failing)


def _found_fault(red: Record) -> bool:
    return cause_of("", red.get("status"), red.get("log", "")) == "code"
