"""mem0 and memsearch, offline and on all-MiniLM-L6-v2. Runs in the peers' own environment.

usage: recall_peers.py PEER FOLDER build LESSONS.json
       recall_peers.py PEER FOLDER query TEXT
       recall_peers.py PEER FOLDER warm -      (times each line of standard input)
"""

import asyncio
import json
import os
import sys
import time
from pathlib import Path

MODEL = "sentence-transformers/all-MiniLM-L6-v2"


def body(row):
    return f"{row['context']}\n{row['failure']}\n{row['lesson']}"


def mem0(folder):
    os.environ.update(MEM0_TELEMETRY="False", MEM0_DIR=str(folder))
    from mem0 import Memory

    store = {"path": str(folder / "qdrant"), "embedding_model_dims": 384, "on_disk": True}
    memory = Memory.from_config(
        {
            "embedder": {"provider": "huggingface", "config": {"model": MODEL}},
            "vector_store": {"provider": "qdrant", "config": store},
            "llm": {"provider": "openai", "config": {"api_key": "unused"}},
        }
    )

    def build(rows):
        for row in rows:
            memory.add(f"{row['title']}\n{body(row)}", user_id="u", infer=False)

    return build, lambda text: memory.search(text, filters={"user_id": "u"}, top_k=3)["results"]


def memsearch(folder):
    from memsearch import MemSearch

    memory = MemSearch(
        [str(folder)],
        embedding_provider="local",
        embedding_model=MODEL,
        milvus_uri=str(folder / "milvus.db"),
    )
    run = asyncio.new_event_loop().run_until_complete

    def build(rows):
        notes = folder / "lessons.md"
        notes.write_text("".join(f"## {row['title']}\n{body(row)}\n\n" for row in rows), "utf-8")
        run(memory.index_file(notes))

    return build, lambda text: run(memory.search(text, top_k=3))


def main(peer, folder, action, argument):
    Path(folder).mkdir(parents=True, exist_ok=True)
    build, search = {"mem0": mem0, "memsearch": memsearch}[peer](Path(folder))
    if action == "build":
        build(json.loads(Path(argument).read_text("utf-8")))
    elif action == "query":
        assert search(argument), "the peer found nothing"
    else:
        search("warm up")
        for text in sys.stdin:
            wall, cpu = time.perf_counter(), time.process_time()
            assert search(text), "the peer found nothing"
            print(json.dumps([time.perf_counter() - wall, time.process_time() - cpu]), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
