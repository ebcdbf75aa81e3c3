"""Tours of the public interface, in the project that version 0.1 stored.

A tour yields the name of each stop with the facts seen there, such as "exit 1" or "[].id: text".
What version 0.1 gave is in data/stored-0.1/interface.json, so a stop's name and request stay.
"""

import json
import re
import subprocess
import sys
from pathlib import Path

from memory_store.environment import user_env
from support import REFLEXION, reflexion, write
from support.calc import TASK
from support.hosts import Host, over_mcp
from support.scripted import Failure
from support.served import script_of
from support.stored import (
    QUESTION,
    REASON,
    forget,
    lesson_id,
    script_hard_won_fix,
    script_upkeep,
    script_wrong_edit,
)

# Programs branch on the values of these fields, so the values are part of the interface.
ENUMERATED = {"status", "kind", "action", "outcome", "match", "by", "host", "level"}
TYPES = {dict: "object", list: "list", str: "text", int: "number", float: "number", bool: "bool"}
COMMAND_IN_HELP = re.compile(r"(?m)^ {4}([a-z]+)\b")
ARGUMENT_IN_HELP = re.compile(r"(?m)^ {2}([-{].*?)(?: {2}|$)")  # such as "--output FILE, -o FILE"
FLAG = re.compile(r"(?<!\S)--?[\w-]+")
CHOICES = re.compile(r"\{(.*?)\}")
ERROR = "AttributeError: 'int' object has no attribute 'plus'"


def json_facts(value, path=""):
    yield f"{path or 'document'}: {TYPES.get(type(value), 'null')}"
    if isinstance(value, dict):
        for key, item in value.items():
            yield from json_facts(item, f"{path}.{key}")
            if key in ENUMERATED and isinstance(item, str | int):
                yield f"{path}.{key} = {item}"
    elif isinstance(value, list):
        for item in value:
            yield from json_facts(item, f"{path}[]")


def command_facts(project, *args):
    done = reflexion(project, "--json", *args)
    return [f"exit {done.returncode}", *json_facts(json.loads(done.stdout))]


def flags(project, _):
    commands = COMMAND_IN_HELP.findall(reflexion(project, "--help").stdout)
    for args in [[], *([name] for name in commands)]:
        done = reflexion(project, *args, "--help", env={"COLUMNS": "200"})
        facts = [f"exit {done.returncode}"]
        for argument in ARGUMENT_IN_HELP.findall(done.stdout):
            value = " VALUE" if FLAG.sub("", argument).strip(", ") else ""
            facts += [f"{flag}{value}" for flag in FLAG.findall(argument)]
            for choices in CHOICES.findall(argument):
                facts += [f"choice {choice}" for choice in choices.split(",")]
        yield " ".join(["reflexion", *args]), facts


def lesson_commands(project, _):
    proved, dates = lesson_id(project, "Add numbers"), lesson_id(project, "Keep report dates")
    own_notes = "- Always close the pool after a test.\n- Never log a card number.\n- TODO\n"
    write(project, {"notes.md": own_notes, "parse.py": "eval(text)\n"})
    stops = {
        "list": ["list"],
        "show": ["show", proved],
        "show, unknown id": ["show", "nothing"],
        "recall": ["recall", ERROR, "-k", 2, "--file", "calc.py"],
        "doctor": ["doctor"],
        "guard, with a finding": ["guard"],
        "guard, clean": ["guard", "calc.py"],
        "guard --sarif": ["guard", "--sarif"],
        "verify": ["verify", proved],
        "check, green": ["check", "--", "true"],
        "check, red": ["check", "--", f'echo "{ERROR}"; exit 7'],
        "undo": ["undo"],
        "undo, nothing left": ["undo"],
        "retro --apply": ["retro", "--apply", 1],
        "remember": ["remember", "Share one HTTP client.", "--costly"],
        "import": ["import", "notes.md"],
        "promote": ["promote", "--dry-run"],
        "approve": ["approve", dates, "--graduate"],
        "retire": ["retire", dates, "--reason", "The report is gone."],
        "prune": ["prune"],
        "install": ["install", "claude"],
        "install, again": ["install", "claude"],
        "install --uninstall": ["install", "claude", "--uninstall"],
        "completion": ["completion", "bash"],
        "stop": ["stop"],
    }
    for name, args in stops.items():
        if name == "retro --apply":  # so that it has a change of the docs to report
            (project / "docs/lessons.md").unlink()
        yield name, command_facts(project, *args)
    yield "no command", [f"exit {reflexion(project).returncode}"]
    yield "unknown flag", [f"exit {reflexion(project, 'list', '--unknown').returncode}"]
    yield "hook, bad input", [f"exit {reflexion(project, 'hook', 'claude', stdin='?').returncode}"]
    yield "watch", facts_once_stopped(project, "Up to date", "watch")
    yield "ui", facts_once_stopped(project, "Ctrl-C", "ui", "--port", "0")


