"""Times recall and remember beside mem0 and memsearch, at 1,000 and 10,000 lessons.

usage: recall_speed.py --peers PYTHON --work FOLDER [--runs N] [--build-only]

PYTHON has mem0ai, memsearch and sentence-transformers. The stores are kept in FOLDER, and an
interrupted run goes on where it stopped. The tools take turns, so a busy moment costs all alike.
"""

import argparse
import json
import os
import platform
import resource
import shutil
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import ExitStack
from importlib.metadata import version
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
from recall_corpus import EVALUATION, corpus, rows

from memory_store import Memory
from memory_store.environment import user_env
from memory_store.recall.embedding import load_embedder
from memory_store.recall.query import parse_query
from memory_store.service import client
from memory_store.storage import entries, splice

HERE = Path(__file__).parent
SIZES = (1_000, 10_000)
PEERS = ("mem0", "memsearch")
REFLEXION = Path(sys.executable).with_name("reflexion")
QUERIES = rows(EVALUATION / "queries.jsonl")
PROSE = [query["text"] for query in QUERIES if query["kind"] in ("task", "question")]
LOGS = [query["text"] for query in QUERIES if query["kind"] == "log"]
ENV = {k: v for k, v in user_env().items() if not k.startswith(("PYTHONDONT", "REFLEXION_"))}
# Spinning threads would cost the peers dearly on a busy machine.
ENV |= {"HF_HUB_OFFLINE": "1", "OMP_WAIT_POLICY": "PASSIVE"}


def timed(call, *arguments, **options):
    """Seconds on the clock, and of CPU in this process and the children that it waited for."""

    def now():
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return np.array([time.perf_counter(), time.process_time() + sum(children[:2])])

    start = now()
    call(*arguments, **options)
    return (now() - start).round(5).tolist()


