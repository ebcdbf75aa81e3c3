"""Anthropic's Messages API, for a model whose thinking is bound to the history before it."""

import json

from anthropic.types.message_create_params import MessageCreateParamsStreaming

from support.providers.caching import MarkedCache, digest, require_few_marks, unmarked
from support.providers.rules import conform, require, require_closed
from support.providers.server import THOUGHT, Answer, Provider, pieces

MAX_OUTPUT_TOKENS = 128_000
ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    404: "not_found_error",
    429: "rate_limit_error",
    529: "overloaded_error",
}
STOP_REASONS = {
    "stop": "end_turn",
    "cut_off": "max_tokens",
    "refusal": "refusal",
    "malformed": "schema_enforcement_failed",
}
WHY_REFUSED = {"type": "refusal", "category": "cyber", "explanation": "It looks like malware."}


class Anthropic(Provider):
    model = "anthropic/claude-sonnet-4-6"
    root = ""
    route = "/v1/messages"
    key_header = "x-api-key"
    key_scheme = ""

    def __init__(self, *script, **options):
        super().__init__(*script, **options)
        self._cache = MarkedCache()

    def check(self, body):
        require("anthropic-version" in self.headers_seen[-1], "The version header is missing.")
        self.check_message(body)

    def check_message(self, body):
        conform(body, MessageCreateParamsStreaming)
        require(body["max_tokens"] <= MAX_OUTPUT_TOKENS, "max_tokens is above the model's limit.")
        require_closed(self.schema(body))
        require_few_marks(self.blocks(body))
        messages = body["messages"]
        require(messages and messages[-1]["role"] == "user", "The last message must be the user's.")
        open_calls = []
        for at, message in enumerate(messages):
            content = _content(message["content"])
            require(content, f"messages.{at}: the content is empty.")
            texts = [block["text"] for block in content if block["type"] == "text"]
            require(all(text.strip() for text in texts), f"messages.{at}: a text block is blank.")
            results = [block.get("tool_use_id") for block in content[: len(open_calls)]]
            results += _values(content[len(open_calls) :], "tool_result", "tool_use_id")
            require(results == open_calls, f"messages.{at}: each tool_use needs its result first.")
            open_calls = _values(content, "tool_use", "id")
            self._check_thinking(body, at, content)

    def _check_thinking(self, body, at, content):
        for signature in _values(content, "thinking", "signature"):
            history = self.blocks(body | {"messages": body["messages"][:at]})
            require(signature == digest(history), f"messages.{at}: thinking of another history.")
        for call_id in _values(content, "tool_use", "id"):
            whole = unmarked(content) == self.issued.get(call_id)
            require(whole, f"messages.{at}: a reply must come back whole, thinking first.")

    def blocks(self, body):
        spoken = [block for message in body["messages"] for block in _content(message["content"])]
        return [*body.get("tools", []), *_content(body.get("system", [])), *spoken]

    def schema(self, body):
        wanted = body.get("output_config", {}).get("format") or body.get("output_format") or {}
        return wanted.get("schema")

    def cache(self, blocks, unchanged):
        return self._cache.use(blocks)

    def reply(self, turn, body, bill):
        signature = digest(self.blocks(body))
        content = [{"type": "thinking", "thinking": THOUGHT, "signature": signature}]
        if turn.text:
            content.append({"type": "text", "text": turn.text})
        for number, call in enumerate(turn.calls):
            call_id = self.new_id("toolu", number)
            content.append(
                {"type": "tool_use", "id": call_id, "name": call.name, "input": call.arguments}
            )
            self.issued[call_id] = content
        calling = turn.calls and turn.ending == "stop"
        return {
            "id": self.new_id("msg"),
            "type": "message",
            "role": "assistant",
            "model": body["model"],
            "content": [] if turn.ending == "refusal" else content,
            "stop_reason": "tool_use" if calling else STOP_REASONS[turn.ending],
            "stop_details": WHY_REFUSED if turn.ending == "refusal" else None,
            "usage": {
                "input_tokens": bill.input - bill.cached - bill.written,
                "cache_read_input_tokens": bill.cached,
                "cache_creation_input_tokens": bill.written,
                "output_tokens": bill.output,
            },
        }

    def events(self, reply, body):
        usage = reply["usage"]
        start = {"content": [], "stop_reason": None, "stop_details": None}
        start["usage"] = usage | {"output_tokens": 1}
        yield {"type": "message_start", "message": reply | start}
        yield {"type": "ping"}
        for index, block in enumerate(reply["content"]):
            empty, deltas = _streamed(block)
            yield {"type": "content_block_start", "index": index, "content_block": block | empty}
            for delta in deltas:
                yield {"type": "content_block_delta", "index": index, "delta": delta}
            yield {"type": "content_block_stop", "index": index}
        end = {name: reply[name] for name in ("stop_reason", "stop_details")}
        total = {"output_tokens": usage["output_tokens"]}
        yield {"type": "message_delta", "delta": end | {"stop_sequence": None}, "usage": total}
        yield {"type": "message_stop"}

    def framed(self, event):
        return f"event: {event['type']}\n".encode() + super().framed(event)

    def error(self, status, message):
        error = {"type": ERROR_TYPES.get(status, "api_error"), "message": message}
        return Answer(status, {"type": "error", "error": error})

    def overflow(self, size):
        return self.error(400, f"prompt is too long: {size} tokens > {self.context_tokens} maximum")

    def passing_errors(self):
        overloaded = self.error(529, "Overloaded")
        return [overloaded, Answer(200, [overloaded.body]), *super().passing_errors()]


def _streamed(block):
    """Return what a block holds when it starts, and the deltas that fill it."""
    if block["type"] == "tool_use":
        parts = ["", *pieces(json.dumps(block["input"]))]
        return {"input": {}}, [{"type": "input_json_delta", "partial_json": p} for p in parts]
    kind = block["type"]
    deltas = [{"type": f"{kind}_delta", kind: piece} for piece in pieces(block[kind])]
    if kind == "text":
        return {"text": ""}, deltas
    signed = {"type": "signature_delta", "signature": block["signature"]}
    return {"thinking": "", "signature": ""}, [*deltas, signed]


def _content(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _values(content, kind, name):
    return [block[name] for block in content if block["type"] == kind]
