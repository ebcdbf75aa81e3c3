"""The resident service: one process for a user, with one embedder for all their projects."""

import fcntl
import gc
import json
import os
import signal
import socketserver
import sys
import time
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from threading import Event, Lock, Thread

from memory_store.config import load_config
from memory_store.errors import ReflexionError, Unavailable
from memory_store.memory import Memory
from memory_store.recall.query import MAX_QUERY_CHARS
from memory_store.root import code_stamp
from memory_store.service import client
from memory_store.service.requests import Message, answer
from memory_store.service.rulebook import rulebook_of
from memory_store.storage.store import Store

IDLE_SECONDS = 1_800
UNLOAD_SECONDS = 600
MAX_LOADED = 12
LOOK_SECONDS = 1  # between two looks at the lesson files. Every query also looks for itself
CLOSE_SECONDS = 5
SIGN_OF_LIFE_SECONDS = 0.25
POLL_SECONDS = 0.02
CLAIM_TRIES = 500  # one each `POLL_SECONDS`, while the last service ends
MAX_REQUEST_BYTES = 12 * MAX_QUERY_CHARS  # JSON takes up to 12 bytes for a character


class Loaded:
    """One project's memory. Its worker does all the work on it, in turn."""

    def __init__(self, project: str, ending: Event) -> None:
        self.worker = ThreadPoolExecutor(1)
        self.news = ""  # the latest progress message
        self.ready = False  # whether a request would be answered without a long wait
        self.last_asked = time.monotonic()
        self._ending = ending
        self._memory = Memory(project, progress=self._report, mirror=True)
        self._work = self.worker.submit(self._refresh)

    def follow(self) -> None:
        if self._work.done():
            self._work = self.worker.submit(self._refresh)

    def is_idle(self, seconds: float) -> bool:
        return self.ready and time.monotonic() - self.last_asked > seconds

    def close(self) -> "Future[None]":
        # A new store brings the cache up to date, for the hook that finds no service.
        self.worker.submit(Store(self._memory.project).lessons)
        closed = self.worker.submit(self._memory.close)
        self.worker.shutdown(wait=False)
        return closed

    def reply(self, request: Message) -> Message:
        try:
            return answer(self._memory, request)
        except ReflexionError as error:
            return {"error": str(error), "exit_status": error.exit_status}
        finally:
            self._mark_ready()
            self.last_asked = time.monotonic()

    def _refresh(self) -> None:
        try:
            # An error here reaches whoever asks next, from their own query.
            self._memory.refresh(wait=False)
            rulebook_of(self._memory)
        finally:
            self._mark_ready()

    def _mark_ready(self) -> None:
        if not gc.isenabled():
            gc.freeze()  # the libraries' objects live for good, and collecting among them is slow
            gc.enable()
        self.news = self._memory.trouble
        self.ready = True

    def _report(self, text: str) -> None:
        if self._ending.is_set():
            raise SystemExit  # between two batches, where indexing can be taken up again
        self.ready = False
        self.news = text


class Service(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True
    request_queue_size = 64

    def __init__(self, path: str) -> None:
        self.path = Path(path)
        self.ending = Event()
        self._config = load_config()
        self._code = code_stamp()
        self._projects: dict[str, Loaded] = {}  # the one that was asked last comes last
        self._lock = Lock()
        self.path.unlink(missing_ok=True)
        super().__init__(path, _Connection)
        self.path.chmod(0o600)

    def run(self, first: str) -> None:
        """Serve until stopped, or idle. A project that is idle or gone is unloaded before that."""
        idle_seconds = self._config.number("service_idle_seconds", IDLE_SECONDS)
        gc.disable()
        self.loaded(first)
        Thread(target=self.serve_forever, daemon=True).start()
        while self.path.exists() and not self.ending.wait(LOOK_SECONDS):
            with self._lock:
                self._unload()
                if all(one.is_idle(idle_seconds) for one in self._projects.values()):
                    break
                for one in self._projects.values():
                    one.follow()
        self.end()
        wait([one.close() for one in self._projects.values()], timeout=CLOSE_SECONDS)

    def loaded(self, project: str) -> Loaded:
        with self._lock:
            one = self._projects.pop(project, None) or Loaded(project, self.ending)
            one.last_asked = time.monotonic()
            self._projects[project] = one
            return one

    def end(self) -> None:
        if not self.ending.is_set():
            self.path.unlink(missing_ok=True)  # tells a successor to wait for our lock
        self.ending.set()

    def outdated(self, request: Message) -> bool:
        """Whether the caller has other code or settings than this service started with."""
        try:
            return request.get("code") != self._code or load_config() != self._config
        except ReflexionError:  # the config was readable at the start, so it has changed
            return True

    def _unload(self) -> None:
        for age, project in enumerate(reversed(list(self._projects))):
            patience = LOOK_SECONDS if age >= MAX_LOADED else UNLOAD_SECONDS
            if not os.path.isdir(project) or (age and self._projects[project].is_idle(patience)):
                self._projects.pop(project).close()


class _Connection(socketserver.StreamRequestHandler):
    server: Service
    timeout = 30

    def handle(self) -> None:
        """Answer one request. Closing without a reply tells the caller to do the work itself."""
        service = self.server
        request = json.loads(self.rfile.readline(MAX_REQUEST_BYTES))
        if request["op"] == "stop":
            with suppress(OSError):
                self._send({"pid": os.getpid()})  # first, since the process can end at once
            service.end()
            Event().wait()  # the connection closes with the process, which the caller waits for
        if service.outdated(request):
            service.end()
            return
        project = service.loaded(request["project"])
        if request.get("wait"):
            self._reply_with_progress(project, request)
        elif project.ready:
            self._send(project.worker.submit(project.reply, request).result())
        else:
            self._send(
                {"error": "The lessons are loading.", "exit_status": Unavailable.exit_status}
            )

    def _reply_with_progress(self, project: Loaded, request: Message) -> None:
        """Send each new progress message, or an empty one as a sign of life, and then the reply."""
        work = project.worker.submit(project.reply, request)
        last_sent = ""
        while True:
            finished = wait([work], timeout=SIGN_OF_LIFE_SECONDS).done
            news = project.news
            if finished and news == last_sent:
                break
            self._send({"progress": "" if news == last_sent else news})
            last_sent = news
        self._send(work.result())

    def _send(self, message: Message) -> None:
        self.wfile.write(json.dumps(message).encode() + b"\n")


def _claim(socket: str) -> Path | None:
    """Take the socket's lock until this process ends. Return None if another service has it."""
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
        time.sleep(POLL_SECONDS)
    return None


def main(project: str) -> None:
    path = client.socket_path(create=True)
    if not path:
        return
    lock = _claim(path)
    if not lock:
        return
    service = Service(path)
    # Standard input is the lock that `client.start` took. Replacing it says that we listen.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    signal.signal(signal.SIGTERM, lambda *_: Thread(target=service.end).start())
    try:
        service.run(project)
    finally:
        service.end()
        for leftover in (Path(f"{path}.starting"), lock):
            leftover.unlink(missing_ok=True)
        os._exit(0)  # a download may still hold the worker


if __name__ == "__main__":
    main(sys.argv[1])
