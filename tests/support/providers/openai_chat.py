"""Chat Completions at OpenAI, and the dialects of DeepSeek and OpenRouter."""

import json

from openai.types.chat.completion_create_params import CompletionCreateParams

from support.providers.caching import MarkedCache, require_few_marks, unmarked
from support.providers.rules import conform, require, require_strict, without
from support.providers.server import THOUGHT, Answer, Provider, arguments_text, pieces

FINISH_REASONS = {"stop": "stop", "cut_off": "length", "refusal": "stop", "malformed": "error"}
OPENROUTER_DOLLARS_A_CALL = 0.002


class OpenAIErrors(Provider):
    def error(self, status, message, code=None):
        kind = "server_error" if status >= 500 else "invalid_request_error"
        error = {"message": message, "type": kind, "param": None, "code": code}
        return Answer(status, {"error": error})

    def overflow(self, size):
        return self.error(400, f"{size} tokens are too many.", "context_length_exceeded")


class OpenAIChat(OpenAIErrors):
    model = "openai/gpt-4.1"
    route = "/v1/chat/completions"

    def reasoning(self):
        """Return the fields beside a reply that have to come back with it."""
        return {}

    def check(self, body):
        plain = [without(message, *self.reasoning()) for message in body["messages"]]
        conform(body | {"messages": plain}, CompletionCreateParams)
        require(body.get("stream") or "stream_options" not in body, "stream_options needs stream.")
        require(body.get("tools") != [], "tools may not be empty.")
        for tool in body.get("tools", []):
            if tool["function"].get("strict"):
                require_strict(tool["function"]["parameters"])
        if body.get("response_format", {}).get("json_schema", {}).get("strict"):
            require_strict(self.schema(body))
        open_calls = set()
        for at, message in enumerate(body["messages"]):
            if message["role"] == "tool":
                require(message["tool_call_id"] in open_calls, f"messages.{at}: answers no call.")
                open_calls.remove(message["tool_call_id"])
            else:
                require(not open_calls, f"messages.{at}: a tool call has no result.")
                open_calls = self._calls_of(message, f"messages.{at}")
        require(not open_calls, "A tool call has no result.")

    def _calls_of(self, message, where):
        calls = message.get("tool_calls")
        require(calls != [], f"{where}: tool_calls may not be empty.")
        require(calls or message.get("content") is not None, f"{where}: the content is null.")
        for call in calls or []:
            require(call["id"] in self.issued, f"{where}: no such call was made.")
            for name, value in self.issued[call["id"]].items():
                require(message.get(name) == value, f"{where}: {name} must be passed back.")
        return {call["id"] for call in calls or []}

    def blocks(self, body):
        return [*body.get("tools", []), *body["messages"]]

    def schema(self, body):
        return body.get("response_format", {}).get("json_schema", {}).get("schema")

    def reply(self, turn, body, bill):
        message = {
            "role": "assistant",
            "content": turn.text or None,
            "refusal": "I cannot help with that." if turn.ending == "refusal" else None,
            "annotations": [],
            **self.reasoning(),
        }
        for number, call in enumerate(turn.calls):
            call_id = self.new_id("call", number)
            function = {"name": call.name, "arguments": arguments_text(call)}
            made = {"id": call_id, "type": "function", "function": function}
            message.setdefault("tool_calls", []).append(made)
            self.issued[call_id] = self.reasoning()
        calling = turn.calls and turn.ending == "stop"
        finish = "tool_calls" if calling else FINISH_REASONS[turn.ending]
        return {
            "id": self.new_id("chatcmpl"),
            "object": "chat.completion",
            "created": 0,
            "model": body["model"],
            "choices": [{"index": 0, "message": message, "finish_reason": finish}],
            "usage": {
                "prompt_tokens": bill.input,
                "completion_tokens": bill.output,
                "total_tokens": bill.input + bill.output,
                "prompt_tokens_details": {"cached_tokens": bill.cached},
            },
        }

    def events(self, reply, body):
        [choice] = reply["choices"]
        head = without(reply, "choices", "usage") | {"object": "chat.completion.chunk"}
        for delta in _deltas(choice["message"]):
            yield head | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
        yield head | {"choices": [without(choice, "message") | {"delta": {}}], "usage": None}
        if body.get("stream_options", {}).get("include_usage"):
            yield head | {"choices": [], "usage": reply["usage"]}
        yield "[DONE]"


