"""Times recall and remember beside mem0 and memsearch, at 1,000 and 10,000 lessons.

usage: recall_speed.py --peers PYTHON --work FOLDER [--runs N] [--build-only]

PYTHON has mem0ai, memsearch and sentence-transformers. The stores are kept in FOLDER, so a second
run only measures. The tools take turns, so that a busy moment costs them all alike.
"""

import argparse
import json
import os
import platform
import shutil
import subprocess
import sys
import time
from importlib.metadata import version
from pathlib import Path
from statistics import median

import numpy as np
from recall_corpus import EVALUATION, corpus, rows

from memory_store import Memory, client, entries, splice, user_env
from memory_store.query import parse_query

HERE = Path(__file__).parent
SIZES = (1_000, 10_000)
PEERS = ("mem0", "memsearch")
REFLEXION = Path(sys.executable).with_name("reflexion")
QUERIES = rows(EVALUATION / "queries.jsonl")
PROSE = [query["text"] for query in QUERIES if query["kind"] in ("task", "question")]
LOGS = [query["text"] for query in QUERIES if query["kind"] == "log"]
ENV = {k: v for k, v in user_env().items() if not k.startswith(("PYTHONDONT", "REFLEXION_"))}
ENV["HF_HUB_OFFLINE"] = "1"


def timed(call, *arguments, **options):
    start = time.perf_counter()
    call(*arguments, **options)
    return time.perf_counter() - start


def process(*command, **env):
    done = subprocess.run(list(map(str, command)), env=ENV | env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def peer(args, name, size, *words):
    return process(args.peers, HERE / "recall_peers.py", name, args.work / f"{name}-{size}", *words)


def entry(number, row):
    fields = {"context": row["context"], "evidence": row["failure"], "heuristic": row["lesson"]}
    events = entries.new_events(["seen"], (), "")
    return splice.entry(f"b{number:07}", row["title"], entries.clean_fields(fields), events)


def build(args, size):
    source = args.work / f"lessons-{size}.json"
    if not source.exists():
        source.write_text(json.dumps(corpus(size)))
    project = args.work / f"reflexion-{size}"
    notes = project / ".opencode/memory/patterns.md"
    if not notes.exists():
        notes.parent.mkdir(parents=True)
        lessons = json.loads(source.read_text())
        notes.write_text("\n".join(entry(*pair) for pair in enumerate(lessons)), "utf-8")
    with Memory(project, progress=print) as memory:
        memory.refresh()
    for name in () if args.build_only else PEERS:
        if not (built := args.work / f"{name}-{size}" / "built").exists():
            shutil.rmtree(built.parent, ignore_errors=True)
            peer(args, name, size, "build", source)
            built.touch()


def whole_processes(args, size):
    project = args.work / f"reflexion-{size}"
    seconds = {name: [] for name in (*PEERS, "service off", "service starting", "service up")}

    def recall(text, **env):
        return timed(process, REFLEXION, "-C", project, "recall", text, **env)

    recall(PROSE[0], REFLEXION_SERVICE="off")  # writes the bytecode
    for text in PROSE[: args.runs]:
        for name in PEERS:
            seconds[name].append(timed(peer, args, name, size, "query", text))
        seconds["service off"].append(recall(text, REFLEXION_SERVICE="off"))
        seconds["service starting"].append(recall(text))
        seconds["service up"] += [recall(other) for other in PROSE[-5:]]
        client.stop(str(project))
    return seconds


def in_process(args, size):
    (texts := args.work / "queries.json").write_text(json.dumps(PROSE))
    seconds = {name: [] for name in (*PEERS, "recall", "recall of a log")}
    for name in PEERS:  # ours runs beside each peer, and each query is new to the process
        seconds[name] = json.loads(peer(args, name, size, "warm", texts).splitlines()[-1])
        with Memory(args.work / f"reflexion-{size}") as memory:
            memory.refresh()
            seconds["recall"] += [timed(memory.recall, text) for text in PROSE]
            seconds["recall of a log"] += [timed(memory.recall, text) for text in LOGS]
    return seconds


def writing(args, size):
    """`remember` leaves the index to the next query, so the pair of them is timed too."""
    copy = args.work / "scratch"
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(args.work / f"reflexion-{size}", copy)
    seconds = {"remember": [], "remember, then recall": []}
    with Memory(copy) as memory:
        memory.refresh()
        for row in rows(HERE / "recall_second/lessons.jsonl"):
            texts = row["lesson"], row["title"], row["context"], row["failure"]
            seconds["remember"].append(wrote := timed(memory.remember, *texts))
            seconds["remember, then recall"].append(wrote + timed(memory.recall, row["title"]))
    return seconds


def index_agreement(args, size):
    """The share of an exact search's ten nearest vectors that Chroma returns."""
    with Memory(args.work / f"reflexion-{size}") as memory:
        memory.refresh()
        index = memory._search.required_index()
        every = np.stack(
            [v for pair in memory._search.vectors(memory.lessons()) for v in pair if v is not None]
        )
        shares = []
        for query in QUERIES:
            vector = index.embedder.one(parse_query(query["text"]).text)
            tenth = np.sort(every @ vector)[-10]
            records = [record.partition(":") for record in index._mirror.nearest(vector, 10)]
            pairs = memory._search.vectors([memory.store.get(id) for id, _, _ in records])
            found = [pair[bool(record[2])] for pair, record in zip(pairs, records, strict=True)]
            shares.append(sum(vector @ one >= tenth - 1e-5 for one in found) / 10)  # ties count
    return float(np.mean(shares))


def service_memory(args, size):
    """Peak resident MiB of the service after it has answered every evaluation query."""
    project = str(args.work / f"reflexion-{size}")
    process(REFLEXION, "-C", project, "recall", "start")
    for query in QUERIES:
        assert client.ask(project, {"op": "recall", "text": query["text"], "wait": True}, 30)
    status = Path(f"/proc/{client.ask(project, {'op': 'status'}, 30)['pid']}/status").read_text()
    client.stop(project)
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def measure(args, size):
    load = os.getloadavg()[0]
    raw = {
        "whole process": whole_processes(args, size),
        "in process": in_process(args, size) | writing(args, size),
    }
    return {
        "load average before": load,
        "median ms": {
            group: {name: round(1000 * median(times), 1) for name, times in seconds.items()}
            for group, seconds in raw.items()
        },
        "index agreement": index_agreement(args, size),
        "service peak MiB": service_memory(args, size),
        "seconds": {
            group: {name: [round(t, 5) for t in times] for name, times in seconds.items()}
            for group, seconds in raw.items()
        },
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--peers", required=True)
    parser.add_argument("--work", required=True, type=lambda path: Path(path).resolve())
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--build-only", action="store_true", help="only our own stores")
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    for size in SIZES:
        build(args, size)
    if args.build_only:
        return
    results = {
        "machine": f"{platform.machine()}, {os.cpu_count()} cores, {platform.system()}",
        "python": platform.python_version(),
        "chromadb": version("chromadb"),
    }
    for size in SIZES:
        results[size] = measure(args, size)
        print(size, json.dumps({k: v for k, v in results[size].items() if k != "seconds"}))
    (HERE / "results/recall_speed.json").write_text(json.dumps(results) + "\n")


if __name__ == "__main__":
    main()
