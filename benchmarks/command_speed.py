"""Times every command, hook event and MCP tool at 100 and 10,000 lessons, beside a bare Python.

    python benchmarks/command_speed.py --work FOLDER [--lessons N ...] [--rounds N] [--only PART]

FOLDER keeps the stores and their indexes for next time. The model is the tests' scripted server.
The steps take turns, so that load on the machine falls on all, and every answer is checked.
"""

import argparse
import json
import os
import resource
import shutil
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import closing, contextmanager
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from recall_corpus import corpus
from recall_speed import serve
from support import REFLEXION, calc, write
from support.hosts import Host, over_mcp, wait_for_workers
from support.scripted import ScriptedModel

from memory_store import Memory
from memory_store.files import write_atomic
from memory_store.notation.code_spans import code_list
from memory_store.project import memory_dir
from memory_store.service import client
from reflexion.cli import COMMANDS
from reflexion.cli.commands.mcp import TOOLS

BARE = "python -c pass"
RULE = "Import the shared Prisma client from src/lib/db.ts."
ERROR = "PrismaClientInitializationError: too many database connections opened"
LOG = "\n".join(
    [*(f"ok {n} - renders page {n}" for n in range(60)), ERROR, "npm ERR! Test failed."]
)
BUILD = {"tool_name": "Bash", "tool_input": {"command": "npm test"}}
WRITE = {"file_path": "src/app/page.ts", "content": "const db = new PrismaClient()\n" * 40}
SHELL = {"tool_name": "Bash", "tool_input": {"command": "cd src && npm test 2>&1 | tail -20"}}
WRONG = {"tool_name": "Bash", "tool_input": {"command": "npm run task0 -- --watch"}}
COMMAND_LESSONS = 5  # one lesson in so many is about a wrong command
GLOB_LESSONS = 10  # and one of the others in so many is limited to a folder
EVENTS = {  # with what the answer must hold
    "start": ("SessionStart", {}, "Standing rules"),
    "prompt": ("UserPromptSubmit", {"prompt": "Import the shared Prisma client in {n}"}, RULE),
    "edit": ("PreToolUse", {"tool_name": "Write", "tool_input": WRITE}, RULE),
    "read": ("PostToolUse", {"tool_name": "Read", "tool_input": WRITE}, RULE),
    "edited": ("PostToolUse", {"tool_name": "Write", "tool_input": WRITE}, RULE),
    "command": ("PreToolUse", SHELL, ""),
    "stopped command": ("PreToolUse", WRONG, "pnpm task0"),
    "failed build": ("PostToolUseFailure", BUILD | {"error": f"Exit code 1\n{LOG}"}, RULE),
    "piped command": ("PostToolUse", SHELL | {"tool_response": {"stdout": "4 passed"}}, ""),
    "passed build": ("PostToolUse", BUILD | {"tool_response": {"stdout": "ok"}}, ""),
}


