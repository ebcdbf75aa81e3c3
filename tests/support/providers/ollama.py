"""Ollama's own chat API. Unless told otherwise, it cuts a long prompt and says nothing."""

import json

from support.providers.caching import tokens
from support.providers.rules import require
from support.providers.server import THOUGHT, Answer, Provider, pieces

DEFAULT_CONTEXT = 4096


class Ollama(Provider):
    model = "ollama/qwen3"
    route = "/api/chat"
    key_header = ""
    stream_type = "application/x-ndjson"

    def check(self, body):
        cuts = body.get("truncate", True) and tokens(self.blocks(body)) > self.window(body)
        require(not cuts, "The real server would have cut this prompt silently.")
        for message in body["messages"]:
            for call in message.get("tool_calls", []):
                require(isinstance(call["function"]["arguments"], dict), "Arguments are no object.")

    def window(self, body):
        return min(body.get("options", {}).get("num_ctx", DEFAULT_CONTEXT), self.context_tokens)

    def blocks(self, body):
        return [*body.get("tools", []), *body["messages"]]

    def schema(self, body):
        return body.get("format")

    def cache(self, blocks, unchanged):
        return 0, 0  # it reports none

    def reply(self, turn, body, bill):
        message = {"role": "assistant", "content": turn.text, "thinking": THOUGHT}
        if turn.calls:
            message["tool_calls"] = [{"function": vars(call)} for call in turn.calls]
        return {
            "message": message,
            "done": True,
            "done_reason": "length" if turn.ending == "cut_off" else "stop",
            "prompt_eval_count": bill.input,
            "eval_count": bill.output,
        }

    def events(self, reply, body):
        message, blank = reply["message"], {"role": "assistant", "content": ""}
        deltas = [{name: p} for name in ("thinking", "content") for p in pieces(message[name])]
        deltas += [{"tool_calls": [call]} for call in message.get("tool_calls", [])]
        yield from ({"message": blank | delta, "done": False} for delta in deltas)
        yield reply | {"message": blank}

    def framed(self, event):
        return json.dumps(event).encode() + b"\n"

    def error(self, status, message):
        return Answer(status, {"error": message})

    def overflow(self, size):
        return self.error(400, "the prompt is longer than the context length")
