"""The user's personal lessons, which apply in every project and never reach a repository."""

from pathlib import Path

from memory_store.root import personal_root
from memory_store.storage.store import Store


def personal_store() -> Store:
    return Store(Path(personal_root()))


def store_holding(store: Store, id: str) -> Store:
    """Return the personal store if the lesson with this id is there alone, and else `store`."""
    personal = personal_store()
    return personal if personal.find(id) and not store.find(id) else store
