"""Times `reflexion hook` for each event, with the service up and cold, against a bare Python.

    python benchmarks/hook_speed.py [--lessons N] [--rounds N] [--work FOLDER]

The commands take turns, so that load on the machine falls on all. Exits 1 above a target.
"""

import argparse
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from recall_corpus import corpus

from memory_store.files import write_atomic
from memory_store.lesson import code_list
from memory_store.project import memory_dir
from memory_store.service import client
from reflexion.hosts.hooks.conversation import Conversation, names

Timing = tuple[float, float]  # milliseconds on the clock, and of the process's own CPU time
WARM_RATIO = 3
COLD_MS = 300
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
EVENTS: dict[str, tuple[str, dict[str, Any], str]] = {  # with what the answer must hold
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


def until(done: Callable[[], object]) -> None:
    deadline = time.monotonic() + 300
    while not done():
        if time.monotonic() > deadline:
            sys.exit("A hook did not start its service or its snapshot.")
        time.sleep(0.02)


def timed(command: list[str], project: Path, payload: str = "", expected: str = "") -> Timing:
    start, used = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    done = subprocess.run(command, cwd=project, input=payload, capture_output=True, text=True)
    elapsed = 1000 * (time.perf_counter() - start)
    if expected not in done.stdout or done.stderr:
        sys.exit(f"Expected {expected!r}:\n{done.stdout}\n{done.stderr}")
    return elapsed, 1000 * (sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used)


def measure(project: Path, rounds: int, *, cold: bool) -> dict[str, Timing]:
    """Median milliseconds. The first round, which fills the bytecode cache, is left out."""
    hook = [str(Path(sys.executable).with_name("reflexion")), "hook", "claude"]
    times: dict[str, list[Timing]] = {}
    began = time.time()
    for n in range(rounds + 1):
        for name, (event, fields, expected) in EVENTS.items():
            session = f"{began} {n} {name}"
            # A new text each time, so that no cache answers.
            payload = json.dumps({"hook_event_name": event, "session_id": session, **fields})
            payload = payload.replace("{n}", f"page {n}").replace("opened", f"opened ({n})")
            times.setdefault("python", []).append(timed([sys.executable, "-c", "pass"], project))
            times.setdefault(name, []).append(timed(hook, project, payload, expected))
            if name == "failed build":  # so that the background work falls on no other timing
                latest = names(str(project))[0]
                until(lambda: Conversation(str(project), latest).all("snapshot"))  # noqa: B023
            if cold and expected and "command" not in name:  # those ask no service
                until(lambda: client.stop())
    return {name: (median(rows[1:], 0), median(rows[1:], 1)) for name, rows in times.items()}


def median(rows: list[Timing], column: int) -> float:
    return round(statistics.median(row[column] for row in rows), 1)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lessons", type=int, default=1_000)
    parser.add_argument("--rounds", type=int, default=30, help="the cold hooks get a third")
    parser.add_argument("--work", help="a folder that keeps the store and its index for next time")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = args.work or scratch
        project = Path(folder, f"project-{args.lessons}").resolve()
        if not project.exists():
            build(project, args.lessons)
        # An installed package has its bytecode cached.
        os.environ.update(PYTHONDONTWRITEBYTECODE="", PYTHONPYCACHEPREFIX=f"{folder}/pyc")
        os.environ.setdefault("HF_HOME", str(Path.home() / ".cache/huggingface"))
        os.environ.update(XDG_CACHE_HOME=f"{folder}/cache", REFLEXION_SERVICE="on")
        try:
            client.ask_or_start(str(project), {"op": "recall", "text": RULE}, lambda _: None)
            warm = measure(project, args.rounds, cold=False)
            client.stop()
            cold = measure(project, max(1, args.rounds // 3), cold=True)
        finally:
            client.stop()
    ratios = {name: round(warm[name][0] / warm["python"][0], 1) for name in EVENTS}
    report = {"warm_ratio": ratios, "warm_ms_and_cpu": warm, "cold_ms_and_cpu": cold}
    print(json.dumps({**vars(args), "load": round(os.getloadavg()[0], 1), **report}))
    return int(max(ratios.values()) > WARM_RATIO or max(cold.values())[0] > COLD_MS)


if __name__ == "__main__":
    sys.exit(main())
