"""Goes through this project's past conversations once, for their commands and their prompts."""

import sys
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from unicodedata import normalize

from crew.learning.persons_words import persons_words
from memory_store.config import read_mapping
from memory_store.storage.scanning import as_seen
from reflexion.history.commands import CommandFinder
from reflexion.history.remarks import Remark
from reflexion.hosts import HOSTS, module_of
from reflexion.hosts.transcripts.events import (
    MAX_KEPT_CHARS,
    Change,
    Command,
    Prompt,
    Skipped,
    Transcript,
    encodable,
    ends_of,
    where,
)
from reflexion.hosts.transcripts.places import Places

# Every brief that `reflexion run` gives to an outside agent closes so, or did in version 0.1.
BRIEFS_CLOSINGS = (
    "Edit the files in this folder, and do not commit. Change an existing test only",
    "Edit the files in this folder. Do not commit, and do not change existing tests.",
)


class Conversations:
    def __init__(self, project: Path) -> None:
        self.skipped = Skipped()
        self.commands = CommandFinder()
        self._places = Places(project)
        self._closings = [*BRIEFS_CLOSINGS, *_own_closing(project)]
        # A conversation is known by its first event, which a resumed or forked one repeats.
        self._threads: dict[tuple[str, str, float, str], str] = {}
        self._prompts: dict[tuple[float, str, str], Remark] = {}

    @property
    def count(self) -> int:
        return len(self._threads)

    def prompts(self) -> list[Remark]:
        """Return what people wrote, oldest first."""
        return [self._prompts[key] for key in sorted(self._prompts)]

    def read(self) -> None:
        with ExitStack() as databases:
            transcripts: list[Transcript] = []
            for reader in (module_of(host, "transcripts") for host in HOSTS):
                transcripts += reader.transcripts(self._places, self.skipped, databases)
            transcripts.sort(key=lambda transcript: transcript.changed, reverse=True)
            for transcript in _with_bar(transcripts):
                self._read(transcript)

    def _read(self, transcript: Transcript) -> None:
        self.commands.end_series()
        thread = ""
        for event in transcript.events():
            if isinstance(event, Change):
                self.commands.end_series()
                continue
            if not (thread or transcript.of_subagent):
                first = (transcript.host, event.id, event.at, event.text[:MAX_KEPT_CHARS])
                thread = self._threads.setdefault(first, f"conversation {self.count}")
            if isinstance(event, Command):
                self.commands.add(event, transcript.host)
            else:
                self._keep(event, transcript.host, thread)

    def _keep(self, prompt: Prompt, host: str, thread: str) -> None:
        if any(closing in prompt.text for closing in self._closings):
            return
        words = ends_of(persons_words(_as_typed(prompt.text)), MAX_KEPT_CHARS)
        if text := prompt.place.without_root(encodable(words)):
            remark = Remark("conversation", where(host, prompt.at), thread, text)
            self._prompts.setdefault((prompt.at, prompt.id, text), remark)


def _with_bar(transcripts: Sequence[Transcript]) -> Iterable[Transcript]:
    if not (transcripts and sys.stderr.isatty()):
        return transcripts
    from rich.console import Console
    from rich.progress import track

    return track(transcripts, "Reading conversations", console=Console(stderr=True), transient=True)


def _as_typed(prompt: str) -> str:
    """Return the prompt without the unseen differences that pasting brings along."""
    return normalize("NFC", as_seen(prompt).replace("\0", ""))


def _own_closing(project: Path) -> list[str]:
    """Return the closing words that the project has given to briefs in place of ours, if any."""
    brief = read_mapping(project / ".opencode" / "tasks.yaml").get("brief")
    if not isinstance(brief, dict):
        return []
    closing = brief.get("expected_output") or brief.get("expected-output") or ""
    return list(filter(None, [str(closing).strip()]))
