"""`reflexion ui` over HTTP: whom it answers, what it refuses, and its figures."""

import socket
from threading import Event

import httpx
import pytest
from starlette.testclient import TestClient
from support import reflexion, write
from support.proposed import propose
from support.served import served, solve

from crew.journal import only_run, run_folders
from memory_store import Memory
from memory_store.migrations.json_inbox import FILE as INBOX_FILE
from memory_store.storage.inbox import Inbox
from memory_store.storage.store import Store
from reflexion.web.library import Library
from reflexion.web.server import MAX_BODY_BYTES, create_app

PATTERNS = ".opencode/memory/patterns.md"


@pytest.fixture
def client(project):
    library = Library(project)
    yield TestClient(
        create_app(library, "made-up"),
        "http://127.0.0.1:7357",
        headers={"Authorization": "Bearer made-up"},
    )
    library.close()


@pytest.fixture
def lesson(project):
    return Store(project).add("pattern", "Money", {"heuristic": "Keep money in cents."}, ["seen"])


@pytest.mark.slow
def test_the_printed_address_opens_the_page_and_writes_nothing(project):
    with served(project) as address:
        page = httpx.get(address)
        assert httpx.get(address.replace("?", "api/state?")).json()["project"] == "project"
    assert address.startswith("http://127.0.0.1:") and "<title>Reflexion" in page.text
    assert "default-src 'none'" in page.headers["content-security-policy"]
    assert not (project / ".opencode").exists()


@pytest.mark.slow
def test_a_port_that_cannot_be_had_is_explained(project):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        busy = reflexion(project, "ui", "--port", taken.getsockname()[1])
    assert (busy.returncode, busy.stdout) == (2, "") and "--port 0" in busy.stderr
    assert "0 to 65535" in reflexion(project, "ui", "--port", 70000).stderr


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "other.invalid:7357"}, 400),
        ({"Host": "127.0.0.1.other.invalid"}, 400),
        ({"Origin": "http://other.invalid"}, 403),
        ({"Origin": "http://127.0.0.1:8000"}, 403),
        ({"Origin": "null"}, 403),
        ({"Content-Type": "text/plain"}, 403),
        ({"Origin": "http://127.0.0.1:7357"}, 200),
        ({"Host": "localhost:9000", "Origin": "http://localhost:9000"}, 200),
    ],
)
def test_only_its_own_page_may_write(client, project, lesson, headers, status):
    reply = client.post(f"/api/lessons/{lesson.id}/retire", json={}, headers=headers)
    assert reply.status_code == status
    assert (Store(project).get(lesson.id).status == "retired") == (status == 200)


def test_a_foreign_host_cannot_read(client, lesson):
    for path in ("/", f"/api/lessons/{lesson.id}"):
        assert client.get(path, headers={"Host": "other.invalid"}).status_code == 400


@pytest.mark.parametrize(
    ("action", "body", "said"),
    [
        ("edit", {"values": {"heuristic": " "}}, "needs a rule"),
        ("edit", {"values": {"heuristic": "x" * 5000}}, "limit"),
        ("edit", {"values": {"guard": "forbid `(`"}}, "missing )"),
        ("edit", {"values": {"heuristic": "Use [REDACTED]."}}, "secret"),
        ("edit", {"values": {"title": "New"}, "was": {"title": "Older"}}, "changed on file"),
        ("edit", {"values": 3}, "values"),
        ("edit", [], "object"),
        ("retire", {"by": "zzzzzzzz"}, "No lesson has the id"),
        ("approve", {"graduat": True}, "unknown name"),
    ],
)
def test_a_bad_change_is_explained_and_writes_nothing(client, project, lesson, action, body, said):
    before = (project / PATTERNS).read_bytes()
    reply = client.post(f"/api/lessons/{lesson.id}/{action}", json=body)
    assert reply.status_code == 400 and said in reply.json()["error"]
    assert (project / PATTERNS).read_bytes() == before


def test_a_search_past_the_limit_is_refused(client):
    assert client.post("/api/search", json={"text": "x" * MAX_BODY_BYTES}).status_code == 413


