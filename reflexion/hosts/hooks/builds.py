"""The answer after a shell command: lessons for its error, a halt, or a word on the fix."""

from __future__ import annotations

import time

from crew.learning import episodes
from crew.learning.commands import endings
from memory_store.errors import ReflexionError
from memory_store.logs.builds import Command
from memory_store.logs.shell_words import before_pipe
from reflexion.hosts.hooks import sources, stop, telling, wording
from reflexion.hosts.hooks.processes import start_module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from crew.learning.commands.endings import Ran
    from memory_store.logs.builds import BuildCommand
    from reflexion.hosts.hooks.conversation import Conversation, Record
    from reflexion.hosts.hooks.sources import Question


def after_command(
    conversation: Conversation,
    text: str,
    folder: str,
    ended: tuple[int | None, str],
    question: Question,
) -> str:
    """`ended` is the exit status and the output. `question` is about them as a failure."""
    status, output = ended
    project = conversation.project
    settings = sources.settings(project)
    ran = endings.ran(text, folder, status, output.replace(f"{project}/", ""))
    command = Command(text, folder, "\n".join(settings.checks))
    if not command.parts and _is_a_build_all_the_same(conversation, command, ran):
        command = Command(text, folder, learned=[command.unknown])
    passed = command.passed(status, output)
    if passed and folder == project and before_pipe(text) in settings.checks:
        stop.after_pass(conversation, before_pipe(text))
    is_red = passed is False and bool(command.parts)
    is_failure = ran.ok is False and bool(output.strip())
    replaces_a_command = _follow_up(conversation, ran, is_logged=is_red or is_failure)
    if is_red:
        return _after_failed_build(conversation, ran, command, question, settings.halt_after)
    if passed and command.parts and not is_failure:
        return _after_pass(conversation, command.parts, explained=replaces_a_command)
    if not is_failure:
        return ""
    failure, found = _look_up(question, ran)
    conversation.add("failure", **failure, tool=command.unknown)
    return "" if command.only_looks else telling.for_error(conversation, found)


def _is_a_build_all_the_same(conversation: Conversation, command: Command, ran: Ran) -> bool:
    """Whether a command that no list knows has behaved as a build, now or at any earlier time."""
    if not command.unknown or (ran.ok and not conversation.all("red", "failure")):
        return False
    from crew.learning import behaviour
    from reflexion.hosts.hooks.edits_since import edited_since

    if command.unknown in behaviour.learned_builds(conversation.project):
        return True
    failures = [one for one in conversation.all("failure") if one.get("tool") == command.unknown]
    if not failures or before_pipe(failures[-1]["command"]) != before_pipe(ran.command):
        return False
    last = failures[-1]
    edited = edited_since(conversation, last)
    if not behaviour.behaved_as_a_build(last["log"], edited, passes_now=bool(ran.ok)):
        return False
    behaviour.learn_builds(conversation.project, [command.unknown])
    parts = Command(ran.command, ran.folder, learned=[command.unknown]).parts
    failure = {name: last[name] for name in ("command", "status", "errors", "log", "at")}
    red = conversation.add("red", **failure, parts=parts)
    conversation.add("snapshot", build=red["id"], tree="", flaw="it was not yet known as a build")
    conversation.add("changed", files=sorted(edited))
    return True


def _follow_up(conversation: Conversation, ran: Ran, *, is_logged: bool) -> bool:
    """See what the command says about wrong commands. Returns whether it has replaced one."""
    series = conversation.commands_since_edit()
    is_a_retry = all(earlier.command == ran.command for earlier in series)
    stops = [one for one in conversation.all("gave", "followed") if "command" in one]
    try:
        if stops and stops[-1]["kind"] == "gave":
            from reflexion.hosts.hooks.wrong_commands import after_stop

            after_stop(conversation, stops[-1], ran)
        if ran.ok:
            from reflexion.hosts.hooks.wrong_commands import after_success

            after_success(conversation, ran)
        if not series or (is_a_retry and is_logged):
            return False
        from reflexion.hosts.hooks import command_proposals

        ran = command_proposals.without_secrets(ran)
        if not is_logged:
            command_proposals.note_command(conversation, ran)
        return command_proposals.propose(conversation, [*series, ran])
    except (ReflexionError, OSError) as error:  # a damaged inbox must not cost the halt
        conversation.note_trouble("wrong commands", error)
        return False


