"""What the second release stored opens whole, with its inbox, personal lessons and logs."""

import json
from pathlib import Path

import pytest
from support import DATA, commit, reflexion_json, write
from support.calc import source
from support.hosts import Host
from support.served import script_of
from support.stored import unpack

from memory_store.root import personal_root
from memory_store.storage.inbox import Inbox

pytestmark = pytest.mark.slow

STORED = DATA / "stored-0.2"
MEMORY = ".opencode/memory"


@pytest.fixture
def old(project):
    unpack("project", project, STORED)
    unpack("personal", Path(personal_root()), STORED)
    commit(project)
    return project


def test_every_lesson_keeps_its_id_status_and_count(old):
    listed = reflexion_json(old, "list")
    assert {one["id"]: (one["status"], one["recurrence"]) for one in listed} == {
        "t3yfsze4": ("unproven", 1),
        "g2f4rbrn": ("unproven", 1),
        "q5xstxv9": ("proven", 1),
        "q310pjam": ("proven", 2),
        "e8h2bh96": ("proven", 1),
        "t14qc34r": ("proven", 1),
        "y373vy2h": ("proven", 1),
    }
    stored = json.loads((old / MEMORY / "proofs/q310pjam.json").read_text())
    assert reflexion_json(old, "show", "q310pjam")["proof"]["diff"].split("\n") == stored["diff"]


def test_the_inbox_keeps_what_waits_and_what_was_declined(old):
    waiting = reflexion_json(old, "inbox")
    assert [one["id"] for one in waiting] == ["m7yym0xz", "d4b2chc8"]
    assert [one["quote"] for one in waiting[0]["evidence"]] == ["always utc, please", "utc again"]
    assert [one.rule for one in Inbox(old).proposals() if one.state == "declined"] == ["Use tabs."]
    assert reflexion_json(old, "approve", "m7yym0xz")["rule"] == "Write timestamps in UTC."


def test_an_agent_still_gets_the_rules_and_the_wrong_command(old):
    host = Host(old, session="new")
    told = host.send("SessionStart", source="startup")
    assert "Store prices as whole cents." in told and "Answer in short sentences." in told
    command = {"command": "docker-compose ps"}
    assert "docker compose up -d" in host.send("PreToolUse", tool_name="Bash", tool_input=command)


def test_the_page_shows_the_conversation_and_the_run_which_can_be_undone(old):
    with script_of(old, "api") as client:
        (run,) = client.get("/runs").json()
        (conversation,) = client.get("/conversations").json()
    assert (run["status"], run["builds"]) == ("green", [False, False, True])
    assert conversation["builds"] == [False, False, True]
    assert reflexion_json(old, "undo")["undone"]
    assert (old / "calc.py").read_text() == source("a - b")


def test_doctor_names_what_should_not_have_been_shared(old):
    key = "- **Evidence:** `assert 'q7Zp3Lx9Vb2Nc8Rt5Hy1Kd4Wm6Fg0Js2Ua9Ee7X' == ''`\n"
    lessons = (old / MEMORY / "patterns.md").read_text()
    write(old, {f"{MEMORY}/patterns.md": lessons.replace("- **Source:** LESSONS.md\n", key)})
    remarks = reflexion_json(old, "doctor", status=1)["sections"]["sharing"]
    found = [(Path(one["path"]).name, one["message"]) for one in remarks if one["path"]]
    expected = [
        ("patterns.md", "A person's words"),
        ("patterns.md", "A long token"),
        ("anti_patterns.md", "A task's words"),
        ("q310pjam.json", "It holds notes.txt"),
    ]
    assert len(found) == len(expected)
    for (name, message), (wanted, start) in zip(found, expected, strict=True):
        assert name == wanted and message.startswith(start)


@pytest.mark.parametrize("host", ["claude", "codex", "opencode"])
def test_uninstalling_removes_the_installed_files(project, host):
    unpack(f"installed/{host}", project, STORED)
    reflexion_json(project, "install", host, "--uninstall")
    left = [path.relative_to(project).as_posix() for path in project.rglob("*") if path.is_file()]
    assert [name for name in left if not name.startswith((".git/", MEMORY))] == []
