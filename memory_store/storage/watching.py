"""Notices changes to the lesson files early. Every query still checks the files for itself."""

from collections.abc import Generator
from contextlib import suppress
from pathlib import Path
from threading import Event

from watchdog import events
from watchdog.observers import Observer

from memory_store.root import MEMORY_DIR

QUIET_SECONDS = 0.05  # a checkout or an editor's save is a burst of events
LOOK_SECONDS = 2.0
_WRITES: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileDeletedEvent,
    events.FileModifiedEvent,
    events.FileMovedEvent,
]


class _Alarm(events.FileSystemEventHandler):
    def __init__(self, wake: Event) -> None:
        self.wake = wake

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        self.wake.set()


def wakeups(project: Path) -> Generator[None, None, None]:
    """Yield at once, after each write in the memory folder, and every two seconds besides."""
    folder = project / MEMORY_DIR
    wake = Event()
    watched_version = None
    observer = Observer()
    observer.start()
    try:
        while True:
            # A watch dies silently with its folder, which a branch switch can delete. Where the
            # system has no watch left to give, the timer does the work.
            with suppress(OSError):
                found = folder.stat()
                version = (found.st_ino, found.st_ctime_ns)
                if version != watched_version:
                    watched_version = version
                    observer.unschedule_all()
                    observer.schedule(_Alarm(wake), str(folder), event_filter=_WRITES)
            yield
            wake.wait(LOOK_SECONDS)
            while wake.is_set():  # until the burst is over
                wake.clear()
                wake.wait(QUIET_SECONDS)
    finally:
        observer.stop()
        observer.join()
