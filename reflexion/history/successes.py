"""When each command last seemed to work, to tell whether a failing form has worked since."""

import os
import re
from typing import NamedTuple

from crew.learning.commands.calls import calls_in
from crew.learning.commands.endings import ran
from crew.learning.commands.forms import Form
from reflexion.hosts.transcripts.events import Command, encodable, ends_of
from reflexion.hosts.transcripts.places import Place

KEPT_OUTPUT_CHARS = 1_000  # enough to tell whether a command behind a pipe has worked


class Moment(NamedTuple):
    at: float
    number: int  # orders the commands of one conversation that have the same time


class _Success(NamedTuple):
    moment: Moment
    output: str


class Successes:
    def __init__(self) -> None:
        self._latest: dict[tuple[str, Place], _Success] = {}

    def add(self, command: Command, moment: Moment) -> None:
        """Note a command whose exit status was 0."""
        known = self._latest.get((command.text, command.place))
        if not known or known.moment < moment:
            output = ends_of(command.output, KEPT_OUTPUT_CHARS)
            self._latest[command.text, command.place] = _Success(moment, output)

    def has_worked(self, form: Form, since: Moment) -> bool:
        program = os.path.basename(form.start[0])
        names_it = re.compile(rf"(?<![\w.-]){re.escape(program)}(?![\w.-])").search
        words = [os.path.basename(word) for word in form.start[1:]]
        for (text, place), success in self._latest.items():
            if program not in text or success.moment <= since or not names_it(text):
                continue
            if all(word in text for word in words) and _worked(form, text, place, success.output):
                return True
        return False


def _worked(form: Form, text: str, place: Place, output: str) -> bool:
    text = encodable(text)
    if not any(map(form.matches, calls_in(text, place.folder, place.root))):
        return False
    return bool(ran(text, place.folder, 0, encodable(output)).ok)