def build(project: Path, size: int) -> None:
    subprocess.run(["git", "init", "-q", str(project)], check=True)
    entries = []
    for n in range(size // COMMAND_LESSONS):
        rule = f"Run `pnpm task{n}` in place of `npm run task{n}`."
        entries.append((rule, {"Heuristic": rule, "Fails": f"`npm run task{n}`"}))
    for n, row in enumerate(corpus(size - size // COMMAND_LESSONS - 1)):
        context = row["context"] if n % GLOB_LESSONS else f"`src/part{n}/**`"
        evidence = code_list(row["failure"].splitlines())
        fields = {"Context": context, "Evidence": evidence, "Heuristic": row["lesson"]}
        entries.append((row["title"], fields))
    guard = "forbid `new PrismaClient` in `src/app/**`"
    fields = {"Context": "`src/app/**`", "Evidence": ERROR, "Heuristic": RULE, "Guard": guard}
    entries.append((RULE, fields))
    lines = []
    for n, (title, fields) in enumerate(entries):
        lines.append(f"\n## {title} [h{n:07}]")
        lines += [f"- **{label}:** {text}" for label, text in fields.items()]
        lines.append(f"- 2026-01-01T00:00Z seen [h{n:07}]")
    write_atomic(memory_dir(project) / "patterns.md", "\n".join(lines) + "\n")
    write_atomic(project / WRITE["file_path"], "export {}\n")


class Clock:
    """The times of each step in one project: on the clock, and of its own processes' CPU."""

    def __init__(self, project):
        self.project = project
        self.times = defaultdict(list)

    @contextmanager
    def step(self, name):
        def now():
            return time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

        before = now()
        yield
        self.times[name].append([1000 * (b - a) for a, b in zip(before, now(), strict=True)])

    def run(self, name, *words, stdin="", expect="", statuses=(0,), **env):
        options = {"cwd": self.project, "capture_output": True, "text": True}
        with self.step(BARE):
            subprocess.run([sys.executable, "-c", "pass"], **options)
        with self.step(name):
            done = subprocess.run([REFLEXION, *words], input=stdin, env=os.environ | env, **options)
        assert done.returncode in statuses and expect in done.stdout + done.stderr, done

    def command(self, *words, **options):
        self.run(words[0], *words, **options)

    def until_it_says(self, text, *words):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        with subprocess.Popen([REFLEXION, *words], cwd=self.project, **pipes) as process:
            with self.step(words[0]):
                assert any(text in line for line in process.stdout)
            process.terminate()

    def medians(self):
        return {
            name: [statistics.median(column) for column in zip(*rows, strict=True)]
            for name, rows in self.times.items()
        }


def hook(clock, name, label):
    event, fields, expected = EVENTS[name]
    fresh = os.urandom(4).hex()  # a new session and a new text, so that no cache answers
    payload = json.dumps({"hook_event_name": event, "session_id": fresh, **fields})
    payload = payload.replace("{n}", f"page {fresh}").replace("opened", f"opened ({fresh})")
    clock.run(f"hook, {label}: {name}", "hook", "claude", stdin=payload, expect=expected)
    wait_for_workers(clock.project)  # so that their work falls on no other timing


def hooks(clock, rounds):
    serve(clock.project)
    for name in list(EVENTS) * 3 * rounds:
        hook(clock, name, "service up")
    for name in list(EVENTS) * rounds:
        client.stop()
        hook(clock, name, "service down")


def commands(clock, rounds):
    """Those that need no model."""
    failing = ["check", "--", "sh", "-c", f"echo {ERROR}; exit 1"]
    serve(clock.project)
    for _ in range(rounds):
        for label, setting in (("", "on"), (", service off", "off")):
            options = {"expect": RULE, "REFLEXION_SERVICE": setting}
            clock.run(f"recall{label}", "recall", ERROR, **options)
            clock.run(f"check{label}", *failing, statuses=(1,), **options)
        clock.command("list", expect=RULE)
        clock.command("show", "h0000001", expect="pnpm task1")
        for words in ("status", "guard", "inbox", "verify", "completion bash", "trust --yes"):
            clock.command(*words.split())
    for n in range(rounds):
        write(clock.project, {"notes.md": f"## Queue {n}\n- **Heuristic:** Drain queue {n}.\n"})
        clock.command("import", "notes.md", "--no-model")
        clock.command("remember", f"Give worker {n} its own queue.", expect="Remembered")
        clock.command("approve", f"h{2 * n:07}")
        clock.command("retire", f"h{2 * n + 1:07}")
        clock.command("prune")
        clock.run("list, after a change", "list", expect=RULE)
    clock.until_it_says("http://", "ui", "--port", "0")
    clock.until_it_says("Up to date", "watch")
    clock.command("doctor", expect="A search finds", statuses=(1,))  # the folders are made up
    for words in ("init --yes", "install claude", "stop"):
        clock.command(*words.split())
    clock.command("uninstall", "--yes", XDG_CACHE_HOME=f"{Path.home()}/other")  # the vectors stay


def crew(clock, _rounds):
    """The commands that ask a model. Each takes seconds, and runs once."""
    draft = {"answer": "A guess.", "missing": "", "superfluous": "", "queries": ["add"]}
    with closing(ScriptedModel()) as model:
        model.fields["Rejection"] = {"trace": "It used a sign.", "heuristic": "Add with sum."}
        model.fields["Causes"] = {"groups": []}
        model.fields["Draft"] = draft
        model.fields["Revision"] = draft | {"answer": [{"text": "It adds.", "citations": [1]}]}
        model.turns = [calc.FIX, "Done."]
        clock.command("run", calc.TASK, "--check", calc.CHECK, *model.flags)
        clock.command("review", *model.flags)
        model.turns = [calc.edit("calc.py", "a + b", "b + a"), "Done."]
        clock.command("continue", "Swap the two.", *model.flags)
        clock.command("reject", "Use sum.", *model.flags)
        clock.command("undo")
        clock.command("research", "What does add do?", *model.flags)
        for name in ("retro", "promote", "learn"):
            clock.command(name, *model.flags)


def mcp(clock, rounds):
    host = Host(clock.project)
    evidence = "add must return the sum of its arguments"

    async def talk(session):
        async def use(tool, label="", **arguments):
            with clock.step(f"mcp: {tool}{label}"):
                result = await session.call_tool(tool, arguments)
            assert not result.isError, result

        await use("recall", ", the first call", query=ERROR)
        for n in range(rounds):
            await use("recall", ", after a change", query=f"Open the database in view {n}")
            await use("recall", query=f"Import the shared Prisma client in page {n}")
            await use("check_diff")
            await use("remember", rule=f"Keep the dates of table {n} in UTC.")
            await use("report_outcome", id=f"h{n:07}", outcome="missed")
            host.save("calc.py", calc.source(f"a * b * {n + 2}"))
            host.run(calc.CHECK)
            await use("reflect", evidence=evidence, trace="A product.", heuristic=f"Check {n}.")
            host.save("calc.py", calc.source("a + b"))
            host.run(calc.CHECK)
            await use("confirm", heuristic=f"Add the numbers of column {n} with the plus sign.")

    clock.command("mcp")  # to its start, and its end for want of input
    serve(clock.project)
    over_mcp(clock.project, talk)


PARTS = {part.__name__: part for part in (hooks, commands, crew, mcp)}


def measure(work, size, parts, rounds):
    kept, clock = work / f"project-{size}", Clock(work / f"copy-{size}")
    if not kept.exists():
        build(kept, size)
        calc.lay_out(kept)
    with Memory(kept, progress=print, mirror=True) as memory:
        memory.refresh()
    for part in parts:
        shutil.rmtree(clock.project, ignore_errors=True)
        shutil.copytree(kept, clock.project)
        try:
            PARTS[part](clock, rounds)
        finally:
            client.stop()
    return clock.medians()


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--work", required=True, type=lambda path: Path(path).resolve())
    parser.add_argument("--lessons", type=int, nargs="+", default=[100, 10_000])
    parser.add_argument("--rounds", type=int, default=5, help="thrice as many for a warm hook")
    parser.add_argument("--only", nargs="*", choices=PARTS, default=list(PARTS))
    args = parser.parse_args()
    hub = os.environ.get("HF_HOME") or str(Path.home() / ".cache/huggingface")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    os.environ.clear()
    os.environ.update(HOME=str(args.work / "home"), HF_HOME=hub, HF_HUB_OFFLINE="1", PATH=path)
    Path.home().mkdir(parents=True, exist_ok=True)
    results = [measure(args.work, size, args.only, args.rounds) for size in args.lessons]
    print(f"| ms (CPU), times a bare Python | {' | '.join(f'{n:,}' for n in args.lessons)} |")
    for name in results[0]:
        cells = [(*medians[name], medians[name][0] / medians[BARE][0]) for medians in results]
        print(f"| {name} |", *("{:.0f} ({:.0f}), {:.1f}x |".format(*cell) for cell in cells))
    untimed = {*COMMANDS, *(f"mcp: {tool}" for tool in TOOLS)} - {"hook", *results[0]}
    print(f"Load: {os.getloadavg()[0]:.1f}. Not timed: {', '.join(sorted(untimed)) or 'nothing'}.")


if __name__ == "__main__":
    main()