def process(*command, **env):
    done = subprocess.run(list(map(str, command)), env=ENV | env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def serve(project):
    """Start the service, and wait until it has indexed the project."""
    client.start(str(project))
    while not client.ask(str(project), {"op": "status", "wait": True}, 30):
        time.sleep(0.05)


def peer(args, name, size, *words):
    return [args.peers, HERE / "recall_peers.py", name, args.work / f"{name}-{size}", *words]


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
    with Memory(project, progress=print, mirror=True) as memory:
        memory.refresh()
    for name in () if args.build_only else PEERS:
        if not (built := args.work / f"{name}-{size}" / "built").exists():
            shutil.rmtree(built.parent, ignore_errors=True)
            process(*peer(args, name, size, "build", source))
            built.touch()


def whole_processes(args, size):
    project = args.work / f"reflexion-{size}"
    seconds = {name: [] for name in (*PEERS, "service off", "service starting", "service up")}

    def recall(text, **env):
        return timed(process, REFLEXION, "-C", project, "recall", text, **env)

    recall(PROSE[0], REFLEXION_SERVICE="off")  # writes the bytecode
    for text in PROSE[: args.runs]:
        for name in PEERS:
            seconds[name].append(timed(process, *peer(args, name, size, "query", text)))
        seconds["service off"].append(recall(text, REFLEXION_SERVICE="off"))
        seconds["service starting"].append(recall(text))
        serve(project)
        seconds["service up"] += [recall(other) for other in PROSE[-5:]]
        client.stop()
    return seconds


def in_process(args):
    """Every tool at both sizes is open at once, and each gets each query in turn."""
    seconds = defaultdict(list)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with ExitStack() as stack:
        peers, ours = {}, {}
        for size, name in product(SIZES, PEERS):
            running = subprocess.Popen(peer(args, name, size, "warm", "-"), env=ENV, **pipes)
            peers[f"{name} {size}"] = stack.enter_context(running)
        for size in SIZES:
            for label, mirror in (("recall", False), ("recall through Chroma", True)):
                memory = Memory(args.work / f"reflexion-{size}", mirror=mirror)
                ours[f"{label} {size}"] = stack.enter_context(memory)
                memory.refresh()
        for text, log in zip(PROSE, LOGS, strict=False):
            for name, running in peers.items():
                running.stdin.write(f"{text}\n".encode())
                running.stdin.flush()
                seconds[name].append(json.loads(running.stdout.readline()))
            for name, memory in ours.items():
                seconds[name].append(timed(memory.recall, text))
                seconds[f"{name}, a log"].append(timed(memory.recall, log))
    return seconds


def writing(args):
    """`remember` leaves the index to the next query, so the pair of them is timed too."""
    seconds = defaultdict(list)
    with ExitStack() as stack:
        scratch, ours = Path(stack.enter_context(TemporaryDirectory(dir=args.work))), {}
        for size in SIZES:
            copy = shutil.copytree(args.work / f"reflexion-{size}", scratch / str(size))
            ours[size] = stack.enter_context(Memory(copy))
            ours[size].refresh()
        for row, size in product(rows(HERE / "recall_second/lessons.jsonl")[:20], SIZES):
            load_embedder("").remembered.cache_clear()
            texts = row["lesson"], row["title"], row["context"], row["failure"]
            wrote, read = timed(ours[size].remember, *texts), timed(ours[size].recall, row["title"])
            seconds[f"remember {size}"].append(wrote)
            seconds[f"remember and recall {size}"].append(np.add(wrote, read).round(5).tolist())
    return seconds


def first_index(args):
    """Seconds for one lesson, with nothing cached. The libraries are loaded beforehand."""
    seconds = defaultdict(list)
    for _ in range(args.runs):
        with TemporaryDirectory(dir=args.work) as to, patch.dict(os.environ, XDG_CACHE_HOME=to):
            without_index = shutil.ignore_patterns(".local")
            copy = shutil.copytree(
                args.work / f"reflexion-{SIZES[0]}", f"{to}/p", ignore=without_index
            )
            with Memory(copy, progress=lambda _: None, mirror=True) as memory:
                seconds["a lesson"].append([one / SIZES[0] for one in timed(memory.refresh)])
    return seconds


def index_agreement(args, size):
    """The share of an exact search's ten nearest vectors that Chroma returns."""
    with Memory(args.work / f"reflexion-{size}", mirror=True) as memory:
        memory.refresh()
        mirror = memory._search._chroma()._mirror
        every = np.stack(
            [v for pair in memory._search.vectors(memory.lessons()) for v in pair if v is not None]
        )
        shares = []
        for query in QUERIES:
            vector = load_embedder("").one(parse_query(query["text"]).text)
            tenth = np.sort(every @ vector)[-10]
            records = [record.partition(":") for record in mirror.nearest(vector, 10)]
            pairs = memory._search.vectors([memory.store.get(id) for id, _, _ in records])
            found = [pair[bool(record[2])] for pair, record in zip(pairs, records, strict=True)]
            shares.append(sum(vector @ one >= tenth - 1e-5 for one in found) / 10)  # ties count
    return float(np.mean(shares))


def service_memory(args, size):
    """Peak resident MiB of the service after it has answered every evaluation query."""
    project = str(args.work / f"reflexion-{size}")
    serve(project)
    for query in QUERIES:
        assert client.ask(project, {"op": "recall", "text": query["text"], "wait": True}, 30)
    status = Path(f"/proc/{client.ask(project, {'op': 'status'}, 30)['pid']}/status").read_text()
    client.stop()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def summarized(seconds):
    medians = {name: (1000 * np.median(t, axis=0)).round(1).tolist() for name, t in seconds.items()}
    return {"median ms (clock, CPU)": medians, "seconds (clock, CPU)": seconds}


def stages(args):
    yield "in process", lambda: summarized(in_process(args))
    yield "first index", lambda: summarized(first_index(args))
    yield "writing", lambda: summarized(writing(args))
    for size in SIZES:
        yield f"whole process {size}", lambda n=size: summarized(whole_processes(args, n))
        yield f"index agreement {size}", lambda n=size: {"share": index_agreement(args, n)}
        yield f"service memory {size}", lambda n=size: {"peak MiB": service_memory(args, n)}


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
    unfinished = args.work / "unfinished.json"
    results = json.loads(unfinished.read_text()) if unfinished.exists() else {}
    results["machine"] = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
    results["versions"] = {"python": platform.python_version(), "chromadb": version("chromadb")}
    for name, measure in stages(args):
        if name not in results:
            results[name] = measure() | {"load average": round(os.getloadavg()[0], 1)}
            unfinished.write_text(json.dumps(results) + "\n")
        print(name, {key: value for key, value in results[name].items() if "seconds" not in key})
    shutil.move(unfinished, HERE / "results/recall_speed.json")


if __name__ == "__main__":
    main()
