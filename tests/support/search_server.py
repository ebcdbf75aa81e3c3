"""A search service on loopback, in the documented formats of SearXNG (GET) and Tavily (POST)."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit


@dataclass
class Raw:
    status: int
    body: object = ""
    headers: dict = field(default_factory=dict)


def page(name, content="Text."):
    return {"url": f"https://docs.invalid/{name}", "title": name, "content": content, "score": 0.9}


class SearchServer(ThreadingHTTPServer):
    """`answers` are given in order, and the last repeats. One may be a function of the query."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answers = [lambda query: [page(query.replace(" ", "-"))]]
        self.queries, self.keys = [], []
        self.closing = threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        pass  # a client that timed out has hung up


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        asked = parse_qs(urlsplit(self.path).query)
        if "Accept-Language" not in self.headers:
            self.send_error(429)  # as SearXNG's limiter does
            return
        self._answer(asked["q"][0], asked["format"] == ["json"])

    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self._answer(asked["query"], len(asked["query"]) < 400 and asked["max_results"] <= 20)

    def _answer(self, query, valid):
        server = self.server
        server.queries.append(query)
        server.keys.append(self.headers["Authorization"])
        answer = server.answers.pop(0) if len(server.answers) > 1 else server.answers[0]
        answer = answer(query) if callable(answer) else answer
        if not (valid and urlsplit(self.path).path == "/search"):
            answer = Raw(400)
        if not isinstance(answer, Raw):
            answer = Raw(200, {"query": query, "results": answer})
        data = (answer.body if isinstance(answer.body, str) else json.dumps(answer.body)).encode()
        self.send_response(answer.status)
        for name, value in {"Content-Length": len(data), **answer.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass
