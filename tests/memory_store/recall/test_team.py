"""The shared index, against a real `chroma run`."""

import json
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import httpx
import pytest
from support import commit, git, reflexion, reflexion_json, write
from support.chroma_server import Server

from memory_store import Memory, Unavailable
from memory_store.sharing.project_name import project_name

pytestmark = pytest.mark.slow

DATES = "Use timezone-aware datetimes everywhere."
PLANTS = "Water the office plants weekly."


@pytest.fixture
def server(tmp_path, monkeypatch):
    server = Server(tmp_path)
    monkeypatch.setenv("REFLEXION_CHROMA_URL", server.url)
    yield server
    server.stop()


@pytest.fixture
def everywhere(tmp_path):
    """What a colleague in another, empty project finds."""
    (folder := tmp_path / "elsewhere").mkdir()

    def search():
        with Memory(folder) as memory:
            return {hit.lesson.rule for hit in memory.recall_everywhere("anything", k=9)}

    return search


def test_proven_lessons_are_found_everywhere_with_their_project(server, project, tmp_path):
    server.start()
    git(project, "remote", "add", "origin", "git@example.invalid:shop/billing.git")
    with Memory(project) as memory:
        memory.remember(DATES, failure="TypeError: can't compare naive and aware datetimes")
        memory.remember(PLANTS, origin="guess")
    log = "TypeError: can't compare naive and aware datetimes"
    [hit] = reflexion_json(tmp_path, "recall", log, "--everywhere")
    assert (hit["rule"], hit["project"], hit["confident"]) == (DATES, "shop/billing", True)
    assert reflexion_json(tmp_path, "recall", log) == []


def test_branches_do_not_erase_or_revive_each_others_lessons(server, project, everywhere, tmp_path):
    server.start()
    with Memory(project) as memory:
        dates = memory.remember(DATES)
        commit(project)
        git(project, "worktree", "add", "-q", str(tmp_path / "old"))
        git(project, "switch", "-qc", "feature")
        memory.remember(PLANTS)
        commit(project)
        git(project, "switch", "-q", "main")
        memory.refresh()
        assert everywhere() == {DATES, PLANTS}

        memory.store.record(dates.id, "retired")
        memory.refresh()
        with Memory(tmp_path / "old") as behind:
            behind.remember(DATES)
        assert everywhere() == {PLANTS}
        memory.remember(DATES)
        assert everywhere() == {DATES, PLANTS}

        memory.store.record(dates.id, "retired")
        reflexion_json(project, "prune")
        memory.refresh()
        assert everywhere() == {PLANTS}


def test_work_goes_on_while_the_server_is_down_and_catches_up(server, project, everywhere):
    notices = []
    with Memory(project, progress=notices.append) as memory:
        memory.remember(DATES)
        assert memory.recall("UTC clocks")[0].lesson.rule == DATES
        with pytest.raises(Unavailable):
            memory.recall_everywhere("UTC clocks")
    assert ["will be shared later" in notice for notice in notices] == [True]
    server.start()
    with Memory(project) as memory:
        memory.recall("anything")
        assert everywhere() == {DATES}
        server.stop()
        server.start("wiped")
        assert memory.recall_everywhere("UTC clocks")[0].lesson.rule == DATES


@pytest.fixture
def cloud(server, monkeypatch):
    """The real server, behind the quota on a document's size that Chroma Cloud documents."""

    class Quota(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if any(len(document.encode()) > 16_384 for document in body.get("documents", [])):
                self.send_error(422)
                return
            answer = httpx.post(server.url + self.path, json=body)
            self.send_response(answer.status_code)
            self.end_headers()
            self.wfile.write(answer.content)

    server.start()
    with HTTPServer(("127.0.0.1", 0), Quota) as front:
        Thread(target=front.serve_forever, daemon=True).start()
        monkeypatch.setenv("REFLEXION_CHROMA_URL", f"http://127.0.0.1:{front.server_port}")
        yield
        front.shutdown()


def test_a_long_lesson_is_shortened_and_does_not_block_the_others(cloud, project, tmp_path):
    long_rule = "日付には必ずタイムゾーンを付ける。" * 500
    entries = [
        f"## Plants\n- **Heuristic:** {PLANTS}\n- **Evidence:** {'葉が枯れた。' * 1300}\n",
        f"## Zones\n- **Heuristic:** {long_rule}\n",
    ]
    write(project, {".opencode/memory/patterns.md": "\n".join(entries)})
    with Memory(project) as memory:
        memory.store.add("pattern", "Dates", {"heuristic": DATES}, ["seen"] * 2500)
        memory.refresh()
    with Memory(tmp_path) as memory:
        found = {hit.lesson.title: hit.lesson for hit in memory.recall_everywhere("anything", k=9)}
    assert (found["Dates"].rule, found["Dates"].status) == (DATES, "graduated")
    assert found["Plants"].rule == PLANTS and found["Plants"].failure.endswith("…")
    assert long_rule.startswith(found["Zones"].rule.removesuffix("…"))


def test_a_refused_token_is_named_and_not_shown(project):
    seen = []

    class Refuse(BaseHTTPRequestHandler):
        def do_POST(self):
            seen.append((self.path, self.headers["X-Chroma-Token"]))
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_error(403)

    with HTTPServer(("127.0.0.1", 0), Refuse) as mock:
        Thread(target=mock.serve_forever, daemon=True).start()
        env = {
            "REFLEXION_CHROMA_URL": f"http://127.0.0.1:{mock.server_port}",
            "REFLEXION_CHROMA_TOKEN": "made-up-token",
            "REFLEXION_CHROMA_TENANT": "shop",
        }
        done = reflexion(project, "recall", "x", "--everywhere", env=env)
        mock.shutdown()
    assert seen == [
        ("/api/v2/tenants/shop/databases/default_database/collections", "made-up-token")
    ]
    assert done.returncode == 3
    assert "403" in done.stderr and "made-up-token" not in done.stderr


def test_a_project_is_named_without_its_credentials(project):
    assert project_name(project) == "project"
    git(project, "remote", "add", "origin", "https://me:pw@example.invalid/billing")
    assert project_name(project) == "billing"


def test_a_random_looking_token_never_reaches_the_server(server, project, tmp_path):
    server.start()
    key = "q7Zp3Lx9Vb2Nc8Rt5Hy1Kd4Wm6Fg0Js2Ua9Ee7Xo"
    entry = f"## Signer\n- **Evidence:** `the signer got '{key}'`\n- **Heuristic:** {DATES}\n"
    write(project, {".opencode/memory/patterns.md": entry})
    reflexion_json(project, "remember", PLANTS)
    found = json.dumps(reflexion_json(tmp_path, "recall", "the signer got", "--everywhere"))
    assert DATES in found and "the signer got" in found and key[:12] not in found
