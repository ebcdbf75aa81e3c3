"""Runs two tasks on a scratch copy of the example shop, and reports what really happened.

Arguments are passed on to `reflexion run`, for example --model.
"""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import yaml

EXAMPLES = Path(__file__).parent


def run(project: Path, task: str, check: str) -> dict:
    print(f"\n=== {task}\n", flush=True)
    command = [sys.executable, "-P", "-m", "reflexion", "run", task, "--check", check, "--json"]
    done = subprocess.run([*command, *sys.argv[1:]], cwd=project, stdout=subprocess.PIPE)
    if done.returncode not in (0, 1):
        sys.exit(done.returncode)
    return json.loads(done.stdout)


def main() -> None:
    project = Path(tempfile.mkdtemp(prefix="reflexion-demo-")) / "shop"
    shutil.copytree(EXAMPLES / "shop", project)
    subprocess.run(["git", "init", "-q"], cwd=project, check=True)
    started = time.monotonic()
    tasks = yaml.safe_load((EXAMPLES / "tasks.yaml").read_text(encoding="utf-8"))
    first, second = (run(project, **task) for task in tasks)

    print(f"\n=== CONTRIBUTING.md\n\n{(project / 'CONTRIBUTING.md').read_text(encoding='utf-8')}")
    print(f"=== What happened, in {time.monotonic() - started:.0f} seconds\n")
    for claim, happened in {
        "The first task halted and reflected": first["reflections"],
        f"It went green (builds: {first['builds']})": first["status"] == "green",
        "Its lesson reached CONTRIBUTING.md": first["promoted"],
        "The second task recalled that lesson": set(first["learned"]) & set(second["recalled"]),
        f"It went green (builds: {second['builds']}, status: {second['status']})": (
            second["status"] == "green"
        ),
    }.items():
        print(f"  {'yes' if happened else 'NO ':3}  {claim}")
    print(f"\nLook around with: {Path(sys.executable).with_name('reflexion')} ui -C {project}")


if __name__ == "__main__":
    main()
