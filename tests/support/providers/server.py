"""What the strict mocks share: the script, the key, passing errors, the context and the bill."""

import json
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

from support.providers.caching import shared_start, tokens, unmarked
from support.providers.rules import Refused, require
from support.scripted import DEFAULT_FIELDS, call, first_error_line

SUMMARY = "Notes: I have read the files."
# About 100 tokens of reasoning come with every reply.
THOUGHT = "I weigh what the last result shows against the task, and pick the next step. " * 5


@dataclass(frozen=True)
class Turn:
    """What the model does.

    `ending` is "stop", "cut_off", "refusal" or "malformed", or else a provider's own word.
    """

    text: str = ""
    calls: tuple = ()
    ending: str = "stop"


@dataclass(frozen=True)
class Answer:
    """An HTTP answer. `delay` is how long it asks the client to stay away."""

    status: int
    body: dict | str | list  # a list holds the events of a stream
    headers: dict = field(default_factory=dict)
    delay: float = 0


DROPPED = Answer(0, "")
BROKEN_OFF = Answer(200, '{"id": "reply", "candidates": [{"content": {"par')
HALF_A_STREAM = Answer(0, "half")  # a tool call's stream, which ends in good order but too soon


@dataclass(frozen=True)
class Bill:
    """The tokens of one answered request. `unchanged` had opened an earlier request too."""

    input: int
    unchanged: int
    cached: int
    written: int
    output: int


