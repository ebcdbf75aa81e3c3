"""The streamed replies of the three model APIs that the hosts speak.

An answer is a text, a `Call` of a tool, or a `Failure`.
"""

import json
import uuid
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler

from support.scripted import Call, Failure

INPUT_TOKENS = 100
OUTPUT_TOKENS = 10


@dataclass
class Script:
    """A call of a Responses tool that takes free text, and not JSON."""

    name: str
    text: str


class Request:
    """What a host sent to its model. `text` is all that the model reads, its tools aside."""

    def __init__(self, path, headers, body):
        self.path, self.headers, self.body = path, headers, body
        self.messages = body.get("messages") or body["input"]
        instructions = body.get("system") or body.get("instructions")
        self.text = "\n".join(strings([instructions, self.messages]))
        offered = [tool for part in [body, *self.messages] for tool in part.get("tools", [])]
        self.tools = dict(_by_name(offered))


def strings(value):
    if isinstance(value, dict):
        value = [item for key, item in value.items() if key not in ("role", "type", "tools")]
    if isinstance(value, list):
        return [text for item in value for text in strings(item)]
    return [value] if isinstance(value, str) else []


def _by_name(tools, prefix=""):
    for tool in tools:
        name = prefix + tool.get("function", tool).get("name", "")
        if tool.get("type") == "namespace":
            yield from _by_name(tool["tools"], f"{name}.")
        else:
            yield name, tool


def handler_for(answer):
    """Return an HTTP handler that puts each `Request` to the function `answer`."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            route = self.path.partition("?")[0]
            if route.endswith("/count_tokens"):
                return self._send(200, json.dumps({"input_tokens": INPUT_TOKENS}))
            try:
                answered = answer(Request(route, self.headers, body))
            except Exception:
                self.send_error(400)  # a host would retry a dropped connection for ever
                raise
            if isinstance(answered, Failure):
                error = {"error": {"message": answered.message}}
                return self._send(answered.status, json.dumps(error))
            if not body.get("stream"):
                return self._send(200, json.dumps(_whole_completion(answered)))
            return self._send(200, "".join(_WIRES[route](answered)), "text/event-stream")

        def _send(self, status, text, kind="application/json"):
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.end_headers()
            self.wfile.write(text.encode())

        def log_message(self, *_):
            pass

    return Handler


def _new_id(prefix):
    return f"{prefix}_{uuid.uuid4().hex}"


def _event(kind, **fields):
    return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n"


def _whole_completion(text):
    """For the crew's own model, which does not stream."""
    message = {"role": "assistant", "content": text}
    return {"choices": [{"index": 0, "message": message, "finish_reason": "stop"}]}


def _chat_completions(answer):
    delta, finish = {"content": answer}, "stop"
    if isinstance(answer, Call):
        function = {"name": answer.name, "arguments": json.dumps(answer.arguments)}
        made = {"index": 0, "id": _new_id("call"), "type": "function", "function": function}
        delta, finish = {"tool_calls": [made]}, "tool_calls"
    usage = {
        "prompt_tokens": INPUT_TOKENS,
        "completion_tokens": OUTPUT_TOKENS,
        "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
    }
    chunks = [
        {"choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]},
        {"choices": [{"index": 0, "delta": {}, "finish_reason": finish}], "usage": usage},
    ]
    return [f"data: {data}\n\n" for data in [*map(json.dumps, chunks), "[DONE]"]]


def _messages(answer):
    block, stop = {"type": "text", "text": ""}, "end_turn"
    delta = {"type": "text_delta", "text": answer}
    if isinstance(answer, Call):
        block = {"type": "tool_use", "id": _new_id("toolu"), "name": answer.name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(answer.arguments)}
        stop = "tool_use"
    message = {"id": _new_id("msg"), "type": "message", "role": "assistant", "model": "m"}
    message |= {"content": [], "usage": {"input_tokens": INPUT_TOKENS, "output_tokens": 0}}
    return [
        _event("message_start", message=message),
        _event("content_block_start", index=0, content_block=block),
        _event("content_block_delta", index=0, delta=delta),
        _event("content_block_stop", index=0),
        _event(
            "message_delta", delta={"stop_reason": stop}, usage={"output_tokens": OUTPUT_TOKENS}
        ),
        _event("message_stop"),
    ]


def _responses(answer):
    usage = {
        "input_tokens": INPUT_TOKENS,
        "output_tokens": OUTPUT_TOKENS,
        "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
    }
    response = {"id": _new_id("resp")}
    return [
        _event("response.created", response=response),
        _event("response.output_item.done", item=_output_item(answer)),
        _event("response.completed", response=response | {"usage": usage}),
    ]


def _output_item(answer):
    if isinstance(answer, Script):
        call = {"name": answer.name, "input": answer.text}
        return {"type": "custom_tool_call", "call_id": _new_id("call"), **call}
    if isinstance(answer, Call):
        namespace, _, name = answer.name.rpartition(".")
        call = {"name": name, "arguments": json.dumps(answer.arguments)}
        if namespace:
            call["namespace"] = namespace
        return {"type": "function_call", "call_id": _new_id("call"), **call}
    content = [{"type": "output_text", "text": answer}]
    return {"type": "message", "id": _new_id("msg"), "role": "assistant", "content": content}


_WIRES = {
    "/v1/chat/completions": _chat_completions,
    "/v1/messages": _messages,
    "/v1/responses": _responses,
}
