"""Times `reflexion status` with as many logs as are read, and few or many lessons.

    python benchmarks/status_speed.py [LESSONS ...]

The logs are copies of a real run's and a real conversation's, with 200 different errors.
"""

import random
import re
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from recall_corpus import corpus

from crew.status.logs import MAX_RUNS
from memory_store.root import LOCAL_DIR, MEMORY_DIR
from reflexion.hosts.hooks.conversation import KEPT

STORED = Path(__file__).parents[1] / "tests/data/stored-0.2"
ERRORS = 200
ROUNDS = 5
ENTRY = """## {title} [{id}]
- **Context:** {context}
- **Evidence:** `{failure}`
- **Heuristic:** {lesson}
- 2026-12-25T10:00Z seen [{id}] ref {id}

"""


def lay_out(project, lessons):
    subprocess.run(["git", "init", "-q", project], check=True)
    entries = [ENTRY.format_map(one | {"id": f"{number:08}"}) for number, one in enumerate(lessons)]
    files = {f"{MEMORY_DIR}/patterns.md": "".join(entries)}
    errors = [re.sub(r'["\\]', "", lesson["failure"]).split("\n")[0] for lesson in lessons]
    chance = random.Random(0)
    for pattern, name, count in [
        ("events.jsonl", "runs/20270101T000000000000-{:08}/events.jsonl", MAX_RUNS),
        ("claude-*.jsonl", "conversations/claude-{:08}c.jsonl", KEPT),
    ]:
        log = next(STORED.rglob(pattern)).read_text(encoding="utf-8")
        for number in range(count):
            error = chance.choice(errors[-ERRORS:])
            files[f"{LOCAL_DIR}/{name.format(number)}"] = re.sub(
                r'AssertionError[^"\\]*', error, log
            )
    for name, text in files.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(text, encoding="utf-8")


def cpu_seconds(project, *words):
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    command = [sys.executable, "-m", "reflexion", "-C", project, *words]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main():
    sizes = [int(word) for word in sys.argv[1:]] or [200, 10_000]
    lessons = corpus(max(sizes))
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder:
            lay_out(Path(folder), lessons[:size])
            first, *later = (cpu_seconds(folder, "status") for _ in range(ROUNDS + 1))
        print(
            f"{size:6,} lessons: {statistics.median(later):.2f} CPU seconds, at first {first:.2f}"
        )


if __name__ == "__main__":
    main()
