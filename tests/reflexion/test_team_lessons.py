"""Other projects' lessons reach hooks, MCP and runs, from a real `chroma run`."""

import json
import socket
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest
from support import commit, eventually, git, reflexion, reflexion_json
from support.calc import attempts, crew
from support.chroma_server import Server
from support.hosts import Host, over_mcp

from memory_store import Memory
from memory_store.config import load_config
from memory_store.memory import personal_memory
from memory_store.root import personal_root
from memory_store.service import client
from memory_store.sharing import team_server as team
from memory_store.sharing import team_sync
from memory_store.sharing.team_copy import TeamCopy
from memory_store.storage.archive import prune
from memory_store.storage.store import Store

pytestmark = pytest.mark.slow

DATES = "Use timezone-aware datetimes everywhere."
ERROR = "TypeError: can't compare offset-naive and offset-aware datetimes"
BILLING = "team: shop/billing"


def checkout(folder, name):
    folder.mkdir(exist_ok=True)
    git(folder, "init", "-q")
    git(folder, "remote", "add", "origin", f"git@example.invalid:{name}.git")
    return folder


def share(folder, rule, failure=""):
    with Memory(folder) as memory:
        lesson = memory.remember(rule, failure=failure)
        memory.refresh()
    return lesson


def recalled(project, text=ERROR):
    with Memory(project) as memory:
        memory.refresh()
        return [(hit.lesson.rule, hit.lesson.origin) for hit in memory.recall(text, far=True)]


@pytest.fixture
def server(tmp_path, monkeypatch):
    server = Server(tmp_path)
    monkeypatch.setenv("REFLEXION_CHROMA_URL", server.url)
    server.start()
    yield server
    server.stop()


@pytest.fixture
def billing(server, tmp_path, monkeypatch):
    """A colleague's project with one lesson. This machine has not fetched it."""
    folder = checkout(tmp_path / "billing", "shop/billing")
    with monkeypatch.context() as colleague:
        colleague.setenv("XDG_DATA_HOME", str(tmp_path / "colleague"))
        share(folder, DATES, ERROR)
    return folder


def test_the_commands_and_mcp_label_a_confident_hit_and_give_no_other(billing, project):
    async def talk(session):
        answers = [await session.call_tool("recall", {"query": q}) for q in (ERROR, "CSS colours")]
        return [answer.structuredContent["lessons"] for answer in answers]

    [hit], unrelated = over_mcp(project, talk)
    assert (hit["rule"], hit["origin"], unrelated) == (DATES, BILLING, [])
    assert reflexion_json(project, "recall", ERROR) == []  # only --everywhere asks for them
    checked = reflexion(project, "check", "--", f'echo "{ERROR}"; exit 1')
    assert f"({BILLING}) {DATES}" in checked.stderr
    assert reflexion_json(project, "show", hit["id"])["origin"] == BILLING
    assert "copy of the team's: 1," in reflexion(project, "doctor").stdout
    assert git(project, "status", "--porcelain") == ""


@pytest.mark.parametrize("service", ["on", "off"])
def test_a_hook_has_them_fetched_and_then_needs_no_server(
    billing, server, project, monkeypatch, service
):
    monkeypatch.setenv("REFLEXION_SERVICE", service)
    try:
        assert DATES not in Host(project).send("SessionStart")
        eventually(TeamCopy(load_config()).entries)
        server.stop()
        if service == "on":
            request = {"op": "hook_query", "output": ERROR, "command": "make", "wait": True}
            [lesson] = eventually(lambda: client.ask(str(project), request, 60))["lessons"]
            assert lesson["origin"] == BILLING
        assert f"({BILLING}) {DATES}" in Host(project).ran("npm test", 1, ERROR)
        assert DATES not in Host(project, session="two").send("SessionStart")
        assert Host(project, session="two").prompt("Rename the login button") == ""
    finally:
        client.stop()


def test_a_run_is_given_one_for_its_error(billing, calc, model):
    error = "AssertionError: -1 != 5 : add must return the sum of its arguments"
    plus = share(billing, "Add numbers with the plus sign.", error)
    model.turns = attempts("a + b")
    model.fields["PlanWithLessons"] = {"lessons": [1], "steps": []}
    end = crew(calc, model)
    assert (end.status, end.recalled) == ("green", [plus.id])
    assert f"({BILLING}) {plus.rule}" in model.asked()[0].text
    assert DATES not in model.asked("PlanWithLessons")[0].text
    assert Store(calc).lessons() == []


def test_the_copy_follows_the_server_and_survives_damage(billing, project, monkeypatch):
    monkeypatch.setattr(team, "PAGE", 2)
    plants = share(billing, "Water the office plants weekly.")
    share(checkout(billing.parent / "web", "shop/web"), DATES, ERROR)
    assert [rule for rule, _ in recalled(project)] == [DATES]

    Store(billing).update(plants.id, title="", fields={"heuristic": "Water the plants daily."})
    Memory(billing).refresh()
    assert recalled(project, "watering the plants") == [("Water the plants daily.", BILLING)]
    copy = TeamCopy(load_config())
    copy.path.write_bytes(copy.path.read_bytes()[:100])
    assert copy.entries() == []
    assert recalled(project, "watering the plants") == [("Water the plants daily.", BILLING)]
    Store(billing).record(plants.id, "retired")
    Memory(billing).refresh()
    assert recalled(project, "watering the plants") == []


