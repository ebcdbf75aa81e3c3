"""Gemini's generateContent API, at Google AI Studio or at Vertex."""

from functools import cached_property
from itertools import groupby

import httpx2
from google.genai import Client, errors, types

from crew.models.base import Message, Reply, Request, Usage
from crew.models.hosted import wire
from crew.models.hosted.failures import ServerError
from crew.models.hosted.wire import Json, count
from crew.models.routes import vertex_project

_CUT_OFF = ("MAX_TOKENS", "CONTINUATION")
_GARBLED = (
    "MALFORMED_FUNCTION_CALL",
    "MALFORMED_RESPONSE",
    "TOO_MANY_TOOL_CALLS",
    "UNEXPECTED_TOOL_CALL",
)


class Gemini(wire.Wire):
    key_header, key_scheme = "x-goog-api-key", ""

    @cached_property
    def client(self) -> Client:
        at_vertex = self.route.prefix == "vertex"
        options = types.HttpOptions(
            base_url=self.route.address.removesuffix("/v1beta").removesuffix("/v1") or None,
            api_version="v1" if at_vertex else "v1beta",
            timeout=wire.SILENCE_SECONDS * 1000,
            httpx_client=self.http,
            # It is never used, and the SDK's own would fail on a proxy that this call bypasses.
            httpx_async_client=httpx2.AsyncClient(trust_env=False),
        )
        if at_vertex:
            project, location = vertex_project()
            return Client(vertexai=True, project=project, location=location, http_options=options)
        return Client(vertexai=False, api_key=wire.NO_KEY, http_options=options)

    def ask(self, request: Request) -> Reply:
        contents = [
            types.Content(
                role="model" if by_model else "user",
                parts=[part for message in run for part in _parts(message)],
            )
            for by_model, run in wire.turns(request.messages)
        ]
        stream = self.client.models.generate_content_stream(
            model=self.route.model, contents=contents, config=self._config(request)
        )
        try:
            return _reply(wire.joined(chunk.model_dump(exclude_none=True) for chunk in stream))
        except errors.APIError as failure:
            raise ServerError.inside_success(failure.details.get("error")) from None

    def _config(self, request: Request) -> types.GenerateContentConfig:
        config: Json = {
            "system_instruction": wire.system_text(request.messages),
            "automatic_function_calling": {"disable": True},
        }
        if request.tools:
            functions = [
                {
                    "name": tool.name,
                    "description": tool.description,
                    "parameters_json_schema": tool.parameters,
                }
                for tool in request.tools
            ]
            config["tools"] = [{"function_declarations": functions}]
        if request.shape:
            config["response_mime_type"] = "application/json"
            config["response_json_schema"] = request.shape.model_json_schema()
        if self.effort:
            config["thinking_config"] = {"thinking_level": self.effort}
        return types.GenerateContentConfig(**config)


def _parts(message: Message) -> list[types.Part]:
    if message.get("native"):
        return [types.Part(**part) for part in message["native"]]
    if message["role"] != "tool":
        return [types.Part(text=message["content"])]
    call, output = message["call"], {"output": message["content"]}
    result = types.FunctionResponse(id=call.id or None, name=call.name, response=output)
    return [types.Part(function_response=result)]


def _reply(answer: Json) -> Reply:
    usage = _usage(answer.get("usage_metadata"))
    if blocked := answer.get("prompt_feedback", {}).get("block_reason"):
        return Reply("", usage, declined=blocked.value)
    candidate = wire.joined(answer["candidates"])
    parts = _without_breaks(candidate.get("content", {}).get("parts", []))
    text = "".join(part.get("text", "") for part in parts if not part.get("thought"))
    finish = candidate["finish_reason"].value
    if finish in _CUT_OFF:
        return Reply(text, usage, cut_off=True)
    if finish in _GARBLED:
        return Reply("", usage, garbled=True)
    if finish != "STOP":
        return Reply(text, usage, declined=finish)
    made = [part["function_call"] for part in parts if "function_call" in part]
    calls = [wire.call_of(call.get("id"), call["name"], call.get("args")) for call in made]
    return Reply(text, usage, calls, native=parts if text or calls else None)


def _without_breaks(streamed: list[Json]) -> list[Json]:
    """Join the parts that hold only text. A stream's last may be empty, which is refused later."""
    parts: list[Json] = []
    for is_text, run in groupby(streamed, lambda part: set(part) == {"text"}):
        same = list(run)
        parts += [wire.joined(same)] if is_text else same
    return [part for part in parts if any(part.values())]


def _usage(usage: Json | None) -> Usage:
    return Usage(
        input=count(usage, "prompt_token_count"),
        cached=count(usage, "cached_content_token_count"),
        output=count(usage, "candidates_token_count") + count(usage, "thoughts_token_count"),
    )