def _deltas(message):
    yield {"role": "assistant", "content": "", "refusal": None}
    for name in ("reasoning", "reasoning_content", "content", "refusal"):
        yield from ({name: piece} for piece in pieces(message.get(name) or ""))
    for detail in message.get("reasoning_details", []):
        if "text" in detail:  # its signature comes last
            plain = without(detail, "signature")
            yield from (
                {"reasoning_details": [plain | {"text": p}]} for p in pieces(detail["text"])
            )
            detail = detail | {"text": ""}
        yield {"role": "assistant", "reasoning_details": [detail]}
    for index, call in enumerate(message.get("tool_calls", [])):
        opened = {"index": index, "function": call["function"] | {"arguments": ""}}
        yield {"content": None, "tool_calls": [call | opened]}
        for piece in pieces(call["function"]["arguments"]):
            yield {"tool_calls": [{"index": index, "function": {"arguments": piece}}]}


class DeepSeek(OpenAIChat):
    model = "deepseek/deepseek-reasoner"

    def reasoning(self):
        return {"reasoning_content": f"{THOUGHT}({len(self.requests)})"}


class OpenRouter(OpenAIChat):
    """Gemini 3 behind OpenRouter, which also reports errors inside a 200."""

    model = "openrouter/google/gemini-3.1-pro-preview"
    root = "/api/v1"
    route = "/api/v1/chat/completions"

    def reasoning(self):
        told = {"type": "reasoning.text", "text": THOUGHT, "index": 0, "signature": "sealed"}
        sealed = {"type": "reasoning.encrypted", "data": self.new_id("signed"), "index": 0}
        return {"reasoning": THOUGHT, "reasoning_details": [told, sealed]}

    def framed(self, event):
        return b": still working\n\n" + super().framed(event)

    def check(self, body):
        super().check(unmarked(body))
        for message in body["messages"]:
            for call in message.get("tool_calls", []):
                # They are converted for the model's maker, who takes only an object.
                require(_is_object(call["function"]["arguments"]), "Arguments are no object.")

    def reply(self, turn, body, bill):
        reply = super().reply(turn, body, bill)
        if turn.ending == "malformed":
            reply["choices"][0]["native_finish_reason"] = "MALFORMED_FUNCTION_CALL"
        reply["usage"]["cost"] = OPENROUTER_DOLLARS_A_CALL
        reply["usage"]["prompt_tokens_details"]["cache_write_tokens"] = bill.written
        return reply

    def error(self, status, message):
        return Answer(status, {"error": {"code": status, "message": message}})

    def overflow(self, size):
        limit = self.context_tokens
        return self.error(400, f"This endpoint's maximum context length is {limit} tokens.")

    def passing_errors(self):
        upstream = self.error(502, "The provider failed.").body
        half = {"role": "assistant", "content": "I will"}
        midway = {"choices": [{"message": half, "finish_reason": "error", **upstream}]}
        begun = {"choices": [{"index": 0, "delta": half}]}
        ended = {"choices": [{"index": 0, "delta": {}, "finish_reason": "error"}], **upstream}
        inside = [Answer(200, body) for body in (upstream, midway, [begun, ended])]
        return [*inside, *super().passing_errors()]


class OpenRouterClaude(OpenRouter):
    """Claude behind OpenRouter, which caches only what is marked."""

    model = "openrouter/anthropic/claude-sonnet-4.6"

    def __init__(self, *script, **options):
        super().__init__(*script, **options)
        self._cache = MarkedCache()

    def check(self, body):
        super().check(body)
        require_few_marks(self.blocks(body))

    def cache(self, blocks, unchanged):
        return self._cache.use(blocks)


def _is_object(text):
    try:
        return isinstance(json.loads(text), dict)
    except ValueError:
        return False
