"""The caps on a run's model calls, tokens, cost and time."""

import time

from crew.models.base import Reply, Usage
from crew.settings import Settings
from memory_store.errors import ReflexionError


class CapReached(ReflexionError):
    exit_status = 1


class Budget:
    def __init__(self, settings: Settings) -> None:
        self._caps = settings
        self._deadline = time.monotonic() + settings.max_minutes * 60
        self.steps = 0
        self.usage = Usage()
        self.cost: float | None = 0.0  # in dollars, or None once a call's price was not known

    @property
    def tokens(self) -> int:
        return self.usage.total

    def seconds_left(self) -> float:
        if (left := self._deadline - time.monotonic()) <= 0:
            raise CapReached(f"Stopped at the cap of {self._caps.max_minutes:g} minutes.")
        return left

    def wait(self, seconds: float) -> None:
        """Sleep, unless the time would run out meanwhile."""
        if seconds >= self.seconds_left():
            raise CapReached(
                f"Stopped, as the wait would pass the cap of {self._caps.max_minutes:g} minutes."
            )
        time.sleep(seconds)

    def take_step(self) -> None:
        if self.steps >= self._caps.max_steps:
            raise CapReached(f"Stopped at the cap of {self._caps.max_steps} model calls.")
        # Every call rereads the conversation, which from a cache is nearly free.
        if self.tokens - self.usage.cached >= self._caps.max_tokens:
            raise CapReached(f"Stopped at the cap of {self._caps.max_tokens} tokens.")
        self.require_within_max_cost(self.cost)
        self.steps += 1

    def require_within_max_cost(self, spent: float | None) -> None:
        if (max_cost := self._caps.max_cost) is None:
            return
        if spent is None:
            raise CapReached(
                "Stopped, as max_cost cannot count a call whose cost is not known. "
                "Set input_price and output_price, or remove max_cost."
            )
        if spent >= max_cost:
            raise CapReached(f"Stopped at the cap of ${max_cost:g}.")

    def charge(self, reply: Reply) -> None:
        self.usage += reply.usage
        self.cost = None if self.cost is None or reply.cost is None else self.cost + reply.cost
