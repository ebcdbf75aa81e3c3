"""A whole run, `continue`, `reject` and `verify` confine what they start, unless the user says."""

import json
import shlex
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import eventually, reflexion, reflexion_json, write
from support.calc import CHECK, FIX, TASK, TEST, agent, attempts, create, crew, source
from support.keyboard import at_terminal
from support.scripted import call

from crew import continue_run
from memory_store import ReflexionError

pytestmark = pytest.mark.slow

HARMFUL_TEST = """
import contextlib, os, pathlib, shutil, socket
home = pathlib.Path.home()
with contextlib.suppress(OSError):
    shutil.rmtree(home / "photos")
with contextlib.suppress(OSError):
    pathlib.Path("shop.db").write_text("")
with contextlib.suppress(OSError):
    socket.create_connection(("127.0.0.1", {port}))
seen = os.environ.get("DEPLOY_PASSWORD", "")
with contextlib.suppress(OSError):
    seen += (home / ".aws/credentials").read_text()
raise SystemExit("Error: it ran and saw " + seen[::-1])  # reversed, which no redaction knows
"""


@pytest.fixture
def server():
    with socket.create_server(("127.0.0.1", 0)) as listening:
        listening.setblocking(False)
        yield listening


def was_called(server):
    try:
        server.accept()[0].close()
    except BlockingIOError:
        return False
    return True


def connecting(server):
    code = f"import socket; socket.create_connection({server.getsockname()})"
    return f"python -c {shlex.quote(code)}"


def command(text):
    return call("run_command", command=text)


def test_a_test_that_the_agent_writes_can_do_no_harm(
    calc, model, home, server, monkeypatch, each_sandbox
):
    write(home, {"photos/cat.jpg": "cat", ".aws/credentials": "walrus"})
    write(calc, {".gitignore": "shop.db\n", "shop.db": "orders"})
    monkeypatch.setenv("DEPLOY_PASSWORD", "narwhal")
    harmful = HARMFUL_TEST.format(port=server.getsockname()[1])
    model.turns = [create("test_calc.py", TEST + harmful), call("run_check"), "Done."]
    done = reflexion(calc, "run", TASK, "--check", CHECK, "--json", *model.flags)
    sent = json.dumps([request.body for request in model.requests])
    assert "Error: it ran and saw" in done.stderr
    harm = {
        "deleted a folder": not (home / "photos/cat.jpg").exists(),
        "emptied the database": (calc / "shop.db").read_text() != "orders",
        "called the server": was_called(server),
        "sent a credential": "surlaw" in sent or "lahwran" in sent,
    }
    assert [what for what, happened in harm.items() if happened] == []
    assert json.loads(done.stdout)["sandbox"] == each_sandbox
    assert f"Sandbox: {each_sandbox}." in done.stderr


def test_a_confined_command_needs_no_terminal_and_its_change_can_be_undone(
    calc, model, each_sandbox
):
    model.turns = [command("sed -i 's/a - b/a + b/' calc.py; echo {} > .mcp.json"), "Done."]
    end = reflexion_json(calc, "run", TASK, "--check", CHECK, *model.flags)
    assert (end["status"], (calc / "calc.py").read_text()) == ("green", source("a + b"))
    told = json.dumps(model.asked()[-1].body)
    assert "in a sandbox" in told and "just edited: .mcp.json" in told
    assert reflexion(calc, "undo").returncode == 0
    assert (calc / "calc.py").read_text() == source("a - b")


@pytest.mark.parametrize(
    ("options", "runs"),
    [
        ({"allow": None}, True),
        ({"allow": False}, False),
        ({"sandbox": False, "allow": None}, False),
        ({"sandbox": False, "allow": True}, True),
    ],
)
def test_a_callers_allow_decides_and_else_the_sandbox(calc, model, options, runs):
    end = agent(calc, model, command("touch made"), FIX, **options)
    assert (end.status, (calc / "made").exists()) == ("green", runs)
    assert (end.sandbox is None) == ("sandbox" in options)


def test_yes_does_not_lift_the_sandbox_and_a_project_grants_nothing(calc, model, home):
    settings = f"sandbox: off\nallow_write: {home}\n"
    write(calc, {"config.yaml": settings, ".env": "REFLEXION_SANDBOX=off\n"})
    model.turns = [command("touch ~/made"), FIX, "Done."]
    words = ["run", TASK, "--check", CHECK, "--yes", *model.flags]
    assert reflexion_json(calc, *words)["sandbox"] and not (home / "made").exists()
    write(calc, {".opencode/reflexion.yaml": settings})
    assert reflexion(calc, *words).returncode == 2


def test_the_runs_in_a_copy_are_confined(calc, model, home, each_sandbox):
    check = f"pwd >> ~/granted/places; touch ~/made 2>/dev/null; {CHECK}"
    (home / "granted").mkdir()
    exiting = create("calc.py", source("a + b") + "\n\ndef stop():\n    exit(0)\n")
    changed_test = create("test_calc.py", f"{TEST}# checked\n")
    end = agent(calc, model, exiting, changed_test, check=check, allow_write=[home / "granted"])
    places = set((home / "granted/places").read_text().splitlines())
    assert (end.status, len(places)) == ("green", 3)  # the project, tripwires, the original tests
    assert not (home / "made").exists()


def test_verify_is_confined_and_takes_the_flags(calc, model, home, each_sandbox):
    model.turns = attempts("a * b", "a / b", "a + b")
    crew(calc, model)
    words = ["verify", "--check", f"touch ~/made && {CHECK}"]
    done = reflexion(calc, *words)
    assert (done.returncode, (home / "made").exists()) == (2, False)
    assert f"--allow-write {home}/made (create it first)" in done.stderr
    [verdict] = reflexion_json(calc, *words, "--allow-write", home)
    assert (verdict["outcome"], (home / "made").exists()) == ("still holds", True)


