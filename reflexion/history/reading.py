"""Has a model read the passages, batch by batch, and files what it finds as it goes."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from crew.models.roles import Roles
from memory_store.errors import Unavailable
from reflexion.history import finding
from reflexion.history.filing import Filing
from reflexion.history.finding import Finding, Message
from reflexion.history.grouping import Grouping
from reflexion.history.remarks import Passage, counted, described, draft_of
from reflexion.history.sent import Quoted, Sent

MAX_BAD_REPLIES_IN_A_ROW = 3


class Reading:
    def __init__(
        self, project: Path, roles: Roles, filing: Filing, sent: Sent, say: Callable[[str], None]
    ) -> None:
        self._roles = roles
        self._filing = filing
        self._sent = sent
        self._say = say
        self._grouping = Grouping(project, roles, say)
        self._unread: dict[str, Passage] = {}

    def read(self, passages: Sequence[Passage]) -> None:
        """Raises `Unavailable` if any is left unread. What was found until then is filed."""
        self._unread = {passage.digest: passage for passage in passages}
        bad_replies = 0
        for batch in finding.messages_in_batches(passages, self._roles):
            found = finding.findings(batch, self._roles)
            if found is None:
                bad_replies += 1
                if bad_replies == MAX_BAD_REPLIES_IN_A_ROW:
                    break
                continue
            bad_replies = 0
            self._keep(batch, found)
            done = len(passages) - len(self._unread)
            proposals = counted(len(self._filing.proposed), "proposal")
            self._say(f"Read {done:,} of {len(passages):,}. {proposals} so far.")
        if self._unread:
            name = self._roles.model(finding.TASK).name
            unread = described(list(self._unread.values()))
            raise Unavailable(f"{name} gave no usable reply for {unread}. Try a stronger model.")

    def _keep(self, batch: Sequence[Message], found: Sequence[Finding]) -> None:
        quoted: dict[str, list[Quoted]] = {message.digest: [] for message in batch}
        waiting = deque(found)
        try:
            while waiting:
                quoted[waiting[0].digest] += self._file(waiting[0], may_ask=True)
                waiting.popleft()
        finally:  # the batch is paid for, even if the model fails now or the person interrupts
            for one in waiting:
                quoted[one.digest] += self._file(one, may_ask=False)
            self._sent.add(quoted)
        for digest in quoted:
            del self._unread[digest]

    def _file(self, found: Finding, *, may_ask: bool) -> list[Quoted]:
        key = self._grouping.key_for(found.rule, found.quote, may_ask=may_ask)
        if not key:
            return []
        draft = draft_of(found.rule, found.quote, self._unread[found.digest].remarks)
        self._filing.rules([replace(draft, key=key)])
        return [Quoted(key, found.quote)]
