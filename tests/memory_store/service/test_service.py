"""The resident service and `watch`, as real processes."""

import os
import shutil
import signal
import stat
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from support import REFLEXION, ROOT, commit, eventually, git, reflexion, reflexion_json, write

from memory_store import Memory
from memory_store.environment import user_env
from memory_store.recall.vectors import VectorCache
from memory_store.root import code_stamp
from memory_store.service import client

pytestmark = pytest.mark.slow

RULE = "Use timezone-aware datetimes everywhere."


def services(project):
    listing = subprocess.run(["ps", "-Aww", "-o", "pid=,args="], capture_output=True, text=True)
    wanted = f"memory_store.service.server {project}"
    return [int(line.split()[0]) for line in listing.stdout.splitlines() if line.endswith(wanted)]


def ask(project, **request):
    return client.ask(str(project), request | {"wait": True}, 60)


def pid_when_up(project):
    return eventually(lambda: ask(project, op="status"))["pid"]


@pytest.fixture
def served(project, monkeypatch):
    """A project with one lesson, too deep for a socket, that holds a hostile `json.py`."""
    folder = project / ("deep" * 30)
    write(folder, {"json.py": "raise SystemExit", "memory_store/__init__.py": "raise SystemExit"})
    Memory(folder).remember(RULE)
    monkeypatch.delenv("REFLEXION_SERVICE")
    yield folder
    eventually(lambda: client.stop() is None and not services(folder))


def test_recall_starts_one_private_service_that_follows_the_files(served):
    assert ask(served, op="status") is None
    assert reflexion_json(served, "recall", "UTC clocks")[0]["rule"] == RULE
    pid = pid_when_up(served)
    assert services(served) == [pid]
    socket = Path(client.socket_path())
    assert [stat.S_IMODE(p.stat().st_mode) for p in (socket, socket.parent)] == [0o600, 0o700]

    Memory(served).remember("Water the office plants weekly.")
    assert ask(served, op="recall", text="gardening")["hits"][0]["rule"].startswith("Water")
    assert list(served.glob(".opencode/memory/.local/index/*/chroma/chroma.sqlite3"))
    assert "from 1 to" in reflexion_json(served, "recall", "x", "-k", "0", status=2)["error"]

    assert reflexion_json(served, "stop") == {"stopped": True, "pid": pid}
    assert not socket.exists()
    assert reflexion_json(served, "stop")["stopped"] is False


def test_it_never_runs_twice_and_a_killed_one_is_replaced(served):
    for _ in range(4):
        assert client.start(str(served))
    pid = pid_when_up(served)
    eventually(lambda: services(served) == [pid])
    os.kill(pid, signal.SIGKILL)
    assert reflexion_json(served, "recall", "UTC clocks")[0]["rule"] == RULE
    assert pid_when_up(served) != pid


def test_one_service_keeps_all_projects_apart(served, tmp_path):
    other = tmp_path / "other"
    write(other, {".opencode/memory/patterns.md": "## Plants\n- **Rule:** Water the plants.\n"})
    for folder, rule in [(served, RULE), (other, "Water the plants."), (served, RULE)]:
        hits = reflexion_json(folder, "recall", "timezone-aware plants")
        assert [hit["rule"] for hit in hits] == [rule]
        assert services(served) == [pid_when_up(folder)]
    assert not services(other)


def test_killing_it_while_lessons_are_written_loses_none(served):
    rules = [f"Pin the library number{n} to its major version." for n in range(4)]
    for rule in rules:
        reflexion(served, "recall", "UTC clocks")
        pid = pid_when_up(served)
        Memory(served).remember(rule)
        threading.Timer(0.01, os.kill, [pid, signal.SIGKILL]).start()
        assert reflexion_json(served, "recall", rule)[0]["rule"] == rule
    assert len(reflexion_json(served, "recall", "pin the library", "-k", "9")) >= len(rules)


def test_a_new_checkout_embeds_nothing(project, tmp_path, monkeypatch):
    Memory(project).remember(RULE)
    assert Memory(project).recall("UTC clocks")
    commit(project)
    git(project, "clone", "-q", project, tmp_path / "copy")
    monkeypatch.setattr(VectorCache, "_embedded", None)
    assert Memory(tmp_path / "copy").recall("UTC clocks")[0].lesson.rule == RULE


def test_a_service_with_other_code_is_replaced(served, monkeypatch):
    reflexion(served, "recall", "UTC clocks")
    old = pid_when_up(served)
    with monkeypatch.context() as upgraded:
        upgraded.setattr(client, "code_stamp", lambda: 0)
        assert ask(served, op="status") is None
    assert reflexion_json(served, "recall", "UTC clocks")[0]["rule"] == RULE
    assert pid_when_up(served) != old


def test_an_upgrade_in_any_folder_outdates_the_service(tmp_path):
    installed = shutil.copytree(ROOT / "memory_store", tmp_path / "memory_store")
    before = code_stamp(installed)
    assert code_stamp(installed) == before
    (installed / "recall/ranking.py").unlink()
    assert code_stamp(installed) != before


def test_stop_ends_a_service_that_is_still_starting(served):
    assert client.start(str(served))
    assert client.stop()
    assert not os.path.exists(client.socket_path())


def test_it_exits_when_idle(served):
    done = reflexion(served, "recall", "UTC", env={"REFLEXION_SERVICE_IDLE_SECONDS": "1"})
    assert RULE in done.stdout
    assert eventually(lambda: not services(served))


def test_the_setting_turns_it_off(served, home, monkeypatch):
    write(home, {"config.yaml": "service: off\n"})
    monkeypatch.setenv("REFLEXION_CONFIG", str(home / "config.yaml"))
    assert not client.start(str(served))
    assert RULE in reflexion(served, "recall", "UTC clocks").stdout
    assert not services(served)


def test_long_indexing_shows_progress(served):
    notes = "".join(f"## Job {n}\n- **Rule:** Run {n}.\n\n" for n in range(300))
    write(served, {".opencode/memory/patterns.md": notes})
    assert "Indexing lessons: 0 of 300" in reflexion(served, "recall", "job 7").stderr


def test_the_client_imports_next_to_nothing():
    script = "import sys, memory_store.service.client; print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "json" in done.stdout.split()
    assert not {"dataclasses", "socket", "subprocess", "yaml"} & set(done.stdout.split())


def test_watch_updates_the_docs_as_lessons_change(project):
    command = [REFLEXION, "-C", project, "watch"]
    with subprocess.Popen(command, env=user_env(), stderr=subprocess.PIPE, text=True) as watch:
        try:
            assert any("Up to date: 0 lessons" in line for line in watch.stderr)
            Memory(project).remember(RULE, costly=True)
            assert any("Up to date: 1 lesson" in line for line in watch.stderr)
        finally:
            watch.terminate()
    assert watch.returncode == 0
    assert RULE in (project / "AGENTS.md").read_text()
