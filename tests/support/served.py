"""`reflexion ui` as a process, and a run for it to show."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx

from memory_store.environment import user_env
from support import REFLEXION, write
from support.calc import attempts, crew, source


@contextmanager
def served(project, *words):
    """Yields the address that the command prints. It must then stop cleanly."""
    command = [REFLEXION, "-C", str(project), "ui", "--port", "0", *words]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=user_env(), text=True, **pipes) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.terminate()
            try:
                more, errors = process.communicate(timeout=60)
            finally:
                process.kill()
    assert (process.returncode, more) == (0, "") and "Traceback" not in errors, errors


@contextmanager
def script_of(project, path=""):
    """Yields an HTTP client that sends the token as a script does."""
    with served(project) as address:
        root, _, token = address.partition("?token=")
        headers = {"Authorization": f"Bearer {token}"}
        with httpx.Client(base_url=root + path, headers=headers, timeout=60) as client:
            yield client


def solve(project, model, /, *expressions, **options):
    """Put the bug back, and have the crew try these expressions."""
    write(project, {"calc.py": source("a - b")})
    model.turns = attempts(*expressions) or model.turns
    with ThreadPoolExecutor() as pool:  # Playwright keeps an event loop going on this thread
        return pool.submit(crew, project, model, **options).result()
