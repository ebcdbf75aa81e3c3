"""The examples in docs/library.md, each run as a program of its own."""

import json
import re
import subprocess
import sys

import pytest
from support import ROOT, configure, write
from support.calc import CHECK
from support.scripted import call

import crew
from memory_store import ReflexionError
from memory_store.environment import NO_TELEMETRY, user_env
from memory_store.storage.inbox import Inbox
from memory_store.storage.store import Store

pytestmark = pytest.mark.slow

PAGE = (ROOT / "docs/library.md").read_text(encoding="utf-8")
OWN_CREW, RUN_TASK, MEMORY = re.findall(r"(?s)```python\n(.*?)```", PAGE)
RULE = "Import the shared database client in the orders page."


def run(program, folder, **env):
    done = subprocess.run(
        [sys.executable, "-P", "-c", program],
        cwd=folder,
        env=user_env() | env,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_users_own_crew_recalls_remembers_and_checks(project, model):
    fields = {"heuristic": RULE, "guard": r"forbid `connect\(` in `*.py`"}
    known = Store(project).add("pattern", "", fields, ["seen"])
    write(project, {"orders.py": "db = connect()\n"})
    model.turns = [
        call("recall", query="orders page"),
        call("remember", rule="Keep dates in UTC."),
        call("remember", rule=" "),
        call("check_diff"),
        "Use the shared client.",
    ]
    settings = {"MODEL": "openai/scripted", "OPENAI_BASE_URL": model.url, "OPENAI_API_KEY": "none"}
    assert "Use the shared client." in run(OWN_CREW, project, **NO_TELEMETRY, **settings)
    results = [m["content"] for m in model.requests[-1].messages if m["role"] == "tool"]
    recalled, remembered, refused, checked = map(json.loads, results)
    assert recalled["lessons"][0]["rule"] == RULE
    assert Inbox(project).get(remembered["id"]).source == "note"
    assert Store(project).lessons() == [known]
    assert "needs a rule" in refused["error"]
    assert [(f["id"], f["path"]) for f in checked["findings"]] == [(known.id, "orders.py")]


def test_run_task_does_the_task_and_leaves_the_environment_as_it_was(calc, model):
    configure(calc, {".opencode/reflexion.yaml": f"check: {CHECK}", ".env": "LEAKED=1"})
    model.turns = [call("edit_file", path="calc.py", old="a - b", new="a + b"), "Done."]
    program = f"import os\nbefore = dict(os.environ)\n{RUN_TASK}\nprint(os.environ == before)"
    printed = run(program, calc, REFLEXION_MODEL="scripted", REFLEXION_BASE_URL=model.url)
    assert printed == "green []\nTrue\n"


def test_memory_remembers_and_recalls(project):
    assert run(MEMORY, project).startswith("Close every cursor.")


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(ReflexionError, match="not a folder"):
        crew.memory_tools(tmp_path / "gone")
    with pytest.raises(ReflexionError, match="not a folder"):
        crew.run_task(tmp_path / "gone", "Fix it.", check="true")
