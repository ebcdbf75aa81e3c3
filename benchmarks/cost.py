"""What a scripted 40-step run costs at Anthropic's prices, beside an earlier checkout's same run.

    python benchmarks/cost.py EARLIER_CHECKOUT

The model is the tests' mock of Anthropic's API. It counts four characters as a token, and keeps a
cache by Anthropic's rules.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "tests"))

from support import git, long_run  # noqa: E402
from support.providers import Anthropic, Turn  # noqa: E402
from support.scripted import Call  # noqa: E402

from memory_store.environment import user_env  # noqa: E402

RESULTS = ROOT / "benchmarks/results/cost.json"
# Claude Sonnet 4.6, in dollars for a million tokens.
INPUT, CACHE_READ, CACHE_WRITE, OUTPUT = 3.00, 0.30, 3.75, 15.00
MODULE_LINES = (50, long_run.MODULE_LINES, 1000)
COMMAND = [sys.executable, "-P", "-c", "from reflexion.__main__ import main; main()", "--json"]
PASSED_ON = ("PATH", "HOME", "HF_HOME", "LANG")
# What release 0.1 assumes at Anthropic. Given a base URL, as here, it would assume 32,000.
EARLIER_HOSTED_CONTEXT = 100_000


class Lenient(Anthropic):
    """Refuses nothing, and answers release 0.1's way of asking for fields: a forced tool call."""

    def is_signed(self, headers):
        return True  # with today's SDK, release 0.1 does not send its key as the mock wants it

    def check(self, body):
        pass

    def schema(self, body):
        return body["tools"][0]["input_schema"] if "tool_choice" in body else super().schema(body)

    def reply(self, turn, body, bill):
        if "tool_choice" in body:
            turn = Turn(calls=(Call(body["tool_choice"]["name"], json.loads(turn.text)),))
        return super().reply(turn, body, bill)


def measure(checkout: Path, lines: int) -> dict[str, float]:
    """Run the task with this checkout's code, and return the mock's bill."""
    is_earlier = checkout != ROOT
    mock = Lenient(*long_run.script()) if is_earlier else Anthropic(*long_run.script())
    with tempfile.TemporaryDirectory() as scratch, mock:
        project = Path(scratch, "project")
        project.mkdir()
        git(project, "init", "-q")
        long_run.lay_out(project, lines)
        env = {name: value for name, value in user_env().items() if name in PASSED_ON} | {
            "PYTHONPATH": str(checkout),
            "PYTHONDONTWRITEBYTECODE": "1",
            "REFLEXION_API_KEY": mock.key,
            "REFLEXION_CONFIG": f"{scratch}/config.yaml",
            "REFLEXION_SERVICE": "off",
        }
        Path(env["REFLEXION_CONFIG"]).touch()
        command = [*COMMAND, *long_run.words(mock)]
        if is_earlier:
            command += ["--context-tokens", str(EARLIER_HOSTED_CONTEXT)]
        done = subprocess.run(command, cwd=project, env=env, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"The run with {checkout} did not end green:\n{done.stdout}{done.stderr}")
    bill = {
        name: mock.total(name) for name in ("input", "unchanged", "cached", "written", "output")
    }
    return {"calls": len(mock.bills), **bill, "dollars": round(dollars(bill), 4)}


def dollars(bill: dict[str, int]) -> float:
    plain = bill["input"] - bill["cached"] - bill["written"]
    from_cache = bill["cached"] * CACHE_READ + bill["written"] * CACHE_WRITE
    return (plain * INPUT + from_cache + bill["output"] * OUTPUT) / 1_000_000


def describe(bill: dict[str, float]) -> str:
    return (
        f"{bill['calls']} calls, {bill['input']:,} input tokens, "
        f"{bill['unchanged'] / bill['input']:.1%} unchanged prefix, ${bill['dollars']:.2f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("earlier", type=Path, help="a checkout of the release to compare with")
    earlier = parser.parse_args().earlier.resolve()
    if not (earlier / "reflexion/__main__.py").is_file():
        parser.error(f"{earlier} is not a checkout of this project.")
    rows = []
    for lines in MODULE_LINES:
        now, before = measure(ROOT, lines), measure(earlier, lines)
        rows.append({"module_lines": lines, "now": now, "earlier": before})
        print(
            f"Modules of {lines} lines\n  now:     {describe(now)}\n  earlier: {describe(before)}"
        )
        print(f"  cost ratio {now['dollars'] / before['dollars']:.3f}", flush=True)
    print("Targets: an unchanged prefix of at least 85%, and a cost ratio of at most 0.25.")
    RESULTS.write_text(json.dumps(rows, indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
