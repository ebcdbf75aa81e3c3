"""The embedded model behind an OpenAI-compatible address on this machine.

    python -m benchmarks.model_server [--port 8089] [--threads N] [--gguf FILE]

The model stays loaded between runs. The crew decodes greedily or with a fixed seed, so a reply is
kept on disk and given again, with its token counts, when exactly the same request comes back.
"""

import argparse
import hashlib
import json
import sys
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from platformdirs import user_cache_path

from crew.models.embedded.engine import Embedded
from crew.models.embedded.files import locate
from memory_store.errors import ReflexionError, Unavailable
from memory_store.files import write_atomic

TIMEOUT = 900
IGNORED = ("model", "stream", "tools", "tool_choice", "parallel_tool_calls")


def default_scratch() -> Path:
    return user_cache_path("reflexion") / "benchmarks"


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


class ModelServer(ThreadingHTTPServer):
    def __init__(self, model: Embedded, replies: Path, port: int) -> None:
        super().__init__(("127.0.0.1", port), Handler)
        self.model = model
        self.replies = replies / model.name
        self.url = f"http://127.0.0.1:{self.server_port}/v1"

    def reply(self, request: dict) -> bytes:
        request = {name: value for name, value in request.items() if name not in IGNORED}
        # Keys are not sorted: the order of a schema's fields is the order they are generated in.
        kept = self.replies / f"{hashlib.sha256(json.dumps(request).encode()).hexdigest()}.json"
        if kept.exists():
            return kept.read_bytes()
        reply = json.dumps(self.model.chat(request, timeout=TIMEOUT)).encode()
        if request.get("temperature") == 0 or "seed" in request:  # otherwise it would vary
            write_atomic(kept, reply)
        return reply

    def flags(self) -> list[str]:
        """What `reflexion run` needs to use this server as it would use the embedded model."""
        return [
            *("--model", self.model.name, "--base-url", self.url, "--edit", "whole"),
            *("--context-tokens", str(self.model.context_tokens)),
        ]


class Handler(BaseHTTPRequestHandler):
    server: ModelServer

    def do_POST(self) -> None:
        try:
            request = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))))
            if not self.path.endswith("/chat/completions") or not isinstance(request, dict):
                raise ValueError("Post a JSON object to /v1/chat/completions.")
            status, body = 200, self.server.reply(request)
        except (ValueError, ReflexionError) as error:
            status = 503 if isinstance(error, Unavailable) else 400
            body = json.dumps({"error": {"message": str(error)}}).encode()
        with suppress(ConnectionError):  # the run was interrupted
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        """Requests are in the run logs already."""


@contextmanager
def serve(gguf: str, threads: int | None, scratch: Path, port: int = 0) -> Iterator[ModelServer]:
    with (
        closing(Embedded(locate(gguf, say), threads=threads or 0)) as model,
        ModelServer(model, scratch / "replies", port) as server,
    ):
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--gguf", default="", help="a model file, in place of the embedded one")
    parser.add_argument("--threads", type=int, help="threads for the embedded model")
    parser.add_argument(
        "--scratch",
        type=lambda text: Path(text).resolve(),
        default=default_scratch(),
        help="the folder for kept replies, working copies and transcripts",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--port", type=int, default=8089)
    add_options(parser)
    options = parser.parse_args()
    try:
        with serve(options.gguf, options.threads, options.scratch, options.port) as server:
            print(*server.flags(), flush=True)
            threading.Event().wait()
    except (ReflexionError, OSError) as error:
        sys.exit(f"Cannot serve on port {options.port}: {error}")
    except KeyboardInterrupt:
        pass


if __name__ == "__main__":
    main()
