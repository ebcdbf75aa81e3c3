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
from crew.models.base import USUAL_CONTEXT, Profile, Reply, Request, Usage
from memory_store.config import UserConfig
from memory_store.errors import ReflexionError, Unavailable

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
        context_tokens = config.number("context_tokens", USUAL_CONTEXT)
        self.profile = Profile(context_tokens, calls_tools=False, prompt_tokens=context_tokens)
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
        if reply.usage.total:
            return reply
        # The agent reported no usage. An estimate keeps the cap on tokens in force.
        sent, received = (len(text) // TYPICAL_CHARS_PER_TOKEN for text in (prompt, reply.text))
        return Reply(reply.text, Usage(input=sent, output=received))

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
    counts = reply.get("usage") or {}
    usage = Usage(
        input=sum(count for name, count in counts.items() if name.endswith("input_tokens")),
        cached=counts.get("cache_read_input_tokens", 0),
        output=counts.get("output_tokens", 0),
    )
    fields = reply.get("structured_output")
    text = json.dumps(fields) if fields else str(reply.get("result", output))
    return Reply(text, usage)


def _prepare_codex(folder: Path, schema: Schema) -> list[str]:
    args = ["exec", "-", "--sandbox", "read-only", "--skip-git-repo-check", "--ephemeral"]
    if schema:
        schema_file = folder / "schema.json"
        strict = json.loads(json.dumps(schema), object_hook=_without_refused_enum)
        schema_file.write_text(json.dumps(strict), encoding="utf-8")
        args += ["--output-schema", str(schema_file)]
    return args


def _without_refused_enum(part: dict[str, Any]) -> dict[str, Any]:
    """OpenAI's strict mode refuses a choice that needs an escape, as log lines often do."""
    if "\\" in json.dumps(part.get("enum"), ensure_ascii=False):
        del part["enum"]
    return part


def _read_codex(output: str) -> Reply:
    return Reply(output, Usage())


def _prepare_opencode(folder: Path, schema: Schema) -> list[str]:
    (folder / "opencode.json").write_text('{"permission": {"*": "deny"}}', encoding="utf-8")
    return ["run", "--format", "json", "--title", "reflexion"]  # a title saves a model call


def _read_opencode(output: str) -> Reply:
    last_text = ""
    usage = Usage()
    for event in events(output):
        part = event.get("part", {})
        if part.get("type") == "text":
            last_text = part["text"]
        tokens = part.get("tokens", {})
        usage += Usage(input=tokens.get("input", 0), output=tokens.get("output", 0))
    return Reply(last_text, usage)


_DIALECTS = {
    "claude": _Dialect(_prepare_claude, _read_claude),
    "codex": _Dialect(_prepare_codex, _read_codex),
    "opencode": _Dialect(_prepare_opencode, _read_opencode),
}
