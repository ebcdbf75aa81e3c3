"""Ten conversations through the real hooks and ten runs of the real crew, with known outcomes."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from unittest.mock import patch

from crew.runner import continue_run
from crew.settings import SETTINGS_FILE
from memory_store.storage.store import Store
from reflexion.hosts.mcp_tools import AgentTools
from support import commit, configure, reflexion_json, write
from support.calc import CHECK, FIX, source
from support.hosts import Host
from support.scripted import DEFAULT_FIELDS, call
from support.served import solve

NO_TODO = "! grep -Hn TODO calc.py"
NO_PRINT = "Log, and never print."
REUSE = "Reuse the helpers that exist."
CENTS = "Keep money in whole cents."
PLUS = DEFAULT_FIELDS["Distilled"]["heuristic"]
WRONG, RIGHT = "python9 report.py", "python report.py"
LONG = "".join(f"step_{n} = {n}\n" for n in range(25))


def make_history(project, model):
    """Gives the texts that the conversations' agents were told, and the runs' model requests."""
    files = {"report.py": "print('the report')\n", "AGENTS.md": "Deploy with `sh bin/ship.sh`.\n"}
    configure(project, files | {SETTINGS_FILE: json.dumps({"checks": [NO_TODO]})})
    commit(project)
    guarded = {"heuristic": NO_PRINT, "guard": r"forbid `print\(` in `*.py`"}
    Store(project).add("pattern", "", guarded, ["seen"])
    reflexion_json(project, "remember", REUSE)
    reuse = reflexion_json(project, "remember", REUSE)["id"]
    told = []

    class Listening(Host):
        def send(self, event, **fields):
            told.append(super().send(event, **fields))
            return told[-1]

    def talk(prompt, name="claude"):
        write(project, {"calc.py": source("a + b")})
        host = Listening(project, name, session=prompt)
        host.send("SessionStart")
        host.prompt(prompt)
        return host

    _stopped_conversations(talk, model, reuse)
    for prompt in ("Add a price.", "Add a discount."):
        _state_a_rule(talk(prompt))
    model.requests.clear()
    _runs(project, model, reuse)
    _failing_conversations(talk, Listening)
    return SimpleNamespace(told=told, requests=model.requests)


def _stopped_conversations(talk, model, reuse):
    host = talk("Print the report.")
    host.run(WRONG)
    host.run(RIGHT)

    host = talk("Print it again.", "opencode")
    assert host.edit("Bash", command=WRONG)
    host.run(RIGHT)

    host = talk("Trace the sum.", "codex")
    assert host.edit("Write", file_path=str(host.project / "calc.py"), content="print(1)\n")

    host = talk("Tidy the sum.")
    host.save("calc.py", source("a + b  # TODO"))
    assert host.send("Stop")
    host.save("calc.py", source("b + a"))
    assert not host.send("Stop", stop_hook_active=True)

    model.fields["Verdict"] = {"findings": [{"id": reuse, "quote": "step_3 = 3"}]}
    chosen = {"MODEL": "scripted", "BASE_URL": model.url, "CONTEXT_TOKENS": "50000"}
    with patch.dict(os.environ, {f"REFLEXION_{name}": value for name, value in chosen.items()}):
        host = talk("List the steps.")
        host.save("steps.py", LONG)
        assert host.send("Stop")
        assert not host.send("Stop", stop_hook_active=True)
    model.fields["Verdict"] = {"findings": []}


def _state_a_rule(host):
    host.prompt(CENTS)
    host.edit("mcp__reflexion__remember", rule=CENTS, quote=CENTS)
    tools = AgentTools(host.project)
    tools.remember(CENTS, quote=CENTS)
    tools.close()


def _runs(project, model, reuse):
    def with_tools(task, *turns):
        model.turns = [*turns, "Done."]
        return solve(project, model, task=task, edit="auto", allow=True)

    solve(project, model, "a * b", "a * b + 0", "a + b", task="Learns.")
    solve(project, model, "a + b", task="At once.")
    solve(project, model, "a * b", "a + b", task="Repeats.")
    solve(project, model, "print(a) or a + b", "a + b", task="Guarded.")
    solve(project, model, "a + b  # TODO", "a + b", task="Checked.")
    model.fields["Verdict"] = [
        {"findings": [{"id": reuse, "quote": "return b + a"}]},
        {"findings": []},
    ]
    solve(project, model, "b + a", "a + b", task="Reviewed.")
    with_tools("Stopped.", call("run_command", command=WRONG), FIX)
    with patch.dict(model.fields, Plan={"kind": "question"}, PlanWithLessons={"kind": "question"}):
        with_tools("What does add do?", "It subtracts.")
    with_tools("Asks.", call("ask_person", message="Should add round its result?"))
    model.turns = [FIX, "Done."]
    with ThreadPoolExecutor() as pool:
        pool.submit(continue_run, project, "No.", model="scripted", base_url=model.url).result()


def _failing_conversations(talk, kind):
    host = talk("Speed the sum up.")
    for expression in ("a * b", "a + b"):
        host.save("calc.py", source(expression))
        host.run(CHECK)

    host = talk("Have a subagent rename it.")
    subagent = kind(host.project, session=host.session, agent="helper")
    subagent.save("calc.py", source("a + subtotal"))
    subagent.run(CHECK)
    host.save("calc.py", source("a + b"))
    host.run(CHECK)

    host = talk("Rename it yourself.", "codex")
    host.save("calc.py", source("a + subtotal"))
    host.run(CHECK)
