"""Shared lessons that do not hold on this machine. The team's files do not hear of it."""

from pathlib import Path

from memory_store.storage.local_state import SILENCED, LocalState

_APPROVED_HERE = ""  # in place of a reason


def reasons(project: Path) -> dict[str, str]:
    """Return why each silenced lesson is, by its id."""
    return {id: reason for id, reason in LocalState(project).read(SILENCED).items() if reason}


def silence(project: Path, id: str, reason: str) -> bool:
    """Returns whether it is silenced now. It is not, if a person has overruled that before."""
    return bool(LocalState(project).change(SILENCED, lambda known: known.setdefault(id, reason)))


def end(project: Path, id: str, *, for_good: bool) -> bool:
    """Have agents get the lesson again. Returns whether it was silenced."""
    if id not in reasons(project):
        return False
    if for_good:
        LocalState(project).change(SILENCED, lambda known: known.update({id: _APPROVED_HERE}))
    else:
        LocalState(project).change(SILENCED, lambda known: known.pop(id, None))
    return True
