"""The command on a real pseudo-terminal, with a person who reads before typing."""

import os
import pty
import select
import subprocess
from contextlib import contextmanager

from memory_store.environment import user_env
from support import REFLEXION

PATIENCE_SECONDS = 120


class Keyboard:
    def __init__(self, descriptor):
        self._descriptor = descriptor
        self._output = b""
        self._read_up_to = 0

    @property
    def shown(self):
        return self._output.decode(errors="replace")

    def type(self, keys):
        os.write(self._descriptor, keys.encode())

    def wait_for(self, text):
        while (at := self.shown.find(text, self._read_up_to)) < 0:
            assert self.read(), f"It ended before {text!r}:\n{self.shown}"
        self._read_up_to = at + len(text)

    def answer(self, question, line):
        self.wait_for(question)
        self.type(f"{line}\n")

    def read(self):
        """Take in more output. Returns false once the command has ended."""
        ready, _, _ = select.select([self._descriptor], [], [], PATIENCE_SECONDS)
        assert ready, f"It hangs after:\n{self.shown}"
        try:
            more = os.read(self._descriptor, 65_536)
        except OSError:  # how Linux reports the end
            return False
        self._output += more
        return bool(more)


@contextmanager
def at_terminal(folder, *words):
    """Yields the keyboard. The command must then end by itself, with status 0."""
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], theirs)
    with subprocess.Popen([REFLEXION, *words], cwd=folder, env=user_env(), **streams) as process:
        os.close(theirs)
        keyboard = Keyboard(ours)
        try:
            yield keyboard
            while keyboard.read():
                pass
            assert process.wait(PATIENCE_SECONDS) == 0, keyboard.shown
        finally:
            process.kill()
            os.close(ours)
