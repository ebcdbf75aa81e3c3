"""The answer after a shell command: lessons for its error, a halt, or a word on the fix."""

from __future__ import annotations

import os
import sys
import time

from crew.learning import episodes
from crew.learning.commands import endings
from memory_store.errors import ReflexionError
from memory_store.logs.builds import Command
from reflexion.hosts.hooks import sources, telling, wording

TYPE_CHECKING = False
if TYPE_CHECKING:
    from crew.learning.commands.endings import Ran
    from memory_store.logs.builds import BuildCommand
    from reflexion.hosts.hooks.conversation import Conversation, Record
    from reflexion.hosts.hooks.sources import Question

STANDARD_STREAMS = (0, 1, 2)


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
    command = Command(text, folder, settings.check)
    passed = command.passed(status, output)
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
    conversation.add("failure", **failure)
    return "" if command.only_looks else telling.for_error(conversation, found)


def _follow_up(conversation: Conversation, ran: Ran, *, is_logged: bool) -> bool:
    """See what the command says about wrong commands. Returns whether it has replaced one."""
    series = conversation.commands_since_edit()
    is_a_retry = all(earlier.command == ran.command for earlier in series)
    try:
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
    builds = conversation.builds()
    if episodes.must_halt(builds, halt_after):
        row = {build.id for build in episodes.failures_in_a_row(builds)}
        tried = [one for one in conversation.all("reflection") if one["build"] in row]
        halt = wording.halt(len(row), red, tried)
        texts.append(telling.tell(conversation, "halt", halt, build=red["id"]))
    _settle_later(conversation)
    return "\n\n".join(filter(None, texts))


def _after_pass(conversation: Conversation, parts: list[BuildCommand], *, explained: bool) -> str:
    """Close the failures before this pass. If `explained`, they lay in the command."""
    builds = conversation.builds()
    green = episodes.Build("", "", parts, ok=True, errors=[], log="", tree="")
    closed = [red.id for red in episodes.closed_by([*builds, green], green)]
    judges_lessons = conversation.has_lessons_to_judge()
    if not (closed or judges_lessons):
        return ""
    halted = any(record.get("build") in closed for record in conversation.all("gave", "reflection"))
    recurs = bool(closed) and not (halted or explained) and _recurs(conversation, closed)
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
    # -P: the project's own modules must never be imported. `subprocess` is slow to import.
    worker = ["-P", "-m", "reflexion.hosts.hooks.settle", conversation.project, conversation.name]
    quiet = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_RDWR, 0) for fd in STANDARD_STREAMS]
    python = sys.executable
    os.posix_spawn(python, [python, *worker], os.environ, file_actions=quiet, setpgroup=0)
