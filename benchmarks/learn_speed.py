"""Measures `reflexion learn` on large histories, beside a bare `json.loads` pass over each.

    python benchmarks/learn_speed.py [--megabytes N] [--rounds N] [--only KIND]

Both are whole processes, and take turns. No model is chosen. Exits 1 if a target is missed, or if
the wrong commands that lie in the history are not all proposed.
"""

import argparse
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

TARGET_RATIO = 3
TARGET_MEBIBYTES = 400
BARE_PASS = """
import json, pathlib, sys
for path in pathlib.Path(sys.argv[1]).rglob("*.jsonl"):
    with path.open(encoding="utf-8") as file:
        for line in file:
            json.loads(line)
"""
NOUNS = ["order", "cart", "tax", "price", "user", "stock", "refund", "coupon", "invoice", "report"]
VERBS = ["load", "save", "round", "merge", "parse", "check", "sort", "send", "total", "split"]
MISHAPS = [  # (a command, its status, its output). None lies in the code, and none teaches anything
    ("curl -sf localhost:8000/{name}", 7, "curl: (7) Failed to connect to localhost port 8000"),
    ("git checkout {name}", 1, "error: pathspec '{name}' did not match any file(s) known to git"),
    ("python3 scripts/{name}.py", 1, "ModuleNotFoundError: No module named '{name}'"),
    ("docker compose exec db psql -c 'select * from {name}'", 1, "ERROR: relation does not exist"),
    ("cd web && npm run lint -- src/{name}.ts", 1, "  3:7  error  '{name}' is never used"),
    ("mypy src/{name}.py | tail", 0, 'src/{name}.py:9: error: Name "rate" is not defined'),
    ("git commit -m 'Fix {name}'", 1, "ruff.....Failed\n- hook id: ruff\n- exit code: 1"),
]
WRONG = [  # (a command that fails, its status, its output, the command that works)
    ("python {file}", 127, "/bin/bash: line 1: python: command not found", "python3 {file}"),
    ("make tests", 2, "make: *** No rule to make target 'tests'.  Stop.", "make test"),
    ("yarn build 2>&1 | tail -5", 0, "/bin/bash: line 1: yarn: command not found", "npm run build"),
]


class Kind(NamedTuple):
    host: str
    lines: int  # of a typical output or file
    huge_lines: int  # of one output in ten, if it is not 0
    tasks: int  # in a conversation


KINDS = {
    "claude": Kind("claude", lines=60, huge_lines=0, tasks=12),
    "claude_short": Kind("claude", lines=3, huge_lines=0, tasks=12),
    "claude_huge": Kind("claude", lines=60, huge_lines=60_000, tasks=2),
    "codex": Kind("codex", lines=60, huge_lines=0, tasks=12),
    "codex_short": Kind("codex", lines=3, huge_lines=0, tasks=12),
}


class Step(NamedTuple):
    tool: str  # "prompt", "say", "Read", "Edit" or "Bash"
    text: str
    output: str = ""
    status: int = 0


