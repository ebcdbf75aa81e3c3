"""Anthropic's Messages API, with prompt caching. Bedrock and Vertex serve it too."""

from functools import cached_property
from urllib.parse import parse_qsl

from anthropic import Anthropic, AnthropicBedrock, AnthropicVertex, APIStatusError, transform_schema

from crew.models.base import Message, Reply, Request, Usage
from crew.models.hosted import wire
from crew.models.hosted.failures import ServerError
from crew.models.hosted.wire import Json, count
from crew.models.routes import vertex_project

MAX_OUTPUT_TOKENS = 32_000
# A mark finds a cached prefix only within 20 blocks, so the last request's mark is set again.
MARKED_TURNS = 2
_CUT_OFF = ("max_tokens", "model_context_window_exceeded")


class Messages(wire.Wire):
    key_header, key_scheme = "x-api-key", ""

    @cached_property
    def client(self) -> Anthropic | AnthropicBedrock | AnthropicVertex:
        address = self.route.address
        options: Json = {"http_client": self.http, "max_retries": 0, "open_telemetry": False}
        if self.route.prefix == "bedrock":
            query = dict(parse_qsl(self.route.query))  # AWS's signature must cover it
            return AnthropicBedrock(base_url=address or None, default_query=query, **options)
        if self.route.prefix == "vertex":
            project, location = vertex_project()
            return AnthropicVertex(
                base_url=address or None, project_id=project, region=location, **options
            )
        return Anthropic(base_url=address.removesuffix("/v1"), api_key=wire.NO_KEY, **options)

    def ask(self, request: Request) -> Reply:
        with self.client.messages.stream(**self._body(request), timeout=wire.TIMEOUT) as stream:
            if not wire.is_streamed(stream.response):
                return _reply(wire.chunks_in(stream.response)[0])
            try:
                message = stream.get_final_message().to_dict(warnings=False)
            except APIStatusError as failure:
                error = failure.body.get("error") if isinstance(failure.body, dict) else None
                raise ServerError.inside_success(error) from None
        return _reply(wire.whole_characters(message))

    def _body(self, request: Request) -> Json:
        messages: list[Json] = [
            {
                "role": "assistant" if by_model else "user",
                "content": [block for message in run for block in _blocks(message)],
            }
            for by_model, run in wire.turns(request.messages)
        ]
        limit = self.listing.max_output_tokens or MAX_OUTPUT_TOKENS
        body: Json = {
            "model": self.route.model,
            "max_tokens": min(limit, MAX_OUTPUT_TOKENS),
            "system": wire.system_text(request.messages),
            "messages": messages,
        }
        if request.tools:
            body["tools"] = [
                {
                    "name": tool.name,
                    "description": tool.description,
                    "input_schema": tool.parameters,
                }
                for tool in request.tools
            ]
            # Only a conversation is marked: writing the cache costs extra, and pays on a reread.
            ours = [message for message in messages if message["role"] == "user"]
            for message in ours[-MARKED_TURNS:]:
                message["content"][-1] |= wire.CACHE_MARK
        if request.shape:
            schema = transform_schema(request.shape)
            body["output_config"] = {"format": {"type": "json_schema", "schema": schema}}
        if self.effort:
            body.setdefault("output_config", {})["effort"] = self.effort
        return body


def _blocks(message: Message) -> list[Json]:
    if message.get("native"):
        return list(message["native"])
    if message["role"] == "tool":
        call_id = message["call"].id
        return [{"type": "tool_result", "tool_use_id": call_id, "content": message["content"]}]
    return [{"type": "text", "text": message["content"]}]


def _reply(message: Json) -> Reply:
    blocks, stop, usage = message["content"], message["stop_reason"], _usage(message.get("usage"))
    if not stop:
        raise ValueError("it has no stop reason")
    if stop == "schema_enforcement_failed":
        return Reply("", usage, garbled=True)
    text = "".join(block["text"] for block in blocks if block["type"] == "text")
    if stop == "refusal":
        why = message.get("stop_details") or {}
        return Reply(text, usage, declined=why.get("explanation") or why.get("category") or stop)
    if stop in _CUT_OFF:
        return Reply(text, usage, cut_off=True)
    calls = [
        wire.call_of(block["id"], block["name"], block.get("input"))
        for block in blocks
        if block["type"] == "tool_use"
    ]
    # The API sends blank text blocks that it refuses to take back.
    kept = [block for block in blocks if block["type"] != "text" or block["text"].strip()]
    return Reply(text, usage, calls, native=kept if text.strip() or calls else None)


def _usage(usage: Json | None) -> Usage:
    cached = count(usage, "cache_read_input_tokens")
    written = count(usage, "cache_creation_input_tokens")
    return Usage(
        input=count(usage, "input_tokens") + cached + written,
        cached=cached,
        output=count(usage, "output_tokens"),
        cache_written=written,
    )
