"""Logs a conversation's commands, and files the wrong ones in the inbox."""

import time
from collections.abc import Sequence
from pathlib import Path

from crew.learning.commands import keeping
from crew.learning.commands.endings import Ran
from crew.learning.commands.series import portable, wrong_commands
from memory_store.logs.shorten import redacted_excerpt
from memory_store.redact import redact
from memory_store.service.hook_queries import COMMAND_CHARS, LOG_CHARS
from reflexion.hosts import HOST_NAMES
from reflexion.hosts.hooks.conversation import Conversation
from reflexion.hosts.hooks.processes import start_module


def without_secrets(ran: Ran) -> Ran:
    return ran._replace(command=redact(ran.command), output=redacted_excerpt(ran.output, LOG_CHARS))


def note_command(conversation: Conversation, ran: Ran) -> None:
    """Log a command that is neither a failure nor a red build, for the series that it is in."""
    command = ran.command[:COMMAND_CHARS]
    conversation.add(
        "ran", command=command, folder=ran.folder, status=ran.status, log="", ok=ran.ok
    )


def propose(conversation: Conversation, series: Sequence[Ran]) -> bool:
    """File what the last command of the series has replaced. Returns whether it replaced any."""
    where = f"{HOST_NAMES[conversation.host]}, {time.strftime('%F')}"
    found = wrong_commands(series, conversation.project)
    if failed := {wrong.failed for wrong in found}:
        reds, project = conversation.all("red"), conversation.project
        closes = [red["id"] for red in reds if portable(red["command"], project) in failed]
        conversation.add("corrected", command=found[0].worked[:COMMAND_CHARS], closes=closes)
    drafts = [keeping.proposal_of(wrong, where) for wrong in found]
    filed = keeping.propose(Path(conversation.project), drafts)
    for proposal in filed:
        conversation.add("proposed", proposal=proposal.id, rule=proposal.rule)
    if filed:  # it is dropped if the past shows that its failing form works
        start_module("reflexion.hosts.transcripts.reading", conversation.project)
    return bool(found)
