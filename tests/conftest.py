"""Every test runs in a cleared environment, with an empty home folder and no way to the hub."""

import os
import signal
import sys
from pathlib import Path

import pytest
from hypothesis import settings
from support import git
from support.scripted import ScriptedModel

from memory_store.environment import NO_TELEMETRY

# A background job ignores Ctrl-C, and so would every process that a test interrupts.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("quick", max_examples=60, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")

# `make test` downloads the embedder into this cache before any test starts.
HUB_CACHE = os.environ.get("HF_HOME") or str(Path.home() / ".cache" / "huggingface")
CLEAN = {
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    "LANG": "C.UTF-8",
    "HF_HOME": HUB_CACHE,
    "RUSTUP_HOME": os.environ.get("RUSTUP_HOME") or str(Path.home() / ".rustup"),
    "HF_HUB_OFFLINE": "1",
    "REFLEXION_SERVICE": "off",
}
os.environ["HF_HUB_OFFLINE"] = "1"
os.environ.update(NO_TELEMETRY)  # for what the test modules import; each test starts without them


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("home")
    for name in list(os.environ):
        if not name.startswith("PYTEST_"):
            monkeypatch.delenv(name)
    for name, value in {**CLEAN, "HOME": str(folder)}.items():
        monkeypatch.setenv(name, value)
    return folder


@pytest.fixture
def project(tmp_path):
    """An empty git repository."""
    folder = tmp_path / "project"
    folder.mkdir()
    git(folder, "init", "-q", "-b", "main")
    return folder.resolve()


@pytest.fixture
def model():
    server = ScriptedModel()
    yield server
    server.close()


@pytest.fixture(params=["bubblewrap", "sandlock"])
def each_sandbox(request, home, monkeypatch, tmp_path_factory):
    """Choose each of Linux's sandboxes in turn, by the user's setting. CI may not skip one."""
    from crew.workspace.sandbox import NoSandbox, grants_for, open_sandbox

    monkeypatch.setenv("REFLEXION_SANDBOX", request.param)
    try:
        with open_sandbox(tmp_path_factory.mktemp("probed"), grants_for()):
            return request.param
    except NoSandbox as error:
        if os.environ.get("PYTEST_EVERY_SANDBOX"):
            raise
        pytest.skip(str(error))


@pytest.fixture
def unconfined(home, monkeypatch):
    """For a safeguard that must hold without a sandbox, which would hide its failure."""
    monkeypatch.setenv("REFLEXION_SANDBOX", "off")


@pytest.fixture
def calc(project):
    """A committed project whose `add` subtracts."""
    from support.calc import lay_out

    return lay_out(project)
