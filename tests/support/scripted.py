"""A scripted model on loopback, which speaks the OpenAI, Anthropic and Gemini wire formats.

`fields` answers requests that carry a schema, by the schema's name. `turns` answers the others in
order, and its last entry repeats. An answer may be a function of the request. `summary` answers the
request for notes when a context is full. It ignores `stream`, as some real servers do.
"""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TOKENS = 110  # reported for each request


@dataclass
class Call:
    name: str
    arguments: dict | str


@dataclass
class CutOff:
    answer: object


@dataclass
class Failure:
    status: int
    message: str = "refused"
    # The retries of a passing error then take no time.
    headers: dict = field(default_factory=lambda: {"retry-after-ms": "1"})


def call(name, **arguments):
    return Call(name, arguments)


def whole(name, content):
    return f"{name}\n```\n{content}```"


class Request:
    def __init__(self, path, headers, body):
        self.path, self.headers, self.body = path, headers, body
        self.wire = "gemini" if "contents" in body else "openai"
        self.wire = "anthropic" if "/messages" in path else self.wire
        self.messages = body.get("messages") or body["contents"]
        self.text = "\n".join(_strings(self.messages))
        self.last = "\n".join(_strings(self.messages[-1]))
        self.wants_summary = "you will go on from notes alone" in self.last
        self.schema = (
            body.get("response_format", {}).get("json_schema", {}).get("schema")
            or body.get("output_config", {}).get("format", {}).get("schema")
            or body.get("generationConfig", {}).get("responseJsonSchema")
        )
        self.name = self.schema["title"] if self.schema else ""

    @property
    def error_line(self):
        return first_error_line(self.schema)


def first_error_line(schema):
    return schema["properties"]["evidence"]["enum"][0]


def _strings(value):
    if isinstance(value, dict):
        value = [item for key, item in value.items() if key not in ("role", "type")]
    if isinstance(value, list):
        return [text for item in value for text in _strings(item)]
    return [value] if isinstance(value, str) else []


DEFAULT_FIELDS = {
    "Plan": {"steps": []},
    "PlanWithLessons": {"lessons": [], "steps": []},
    "Reflection": lambda request: {
        "evidence": request.error_line,
        "trace": "The check expected another value.",
        "category": "logic",
        "heuristic": "Read the failing assertion before editing.",
        "replan": False,
    },
    "Distilled": {"heuristic": "Add numbers with the plus sign.", "title": "Wrong sign"},
    "FixJudged": {"games_the_check": False, "weakens_safety": False, "quote": "", "reason": ""},
    "Heard": {"rules": []},
    "WordedPassages": {"rules": []},
    "Repeat": {"same_as": 0},
    "Verdict": {"findings": []},
    "Wording": {"rule": "", "reason": ""},
    "AlreadySaid": {"rules": []},
    "Subjects": {"rules": []},
}


class ScriptedModel(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.turns = ["Done."]
        self.fields = dict(DEFAULT_FIELDS)
        self.summary = "I have read the code."
        self.always = None  # an answer for every request
        self.requests = []
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.url = f"{self.address}/v1"
        self.flags = ["--model", "scripted", "--base-url", self.url]
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()

    def asked(self, name=""):
        """The requests with this schema, or with none."""
        return [request for request in self.requests if request.name == name]

    def answer(self, request):
        self.requests.append(request)
        if request.wants_summary and not self.always:
            return self.summary
        answer = self.always or (self.fields[request.name] if request.name else self.turns)
        if isinstance(answer, list):
            answer = answer.pop(0) if len(answer) > 1 else answer[0]
        return answer(request) if callable(answer) else answer


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path == "/api/chat":  # Ollama's own API, which a gateway lacks
            self.send_error(404)
            return
        request = Request(self.path, self.headers, body)
        answer, status = self.server.answer(request), 200
        headers = {}
        if isinstance(answer, Failure):
            headers = answer.headers
            status, reply = answer.status, {"error": {"message": answer.message}}
        else:
            cut = isinstance(answer, CutOff)
            answer = answer.answer if cut else answer
            if isinstance(answer, dict):
                answer = json.dumps(answer)
            calls = (
                [answer]
                if isinstance(answer, Call)
                else answer
                if isinstance(answer, tuple)
                else []
            )
            numbered = {f"call_{len(self.server.requests)}_{n}": c for n, c in enumerate(calls)}
            reply = _WIRES[request.wire]("" if calls else answer, numbered, cut)
        data = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


def _openai(text, calls, cut):
    message = {"role": "assistant", "content": text or None}
    for id, made in calls.items():
        arguments = (
            made.arguments if isinstance(made.arguments, str) else json.dumps(made.arguments)
        )
        function = {"name": made.name, "arguments": arguments}
        message.setdefault("tool_calls", []).append(
            {"id": id, "type": "function", "function": function}
        )
    finish = "length" if cut else "tool_calls" if calls else "stop"
    return {
        "id": "reply",
        "object": "chat.completion",
        "created": 0,
        "model": "scripted",
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": TOKENS},
    }


def _anthropic(text, calls, cut):
    uses = [
        {"type": "tool_use", "id": i, "name": c.name, "input": c.arguments}
        for i, c in calls.items()
    ]
    return {
        "id": "reply",
        "type": "message",
        "role": "assistant",
        "model": "scripted",
        "content": uses or [{"type": "text", "text": text}],
        "stop_reason": "max_tokens" if cut else "tool_use" if calls else "end_turn",
        "usage": {"input_tokens": 100, "output_tokens": 10},
    }


def _gemini(text, calls, cut):
    parts = [{"functionCall": {"name": c.name, "args": c.arguments}} for c in calls.values()]
    content = {"role": "model", "parts": parts or [{"text": text}]}
    return {
        "candidates": [{"content": content, "finishReason": "MAX_TOKENS" if cut else "STOP"}],
        "usageMetadata": {
            "promptTokenCount": 100,
            "candidatesTokenCount": 10,
            "totalTokenCount": TOKENS,
        },
    }


_WIRES = {"openai": _openai, "anthropic": _anthropic, "gemini": _gemini}