def test_broken_files_are_reported_and_do_not_hide_the_lesson(client, project, lesson):
    write(project, {f".opencode/memory/proofs/{lesson.id}.json": "{"})
    write(project, {"AGENTS.md": "<!-- reflexion:start -->\n"})
    shown = client.get(f"/api/lessons/{lesson.id}").json()
    assert shown["rule"] == lesson.rule and len(shown["problems"]) == 2
    assert "broken block" in str(client.get("/api/trends").json()["problems"])
    write(project, {PATTERNS: b"\xff"})
    assert "not UTF-8" in client.get("/api/state").json()["error"]


def test_search_and_writes_go_on_while_the_index_is_built(client, lesson, monkeypatch):
    release = Event()

    def slow(memory):
        with memory._lock:
            release.wait()

    monkeypatch.setattr(Memory, "refresh", slow)
    try:
        assert "by keywords" in client.get("/api/state").json()["notice"]
        for text in ("cen", "how should money be stored"):
            found = client.post("/api/search", json={"text": text}).json()["lessons"]
            assert [row["id"] for row in found] == [lesson.id]
        assert client.get(f"/api/lessons/{lesson.id}").json()["conflicts"] == []
        assert client.post(f"/api/lessons/{lesson.id}/retire", json={}).is_success
    finally:
        release.set()


@pytest.mark.slow
def test_an_unfinished_run_is_live_only_while_the_lock_is_held(client, calc, model):
    end = solve(calc, model, "a + b")
    log = run_folders(calc)[0] / "events.jsonl"
    log.write_bytes(log.read_bytes()[:-40])
    with only_run(calc):
        assert client.get("/api/state").json()["live"]
        assert not any(client.get("/api/trends").json()["tasks"].values())
    assert [run["status"] for run in client.get("/api/runs").json()] == ["killed"]
    with only_run(calc):  # as the next run holds it
        assert client.get(f"/api/runs/{end.run}/events/0").json()["run"]["status"] == "killed"
    assert "no log of run" in client.get("/api/runs/00000000/events/0").json()["error"]


@pytest.mark.slow
def test_a_repeat_is_a_failure_that_an_earlier_run_met(client, calc, model):
    first = solve(calc, model, "a * b", "a * b + 0", "a + b")
    solve(calc, model, "a + missing", "a + b", guards=False)
    solve(calc, model, "a * b", "a + b", guards=False)
    [repeat] = client.get("/api/trends").json()["repeats"]
    assert (repeat["lesson"], repeat["before"], repeat["since"]) == (first.learned[0], 1, 1)


@pytest.mark.parametrize("action", ["accept", "edit", "decline", "reopen"])
def test_another_site_cannot_settle_a_proposal(client, project, action):
    proposal = propose(project)
    path = f"/api/inbox/{proposal.id}/{action}"
    assert client.post(path, json={}, headers={"Origin": "http://other.invalid"}).status_code == 403
    assert not client.get(path).is_success
    assert Inbox(project).waiting() == [proposal]


def test_a_rewording_says_that_it_lost_a_secret_and_is_refused_once_accepted(client, project):
    path = f"/api/inbox/{propose(project).id}"
    secret = "ghp_" + "a1B2c3" * 6
    saved = client.post(f"{path}/edit", json={"rule": f"Log in with {secret}."}).json()
    assert saved["redacted"] and secret not in saved["rule"]
    accepted = client.post(f"{path}/accept", json={"rule": "Log in first."}).json()
    assert accepted["status"] == "graduated"
    for action, body in [("edit", {"rule": "Too late."}), ("reopen", {})]:
        assert "already accepted" in client.post(f"{path}/{action}", json=body).json()["error"]


def test_a_broken_inbox_spoils_only_its_own_tab(client, project):
    propose(project)
    assert client.get("/api/state").json()["waiting"] == 1
    write(project, {INBOX_FILE: "{"})
    assert client.get("/api/state").json()["waiting"] == 0
    assert "cannot be read" in client.get("/api/inbox").json()["error"]