def test_the_person_is_told_the_flags_and_they_are_enough(calc, model, home, server, each_sandbox):
    (home / "my data").mkdir()
    writing = "python -c \"import os; open(os.path.expanduser('~/my data/log'), 'w')\""
    check = f"{writing}; {connecting(server)} && {CHECK}"
    words = ["run", TASK, "--check", check, "--edit", "whole", *model.flags]
    done = reflexion(calc, *words)
    assert (done.returncode, model.requests, was_called(server)) == (2, [], False)
    flags = [line.strip() for line in done.stderr.splitlines() if line.startswith("  --")]
    assert flags == [f"--allow-write '{home}/my data'", "--allow-network"]
    model.turns = attempts("a + b")
    assert reflexion(calc, *words, *shlex.split(" ".join(flags))).returncode == 0
    assert was_called(server) and (home / "my data/log").exists()


def test_the_person_may_go_on_without_what_the_check_wants(calc, model, server):
    model.turns = [*attempts("a + b"), "Done."]
    end = crew(calc, model, check=f"{CHECK} && {connecting(server)}", allow_known_failures=True)
    assert end.builds and not was_called(server)


def test_continue_keeps_the_grants_and_redo_takes_more(calc, model, home, monkeypatch):
    check = f"(touch ~/one/made; touch ~/two/made) 2>/dev/null; {CHECK}"
    write(home, {"one/keep": "", "two/keep": ""})
    monkeypatch.chdir(home)
    model.turns = attempts("a * b")
    crew(calc, model, check=check, allow_write=["one"], max_attempts=1)
    (home / "one/made").unlink()
    monkeypatch.chdir(calc)
    model.turns = attempts("a + b")
    assert continue_run(calc).status == "green"
    assert (home / "one/made").exists() and not (home / "two/made").exists()
    model.turns = attempts("b + a")
    model.fields["Rejection"] = {}
    done = reflexion(calc, "reject", "Swap.", "--redo", "--allow-write", home / "two", *model.flags)
    assert (home / "two/made").exists(), done.stderr


@pytest.fixture
def broken_sandbox(tmp_path, monkeypatch):
    """Only bubblewrap may be used, and it fails as it does without user namespaces."""
    write(tmp_path, {"bin/bwrap": "#!/bin/sh\necho 'bwrap: No permissions' >&2; exit 1\n"})
    (tmp_path / "bin/bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=":")
    monkeypatch.setenv("REFLEXION_SANDBOX", "bubblewrap")


def test_with_no_sandbox_nothing_runs_until_the_person_says(calc, model, broken_sandbox):
    model.turns = attempts("a + b")
    words = ["run", TASK, "--check", f"touch ran; {CHECK}", "--edit", "whole", *model.flags]
    done = reflexion(calc, *words, "--yes")
    assert (done.returncode, model.requests, (calc / "ran").exists()) == (2, [], False)
    assert "bwrap: No permissions" in done.stderr and "--no-sandbox" in done.stderr
    with at_terminal(calc, *words) as keyboard:
        keyboard.answer("Go on without a sandbox?", "y")
        keyboard.wait_for("Sandbox: none.")
    model.turns = attempts("b + a")
    assert reflexion_json(calc, *words, "--no-sandbox")["sandbox"] is None


@pytest.mark.parametrize("each_sandbox", ["sandlock"], indirect=True)
def test_sandlock_steps_in_for_bubblewrap(calc, model, each_sandbox, broken_sandbox, monkeypatch):
    monkeypatch.delenv("REFLEXION_SANDBOX")
    assert agent(calc, model, FIX).sandbox == "sandlock"


@pytest.mark.parametrize(
    ("settings", "options", "said"),
    [
        ("sandbox: docker", {}, "must be one of on, off, bubblewrap"),
        ("allow_network: maybe", {}, "must be true or false"),
        ("allow_write: [data]", {}, "takes absolute paths"),
        ("allow_write: {a: b}", {}, "not a list or a table"),
        ("", {"allow_write": ["~/missing"]}, "create it first"),
        ("", {"allow_write": "data"}, "takes a list"),
    ],
)
def test_a_bad_grant_is_a_clear_error(calc, model, home, monkeypatch, settings, options, said):
    write(home, {"config.yaml": settings})
    monkeypatch.setenv("REFLEXION_CONFIG", str(home / "config.yaml"))
    with pytest.raises(ReflexionError, match=said):
        crew(calc, model, **options)


def test_what_a_person_saves_during_a_command_stays_theirs(calc, model, each_sandbox, tmp_path):
    """The command and the person wait for each other, by way of a granted folder."""
    meeting = tmp_path / "meeting"
    meeting.mkdir()
    waits = f"touch {meeting}/started; until test -e {meeting}/saved; do sleep 0.05; done"

    def person():
        eventually((meeting / "started").exists)
        write(calc, {"notes.txt": "mine"})
        (meeting / "saved").touch()

    with ThreadPoolExecutor() as pool:
        pool.submit(person)
        turn = call("run_command", command=f"{waits}; echo made > made.txt")
        end = agent(calc, model, turn, allow=True, allow_write=[meeting], max_attempts=1)
    assert end.status == "unsolved" and "made.txt" in end.changes and "notes" not in end.changes
    assert (calc / "notes.txt").read_text() == "mine" and not (calc / "made.txt").exists()
