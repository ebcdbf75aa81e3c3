"""Runs a program where it can reach nothing but a scripted model.

Each command gets a network namespace of its own, with loopback only. The model's socket is opened
in there and handed out, so that the script runs in the test's process.
"""

import os
import signal
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from http.server import ThreadingHTTPServer

PORT = 8901
ADDRESS = f"http://127.0.0.1:{PORT}"
TIMEOUT_SECONDS = 240
POLL_SECONDS = 0.02
INSIDE = f"""
import fcntl, os, socket, struct, sys
with socket.socket() as listener, socket.socket(fileno=int(sys.argv[1])) as parent:
    fcntl.ioctl(listener, 0x8914, struct.pack("16sH22x", b"lo", 1))  # ip link set lo up
    listener.bind(("127.0.0.1", {PORT}))
    listener.listen()
    socket.send_fds(parent, [b"."], [listener.fileno()])
os.execvp(sys.argv[2], sys.argv[2:])
"""


def run_isolated(command, folder, env, stdin, handler):
    """Run the command to its end, while the HTTP `handler` answers it at ADDRESS."""
    ours, theirs = socket.socketpair()
    isolated = ["unshare", "-rn", sys.executable, "-c", INSIDE, str(theirs.fileno()), *command]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with ours, theirs:
        process = subprocess.Popen(
            isolated,
            cwd=folder,
            env=env,
            text=True,
            pass_fds=[theirs.fileno()],
            start_new_session=True,
            **pipes,
        )
        theirs.close()
        _, handed, _, _ = socket.recv_fds(ours, 1, 1)
    assert handed, f"No network namespace could be made: {process.communicate()[1]}"
    with ThreadingHTTPServer(("127.0.0.1", PORT), handler, bind_and_activate=False) as server:
        server.socket.close()
        server.socket = socket.socket(fileno=handed[0])
        threading.Thread(target=server.serve_forever, args=(POLL_SECONDS,), daemon=True).start()
        try:
            output = process.communicate(stdin, timeout=TIMEOUT_SECONDS)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            server.shutdown()
    return subprocess.CompletedProcess(command, process.returncode, *output)
