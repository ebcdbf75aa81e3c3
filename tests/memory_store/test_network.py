"""Proxies, and the wait that a server asks for. Every server here is on loopback."""

import time
from email.utils import formatdate

import httpx2
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import commit, write
from support.in_process import command
from support.search_server import SearchServer

from memory_store import ReflexionError
from memory_store.network import http_client, retry_after

RULE = "## House rule [aaaa1111]\n- **Heuristic:** Log with `log.info`, never print.\n"
ELSEWHERE = "http://elsewhere.invalid"


@pytest.fixture
def proxy():
    server = SearchServer()
    yield server
    server.close()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["scripted", "anthropic/scripted", "gemini/scripted"])
@pytest.mark.parametrize(
    "variables",
    [
        {"HTTP_PROXY": "http://{proxy}"},
        {"NO_PROXY": "localhost,127.0.0.1,[::1]"},
        {"ALL_PROXY": "socks5://{proxy}", "NO_PROXY": "localhost,127.0.0.1"},
        {"ALL_PROXY": "socks4://{proxy}"},
    ],
)
def test_a_model_on_this_machine_is_called_directly(
    project, model, proxy, monkeypatch, name, variables
):
    write(project, {".opencode/memory/patterns.md": RULE, "till.py": "\n"})
    commit(project)
    write(project, {"till.py": "x = 1\n"})
    for variable, value in variables.items():
        monkeypatch.setenv(variable, value.format(proxy=proxy.url.removeprefix("http://")))
    command(project, "review", "--model", name, "--base-url", model.url)
    assert [request.name for request in model.requests] == ["Verdict"]
    assert proxy.queries == []


def test_another_host_is_reached_through_the_proxy(proxy, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", proxy.url)
    monkeypatch.setenv("NO_PROXY", "localhost,[::1]")
    with http_client(ELSEWHERE) as client:
        client.get(f"{ELSEWHERE}/search?q=kiwi&format=json", headers={"Accept-Language": "en"})
    assert proxy.queries == ["kiwi"]


def test_socks5_is_taken_and_a_proxy_of_an_unknown_kind_is_named(proxy, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", proxy.url.replace("http", "socks5"))
    http_client(ELSEWHERE).close()
    monkeypatch.setenv("ALL_PROXY", proxy.url.replace("http://", "socks4://me:hunter2secret@"))
    with pytest.raises(ReflexionError, match=r"proxy cannot be used.*ALL_PROXY") as failure:
        http_client(ELSEWHERE)
    assert "hunter2secret" not in str(failure.value)


def test_a_delay_may_be_a_date():
    date = formatdate(time.time() + 3600, usegmt=True)
    assert 3000 < retry_after(httpx2.Headers({"retry-after": date})) <= 3600


@given(
    st.sampled_from(["retry-after", "retry-after-ms"]),
    st.floats().map(str) | st.text(st.characters(min_codepoint=32, max_codepoint=126)),
)
def test_any_header_gives_a_usable_delay_or_none(name, value):
    delay = retry_after(httpx2.Headers({name: value}))
    assert delay is None or 0 <= delay < float("inf")
