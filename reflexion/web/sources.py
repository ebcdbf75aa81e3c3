"""The runs and conversations that a lesson or a proposal came from, if their logs are here."""

from contextlib import suppress
from pathlib import Path

from crew import event_log
from crew.journal import run_folders, run_id
from memory_store.storage.inbox import Proposal
from reflexion.hosts.hooks.conversation import Conversation, names

_PROPOSED = (b'{"kind": "proposed"',)  # how the line starts that files a wrong command


def logs_named(project: Path, ids: set[str]) -> dict[str, str]:
    """Return "run" or "conversation" for each of these ids that has a log on this machine."""
    kinds = {run_id(folder): "run" for folder in run_folders(project)}
    kinds |= {log.run: "conversation" for log in _conversations(project)}
    return {id: kind for id, kind in kinds.items() if id in ids}


def logs_behind(project: Path, proposal: Proposal) -> dict[str, str]:
    """As `logs_named`, for the logs that its evidence names, and those that tell of filing it."""
    ids = {word for sighting in proposal.evidence for word in sighting.where.split()}
    if proposal.source == "command":
        ids.update(log.run for log in _conversations(project) if _has_filed(log, proposal))
    return logs_named(project, ids)


def _conversations(project: Path) -> list[Conversation]:
    return [Conversation(str(project), name) for name in names(str(project))]


def _has_filed(log: Conversation, proposal: Proposal) -> bool:
    with suppress(FileNotFoundError):  # a hook may just have removed it, as too old
        return any(one["proposal"] == proposal.id for one in event_log.read(log.path, _PROPOSED))
    return False