class Provider(ThreadingHTTPServer):
    """`script` answers the requests that offer tools, in order. Its last entry repeats."""

    daemon_threads = True
    model = ""  # as `--model` names it
    root = "/v1"
    route = ""
    key_header = "authorization"
    key_scheme = "Bearer "
    stream_type = "text/event-stream"

    def __init__(self, *script, error_every=0, context_tokens=1_000_000):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = list(script) or [Turn("Done.")]
        self.shaped = []  # answers the first requests that carry a schema
        self.error_every = error_every
        self.context_tokens = context_tokens
        self.key = f"made-up-key-{self.server_port}"
        self.url = f"http://127.0.0.1:{self.server_port}{self.root}"
        self.ignores_stream = False  # as some gateways do
        self.requests = []  # the bodies
        self.paths = []
        self.headers_seen = []
        self.refused = []  # why, for each request that broke a rule
        self.errors = 0
        self.bills = []
        self.issued = {}  # what must come back unchanged, by the id that it was sent with
        self._prompts = []
        self._not_before = 0
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    # What a wire format defines.

    def check(self, body):
        """Raise `Refused` if the provider would refuse the request."""
        raise NotImplementedError

    def blocks(self, body):
        """Return the pieces of the prompt, in the order in which the provider reads them."""
        raise NotImplementedError

    def schema(self, body):
        raise NotImplementedError

    def reply(self, turn, body, bill):
        raise NotImplementedError

    def events(self, reply, body):
        """Yield the reply as the events of a stream."""
        raise NotImplementedError

    def wants_stream(self, body):
        return body.get("stream") is True

    def framed(self, event):
        return f"data: {event if isinstance(event, str) else json.dumps(event)}\n\n".encode()

    def environment(self, folder):
        """Return the variables with which a user signs in."""
        return {"REFLEXION_API_KEY": self.key}

    def is_signed(self, headers):
        return not self.key_header or headers.get(self.key_header) == self.key_scheme + self.key

    def error(self, status, message):
        raise NotImplementedError

    def overflow(self, size):
        raise NotImplementedError

    def rate_limit(self, seconds):
        body = self.error(429, "Too many requests this minute.").body
        return Answer(429, body, {"retry-after": str(seconds)}, seconds)

    def bad_key(self):
        return self.error(401, "This key is not known.")

    def passing_errors(self):
        overloaded = self.error(503, "The model is overloaded.")
        whole = [self.error(500, "Our fault."), self.rate_limit(1), DROPPED, overloaded]
        return [*whole, BROKEN_OFF, HALF_A_STREAM]

    def cache(self, blocks, unchanged):
        """Return the tokens read from the cache and written to it. Most providers cache unasked."""
        return unchanged, 0

    def window(self, body):
        return self.context_tokens

    # The rest is the same for all.

    def parsed(self, data):
        return json.loads(data)

    def answer(self, path, headers, body):
        self.requests.append(body)
        self.headers_seen.append(headers)
        self.paths.append(path)
        if not self.is_signed(headers):
            return self.bad_key()
        try:
            require(path.partition("?")[0] == self.route, f"No route {path}.", 404)
            require(time.monotonic() >= self._not_before, "Back before the asked delay.", 429)
            self.check(body)
        except Refused as refusal:
            self.refused.append(refusal.message)
            return self.error(refusal.status, refusal.message)
        answer = self._accept(body)
        if answer is HALF_A_STREAM:
            turn = Turn("I will write it.", (call("write_file", path="half.py", content="x"),))
            events = list(self.events(self.reply(turn, body, Bill(1, 0, 0, 0, 1)), body))
            answer = Answer(200, events[: len(events) // 2])
        self._not_before = time.monotonic() + answer.delay
        return answer

    def _accept(self, body):
        if self.error_every and len(self.requests) % self.error_every == 0:
            errors = self.passing_errors()
            self.errors += 1
            return errors[(self.errors - 1) % len(errors)]
        blocks = self.blocks(body)
        if tokens(blocks) > self.window(body):
            return self.overflow(tokens(blocks))
        turn = self._next_turn(body)
        if isinstance(turn, Answer):
            return turn
        reply = self.reply(turn, body, self._bill(blocks, turn))
        streams = self.wants_stream(body) and not self.ignores_stream
        return Answer(200, list(self.events(reply, body)) if streams else reply)

    def _next_turn(self, body):
        if schema := self.schema(body):
            return self.shaped.pop(0) if self.shaped else _fields_for(schema)
        if not body.get("tools"):
            return Turn(SUMMARY)
        return self.script.pop(0) if len(self.script) > 1 else self.script[0]

    def _bill(self, blocks, turn):
        prompt = [json.dumps(block) for block in unmarked(blocks)]
        shared = max((shared_start(prompt, old) for old in self._prompts), default=0)
        self._prompts.append(prompt)
        unchanged = tokens(blocks[:shared])
        cached, written = self.cache(blocks, unchanged)
        output = tokens([THOUGHT, turn.text, *(vars(call) for call in turn.calls)])
        self.bills.append(Bill(tokens(blocks), unchanged, cached, written, output))
        return self.bills[-1]

    def new_id(self, prefix, number=0):
        return f"{prefix}_{len(self.requests)}_{number}"

    def total(self, name):
        return sum(getattr(bill, name) for bill in self.bills)


def _fields_for(schema):
    fields = DEFAULT_FIELDS[schema["title"]]
    if callable(fields):
        fields = fields(SimpleNamespace(error_line=first_error_line(schema)))
    return Turn(json.dumps(fields))


def pieces(text):
    """Return a text in the three pieces in which a stream sends it."""
    size = len(text) // 3 + 1
    return [text[start : start + size] for start in range(0, len(text), size)]


def arguments_text(call):
    return call.arguments if isinstance(call.arguments, str) else json.dumps(call.arguments)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self._send(self.server.answer(self.path, self.headers, self.server.parsed(self._body())))

    def _body(self):
        return self.rfile.read(int(self.headers["Content-Length"]))

    def _send(self, answer):
        if answer is DROPPED:
            return
        kind = "application/json"
        if isinstance(answer.body, list):
            kind, data = self.server.stream_type, b"".join(map(self.server.framed, answer.body))
        else:
            text = answer.body if isinstance(answer.body, str) else json.dumps(answer.body)
            data = text.encode()
        self.send_response(answer.status)
        headers = {"Content-Type": kind, "Content-Length": len(data)}
        for name, value in (headers | answer.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass
