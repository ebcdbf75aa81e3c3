"""The commands that seemed to work, on which a wrong command is replayed."""

import os
import re

from crew.history.events import Command, encodable, ends_of
from crew.history.places import Place
from crew.learning.commands.calls import calls_in
from crew.learning.commands.endings import ran
from crew.learning.commands.forms import Form

KEPT_OUTPUT_CHARS = 1_000  # enough to tell whether a command behind a pipe has worked


class Successes:
    def __init__(self) -> None:
        self._outputs: dict[tuple[str, Place], str] = {}

    def add(self, command: Command) -> None:
        """Note a command whose exit status was 0."""
        self._outputs[command.text, command.place] = ends_of(command.output, KEPT_OUTPUT_CHARS)

    def has_worked(self, form: Form, error: str = "") -> bool:
        """Whether the form has ever worked. Behind a pipe, only its `error` may show a failure."""
        program = os.path.basename(form.start[0])
        names_it = re.compile(rf"(?<![\w.-]){re.escape(program)}(?![\w.-])").search
        words = [os.path.basename(word) for word in form.start[1:]]
        for (text, place), output in self._outputs.items():
            if program not in text or not names_it(text) or (error and error in output):
                continue
            if all(word in text for word in words) and _worked(form, text, place, output):
                return True
        return False


def _worked(form: Form, text: str, place: Place, output: str) -> bool:
    text = encodable(text)
    if not any(map(form.matches, calls_in(text, place.folder, place.root))):
        return False
    return bool(ran(text, place.folder, 0, encodable(output)).ok)
