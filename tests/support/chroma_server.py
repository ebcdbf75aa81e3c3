"""A real `chroma run` on loopback."""

import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx
import pytest


class Server:
    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.folder, self.url, self.process = folder, f"http://127.0.0.1:{self.port}", None

    def start(self, data="data"):
        chroma = Path(sys.executable).with_name("chroma")
        command = [chroma, "run", "--host", "127.0.0.1", "--port", str(self.port), "--path", data]
        self.process = subprocess.Popen(command, cwd=self.folder, stdout=subprocess.DEVNULL)
        while self.process.poll() is None:
            try:
                return httpx.get(f"{self.url}/api/v2/heartbeat")
            except httpx.TransportError:
                time.sleep(0.1)
        pytest.fail("chroma run did not start")

    def stop(self):
        if self.process:
            self.process.kill()
            self.process.wait()