def _look_up(question: Question, ran: Ran) -> tuple[Record, list[Record]]:
    """Return the redacted record of a failure, and the lessons that match it."""
    failure = question.answer()
    found = failure.pop("lessons")
    return failure | {"folder": ran.folder, "status": ran.status}, found


def _after_failed_build(
    conversation: Conversation, ran: Ran, command: Command, question: Question, halt_after: int
) -> str:
    ended_at = time.time()
    failure, found = _look_up(question, ran)
    matched = [lesson["id"] for lesson in found]
    red = conversation.add("red", **failure, parts=command.parts, matched=matched, at=ended_at)
    texts = [telling.for_error(conversation, found)]
    row = _attempts(conversation)
    if len(row) >= halt_after and row[-1] == red["id"]:
        tried = [one for one in conversation.all("reflection") if one["build"] in row]
        halts = [one for one in conversation.all("gave") if one.get("build") in row]
        if len(halts) <= len(tried):  # an agent that has passed a halt over is not told again
            halt = wording.halt(len(row), red, tried)
            texts.append(telling.tell(conversation, "halt", halt, build=red["id"]))
    _settle_later(conversation)
    return "\n\n".join(filter(None, texts))


def _attempts(conversation: Conversation) -> list[str]:
    """Return the builds that have failed as the latest did, each after an edit of its own."""
    from reflexion.hosts.hooks.edits_since import edited_since

    alike = {red.id for red in episodes.same_failures(conversation.builds())}
    row: list[str] = []
    previous, is_edited = None, True
    for record in conversation.all("red", "edited", "changed", "excused"):
        if record["kind"] == "excused":
            row, previous, is_edited = [], None, True
        elif record["kind"] != "red":
            is_edited = True
        elif record["id"] in alike:
            is_latest = record is conversation.all("red")[-1]
            if is_edited or (is_latest and previous and edited_since(conversation, previous)):
                row.append(record["id"])
            previous, is_edited = record, False
    return row


def _after_pass(conversation: Conversation, parts: list[BuildCommand], *, explained: bool) -> str:
    """Close the failures before this pass. If `explained`, they lay in the command."""
    builds = conversation.builds()
    green = episodes.Build("", "", parts, ok=True, errors=[], log="", tree="")
    closed = [red.id for red in episodes.closed_by([*builds, green], green)]
    judges_lessons = conversation.has_lessons_to_judge()
    if not (closed or judges_lessons):
        if conversation.has_begun:
            conversation.add("passed", parts=parts)
        return ""
    halts = conversation.all("gave", "reflection", "excused")
    latest = next((one["kind"] for one in reversed(halts) if one.get("build") in closed), "")
    halted = latest in ("gave", "reflection")
    recurs = bool(closed) and not (latest or explained) and _recurs(conversation, closed)
    asked = halted or recurs
    record = conversation.add(
        "green", parts=parts, closes=closed, asked=asked, judges=judges_lessons
    )
    if asked or judges_lessons:
        _settle_later(conversation)
    if recurs:
        return telling.tell(conversation, "green", wording.recurrence(record))
    if not halted:
        return ""
    text = wording.confirmation(record, conversation.about("reflection", closed[-1]))
    return telling.tell(conversation, "green", text)


def _recurs(conversation: Conversation, closed: list[str]) -> bool:
    from reflexion.hosts.hooks.recurring import is_worth_asking

    reds = [red for red in conversation.all("red") if red["id"] in closed]
    return is_worth_asking(conversation, reds)


def _settle_later(conversation: Conversation) -> None:
    start_module("reflexion.hosts.hooks.settle", conversation.project, conversation.name)
