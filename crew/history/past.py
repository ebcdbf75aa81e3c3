"""Goes through this project's past conversations once, for their commands and people's words."""

from pathlib import Path
from unicodedata import normalize

from crew.history.builds import BuildFinder
from crew.history.commands import CommandFinder
from crew.history.events import (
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
from crew.history.places import Places
from crew.history.remarks import Remark
from crew.learning.persons_words import persons_words
from memory_store.config import read_mapping
from memory_store.logs.digest import digest
from memory_store.storage.scanning import as_seen

# Every brief that `reflexion run` gives to an outside agent closes so, or did in version 0.1.
BRIEFS_CLOSINGS = (
    "Edit the files in this folder, and do not commit. Change an existing test only",
    "Edit the files in this folder. Do not commit, and do not change existing tests.",
)


class Past:
    """Is given each transcript, the newest first."""

    def __init__(self, project: Path) -> None:
        self.skipped = Skipped()
        self.places = Places(project)
        self.commands = CommandFinder()
        self.builds = BuildFinder(project)
        self.conversations: set[str] = set()
        self._closings = [*BRIEFS_CLOSINGS, *_own_closing(project)]
        self._remarks: dict[tuple[float, str, str], Remark] = {}

    def remarks(self) -> list[Remark]:
        """Return what people wrote, oldest first."""
        return [self._remarks[key] for key in sorted(self._remarks)]

    def read(self, transcript: Transcript) -> None:
        thread = ""
        for event in transcript.events():
            if isinstance(event, Change):
                self.commands.end_series()
                self.builds.add_edit(event)
                continue
            thread = thread or self._thread_from(event, transcript)
            if isinstance(event, Command):
                self.commands.add(event, transcript.host)
                self.builds.add(event)
            else:
                self._keep(event, transcript.host, thread)
        self.commands.end_series()
        self.builds.end_conversation(transcript.host, thread)

    def _thread_from(self, first: Prompt | Command, transcript: Transcript) -> str:
        """Name a conversation by its first event, which a resumed or forked one repeats."""
        if isinstance(first, Prompt) and first.kind == "note":
            return digest(f"{transcript.host} {first.id}")
        if transcript.of_subagent:
            return ""
        thread = digest(encodable(f"{transcript.host} {first.id} {first.at} {first.text}"))
        self.conversations.add(thread)
        return thread

    def _keep(self, prompt: Prompt, host: str, thread: str) -> None:
        if any(closing in prompt.text for closing in self._closings):
            return
        words = ends_of(persons_words(_as_typed(prompt.text)), MAX_KEPT_CHARS)
        text = prompt.place.without_root(encodable(words))
        place = f"{host}'s memory, {prompt.id}" if prompt.kind == "note" else where(host, prompt.at)
        if text and thread:
            remark = Remark("conversation", place, thread, text, at=prompt.at, kind=prompt.kind)
            self._remarks.setdefault((prompt.at, prompt.id, text), remark)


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
