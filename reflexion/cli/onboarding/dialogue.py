"""What `reflexion init` says and asks, at a terminal or through pipes."""

import sys

from reflexion.cli.output import is_attended, note, printable


class Dialogue:
    def __init__(self, *, yes: bool, json: bool) -> None:
        self.yes = yes
        self.json = json
        self.ended = False  # standard input has run out, so every further answer is no

    @property
    def attended(self) -> bool:
        """Whether a person at a terminal gives each answer."""
        return not self.yes and is_attended()

    def say(self, text: str) -> None:
        """Print at once. Under --json standard output is kept for the document."""
        print(printable(text), file=sys.stderr if self.json else sys.stdout, flush=True)

    def agrees(self, question: str) -> bool:
        """Ask for a yes. Each question takes one line of standard input, terminal or not."""
        if self.yes:
            return True
        if self.ended:
            return False
        print(f"{printable(question)} [y/N] ", end="", file=sys.stderr, flush=True)
        line = sys.stdin.readline() if sys.stdin else ""
        self.ended = not line
        agreed = line.strip().lower() in ("y", "yes")
        if self.ended:
            note("\nThe input has ended, so nothing more is changed. --yes agrees to everything.")
        elif not self.attended:  # nothing has echoed the answer
            note("yes" if agreed else "no")
        return agreed

    def chooses(self, question: str) -> str:
        """Return the letter that a person at a terminal gives, or ""."""
        if self.ended or not self.attended:
            return ""
        print(f"{question} ", end="", file=sys.stderr, flush=True)
        return sys.stdin.readline().strip().lower()[:1]
