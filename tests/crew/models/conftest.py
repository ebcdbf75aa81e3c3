"""Starts a strict mock of a provider, and runs the crew on it."""

import socket
from contextlib import ExitStack

import pytest
from support.calc import crew

from crew.models import retries


@pytest.fixture
def only_loopback(monkeypatch):
    """Stops a connection to any other host before it is made, as in a search for credentials."""
    look_up, others = socket.getaddrinfo, []

    def guarded(host, *rest, **options):
        if host not in ("127.0.0.1", "localhost"):
            others.append(host)
            raise socket.gaierror(f"{host} is not this machine")
        return look_up(host, *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)
    yield
    assert others == []


@pytest.fixture
def serve(monkeypatch, home, only_loopback):
    """Returns a function that starts a mock and signs in to it. Our back-off is made short."""
    monkeypatch.setattr(retries, "FIRST_WAIT_SECONDS", 0.001)
    with ExitStack() as stack:

        def start(kind, *script, **options):
            provider = stack.enter_context(kind(*script, **options))
            for name, value in provider.environment(home).items():
                monkeypatch.setenv(name, value)
            return provider

        yield start


@pytest.fixture
def run_on(calc):
    """Returns a function that has the crew fix `calc`. No request may break a provider's rule."""

    def run(provider, **options):
        try:
            return crew(calc, provider, **{"model": provider.model, "edit": "auto"} | options)
        finally:
            assert provider.refused == []

    return run
