"""Chat Completions, as OpenAI, OpenRouter and most self-hosted servers speak it."""

import json
import re
import secrets
from functools import cached_property

import httpx
from openai import OpenAI

from crew.models.base import Message, Reply, Request, Tool, Usage
from crew.models.hosted.failures import ServerError
from crew.models.hosted.wire import CACHE_MARK, NO_KEY, TIMEOUT, Json, Wire, call_of, count
from memory_store.environment import user_env

_ACCOUNT_HEADERS = {"openai-organization": "OPENAI_ORG_ID", "openai-project": "OPENAI_PROJECT_ID"}
_SERVER_FAULTS = ("error", "insufficient_system_resource")
_GARBLED = re.compile("(?i)malformed")  # Gemini's finish reason, passed on by a gateway


class OpenAIWire(Wire):
    """The client and the credentials of both of OpenAI's APIs."""

    @cached_property
    def client(self) -> OpenAI:
        return OpenAI(
            api_key=NO_KEY,
            base_url=self.route.address,
            http_client=self.http,
            timeout=TIMEOUT,
            max_retries=0,
        )

    def credentials(self) -> dict[str, str]:
        headers = super().credentials()
        if self.route.host == "api.openai.com":
            env = user_env()
            headers |= {name: env[key] for name, key in _ACCOUNT_HEADERS.items() if env.get(key)}
        return headers


class Chat(OpenAIWire):
    def post(self, request: Request) -> httpx.Response:
        body: Json = {"messages": [_message(message) for message in request.messages]}
        if request.tools:
            body["tools"] = [function_tool(tool) for tool in request.tools]
            if self.route.prefix == "openrouter" and "anthropic/" in self.route.model:
                body["messages"] = _marked_for_caching(body["messages"])
        options = request.options()
        if request.shape:
            body["response_format"] = options["response_format"]
        # Only small models are steered: hosted reasoning models refuse these settings.
        if self.route.own_server and self.profile.is_small:
            body |= options | {"max_tokens": request.max_tokens}
        create = self.client.chat.completions.with_raw_response.create
        return create(model=self.route.model, messages=[], extra_body=body).http_response

    def read(self, body: Json) -> Reply:
        choice = body["choices"][0]
        finish = choice.get("finish_reason")
        garbled = bool(_GARBLED.search(f"{finish} {choice.get('native_finish_reason')}"))
        if not garbled and (choice.get("error") or finish in _SERVER_FAULTS):
            raise ServerError.inside_success(choice.get("error") or finish)
        message = choice["message"]
        declined = message.get("refusal") or ""
        if finish == "content_filter":
            declined = declined or finish
        cut_off = finish == "length"
        usable = not (cut_off or declined or garbled)
        made = (message.get("tool_calls") or []) if usable else []
        # Some servers give no id, and a result must name its call.
        made = [call | {"id": call.get("id") or f"call_{secrets.token_hex(8)}"} for call in made]
        calls = [
            call_of(call["id"], call["function"]["name"], call["function"].get("arguments"))
            for call in made
        ]
        usage = _usage(body.get("usage") or {})
        return Reply(
            _text(message.get("content")),
            usage.total,
            calls,
            cut_off,
            usage,
            cost=self._stated_cost(body),
            declined=declined,
            garbled=garbled,
            native=_for_echo(message, made),
        )

    def _stated_cost(self, body: Json) -> float | None:
        """Return what OpenRouter charged. With the user's own key for a maker, that adds a bill."""
        usage = body.get("usage") or {}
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


def _message(message: Message) -> Json:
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
    parted[-1]["content"][-1] |= CACHE_MARK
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
    if calls:
        echo["content"] = message.get("content")
        echo["tool_calls"] = [_with_readable_arguments(call) for call in calls]
    else:
        echo["content"] = message.get("content") or "(no reply)"
    return echo


def _with_readable_arguments(call: Json) -> Json:
    """Servers that parse the history refuse it for ever once it holds broken arguments."""
    arguments = call_of("", "", call["function"].get("arguments")).arguments
    try:
        readable = isinstance(json.loads(arguments), dict)
    except (ValueError, RecursionError):
        readable = False
    return call | {"function": call["function"] | {"arguments": arguments if readable else "{}"}}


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
