"""Runs a command so that it always ends, children included, and its output is kept."""

import os
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from crew.workspace import processes
from memory_store.environment import user_env
from memory_store.files import write_atomic
from memory_store.logs.shorten import shortened

MAX_OUTPUT_BYTES = 256 << 20  # a command that prints more is a runaway
POLL_SECONDS = 0.02
_PROVIDERS = (
    *("OPENAI", "ANTHROPIC", "CLAUDE", "CODEX", "GEMINI", "GOOGLE", "OPENROUTER", "OLLAMA"),
    *("AZURE", "GROQ", "MISTRAL", "DEEPSEEK", "XAI", "COHERE", "TOGETHER", "TAVILY", "CHROMA"),
    *("HF", "HUGGING", "REFLEXION"),
)
# Lead a batch's commands to its worktree's code, which we and agent programs must never load.
project_variables: dict[str, str] = {}


@dataclass(frozen=True)
class Result:
    status: int | None  # None when it had to be stopped
    output: str  # redacted, shortened if huge, without colours, and with relative paths
    seconds: float
    dropped: tuple[str, ...] = ()  # the files whose change the sandbox did not keep

    @property
    def ok(self) -> bool:
        return self.status == 0


def command_env(*, keys: bool = False) -> dict[str, str]:
    """The user's environment, without provider keys unless the command is an agent of theirs."""
    kept = {k: v for k, v in user_env().items() if keys or not _is_provider_key(k.upper())}
    if not keys:
        kept |= project_variables
    # Bytecode written now would hide a same-size edit made within the same second.
    return kept | {"PYTHONDONTWRITEBYTECODE": "1", "REFLEXION_IN_RUN": "1"}


def _is_provider_key(name: str) -> bool:
    return name.startswith(_PROVIDERS) and name.endswith(("_KEY", "_TOKEN"))


def run_command(
    command: str | Sequence[str],
    folder: Path,
    timeout: float,
    *,
    stdin: str = "",
    env: Mapping[str, str] | None = None,
    log: Path | None = None,
) -> Result:
    """A string goes to the shell; a list does not. `log` gets the output even on Ctrl-C."""
    started = time.monotonic()
    # Files, not pipes: a child that outlives the command would hold a pipe open.
    with (
        tempfile.TemporaryFile() as given,
        tempfile.TemporaryFile() as captured,
        processes.watcher() as watcher,
    ):
        given.write(stdin.encode())
        given.seek(0)
        process = subprocess.Popen(
            command,
            shell=isinstance(command, str),
            cwd=folder,
            env=env or command_env(),
            stdin=given,
            stdout=captured,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        overrun = ""
        try:
            os.write(watcher, f"{process.pid}\n".encode())
            overrun = _wait(process, captured, timeout)
        finally:
            processes.end_session(process.pid)
            process.wait()
            output = _read(captured).replace(f"{folder}{os.sep}", "")
            if overrun:
                output += f"\nError: {overrun}, and was stopped.\n"
            if log:
                write_atomic(log, output)
    return Result(None if overrun else process.returncode, output, time.monotonic() - started)


def _wait(process: subprocess.Popen[bytes], captured: IO[bytes], timeout: float) -> str:
    """Wait until the command ends or passes a limit. Return what it overran, or ""."""
    deadline = time.monotonic() + timeout
    while True:
        with suppress(subprocess.TimeoutExpired):
            process.wait(POLL_SECONDS)
            return ""
        if time.monotonic() > deadline:
            return f"timed out after {timeout:g} seconds"
        if _size(captured) > MAX_OUTPUT_BYTES:
            return f"printed over {MAX_OUTPUT_BYTES >> 20} MiB"


def _read(captured: IO[bytes]) -> str:
    captured.seek(0)
    return shortened(captured.read(_size(captured)))


def _size(file: IO[bytes]) -> int:
    return os.fstat(file.fileno()).st_size
