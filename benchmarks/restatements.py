"""Whether a model tells a restatement from a near miss, as a run asks it to.

usage: python -m benchmarks.restatements --model MODEL [--base-url URL] [--each 20]

All lessons of benchmarks/recall are on file. Each pair's new rule is remembered in a fresh copy.
"""

import json
import random
import shutil
import tempfile
from argparse import ArgumentParser
from functools import partial
from pathlib import Path

from benchmarks.recall.score import remember, rows
from crew.run.comparing import relation_to
from memory_store import Memory
from memory_store.environment import private_env
from memory_store.root import MEMORY_DIR
from reflexion.cli.options import model_options, open_roles

CASES = Path(__file__).parent / "recall"


def main() -> None:
    parser = ArgumentParser()
    model_options(parser)
    parser.add_argument(
        "--each", type=int, default=20, help="restatements, and as many near misses"
    )
    args = parser.parse_args()
    pairs = rows(CASES / "pairs.jsonl")
    random.Random(0).shuffle(pairs)
    chosen = {same: [one for one in pairs if one["same"] == same][: args.each] for same in (0, 1)}
    result = {"restatements_merged": 0, "false_merges": 0, "conflicts_marked": 0}
    elsewhere = []  # a near miss of one lesson may restate another, which takes a reader to tell
    with tempfile.TemporaryDirectory() as folder, private_env(), Memory(folder) as memory:
        args.project = Path(folder)
        ids = {row["id"]: remember(memory, row) for row in rows(CASES / "lessons.jsonl")}
        file = Path(folder, MEMORY_DIR, "patterns.md")
        saved = shutil.copy(file, Path(folder, "saved"))
        with open_roles(args, quiet=True) as roles:
            for pair in (one for one in pairs if one in chosen[0] + chosen[1]):
                new, judge = pair["b"], partial(relation_to, roles)
                lesson = memory.remember(
                    new["lesson"], new["title"], new["context"], new["failure"], judge=judge
                )
                if lesson.id == ids[pair["a"]]:
                    result["restatements_merged" if pair["same"] else "false_merges"] += 1
                elif lesson.id in ids.values():
                    elsewhere.append({"new": new["lesson"], "merged_into": lesson.rule})
                result["conflicts_marked"] += len(lesson.conflicts)
                shutil.copy(saved, file)
    print(json.dumps(result | {"merged_elsewhere": elsewhere}, indent=1))


if __name__ == "__main__":
    main()
