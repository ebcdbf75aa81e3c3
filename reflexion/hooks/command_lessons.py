"""The slow and rare half of `wrong_commands`: it writes to the inbox and the lessons."""

import time
from collections.abc import Sequence
from pathlib import Path

from crew.learning.commands import keeping
from crew.learning.commands.endings import Ran
from crew.learning.commands.series import wrong_commands
from memory_store.logs.failure import excerpt
from memory_store.redact import redact
from memory_store.storage.store import Store
from reflexion.hooks.conversation import Conversation
from reflexion.hooks.host_names import HOST_NAMES

OUTPUT_CHARS = 8_000


def without_secrets(ran: Ran) -> Ran:
    return ran._replace(
        command=redact(ran.command), output=redact(excerpt(ran.output, OUTPUT_CHARS))
    )


def propose(conversation: Conversation, series: Sequence[Ran]) -> bool:
    """File what the last command of the series has replaced. Returns whether it replaced any."""
    where = f"{HOST_NAMES[conversation.host]}, {time.strftime('%F')}"
    found = wrong_commands(series, conversation.project)
    drafts = [keeping.proposal_of(wrong, where) for wrong in found]
    for proposal in keeping.propose(Path(conversation.project), drafts):
        conversation.add("proposed", proposal=proposal.id, rule=proposal.rule)
    return bool(found)


def retire(conversation: Conversation, ids: list[str]) -> None:
    project = Path(conversation.project)
    retired = keeping.retire(project, ids, conversation.run)
    store = Store(project)
    if any(store.find(id) for id in retired):
        import logging

        from crew.writer.promote import refresh_docs

        logging.disable()  # a hook says nothing of settings that await consent
        refresh_docs(store)
