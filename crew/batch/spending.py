"""The cost cap and the provider's rate limit, which hold for all the tasks of a batch together."""

import time

from crew.batch.ledger import Ledger, Stop
from crew.models.base import Reply
from crew.models.budget import Budget, CapReached
from crew.settings import Settings


class SharedBudget(Budget):
    """The caps on calls, tokens and time remain each task's own."""

    def __init__(self, ledger: Ledger, settings: Settings) -> None:
        super().__init__(settings)
        self._ledger = ledger
        self.is_spent = False

    def take_step(self) -> None:
        self._sit_out_pause()
        try:
            self.require_within_max_cost(None if self.cost is None else self._ledger.known_cost)
        except CapReached as cap:
            self.is_spent = True
            self._ledger.halt(Stop(f"{cap} That cap is for the whole batch."))
            raise
        super().take_step()

    def charge(self, reply: Reply) -> None:
        super().charge(reply)
        self._ledger.add(tokens=reply.usage.total, cost=reply.cost)

    def wait(self, seconds: float) -> None:
        self._ledger.add(paused_until=time.time() + seconds)
        self._sit_out_pause()

    def _sit_out_pause(self) -> None:
        self._ledger.refresh()
        while (seconds := self._ledger.paused_until - time.time()) > 0:
            super().wait(seconds)
            self._ledger.refresh()
