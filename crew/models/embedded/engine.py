"""Asks a GGUF model through llama.cpp."""

import json
import os
import secrets
import subprocess
import sys
import tempfile
import weakref
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import httpx2

from crew.models.base import SMALL_CONTEXT
from crew.models.embedded.files import ELSEWHERE
from memory_store.errors import Unavailable

MAX_THREADS = 8  # generation is bound by memory speed, so more gain nothing
PROPERTIES_TIMEOUT = 60
SHORTEST_TIMEOUT = 0.001
ERROR_MARK = " E "  # in llama.cpp's log
# SmolLM3's switch for a system turn as given. Without it, its template puts today's date in
# every prompt, and the same request gets another reply tomorrow.
SYSTEM_AS_GIVEN = "/system_override"


class Embedded:
    """A GGUF model behind the OpenAI chat format.

    llama.cpp runs in a child process: its log stays out of the terminal, its crash becomes an
    error message, and it can be stopped in the middle of a batch.
    """

    def __init__(self, path: Path, *, threads: int = 0) -> None:
        self.name = Path(path).stem
        with ExitStack() as stack:
            self._log = stack.enter_context(tempfile.TemporaryFile())
            self._process = stack.enter_context(
                subprocess.Popen(
                    [sys.executable, "-P", "-m", "crew.models.embedded.llama"],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=self._log,
                    # Waiting threads sleep. Spinning starves them when a build shares the cores.
                    env={"OMP_WAIT_POLICY": "passive", **os.environ},
                    start_new_session=True,  # Ctrl-C is for the parent to handle
                )
            )
            stack.callback(self._process.kill)
            key = secrets.token_urlsafe()
            address = self._load(Path(path), key, threads)
            headers = {"Authorization": f"Bearer {key}"}
            self._client = stack.enter_context(
                httpx2.Client(base_url=address, headers=headers, trust_env=False)
            )
            properties = self._send("GET", "/props", None, PROPERTIES_TIMEOUT)
            # llama.cpp lowers the size asked for to the one that the model was trained on.
            self.context_tokens: int = properties["default_generation_settings"]["n_ctx"]
            self._template: str = properties.get("chat_template", "")
            self._stop = weakref.finalize(self, stack.pop_all().close)

    def chat(self, request: dict[str, Any], *, timeout: float) -> dict[str, Any]:
        """Return one reply, with thinking off. A timeout or Ctrl-C ends the model's work too."""
        if not self._stop.alive:
            raise Unavailable(f"The embedded model {self.name} has been closed.")
        body = {**request, "stream": False, "chat_template_kwargs": {"enable_thinking": False}}
        if SYSTEM_AS_GIVEN in self._template:
            body["messages"] = _with_switch(request.get("messages", []), SYSTEM_AS_GIVEN)
        reply = self._send("POST", "/v1/chat/completions", body, timeout)
        return {**reply, "model": self.name}

    def close(self) -> None:
        self._stop()

    def _load(self, path: Path, key: str, threads: int) -> str:
        """Give the child its settings, and return the address at which it then listens."""
        assert self._process.stdin and self._process.stdout
        settings = {
            "path": str(path),
            "key": key,
            "threads": threads or _default_threads(),
            "context_tokens": SMALL_CONTEXT,
        }
        self._process.stdin.write(json.dumps(settings).encode() + b"\n")
        self._process.stdin.flush()
        for line in self._process.stdout:
            if line.startswith(b"http://"):
                return str(line.decode().strip())
        raise Unavailable(f"llama.cpp cannot load {path}: {self._cause()}. Instead, {ELSEWHERE}.")

    def _send(self, method: str, route: str, body: object, timeout: float) -> dict[str, Any]:
        timeout = max(timeout, SHORTEST_TIMEOUT)
        try:
            response = self._client.request(method, route, json=body, timeout=timeout)
        except httpx2.TimeoutException:
            raise Unavailable(
                f"The embedded model gave no reply in {timeout:.0f} s. For speed, {ELSEWHERE}."
            ) from None
        except httpx2.HTTPError:
            raise Unavailable(
                f"The embedded model stopped: {self._cause()}. Run again, or {ELSEWHERE}."
            ) from None
        reply: dict[str, Any] = response.json()
        if response.is_error:
            raise Unavailable(f"The embedded model failed: {reply['error']['message']}")
        return reply

    def _cause(self) -> str:
        """Return what the child's log says of its failure."""
        self._log.seek(0)
        lines = self._log.read().decode(errors="replace").strip().splitlines()
        # The first error is the cause; those after it only report that loading failed.
        for line in lines:
            _, mark, error = line.partition(ERROR_MARK)
            if mark:
                return error
        return lines[-1] if lines else "its process ended, perhaps for lack of memory"


def _with_switch(messages: list[dict[str, Any]], switch: str) -> list[dict[str, Any]]:
    """Return the messages with `switch` at the end of the system turn, if one opens them."""
    if not messages or messages[0].get("role") != "system":
        return messages
    system, *rest = messages
    return [{**system, "content": f"{system['content']} {switch}"}, *rest]


def _default_threads() -> int:
    usable = os.sched_getaffinity(0) if sys.platform == "linux" else range(os.cpu_count() or 1)
    return min(len(usable), MAX_THREADS)
