"""The gate in a conversation: it notes where a turn starts, and whether a stop has work for it."""

from __future__ import annotations

from memory_store.logs.digest import digest
from reflexion.hosts.hooks import duties
from reflexion.hosts.hooks.turn import Turn

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from reflexion.hosts.hooks.conversation import Conversation, Record


def at_prompt(conversation: Conversation) -> Callable[[], None]:
    """Return what begins the turn, once git has answered."""
    if not duties.may_have_duties(conversation.project):
        return lambda: None
    turn = Turn(conversation.project, conversation.name)
    state = turn.state()

    def begin() -> None:
        try:
            turn.begin(state())
        except OSError as error:
            conversation.tell_the_person_once(
                f"The gate cannot follow this work: {error.strerror}."
            )

    return begin


def before_tool(conversation: Conversation) -> None:
    """Begin a turn in a checkout that the agent has entered since the prompt."""
    names = (conversation.parent, conversation.name)
    if not any(Turn(conversation.project, name).has_begun for name in names):
        at_prompt(conversation)()


def after_pass(conversation: Conversation, command: str) -> None:
    """Note that the agent has run a check itself, so that a stop on this tree skips it."""
    turn = Turn(conversation.project, conversation.parent)
    if turn.has_begun:
        start = turn.load()
        passed = start.get("passed", {}) | {command: digest(str(turn.state()()))}
        turn.save(start | {"passed": passed})


def at_stop(conversation: Conversation, payload: Record) -> str:
    """A subagent has a turn only in a checkout of its own. Elsewhere its parent's stop sees all."""
    turn = Turn(conversation.project, conversation.name)
    if not turn.has_begun:
        return ""
    state = turn.state()
    start, to_do = turn.load(), duties.duties(conversation.project)
    now = state()
    commit, files = turn.changed(start, now)
    if start.get("seen") == digest(str(now)) and not start.get("findings"):
        return ""
    if not (duties.concern(to_do, files) or start.get("findings")):
        return ""
    from reflexion.hosts.hooks.gating import Stop

    may_speak = not (start.get("has_spoken") or payload.get("stop_hook_active"))
    stop = Stop(conversation, turn, to_do, tree=digest(str(now)))
    return stop.judge(commit, files, may_speak=may_speak)
