"""The slow half of the hooks: a snapshot at each build, and what follows from two snapshots.

A hook starts this in the background. The MCP server calls it too, and so waits for its results.
"""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from crew.workspace.caches import sweep
from crew.workspace.snapshots import snapshot_store, store_lock
from memory_store.environment import private_env
from memory_store.errors import ReflexionError
from reflexion.hosts.hooks.conversation import Conversation
from reflexion.hosts.hooks.snapshots import take_snapshots

DEADLINE_SECONDS = 900


@contextmanager
def settled(conversation: Conversation) -> Iterator[None]:
    """Catch up with the conversation's builds, and keep every other process from doing so."""
    with store_lock(snapshot_store(Path(conversation.project), of_conversations=True)):
        conversation.reload()
        due = conversation.awaiting_verdict()
        fixes = [green for green in due if green["closes"]]
        take_snapshots(conversation, [*conversation.all("red"), *fixes])
        may_have_missed = bool(conversation.all("red") and conversation.lessons_given())
        if due or may_have_missed or conversation.all("reflection"):
            from reflexion.hosts.hooks import prove_pass  # after the snapshot, which must be prompt

            prove_pass.refute(conversation)
            for green in due:
                prove_pass.conclude(conversation, conversation.build(green["id"]))
            if may_have_missed:
                prove_pass.note_misses(conversation)
        yield


def main(project: str, name: str) -> None:
    signal.alarm(DEADLINE_SECONDS)
    conversation = Conversation(project, name)
    try:
        with private_env(), settled(conversation):
            sweep()
    except (ReflexionError, OSError) as error:
        if Path(conversation.path).exists():
            conversation.add("trouble", on="the proof", text=str(error))


if __name__ == "__main__":
    main(*sys.argv[1:])