class Agent:
    """Looks around, runs tests that fail, probes, edits, and runs them again."""

    def __init__(self, kind: Kind) -> None:
        self.kind = kind
        self.chance = random.Random(0)

    def name(self) -> str:
        chance = self.chance
        return f"{chance.choice(VERBS)}_{chance.choice(NOUNS)}_{chance.randrange(500)}"

    def lines(self, template: str) -> str:
        count = self.chance.randint(1, 2 * self.kind.lines)
        if self.kind.huge_lines and self.chance.randrange(10) == 0:
            count = self.kind.huge_lines
        name = self.name()
        return "".join(template.format(n=n, name=name) for n in range(count))

    def test(self, command: str, *, fails: bool) -> Step:
        output = self.lines("tests/test_{name}.py::test_{n} PASSED      [ 42%]\n")
        if not fails:
            return Step("Bash", command, f"{output}===== 12 passed in 0.31s =====")
        errors = ["AssertionError: 2 != 3", "KeyError: 'id'", "TypeError: missing 1 argument"]
        error = self.chance.choice(errors)
        output += f"E   {error}\nFAILED tests/test_a.py::test_{self.name()} - {error}\n"
        output += "===== 1 failed, 11 passed in 0.42s ====="
        return Step("Bash", command, output, 0 if "|" in command else 1)

    def test_command(self, name: str) -> str:
        choice = self.chance.choice
        runner = choice(["pytest", "python3 -m pytest", "uv run pytest"])
        options = choice(["", " -q", " -x -q", f" -k {self.name()}"])
        return f"{runner} tests/test_{name}.py{options}{choice(['', '', ' 2>&1 | tail -30'])}"

    def look(self, file: str) -> Step:
        source = self.lines('{n}\t    total = {name}(items, "net") * rate  # per line\n')
        return self.chance.choice(
            [
                Step("Read", file, source),
                Step("Bash", f"sed -n 1,{self.chance.randrange(200)}p {file}", source),
                Step("Bash", f"grep -rn {self.name()} src | head -20", source),
                Step("Bash", f"grep -rn {self.name()} tests", "", 1),
                Step("Bash", f"ls src/{self.name()}", "ls: No such file or directory", 2),
                Step("Bash", "git status --short", f" M {file}"),
            ]
        )

    def task(self) -> Iterator[Step]:
        chance, name = self.chance, self.name()
        file = f"src/{name}.py"
        yield Step("prompt", f"Fix {name} for empty input. It broke after {self.name()} changed.")
        yield self.look(file)
        for _ in range(chance.randint(1, 3)):
            yield self.test(self.test_command(name), fails=True)
            for _ in range(chance.randint(0, 2)):
                yield self.look(file)
            if chance.randrange(3) == 0:
                fails = chance.choice([True, False])  # the same tests again, or others
                yield self.test(self.test_command(name if fails else self.name()), fails=fails)
            if chance.randrange(4) == 0:
                command, status, output = chance.choice(MISHAPS)
                yield Step("Bash", command.format(name=name), output.format(name=name), status)
            if chance.randrange(4) == 0:
                yield Step("Bash", f'python3 -c "import {name}; print({name}.RATE)"', "0.19")
            yield Step("say", f"The cause is in {name}: it does not handle an empty list.")
            yield Step("Edit", file, "The file has been updated.")
        yield self.test(self.test_command(name), fails=False)
        if chance.randrange(10) == 0:
            yield from self.mistake(chance.choice(WRONG), file)

    def mistake(self, wrong: tuple[str, int, str, str], file: str) -> Iterator[Step]:
        fails, status, output, works = wrong
        yield Step("Bash", fails.format(file=file), output, status)
        yield Step("Bash", works.format(file=file), "done")
        yield Step("Edit", file, "The file has been updated.")


def claude_records(step: Step, id: str, project: str) -> Iterator[dict]:
    def record(kind: str, content: object, **more: object) -> dict:
        message = {"role": kind, "content": content}
        about = {"cwd": project, "sessionId": id, "version": "2.1.358", "gitBranch": "main"}
        return {"parentUuid": id, "isSidechain": False, "type": kind, "message": message} | {
            "uuid": id,
            **about,
            **more,
        }

    if step.tool == "prompt":
        yield record("user", step.text)
    elif step.tool == "say":
        yield record("assistant", [{"type": "text", "text": step.text}])
    else:
        given = {"command" if step.tool == "Bash" else "file_path": step.text}
        yield record(
            "assistant", [{"type": "tool_use", "id": id, "name": step.tool, "input": given}]
        )
        output = f"Exit code {step.status}\n{step.output}" if step.status else step.output
        result = {"type": "tool_result", "tool_use_id": id, "content": output}
        result["is_error"] = bool(step.status)
        yield record("user", [result], toolUseResult={"stdout": step.output, "interrupted": False})


def codex_records(step: Step, id: str, project: str) -> Iterator[dict]:
    def completed(kind: str, **item: object) -> dict:
        event = {"type": "item_completed", "thread_id": id, "turn_id": id}
        return {"type": "event_msg", "payload": event | {"item": {"type": kind, "id": id, **item}}}

    if step.tool in ("prompt", "say"):
        kind = "UserMessage" if step.tool == "prompt" else "AgentMessage"
        yield completed(kind, content=[{"type": "text", "text": step.text}])
        return
    call = {"type": "custom_tool_call", "call_id": id, "name": "exec", "input": step.text}
    yield {"type": "response_item", "payload": call}
    if step.tool == "Edit":
        yield completed("FileChange", changes={step.text: {"unified_diff": "-a\n+b\n"}})
    else:
        script = step.text if step.tool == "Bash" else f"cat {step.text}"
        yield completed(
            "CommandExecution",
            command=["/bin/bash", "-c", script],
            cwd=f"file://{project}",
            aggregated_output=step.output,
            exit_code=step.status,
        )
    answer = {"type": "custom_tool_call_output", "call_id": id, "output": step.output}
    yield {"type": "response_item", "payload": answer}


