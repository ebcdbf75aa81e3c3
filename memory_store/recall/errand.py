"""Work with the team's server, done in the background so that a slow server holds nothing up."""

import time
from collections.abc import Callable
from threading import Thread

from memory_store.errors import ReflexionError

PATIENCE_SECONDS = 3.0  # the most that is waited in all, until the server is quick again
QUICK_SECONDS = 0.5


class Errand:
    """One exchange with the server. It starts at once, and does not keep the process alive."""

    def __init__(self, work: Callable[[], None]) -> None:
        self.error = ""
        self.seconds = 0.0  # how long it took
        self.ended_at = 0.0
        self._thread = Thread(target=self._run, args=[work], daemon=True)
        self._thread.start()

    @property
    def is_done(self) -> bool:
        return not self._thread.is_alive()

    @property
    def went_well(self) -> bool:
        return self.is_done and not self.error and self.seconds < QUICK_SECONDS

    def wait(self, seconds: float | None) -> None:
        self._thread.join(seconds)

    def _run(self, work: Callable[[], None]) -> None:
        started_at = time.monotonic()
        try:
            work()
        except (ReflexionError, OSError) as error:
            self.error = str(error)
        except (AttributeError, LookupError, TypeError, ValueError):
            self.error = "The server at chroma_url does not answer as Chroma does. Check it."
        self.ended_at = time.monotonic()
        self.seconds = self.ended_at - started_at


class Patience:
    """The time that may still be spent on waiting for errands."""

    def __init__(self) -> None:
        self._seconds = PATIENCE_SECONDS

    def wait_for(self, errand: Errand) -> None:
        if not errand.is_done:
            started_at = time.monotonic()
            errand.wait(self._seconds)
            self._seconds = max(0, self._seconds - (time.monotonic() - started_at))
        if errand.went_well:
            self._seconds = PATIENCE_SECONDS
