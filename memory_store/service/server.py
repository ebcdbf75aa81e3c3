"""The resident service: one process a project that keeps the embedder and the index warm."""

import fcntl
import gc
import json
import os
import signal
import socketserver
import sys
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from threading import Event, Thread

from memory_store.config import load_config
from memory_store.errors import ReflexionError
from memory_store.memory import Memory
from memory_store.recall.query import MAX_QUERY_CHARS
from memory_store.service import client
from memory_store.service.requests import Message, answer
from memory_store.service.rulebook import rulebook_of

IDLE_SECONDS = 1_800
CLOSE_SECONDS = 5
SIGN_OF_LIFE_SECONDS = 0.25
CLAIM_TRIES = 500  # one each `client.POLL_SECONDS`, while the last service ends
MAX_REQUEST_BYTES = 12 * MAX_QUERY_CHARS  # JSON takes up to 12 bytes for a character


class Service(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True
    request_queue_size = 64

    def __init__(self, project: Path, path: str) -> None:
        self.project = project
        self.path = Path(path)
        self.config = load_config()
        self.identity = client.identity(str(project))
        self.memory = Memory(project, progress=self._report)
        self.worker = ThreadPoolExecutor(1)  # does all the work on the memory, in turn
        self.news = ""  # the latest progress message
        self.ready = False  # whether a request would be answered without a long wait
        self.last_asked = time.monotonic()
        self.ending = Event()
        self.wake = Event()
        self.path.unlink(missing_ok=True)
        super().__init__(path, _Connection)
        self.path.chmod(0o600)

    def run(self) -> None:
        """Serve and follow the lesson files, until stopped, idle or without a project."""
        from memory_store.service.watching import wakeups

        idle_seconds = self.config.number("service_idle_seconds", IDLE_SECONDS)
        work = self.worker.submit(self._load)
        Thread(target=self.serve_forever, daemon=True).start()
        for _ in wakeups(self.project, self.wake):
            if self.ending.is_set() or not self.path.exists() or not self.project.is_dir():
                break
            if work.done():
                if self.ready and time.monotonic() - self.last_asked > idle_seconds:
                    break
                work = self.worker.submit(self._refresh)
        self.end()
        wait([self.worker.submit(self.memory.close)], timeout=CLOSE_SECONDS)

    def end(self) -> None:
        if not self.ending.is_set():
            self.path.unlink(missing_ok=True)  # tells a successor to wait for our lock
        self.ending.set()
        self.wake.set()

    def outdated(self, request: Message) -> bool:
        """Whether the caller has other code or settings than this service started with."""
        try:
            return request.get("identity") != self.identity or load_config() != self.config
        except ReflexionError:  # the config was readable at the start, so it has changed
            return True

    def reply(self, request: Message) -> Message:
        try:
            return answer(self.memory, request)
        except ReflexionError as error:
            return {"error": str(error), "exit_status": error.exit_status}
        finally:
            self._mark_ready()
            self.last_asked = time.monotonic()

    def _load(self) -> None:
        gc.disable()  # the libraries' objects live for good, and collecting among them is slow
        try:
            self._refresh()
        finally:
            gc.freeze()
            gc.enable()

    def _refresh(self) -> None:
        try:
            # An error here reaches whoever asks next, from their own query.
            self.memory.refresh(wait=False)
            rulebook_of(self.memory)
        finally:
            self._mark_ready()

    def _mark_ready(self) -> None:
        self.news = self.memory.trouble
        self.ready = True

    def _report(self, text: str) -> None:
        if self.ending.is_set():
            raise SystemExit  # between two batches, where indexing can be taken up again
        self.ready = False
        self.news = text


class _Connection(socketserver.StreamRequestHandler):
    server: Service
    timeout = 30

    def handle(self) -> None:
        """Answer one request. Closing without a reply tells the caller to do the work itself."""
        service = self.server
        request = json.loads(self.rfile.readline(MAX_REQUEST_BYTES))
        if request["op"] == "stop":
            service.end()
            self._send({"pid": os.getpid()})
            Event().wait()  # the connection closes with the process, which the caller waits for
        elif service.outdated(request):
            service.end()
        elif request.get("wait"):
            self._reply_with_progress(request)
        elif service.ready:
            self._send(service.worker.submit(service.reply, request).result())

    def _reply_with_progress(self, request: Message) -> None:
        """Send each new progress message, or an empty one as a sign of life, and then the reply."""
        service = self.server
        work = service.worker.submit(service.reply, request)
        last_sent = ""
        while True:
            finished = wait([work], timeout=SIGN_OF_LIFE_SECONDS).done
            news = service.news
            if finished and news == last_sent:
                break
            self._send({"progress": "" if news == last_sent else news})
            last_sent = news
        self._send(work.result())

    def _send(self, message: Message) -> None:
        self.wfile.write(json.dumps(message).encode() + b"\n")


def _claim(socket: str) -> Path | None:
    """Take the project's lock until this process ends. Return None if another service has it."""
    lock = Path(socket).with_suffix(".lock")
    for _ in range(CLAIM_TRIES):
        held = os.open(lock, os.O_CREAT | os.O_RDWR, 0o600)
        with suppress(OSError):
            fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if os.path.samestat(os.fstat(held), lock.stat()):  # a service deletes it as it ends
                return lock
        os.close(held)
        if os.path.exists(socket):
            break
        time.sleep(client.POLL_SECONDS)
    return None


def main(project: str) -> None:
    path = client.socket_path(project, create=True)
    if not path:
        return
    lock = _claim(path)
    if not lock:
        return
    service = Service(Path(project), path)
    # Standard input is the lock that `client.start` took. Replacing it says that we listen.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    signal.signal(signal.SIGTERM, lambda *_: Thread(target=service.end).start())
    try:
        service.run()
    finally:
        service.end()
        for leftover in (Path(f"{path}.starting"), lock):
            leftover.unlink(missing_ok=True)
        os._exit(0)  # a download may still hold the worker


if __name__ == "__main__":
    main(sys.argv[1])