def write_history(kind: Kind, home: Path, project: Path, size: int) -> dict:
    """Write conversations of about `size` bytes in all, and return how much they hold."""
    is_claude = kind.host == "claude"
    folder = home / (".claude/projects/shop" if is_claude else ".codex/sessions/2026/01/01")
    folder.mkdir(parents=True)
    records_of = claude_records if is_claude else codex_records
    agent = Agent(kind)
    held = {"bytes": 0, "conversations": 0, "records": 0, "commands": 0, "failed": 0}
    while held["bytes"] < size:
        steps = [step for _ in range(kind.tasks) for step in agent.task()]
        if not held["conversations"]:
            steps += [step for wrong in WRONG for step in agent.mistake(wrong, "src/main.py")]
        records = [] if is_claude else [{"type": "session_meta", "payload": {"cwd": str(project)}}]
        for step in steps:
            records += records_of(step, f"{agent.chance.getrandbits(128):032x}", str(project))
        with (folder / f"{held['conversations']}.jsonl").open("w", encoding="utf-8") as file:
            for record in records:
                held["records"] += 1
                at = datetime.fromtimestamp(1_767_225_600 + held["records"], UTC).isoformat()
                line = json.dumps(record | {"timestamp": at}, separators=(",", ":"))
                held["bytes"] += file.write(f"{line}\n")
        held["conversations"] += 1
        held["commands"] += sum(step.tool == "Bash" for step in steps)
        held["failed"] += sum(bool(step.status) or "1 failed" in step.output for step in steps)
    return held


class Cost(NamedTuple):
    seconds: float
    cpu: float
    mebibytes: float
    output: bytes


def cost_of(command: list[str], home: Path) -> Cost:
    env = {"HOME": str(home), "PATH": os.environ["PATH"], "LANG": "C.UTF-8"}
    start = time.perf_counter()
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        _, _, usage = os.wait4(process.pid, 0)
    peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak, output)


def measure(kind: Kind, folder: Path, size: int, rounds: int) -> dict:
    home, project = folder / "home", folder / "shop"
    project.mkdir()
    # A child's peak memory starts at its parent's, so the history is written by another process.
    with ProcessPoolExecutor(1) as writer:
        held = writer.submit(write_history, kind, home, project, size).result()
    learn = [sys.executable, "-m", "reflexion", "-C", str(project), "--json", "learn"]
    ours, bare = [], []
    for _ in range(rounds):
        shutil.rmtree(project / ".opencode", ignore_errors=True)
        bare.append(cost_of([sys.executable, "-c", BARE_PASS, str(home)], home))
        ours.append(cost_of(learn, home))

    def median(costs: list[Cost], name: str) -> float:
        return statistics.median(getattr(cost, name) for cost in costs)

    rules = [proposal["rule"] for proposal in json.loads(ours[-1].output)["proposed"]]
    return held | {
        "seconds": round(median(ours, "seconds"), 2),
        "bare_seconds": round(median(bare, "seconds"), 2),
        "ratio": round(median(ours, "seconds") / median(bare, "seconds"), 2),
        "cpu": round(median(ours, "cpu"), 2),
        "cpu_ratio": round(median(ours, "cpu") / median(bare, "cpu"), 2),
        "mebibytes": round(max(cost.mebibytes for cost in ours)),
        "found_all": all(
            any(f"`{wrong[0].split()[0]}" in rule for rule in rules) for wrong in WRONG
        ),
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, default=200)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", choices=KINDS, metavar="KIND")
    args = parser.parse_args()
    missed = False
    for name in [args.only] if args.only else KINDS:
        with tempfile.TemporaryDirectory() as folder:
            size = int(args.megabytes * 1_000_000)
            row = measure(KINDS[name], Path(folder).resolve(), size, args.rounds)
        print(json.dumps({"kind": name} | row), flush=True)
        too_costly = row["ratio"] > TARGET_RATIO or row["mebibytes"] > TARGET_MEBIBYTES
        if too_costly or not row["found_all"]:
            missed = True
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