def facts_once_stopped(project, sign_of_life, *args):
    command = [REFLEXION, "--json", *args]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=project, env=user_env(), text=True, **pipes) as process:
        try:
            assert any(sign_of_life in line for line in process.stderr)
        finally:
            process.terminate()
        output, _ = process.communicate(timeout=60)
    return [f"exit {process.returncode}", *json_facts(json.loads(output))]


def model_commands(project, model):
    script_upkeep(model)
    yield "reject", command_facts(project, "reject", REASON, "--undo", *model.flags)
    yield "retro", command_facts(project, "retro", "--all", *model.flags)
    yield "research", command_facts(project, "research", QUESTION, *model.flags)
    model.always = Failure(401)
    yield "research, no model", command_facts(project, "research", QUESTION, *model.flags)


def runs(project, model):
    forget(project, "Add numbers")  # so it is learned anew
    old_logs = set(project.rglob("events.jsonl"))
    script_wrong_edit(project, model)
    yield "run, unsolved", command_facts(project, "run", TASK, *model.flags, "--max-attempts", 1)
    script_hard_won_fix(project, model)
    yield "run, green", command_facts(project, "run", TASK, *model.flags, "--edit", "whole")
    script_wrong_edit(project, model)  # once more, to recall the lesson that is now proven
    model.fields["PlanWithLessons"] = {"lessons": [1, 2, 3], "steps": []}
    reflexion(project, "run", TASK, *model.flags, "--max-attempts", 1)
    for log in set(project.rglob("events.jsonl")) - old_logs:
        for line in log.read_text(encoding="utf-8").splitlines():
            event = json.loads(line)
            yield f"event {event['event']}", json_facts(event)


def routes(project, _):
    proved, dates = lesson_id(project, "Add numbers"), lesson_id(project, "Keep report dates")
    with script_of(project) as client:
        yield "GET /", [f"status {client.get('/').status_code}"]
        run = client.get("/api/runs").json()[0]["id"]
        edit = {"values": {"title": "Dates"}, "was": {"trace": ""}}
        stops = {
            "GET /api/state": None,
            "POST /api/search": {"text": "plus sign", "status": "all", "offset": 0, "limit": 1},
            "GET /api/lessons/{proved}": None,
            "GET /api/lessons/unknown": None,
            "GET /api/runs": None,
            "GET /api/runs/{run}/events/0": None,
            "GET /api/runs/{run}/builds/1": None,
            "GET /api/trends": None,
            "POST /api/lessons/{dates}/edit": edit,
            "POST /api/lessons/{dates}/approve": {"graduate": True},
            "POST /api/lessons/{dates}/retire": {"by": proved, "reason": "It is outdated."},
        }
        for name, body in stops.items():
            method, path = name.format(proved=proved, dates=dates, run=run).split()
            reply = client.request(method, path, json=body)
            # How a lesson matches depends on whether the index is ready yet.
            facts = [fact for fact in json_facts(reply.json()) if not racy(fact)]
            yield name, [f"status {reply.status_code}", *facts]


def racy(fact):
    return fact.startswith((".lessons[].match =", ".lessons[].why[]", ".counts."))


def mcp_tools(project, _):
    dates = lesson_id(project, "Keep report dates")
    host = Host(project, session="new")
    stops = []
    evidence = "a greeting must end in an exclamation mark"
    diff = "--- a/app.py\n+++ b/app.py\n@@ -0,0 +1 @@\n+eval(text)\n"

    def build(expression):
        write(project, {"greet.py": f"def greet(name):\n    return {expression}\n"})
        host.run("python -S -m unittest -q test_greet")

    async def talk(session):
        async def use(name, **arguments):
            result = await session.call_tool(name, arguments)
            assert not result.isError, result.content
            stops.append((f"{name} result", json_facts(result.structuredContent)))

        for tool in (await session.list_tools()).tools:
            stops.append((f"{tool.name} arguments", argument_facts(tool.inputSchema)))
        await use("recall", query=ERROR)
        await use("remember", rule="Share one HTTP client.")
        await use("check_diff", diff=diff)
        await use("report_outcome", id=dates, outcome="missed")
        build("name")
        build("name + '?'")
        rule = "Put an exclamation mark after the name."
        await use("reflect", evidence=evidence, trace="It has none.", heuristic=rule)
        build("name + '!'")
        await use("confirm", heuristic=rule)

    over_mcp(project, talk)
    yield from stops


def argument_facts(schema):
    for name, argument in schema["properties"].items():
        for option in argument.get("anyOf", [argument]):
            yield f"{name}: {option['type']}"
            yield from (f"{name} = {choice}" for choice in option.get("enum", []))
        if name not in schema.get("required", []):
            yield f"{name} is optional"


def python_api(project, _):
    script = Path(__file__).with_name("describe_api.py")
    output = subprocess.check_output([sys.executable, script], cwd=project, env=user_env())
    yield from json.loads(output).items()


TOURS = {
    tour.__name__: tour
    for tour in (flags, lesson_commands, model_commands, runs, routes, mcp_tools, python_api)
}


def take(name, project, model):
    """Return the facts of each stop of this tour."""
    seen = {}
    for stop, facts in TOURS[name](project, model):
        seen.setdefault(stop, set()).update(facts)
    return seen
