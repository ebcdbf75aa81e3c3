"""The user's personal lessons, which apply in every project and never reach a repository."""

from pathlib import Path

from memory_store.errors import ReflexionError
from memory_store.root import personal_root
from memory_store.storage.store import Store

PRIVATE_FOLDER_MODE = 0o700


def personal_folder() -> Path:
    """Return the folder of the personal lessons, creating it so that only the user can enter."""
    folder = Path(personal_root())
    try:
        folder.mkdir(PRIVATE_FOLDER_MODE, parents=True, exist_ok=True)
        if not (folder / ".gitignore").exists():  # some people keep their home folder in git
            folder.chmod(PRIVATE_FOLDER_MODE)
            (folder / ".gitignore").write_text("*\n", encoding="utf-8")
    except OSError as error:
        raise ReflexionError(
            f"Cannot make {folder} for your personal lessons: {error.strerror}. "
            "Set XDG_DATA_HOME to a folder that you can write to."
        ) from None
    return folder


def is_personal(folder: Path) -> bool:
    return folder.resolve() == Path(personal_root()).resolve()


def personal_store() -> Store:
    return Store(Path(personal_root()))


def unreadable(error: Exception) -> str:
    """Return the notice for a personal file that cannot be read."""
    return f"Your personal lessons in {personal_root()} are left out. {error}"


def store_holding(store: Store, id: str) -> Store:
    """Return the personal store if the lesson with this id is there alone, and else `store`."""
    if store.find(id):  # first, so that a damaged personal file is not in the way
        return store
    personal = personal_store()
    try:
        return personal if personal.find(id) else store
    except (ReflexionError, OSError) as error:
        raise ReflexionError(f"The project has no such lesson. {unreadable(error)}") from None
