"""Runs well-known coding agents headless. Each may edit the project, and is allowed no more."""

import json
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from crew.workspace.shell import Result, command_env, run_command
from memory_store.errors import ReflexionError, Unavailable
from memory_store.logs.failure import excerpt
from memory_store.redact import redact

MAX_CAUSE_CHARS = 600
VERSION_TIMEOUT_SECONDS = 60

PRESETS = {
    "opencode": "run --format json",
    "claude": "-p --permission-mode acceptEdits",
    "codex": "exec - --sandbox workspace-write --skip-git-repo-check",
    # --yes-always lets aider open and create files. It never agrees to a shell command.
    "aider": "--yes-always --no-auto-commits --no-dirty-commits --no-suggest-shell-commands "
    "--no-detect-urls --no-gitignore --no-check-update --no-analytics --no-pretty "
    "--no-show-model-warnings --no-show-release-notes",
}

# Followed by a file and a command, this runs the command with its standard output in the file.
_REDIRECT_OUTPUT = ["sh", "-c", 'exec "$@" >"$0"']
_VERSION_2_OR_LATER = re.compile(r"(?<![\d.])(?:[2-9]|\d\d)\.\d+\.\d")
# aider agrees to open every address in an error message. This "browser" does nothing.
_NO_BROWSER = {"BROWSER": "true"}
_AIDER_CACHES = ".aider.tags.cache.v*"
# The lines with which aider ends a request: a provider's error, or the cost of a reply.
_AIDER_OUTCOME = re.compile(r"^(?:(?P<error>litellm\.\w+: .*)|Tokens: .* sent.*)", re.MULTILINE)


def is_preset(executor: str, project: Path) -> bool:
    """Whether the executor names a known agent, as `claude` and `claude/sonnet` do."""
    name, _, model = executor.partition("/")
    if name not in PRESETS:
        return False
    if not model:
        return True
    program, *_ = executor.split()
    return not (project / program).is_file()  # claude/fix.sh may be a script of the project's


class CodingAgent:
    """An installed agent. `choice` is its name, or its name, a slash and one of its models."""

    def __init__(self, choice: str) -> None:
        self.name, _, self._model = choice.partition("/")
        program = shutil.which(self.name)
        if not program:
            raise ReflexionError(f"`{self.name}` is not on PATH. Install it, and sign in to it.")
        self._program = program

    def edit(self, brief: str, project: Path, timeout: float) -> Result:
        """Let the agent work on the project."""
        args = PRESETS[self.name].split()
        if self.name == "codex":
            return self._edit_with_codex(args, brief, project, timeout)
        if self.name == "aider":
            return self._edit_with_aider(args, brief, project, timeout)
        return self.run(args, brief, project, timeout)

    def _edit_with_codex(
        self, args: list[str], brief: str, project: Path, timeout: float
    ) -> Result:
        """Give only its closing message as the output. The rest is a log of its commands."""
        with TemporaryDirectory(prefix="reflexion-") as scratch:
            answer_file = Path(scratch, "answer")
            result = self.run(args, brief, project, timeout, answer_file)
            if not result.ok:
                return result
            return replace(result, output=redact(answer_file.read_text("utf-8", "replace")))

    def _edit_with_aider(
        self, args: list[str], brief: str, project: Path, timeout: float
    ) -> Result:
        """aider reads its task from a file, and would write its history into the project."""
        with TemporaryDirectory(prefix="reflexion-") as scratch, _no_new_aider_cache(project):
            Path(scratch, "brief.md").write_text(brief, encoding="utf-8")
            args += ["--message-file", f"{scratch}/brief.md"]
            args += ["--chat-history-file", f"{scratch}/chat.md"]
            args += ["--input-history-file", f"{scratch}/input"]
            return self.run(args, "", project, timeout)

    def run(
        self,
        args: list[str],
        prompt: str,
        folder: Path,
        timeout: float,
        answer_file: Path | None = None,
    ) -> Result:
        """Run the agent with the prompt as its input. Raise Unavailable if it reports a failure.

        `answer_file` gets the standard output alone, and unredacted.
        """
        command = self._command(args)
        if answer_file:
            command = [*_REDIRECT_OUTPUT, str(answer_file), *command]
        env = command_env(keys=True) | {"PWD": str(folder)}  # OpenCode goes by PWD
        if self.name == "aider":
            env |= _NO_BROWSER
        result = run_command(command, folder, timeout, stdin=prompt, env=env)
        answer = answer_file.read_text("utf-8", "replace") if answer_file else ""
        error = _ERROR_READERS[self.name](answer or result.output)
        if result.status or error:
            cause = error[:MAX_CAUSE_CHARS] or excerpt(result.output + answer, MAX_CAUSE_CHARS)
            raise Unavailable(
                f"{self.name} failed (status {result.status}): {redact(cause).strip()}\n"
                f"Check that `{self.name}` works by itself, and is signed in."
            )
        return result

    def _command(self, args: list[str]) -> list[str]:
        command = [self._program, *args]
        if self.name == "opencode" and _has_background_service(self._program):
            command.append("--standalone")  # or the work would go on where we cannot stop it
        if self._model:
            command += ["--model", self._model]
        return command


def events(output: str) -> Iterator[dict[str, Any]]:
    """Yield the JSON objects that an agent printed, one a line."""
    for line in output.split("\n"):
        if line.startswith("{"):
            with suppress(ValueError):
                yield json.loads(line)


def claude_result(output: str) -> dict[str, Any]:
    """Return the result in Claude Code's JSON output, or {} if there is none.

    With the user's `verbose` setting, the output is a list of all messages, the result among them.
    """
    try:
        printed = json.loads(output)
    except ValueError:
        return {}
    messages = printed if isinstance(printed, list) else [printed]
    results = [one for one in messages if isinstance(one, dict) and one.get("type") == "result"]
    return results[-1] if results else {}


def _opencode_error(output: str) -> str:
    errors = [event for event in events(output) if event.get("type") == "error"]
    return json.dumps(errors[-1].get("error")) if errors else ""


def _claude_error(output: str) -> str:
    result = claude_result(output)
    if not result.get("is_error"):
        return ""
    return json.dumps(result.get("result") or result.get("errors"))


def _aider_error(output: str) -> str:
    """Return the provider's error if the last request ended in one. aider exits 0 all the same."""
    outcomes = list(_AIDER_OUTCOME.finditer(output))
    return (outcomes[-1]["error"] or "") if outcomes else ""


# Each returns the failure that the agent reported in its own way, or "".
_ERROR_READERS: dict[str, Callable[[str], str]] = {
    "opencode": _opencode_error,
    "claude": _claude_error,
    "codex": lambda _: "",  # its exit status tells, and its output holds that of its commands
    "aider": _aider_error,
}


@contextmanager
def _no_new_aider_cache(project: Path) -> Iterator[None]:
    """Remove the cache that aider makes at the repository's root, unless it was there before."""
    repositories = (folder for folder in (project, *project.parents) if (folder / ".git").exists())
    root = next(repositories, project)
    before = set(root.glob(_AIDER_CACHES))
    try:
        yield
    finally:
        for cache_folder in set(root.glob(_AIDER_CACHES)) - before:
            shutil.rmtree(cache_folder, ignore_errors=True)


@cache
def _has_background_service(opencode: str) -> bool:
    result = run_command([opencode, "--version"], Path("/"), VERSION_TIMEOUT_SECONDS)
    return bool(_VERSION_2_OR_LATER.search(result.output))
