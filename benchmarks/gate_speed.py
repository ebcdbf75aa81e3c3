"""Times the stop hook in a repository of 5,000 files, beside a bare Python start.

    python benchmarks/gate_speed.py [--files N] [--rounds N]

Whole processes take turns. The checks take no time of their own.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

SETTINGS = """
checks:
  - {run: "true", when: ["*.py"]}
  - {run: "true 1", when: ["*.ts"]}
  - {run: "true 2", when: ["*.ts"]}
"""
EDITS = {"no_change": "", "no_check_due": "notes.md", "one_check": "a.py", "two_checks": "a.ts"}


def seconds_of(command: list[str], project: Path, env: dict[str, str], stdin: str = "") -> float:
    start = time.perf_counter()
    done = subprocess.run(command, cwd=project, env=env, input=stdin.encode(), capture_output=True)
    assert not (done.returncode or (stdin and done.stdout + done.stderr)), done
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=5_000)
    parser.add_argument("--rounds", type=int, default=21)
    args = parser.parse_args()
    reflexion = str(Path(sys.executable).with_name("reflexion"))
    times = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        project, env = Path(folder, "shop"), {"HOME": f"{folder}/home", "PATH": os.environ["PATH"]}
        names = [f"src/part{n // 50}/module{n}.py" for n in range(args.files)]
        for name in [*names, ".opencode/reflexion.yaml"]:
            (project / name).parent.mkdir(parents=True, exist_ok=True)
            (project / name).write_text(SETTINGS if name.endswith("yaml") else f"# {name}\n" * 40)
        time.sleep(1)  # or git must read every file again, to be sure of it
        commit = "git init && git add . && git -c user.name=a -c user.email=a@b.c commit -qm a"
        seconds_of(["sh", "-c", f"{commit} && {reflexion} trust --yes"], project, env)

        def hook(event: str) -> float:
            call = {
                "hook_event_name": event,
                "session_id": "s",
                "cwd": str(project),
                "prompt": "Go",
            }
            return seconds_of([reflexion, "hook", "claude"], project, env, json.dumps(call))

        for number in range(args.rounds):
            for case, name in EDITS.items():
                times["bare"].append(seconds_of([sys.executable, "-c", ""], project, env))
                times["prompt"].append(hook("UserPromptSubmit"))
                if name:
                    (project / name).write_text(f"{number}\n")
                times[case].append(hook("Stop"))
    bare = statistics.median(times["bare"])
    for case, taken in times.items():
        median = statistics.median(taken)
        row = {"case": case, "ms": round(median * 1000), "times_bare": round(median / bare, 1)}
        print(json.dumps(row | {"first_ms": round(taken[0] * 1000)}))


if __name__ == "__main__":
    main()
