"""Chat Completions, as OpenAI, OpenRouter and most self-hosted servers speak it."""

import json
import secrets
from contextlib import suppress

from crew.models.base import Message, Reply, Request, Tool, Usage
from crew.models.hosted import wire
from crew.models.hosted.failures import ServerError
from crew.models.hosted.wire import Json, count

_SERVER_FAULTS = ("error", "insufficient_system_resource")


class OpenAIWire(wire.Wire):
    """Either of OpenAI's APIs. Its SDK loses other servers' fields, and an answer sent whole."""

    streams = True  # until the server refuses that

    def post(self, path: str, body: Json) -> list[Json]:
        address = self.route.address
        if self.route.prefix == "azure":
            address = f"{address.removesuffix('/v1').removesuffix('/openai')}/openai/v1"
        body = {"model": self.route.model, "stream": self.streams, **body}
        return wire.chunks_in(self.http.post(f"{address}/{path}", json=body))


class Chat(OpenAIWire):
    def ask(self, request: Request) -> Reply:
        answer = wire.joined(self.post("chat/completions", self._body(request)))
        return self._reply(wire.joined(answer["choices"]), answer.get("usage") or {})

    def _body(self, request: Request) -> Json:
        messages = [chat_message(message) for message in request.messages]
        body: Json = {"messages": messages}
        if self.streams:
            body["stream_options"] = {"include_usage": True}
        if request.tools:
            body["tools"] = [function_tool(tool) for tool in request.tools]
            if self.route.prefix == "openrouter" and "anthropic/" in self.route.model:
                body["messages"] = _marked_for_caching(messages)
        if request.shape:
            body["response_format"] = request.options()["response_format"]
        if self.effort:
            body["reasoning_effort"] = self.effort
        # Only small models are steered: hosted reasoning models refuse these settings.
        if self.route.own_server and self.profile.is_small:
            body |= request.options()
        return body

    def _reply(self, choice: Json, usage: Json) -> Reply:
        finish = choice.get("finish_reason")
        # Gemini's finish reason, passed on by a gateway.
        garbled = "malformed" in f"{finish} {choice.get('native_finish_reason')}".lower()
        if not garbled and (choice.get("error") or finish in _SERVER_FAULTS):
            raise ServerError.inside_success(choice.get("error") or finish)
        if not (finish or "message" in choice):
            raise ValueError("it has no finish reason")
        message = choice.get("message") or choice["delta"]
        declined = message.get("refusal") or (finish if finish == "content_filter" else "")
        cut_off = finish == "length"
        made = [] if cut_off or declined or garbled else message.get("tool_calls") or []
        # Some servers give no id, and a result must name its call.
        made = [call | {"id": call.get("id") or f"call_{secrets.token_hex(8)}"} for call in made]
        calls = [
            wire.call_of(call["id"], call["function"]["name"], call["function"].get("arguments"))
            for call in made
        ]
        return Reply(
            _text(message.get("content")),
            _usage(usage),
            calls,
            cut_off,
            cost=self._stated_cost(usage),
            declined=declined,
            garbled=garbled,
            native=_for_echo(message, made),
        )

    def _stated_cost(self, usage: Json) -> float | None:
        """Return what OpenRouter charged. With the user's own key for a maker, that adds a bill."""
        from_openrouter = self.route.prefix == "openrouter" or self.route.host == "openrouter.ai"
        if not from_openrouter or usage.get("cost") is None:
            return None
        cost = float(usage["cost"])
        if usage.get("is_byok"):
            cost += (usage.get("cost_details") or {}).get("upstream_inference_cost") or 0
        return cost


def function_tool(tool: Tool) -> Json:
    function = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
    return {"type": "function", "function": function}


def chat_message(message: Message) -> Json:
    if message.get("native"):
        return dict(message["native"])
    plain = {"role": message["role"], "content": message["content"]}
    if message["role"] == "tool":
        plain["tool_call_id"] = message["call"].id
    return plain


def _marked_for_caching(messages: list[Json]) -> list[Json]:
    """Mark the last message. A mark needs content in parts, so all of ours are sent that way."""
    parted = [
        message
        if message["role"] == "assistant"
        else message | {"content": [{"type": "text", "text": message["content"]}]}
        for message in messages
    ]
    parted[-1]["content"][-1] |= wire.CACHE_MARK
    return parted


def _text(content: str | list[Json] | None) -> str:
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part.get("type") == "text")
    return content or ""


def _for_echo(message: Json, calls: list[Json]) -> Json:
    """Return the reply with every field that it came with, such as its reasoning."""
    echo = {name: value for name, value in message.items() if value not in (None, [])}
    echo.pop("tool_calls", None)
    echo["role"] = "assistant"
    echo["content"] = message.get("content") or (None if calls else "(no reply)")
    if calls:
        echo["tool_calls"] = [_call_for_echo(call) for call in calls]
    return echo


def _call_for_echo(call: Json) -> Json:
    """Servers that parse the history refuse it for ever once it holds broken arguments."""
    written = wire.call_of("", "", call["function"].get("arguments")).arguments
    arguments = "{}"
    with suppress(ValueError, RecursionError):
        if isinstance(json.loads(written), dict):
            arguments = written
    kept = {name: value for name, value in call.items() if name != "index"}
    return kept | {"type": "function", "function": call["function"] | {"arguments": arguments}}


def _usage(usage: Json) -> Usage:
    details = usage.get("prompt_tokens_details")
    prompt = count(usage, "prompt_tokens")
    return Usage(
        input=prompt,
        cached=count(details, "cached_tokens") or count(usage, "prompt_cache_hit_tokens"),
        # Some servers count reasoning only in the total.
        output=max(count(usage, "completion_tokens"), count(usage, "total_tokens") - prompt),
        cache_written=count(details, "cache_write_tokens"),
    )
