"""`--model cli:NAME`: a coding agent that the user is signed in to stands in for a model.

It answers in an empty folder, with its tools off as far as it allows, so that it edits nothing.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from crew.models.agents import CodingAgent, claude_result, events
from crew.models.base import Profile, Reply, Request
from memory_store.config import UserConfig
from memory_store.errors import ReflexionError, Unavailable

DEFAULT_CONTEXT_TOKENS = 100_000
TYPICAL_CHARS_PER_TOKEN = 4

Schema = dict[str, Any] | None


class CliModel:
    def __init__(self, name: str, config: UserConfig) -> None:
        choice = name.removeprefix("cli:")
        agent_name, _, _ = choice.partition("/")
        if agent_name not in _DIALECTS:
            known = ", ".join(f"cli:{agent}" for agent in _DIALECTS)
            raise ReflexionError(f"Unknown model {name!r}. The agents are {known}.")
        self.name = name
        context_tokens = config.number("context_tokens", DEFAULT_CONTEXT_TOKENS)
        self.profile = Profile(context_tokens, calls_tools=False)
        self._agent = CodingAgent(choice)
        self._dialect = _DIALECTS[agent_name]

    def complete(self, request: Request) -> Reply:
        prompt = "\n\n".join(str(message["content"]) for message in request.messages)
        schema = request.shape.model_json_schema() if request.shape else None
        if schema:
            prompt += f"\n\nReply with only a JSON object of this schema:\n{json.dumps(schema)}"
        with TemporaryDirectory(prefix="reflexion-") as scratch:
            folder = Path(scratch)
            answer_file = folder / "answer"
            args = self._dialect.prepare(folder, schema)
            result = self._agent.run(args, prompt, folder, request.timeout, answer_file)
            if not result.ok:
                raise Unavailable(f"{self._agent.name} did not answer in time.")
            reply = self._dialect.read(answer_file.read_text("utf-8", "replace"))
        if reply.tokens:
            return reply
        # The agent reported no usage. An estimate keeps the cap on tokens in force.
        return Reply(reply.text, (len(prompt) + len(reply.text)) // TYPICAL_CHARS_PER_TOKEN)

    def close(self) -> None:
        """Do nothing: each request's process has ended already."""


@dataclass(frozen=True)
class _Dialect:
    """How to ask one agent a question, and how to read its answer."""

    prepare: Callable[[Path, Schema], list[str]]  # writes any files it needs, and returns the args
    read: Callable[[str], Reply]


def _prepare_claude(folder: Path, schema: Schema) -> list[str]:
    args = ["-p", "--output-format", "json", "--tools", ""]
    args += ["--strict-mcp-config", "--no-session-persistence"]
    if schema:
        args += ["--json-schema", json.dumps(schema)]
    return args


def _read_claude(output: str) -> Reply:
    reply = claude_result(output)
    usage = reply.get("usage") or {}
    tokens = sum(
        count for name, count in usage.items() if name.endswith(("input_tokens", "output_tokens"))
    )
    if fields := reply.get("structured_output"):
        return Reply(json.dumps(fields), tokens)
    return Reply(str(reply.get("result", output)), tokens)


def _prepare_codex(folder: Path, schema: Schema) -> list[str]:
    args = ["exec", "-", "--sandbox", "read-only", "--skip-git-repo-check", "--ephemeral"]
    if schema:
        schema_file = folder / "schema.json"
        schema_file.write_text(json.dumps(schema), encoding="utf-8")
        args += ["--output-schema", str(schema_file)]
    return args


def _read_codex(output: str) -> Reply:
    return Reply(output, tokens=0)


def _prepare_opencode(folder: Path, schema: Schema) -> list[str]:
    (folder / "opencode.json").write_text('{"permission": {"*": "deny"}}', encoding="utf-8")
    return ["run", "--format", "json", "--title", "reflexion"]  # a title saves a model call


def _read_opencode(output: str) -> Reply:
    last_text = ""
    tokens = 0
    for event in events(output):
        part = event.get("part", {})
        if part.get("type") == "text":
            last_text = part["text"]
        usage = part.get("tokens", {})
        tokens += usage.get("input", 0) + usage.get("output", 0)
    return Reply(last_text, tokens)


_DIALECTS = {
    "claude": _Dialect(_prepare_claude, _read_claude),
    "codex": _Dialect(_prepare_codex, _read_codex),
    "opencode": _Dialect(_prepare_opencode, _read_opencode),
}