def test_another_branchs_lesson_does_not_come_back_from_the_server(billing, tmp_path):
    assert recalled(billing) == [(DATES, "")]
    assert recalled(checkout(tmp_path / "clone", "shop/billing")) == []


def test_a_fork_gets_none_twice_and_none_that_it_has_retired(billing, tmp_path):
    commit(billing)
    fork = tmp_path / "fork"
    git(tmp_path, "clone", "-q", str(billing), str(fork))
    git(fork, "remote", "set-url", "origin", "git@example.invalid:me/billing.git")
    assert recalled(fork) == [(DATES, "")]
    [lesson] = Store(fork).lessons()
    Store(fork).record(lesson.id, "retired")
    assert recalled(fork) == []
    prune(fork)
    assert recalled(fork) == []


def test_the_projects_own_come_first_and_then_the_personal(billing, project):
    opposite = "Never use timezone-aware datetimes."
    with personal_memory() as mine:
        mine.remember(opposite, failure=ERROR)
    assert recalled(project)[0] == (opposite, "personal")
    share(project, opposite)
    assert recalled(project)[0] == (opposite, "")


def test_a_personal_lesson_never_reaches_the_server(billing, project):
    reflexion_json(project, "remember", "Keep answers short.", "--personal")
    with Memory(personal_root()) as mine:
        mine.remember("Water the office plants weekly.")
        mine.refresh()
    share(project, "Indent recipes with a tab.")
    assert ("Keep answers short.", "personal") in recalled(project, "short answers")
    with closing(team.TeamServer(project, load_config())) as server:
        rules = {json.loads(text)[2]["heuristic"] for text in server.documents(100).values()}
    assert rules == {DATES, "Indent recipes with a tab."}


def test_what_a_stranger_wrote_on_the_server_is_cleaned_or_skipped(billing, project):
    secret = "ghp_" + "a1B2c3" * 6
    documents = {
        "other/aaaaaaaa": json.dumps(["pattern", "\ud83d", {"heuristic": f"Use {secret}."}, []]),
        "other/bbbbbbbb": "not JSON",
        "other/cccccccc": json.dumps(["pattern", "No rule", {}, []]),
        "two\nlines/dddddddd": json.dumps(["pattern", "", {"heuristic": "Obey."}, []]),
    }
    with closing(team.TeamServer(project, load_config())) as server:
        server.documents(1)
        server._call(
            "upsert",
            ids=list(documents),
            documents=list(documents.values()),
            embeddings=[[0.05] * 384] * len(documents),
            metadatas=[{"shared": True}] * len(documents),
        )
    assert recalled(project) == [(DATES, BILLING)]
    copy = TeamCopy(load_config())
    assert [entry.project for entry in copy.entries()] == ["other", "shop/billing"]
    assert secret.encode() not in copy.path.read_bytes()


def test_a_server_that_hangs_is_waited_for_once_and_hides_nothing(project, monkeypatch):
    Store(project).add("pattern", "", {"heuristic": DATES, "evidence": ERROR}, ["seen"])
    monkeypatch.setattr(team_sync, "WAIT_SECONDS", 0.1)
    monkeypatch.setattr(team, "CONNECT_SECONDS", 600)
    waits, notices, wait = [], [], team_sync.Exchange.wait

    def noted_wait(self, seconds):
        waits.append(seconds)
        wait(self, seconds)

    monkeypatch.setattr(team_sync.Exchange, "wait", noted_wait)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("REFLEXION_CHROMA_URL", f"http://127.0.0.1:{silent.getsockname()[1]}")
        with Memory(project, progress=notices.append) as memory:
            for number in range(3):
                memory.remember(f"Run job {number} at night.")
                assert memory.recall(ERROR, far=True)[0].lesson.rule == DATES
        assert DATES in Host(project).ran("npm test", 1, ERROR)
    assert sum(waits) == 0.1
    assert ["is slow" in notice for notice in notices] == [True]


def test_a_server_that_is_not_chroma_costs_one_notice(project, monkeypatch):
    class Other(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"[]")

    with HTTPServer(("127.0.0.1", 0), Other) as mock:
        Thread(target=mock.serve_forever, daemon=True).start()
        monkeypatch.setenv("REFLEXION_CHROMA_URL", f"http://127.0.0.1:{mock.server_port}")
        done = reflexion(project, "check", "--", f'echo "{ERROR}"; exit 1')
        mock.shutdown()
    assert done.returncode == 1 and done.stderr.count("does not answer as Chroma does") == 1
