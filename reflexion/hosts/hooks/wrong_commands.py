"""Wrong commands in a conversation: the stop before one, and its end when it has worked."""

from __future__ import annotations

from crew.learning.commands.known import known_for, stop_message
from reflexion.hosts.hooks import telling

TYPE_CHECKING = False
if TYPE_CHECKING:
    from crew.learning.commands.endings import Ran
    from reflexion.hosts.hooks.conversation import Conversation, Record

MAX_COMMAND_CHARS = 500


def before_command(conversation: Conversation, command: str, folder: str) -> str:
    """Return why the command is stopped, or "". Only a guard stops an agent twice."""
    known = known_for(command, folder, conversation.project, fallbacks=False)
    told = conversation.given("command") if known else set()
    new = [one for one in known if one.id not in told or one.kind == "forbidden"]
    if not new:
        return ""
    about = {"command": _as_logged(command), "by_guard": new[0].kind != "wrong"}
    lessons = [one._asdict() for one in new]
    return telling.tell(conversation, "command", stop_message(new), lessons, **about)


def after_stop(conversation: Conversation, stop: Record, ran: Ran) -> None:
    """Log what the agent ran after a command was stopped."""
    conversation.add("followed", command=_as_logged(ran.command), ok=ran.ok, lesson=stop["ids"][0])


def _as_logged(command: str) -> str:
    from memory_store.redact import redact

    return redact(command)[:MAX_COMMAND_CHARS]


def after_success(conversation: Conversation, ran: Ran) -> None:
    """Silence the wrong commands that this one, which has worked, is the failing form of."""
    known = known_for(ran.command, ran.folder, conversation.project)
    # Behind a pipe, a failure that no rule here knows would look like a pass.
    wrong = [one for one in known if one.kind == "wrong"]
    ids = [one.id for one in wrong if not (one.error and one.error in ran.output)]
    if ids:
        from pathlib import Path

        from crew.learning.commands.keeping import silence

        silence(Path(conversation.project), ids)
