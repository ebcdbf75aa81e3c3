"""Shows a run's events as they happen, on standard error. Plain lines when it is not a terminal."""

import sys
from typing import TYPE_CHECKING

from rich.console import Console
from rich.syntax import Syntax
from rich.text import Text

from crew import events
from memory_store.errors import ReflexionError
from memory_store.redact import redact
from reflexion.cli.event_lines import lines_of
from reflexion.cli.output import is_attended, printable

if TYPE_CHECKING:
    from crew.run.options import Decision

LABEL_WIDTH = 10
_INDENT = " " * (LABEL_WIDTH + 1)


class Terminal:
    """A listener for events, which can also ask the person."""

    def __init__(self) -> None:
        self._console = Console(stderr=True, highlight=False, soft_wrap=True)
        self._spinner = self._console.status("")
        self.confined = False  # whether the run has a sandbox

    def __call__(self, event: events.Event) -> None:
        self._spinner.stop()
        if isinstance(event, events.Started):
            self.confined = bool(event.sandbox)
        for label, style, text in lines_of(event):
            body = printable(redact(text)).replace("\n", f"\n{_INDENT}")
            self._console.print(Text.assemble((f"{label:>{LABEL_WIDTH}} ", f"bold {style}"), body))
        if isinstance(event, events.Asking) and self._console.is_terminal:
            self._spinner.update(Text(f"{event.role} is working"))
            self._spinner.start()

    def close(self) -> None:
        self._spinner.stop()

    def confirm(self, question: str) -> bool:
        """Ask for a yes. When nobody is there to answer it is no, without waiting."""
        return self._ask(f"{question} [y/N]").lower() in ("y", "yes")

    def agree_to_no_sandbox(self, error: ReflexionError) -> None:
        """Raise the error, which says why there is none, unless the person will go without."""
        if not is_attended():
            raise error
        self._console.print(Text(printable(str(error))))
        if not self.confirm("Go on without a sandbox?"):
            raise ReflexionError("Stopped, since there is no sandbox.")

    def decide(self, decision: "Decision", diff: str) -> str:
        """Show the work and what it needs. Returns the person's answer, or "" if there is none."""
        if not is_attended():
            return ""
        self._spinner.stop()
        if diff:
            self._console.print(Syntax(printable(redact(diff)), "diff", theme="ansi_dark"))
        self._console.print(Text(printable(redact(decision.needs)), "bold"))
        if not decision.allowances:
            return self._ask("Your answer (or Enter to stop here):")
        answer = self._ask("y keeps it, n stops here, or tell the agent what to do:")
        return "" if answer.lower() in ("n", "no") else answer

    def _ask(self, question: str) -> str:
        self._spinner.stop()
        if not is_attended():
            return ""
        print(f"{printable(question)} ", end="", file=sys.stderr, flush=True)
        return sys.stdin.readline().strip()
