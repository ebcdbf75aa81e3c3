"""What is known about a project: its lessons, and the search over them. Needs no chat model.

The public names load on first use, since every hook imports this package.
"""

TYPE_CHECKING = False  # importing typing would slow every hook
if TYPE_CHECKING:
    from memory_store.errors import ReflexionError, Unavailable
    from memory_store.lesson import Lesson
    from memory_store.memory import Memory
    from memory_store.recall.ranking import Hit

STATUS_WORDS = {"proven": "trusted", "graduated": "binding"}  # as people read these two
_HOMES = {
    "Hit": "recall.ranking",
    "Lesson": "lesson",
    "Memory": "memory",
    "ReflexionError": "errors",
    "Unavailable": "errors",
}
__all__ = ["Hit", "Lesson", "Memory", "ReflexionError", "Unavailable"]


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
