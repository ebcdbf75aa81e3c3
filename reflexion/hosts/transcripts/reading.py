"""Reads every host's past. A hook starts it in the background, to replay a new wrong command."""

import sys
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path

from crew.history.events import Transcript
from crew.history.past import Past
from reflexion.hosts import HOSTS, module_of


def read_past(project: Path) -> Past:
    past = Past(project)
    with ExitStack() as databases:
        transcripts: list[Transcript] = []
        for reader in (module_of(host, "transcripts") for host in HOSTS):
            transcripts += reader.transcripts(past.places, past.skipped, databases)
        transcripts.sort(key=lambda transcript: transcript.changed, reverse=True)
        for transcript in _with_bar(transcripts):
            past.read(transcript)
    return past


def _with_bar(transcripts: Sequence[Transcript]) -> Iterable[Transcript]:
    if not (transcripts and sys.stderr.isatty()):
        return transcripts
    from rich.console import Console
    from rich.progress import track

    return track(transcripts, "Reading conversations", console=Console(stderr=True), transient=True)


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    read_past(folder).commands.replay_the_inbox(folder)
