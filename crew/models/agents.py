"""Runs well-known coding agents headless. Each may edit the project, and is allowed no more."""

import json
import os
import re
import shutil
import tomllib
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from crew.workspace.shell import Result, command_env, run_command
from memory_store.errors import ReflexionError, Unavailable
from memory_store.git import git_text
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
        self._trust_args: list[str] = []

    def trust_copy(self, original: Path, copy: Path) -> None:
        """Have Codex read the project's settings in the copy, if it would in the original."""
        if self.name == "codex" and _codex_trusts(original):
            root = git_text(copy, "rev-parse", "--show-toplevel") or str(copy)
            trusted = f'{json.dumps(root, ensure_ascii=False)}={{trust_level="trusted"}}'
            self._trust_args = ["-c", f"projects={{{trusted}}}"]

    def edit(
        self, brief: str, folder: Path, timeout: float, env: Mapping[str, str] | None = None
    ) -> Result:
        """Let the agent work on the folder."""
        args = [*PRESETS[self.name].split(), *self._trust_args]
        with TemporaryDirectory(prefix="reflexion-") as scratch:
            if self.name == "aider":
                # It runs none of the project's code, which `env` would let shadow its own modules.
                return self.run([*args, *_aider_files(brief, scratch)], "", folder, timeout)
            # Codex's closing message is its standard output. The rest is a log of its commands.
            answer_file = Path(scratch, "answer") if self.name == "codex" else None
            result = self.run(args, brief, folder, timeout, answer_file, env)
            if not (answer_file and result.ok):
                return result
            return replace(result, output=redact(answer_file.read_text("utf-8", "replace")))

    def run(
        self,
        args: list[str],
        prompt: str,
        folder: Path,
        timeout: float,
        answer_file: Path | None = None,
        env: Mapping[str, str] | None = None,
    ) -> Result:
        """Run the agent with the prompt as its input. Raise Unavailable if it reports a failure.

        `answer_file` gets the standard output alone, and unredacted.
        """
        command = self._command(args)
        if answer_file:
            command = [*_REDIRECT_OUTPUT, str(answer_file), *command]
        env = {**(env or command_env(keys=True)), "PWD": str(folder)}  # OpenCode goes by PWD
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


def _codex_trusts(folder: Path) -> bool:
    """Whether the user's Codex config trusts the folder, or else its repository."""
    config = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex", "config.toml")
    try:
        projects = tomllib.loads(config.read_text(encoding="utf-8")).get("projects", {})
    except (OSError, ValueError):  # Codex reports a broken config itself
        return False
    places = [folder]
    if shared := git_text(folder, "rev-parse", "--git-common-dir"):
        places.append(Path(git_text(folder, "rev-parse", "--show-toplevel")))
        places.append((folder / shared).resolve().parent)
    levels = [projects[str(place)].get("trust_level") for place in places if str(place) in projects]
    return levels[:1] == ["trusted"]


def _aider_files(brief: str, scratch: str) -> list[str]:
    """aider reads its task from a file, and would write its history into the project."""
    Path(scratch, "brief.md").write_text(brief, encoding="utf-8")
    return [
        *("--message-file", f"{scratch}/brief.md"),
        *("--chat-history-file", f"{scratch}/chat.md"),
        *("--input-history-file", f"{scratch}/input"),
    ]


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


@cache
def _has_background_service(opencode: str) -> bool:
    result = run_command([opencode, "--version"], Path("/"), VERSION_TIMEOUT_SECONDS)
    return bool(_VERSION_2_OR_LATER.search(result.output))
