"""Does the broken rule reach the reviewer, within the prompt's budget, and does a model find it?

    python -m benchmarks.review [--lessons N] [--model M [--base-url URL]] [--sample N]

Each diff in diffs.jsonl breaks one lesson of the recall set, or none. The store holds both recall
sets, or with --lessons the first set and filler. With no --model, nothing is asked. Here even a
model that is too small for `reflexion review` is tried: name it as `--model embedded`.
"""

import argparse
import json
import random
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path

from benchmarks.recall_corpus import corpus, rows
from crew.gate.readings import all_standards, readings
from crew.gate.reviewer import TASK, review
from crew.gate.verdict import Work
from crew.models.base import Profile
from crew.models.choose import Models
from crew.models.prompts import Prompts
from crew.models.roles import Roles
from crew.settings import Settings
from crew.workspace.snapshots import scratch_workspace
from memory_store import Memory
from memory_store.errors import Unavailable
from memory_store.guards.diffs import read_diff
from memory_store.notation.code_spans import code_span
from memory_store.project import memory_dir

HERE = Path(__file__).parent
HOSTED = Profile(100_000, calls_tools=True)


def lay_out(project: Path, size: int | None) -> dict[str, str]:
    """Write the store, and return each evaluation lesson's id in it."""
    sets = [HERE / "recall/lessons.jsonl", HERE / "recall_second/lessons.jsonl"]
    lessons = corpus(size) if size else [row for path in sets for row in rows(path)]
    random.Random(0).shuffle(lessons)
    entries = [
        f"## {row['title']} [r{number:07}]\n- **Context:** {row['context']}\n"
        f"- **Evidence:** {', '.join(map(code_span, row['failure'].splitlines()))}\n"
        f"- **Heuristic:** {row['lesson']}\n"
        for number, row in enumerate(lessons)
    ]
    memory_dir(project).mkdir(parents=True, exist_ok=True)
    (memory_dir(project) / "patterns.md").write_text("\n".join(entries), encoding="utf-8")
    return {row["id"]: f"r{number:07}" for number, row in enumerate(lessons) if "id" in row}


def cases(ids: dict[str, str], sample: int | None) -> list[dict]:
    found = [
        case | {"expect": {ids[id] for id in case["expect"]}} for case in rows(HERE / "diffs.jsonl")
    ]
    random.Random(0).shuffle(found)
    return found[:sample]


def reach(memory: Memory, chosen: list[dict]) -> dict[str, int]:
    prompts = Prompts(memory.project)
    counts = Counter(faulty=0, reached=0, longest_prompt=0, budget=HOSTED.max_prompt_chars)
    for case in chosen:
        changes = read_diff(case["diff"])
        standards = all_standards(memory, changes)
        to_read, _ = readings(memory, standards, changes, HOSTED.max_prompt_chars)
        first = {"request": "", "others": "", "results": "", "may_search": True}
        texts = [prompts.render(TASK, **reading.values, **first) for reading in to_read]
        counts["longest_prompt"] = max([counts["longest_prompt"], *map(len, texts)])
        for id in case["expect"]:
            counts["faulty"] += 1
            counts["reached"] += any(f"[{id}]" in text for text in texts)
    return dict(counts)


def judge(memory: Memory, chosen: list[dict], models: Models) -> dict[str, int]:
    counts = Counter(found=0, with_other_findings=0, innocent=0, flagged=0, no_usable_reply=0)
    for case in chosen:
        roles = Roles(memory.project, models, Settings(), lambda _: None)
        try:
            work = Work(read_diff(case["diff"]), dict)
            with scratch_workspace(memory.project) as workspace:
                found = review(roles, memory, workspace, all_standards(memory, work.changes), work)
            named = {one.id for one in found.findings}
        except Unavailable:
            counts["no_usable_reply"] += 1
            named = set()
        print(case["id"], "expected", sorted(case["expect"]), "found", sorted(named), flush=True)
        if case["expect"]:
            counts["found"] += case["expect"] <= named
            counts["with_other_findings"] += bool(named - case["expect"])
        else:
            counts["innocent"] += 1
            counts["flagged"] += bool(named)
    return dict(counts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--lessons", type=int, metavar="N")
    parser.add_argument("--sample", type=int, metavar="N", help="take N diffs, at random")
    for flag in ("--model", "--base-url", "--context-tokens"):
        parser.add_argument(flag, help="as for `reflexion run`")
    options = parser.parse_args()
    flags = {name: getattr(options, name) for name in ("model", "base_url", "context_tokens")}
    with tempfile.TemporaryDirectory() as folder, Memory(folder) as memory:
        chosen = cases(lay_out(memory.project, options.lessons), options.sample)
        result = {"lessons": len(memory.lessons()), **reach(memory, chosen)}
        if options.model:
            with closing(Models(print, **flags)) as models:
                result |= judge(memory, chosen, models)
    print(json.dumps(result))


if __name__ == "__main__":
    main()
