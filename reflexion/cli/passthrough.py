"""Runs a command with its input, output, signals and exit status passed through."""

import os
import selectors
import signal
import subprocess
import sys
import time
from typing import BinaryIO, NamedTuple, TextIO

from memory_store.environment import user_env
from reflexion.cli.output import discard, note

KEPT_BYTES = 8_000_000  # of a longer log, the start and the end
CHUNK_BYTES = 1 << 20
POLL_SECONDS = 0.05
LINGER_SECONDS = 0.5

# Exit statuses, as a shell gives them.
CANNOT_RUN = 126
NOT_FOUND = 127
KILLED = 128  # plus the signal's number


class Ended(NamedTuple):
    status: int
    output: str  # a copy of both streams


def run_through(command: list[str], folder: str, out: TextIO) -> Ended:
    """Run `command` in `folder`, with its standard output going to `out`."""
    try:
        process = subprocess.Popen(
            command, cwd=folder, env=user_env(), stdout=subprocess.PIPE, stderr=subprocess.PIPE
        )
    except OSError as error:
        message = f"reflexion: {command[0]}: {error.strerror}"
        note(message)
        return Ended(NOT_FOUND if isinstance(error, FileNotFoundError) else CANNOT_RUN, message)

    def forward(number: int, _: object) -> None:
        if number != signal.SIGINT or not sys.stderr.isatty():  # a terminal sends it to both
            process.send_signal(number)

    stops = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    old_handlers = {number: signal.signal(number, forward) for number in stops}
    with process:
        kept = _copy_output(process, out)
    for number, handler in old_handlers.items():
        signal.signal(number, handler)
    status = process.returncode
    if status < 0:
        status = KILLED + abs(status)
    return Ended(status, kept.decode(errors="replace"))


def _copy_output(process: "subprocess.Popen[bytes]", out: TextIO) -> bytearray:
    """Pass both streams on as they arrive, and return a copy."""
    kept = bytearray()
    deadline = float("inf")
    with selectors.DefaultSelector() as pipes:
        for pipe, target in ((process.stdout, out), (process.stderr, sys.stderr)):
            if pipe:
                pipes.register(pipe, selectors.EVENT_READ, data=target.buffer)
        while pipes.get_map() and time.monotonic() < deadline:
            # A child that the command leaves running may hold the pipes open for ever.
            if process.poll() is not None:
                deadline = min(deadline, time.monotonic() + LINGER_SECONDS)
            for ready, _ in pipes.select(POLL_SECONDS):
                chunk = os.read(ready.fd, CHUNK_BYTES)
                if not chunk:
                    pipes.unregister(ready.fileobj)
                _write(ready.data, chunk)
                kept += chunk
                if len(kept) > KEPT_BYTES:
                    del kept[KEPT_BYTES // 4 : KEPT_BYTES // 2]
    return kept


def _write(target: BinaryIO, chunk: bytes) -> None:
    try:
        target.write(chunk)
        target.flush()
    except BrokenPipeError:  # piped into `head`: the build's status still counts
        discard(target)
