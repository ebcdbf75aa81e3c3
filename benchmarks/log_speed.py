"""Measures the CPU seconds that one build with a huge output costs.

    python benchmarks/log_speed.py [--megabytes N] [--rounds N]

A build is `run_command` with a saved log, then one `error_lines` and one `excerpt`. Exits 1 if the
target is missed, or if the log's one decisive line is lost.
"""

import argparse
import json
import random
import statistics
import string
import sys
import tempfile
import time
from pathlib import Path

from crew.workspace.shell import run_command
from memory_store.logs.failure import error_lines, excerpt

TARGET_SECONDS = 3
DECISIVE = "ImportError: cannot import name 'rates' from 'shop'"
# {n} counts up, and {word} is random, so that no two lines with it are alike.
KINDS = {
    "quiet": "tests/test_orders.py::test_total[{n}] PASSED                    [ 42%]\n",
    "varied": "compiling src/{word}/module_{n}.c with the {word} profile\n",
    "failures": "FAILED tests/test_{word}.py::test_{n} - AssertionError: {word} != {n}\n",
    "warnings": "12:00:{n} WARN request {word} failed with an error, trying again\n",
    "key_words": "INFO auth token={n} key: {word} secret refreshed, password check for {word}\n",
    "prefixed": "2026-03-02T08:15:00.{n}Z #9 3.104 web:build: npm error {word} failed at {n}\n",
    "one_line": '{{"id": {n}, "key": "{word}", "token": null, "error": false}}, ',
}


def make_log(kind: str, size: int) -> bytes:
    """A log of about `size` bytes with the decisive line in its middle."""
    chance = random.Random(kind)
    template = KINDS[kind]
    lines = []
    length = 0
    while length < size:
        word = "".join(chance.choices(string.ascii_lowercase, k=7))
        lines.append(template.format(n=len(lines), word=word))
        length += len(lines[-1])
    lines.insert(len(lines) // 2, DECISIVE + template[-1])
    return "".join(lines).encode()


def one_build(source: Path) -> dict:
    saved = source.with_name("build.log")
    start = time.process_time()
    output = run_command(["cat", str(source)], source.parent, 600, log=saved).output
    error_lines(output)
    excerpt(output, 6000)
    return {
        "cpu": time.process_time() - start,
        "saved_bytes": saved.stat().st_size,
        "decisive_kept": DECISIVE.encode() in saved.read_bytes(),
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, default=30)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    missed = False
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "output")
        for kind in KINDS:
            source.write_bytes(make_log(kind, int(args.megabytes * 1_000_000)))
            builds = [one_build(source) for _ in range(args.rounds)]
            cpu = round(statistics.median(build["cpu"] for build in builds), 2)
            print(json.dumps({"kind": kind} | builds[-1] | {"cpu": cpu}), flush=True)
            if cpu > TARGET_SECONDS or not builds[-1]["decisive_kept"]:
                missed = True
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
