"""Every lesson that `remember` acknowledged is on file, and a query finds it."""

import random
import resource
import shutil
import subprocess
import sys

import pytest
from support import commit, git, write

from memory_store import Memory
from memory_store.environment import user_env
from memory_store.storage.audit import audit
from memory_store.storage.store import Store

pytestmark = pytest.mark.slow

MEMORY = ".opencode/memory"
SHARED = "Run the migrations before the seed script."
CROWD = f"""
import sys
from memory_store import Memory
with Memory(sys.argv[1], mirror=True) as memory:
    memory.remember({SHARED!r})
    for rule in sys.argv[2:]:
        print(memory.remember(rule).id, flush=True)
        memory.recall(rule)
"""
# Forking spares each victim the imports. Whatever holds a thread or a file is opened after it.
VICTIMS = """
import os, random, signal, sys, time
import chromadb, filelock, onnxruntime
from memory_store import Memory
from memory_store.storage.store import Store

project, dice = sys.argv[1], random.Random(1)
for turn in range(100):
    searches = turn % 10 == 0
    ready, tell = os.pipe()
    if not (child := os.fork()):
        memory = Memory(project, mirror=True)
        if searches:
            memory.recall("valve")
        os.write(tell, b".")
        for n in range(1000):
            rule = f"Open valve v{turn}x{n} slowly."
            if searches:
                lesson = memory.remember(rule)
            else:
                lesson = memory.store.add("pattern", "", {"heuristic": rule}, ["seen"])
            os.write(1, f"{lesson.id} {rule}\\n".encode())
            if searches:
                memory.recall(rule)
        os._exit(1)
    os.close(tell)
    os.read(ready, 1)
    time.sleep(dice.uniform(0, 0.3 if searches else 0.015))
    os.kill(child, signal.SIGKILL)
    assert os.waitpid(child, 0)[1] == signal.SIGKILL
"""


def python(script, *words):
    command = [sys.executable, "-c", script, *map(str, words)]
    return subprocess.Popen(command, env=user_env(), stdout=subprocess.PIPE, text=True)


def assert_found(project, rules):
    """`rules` maps each id to its rule."""
    with Memory(project, mirror=True) as memory:
        assert memory.unreachable() == []
        for id, rule in rules.items():
            assert id in [hit.lesson.id for hit in memory.recall(rule)], rule
        assert not memory.trouble
    assert audit(Store(project)) == []


def remembered(project, *rules):
    with Memory(project, mirror=True) as memory:
        ids = {memory.remember(rule).id: rule for rule in rules}
        memory.refresh()
    return ids


def test_eight_writers_past_chromas_flush(project):
    stock = "".join(f"## Bay {n} [s{n:07}]\n- **Rule:** Sweep bay {n}.\n\n" for n in range(985))
    write(project, {f"{MEMORY}/patterns.md": stock})
    own = [[f"Label crate c{worker}x{n} in red." for n in range(5)] for worker in range(8)]
    writers = [python(CROWD, project, *rules) for rules in own]
    ids = [writer.communicate(timeout=600)[0].split() for writer in writers]
    assert [writer.returncode for writer in writers] == [0] * 8
    lessons = Store(project).lessons()
    assert len(lessons) == 985 + 8 * 5 + 1
    assert [lesson.recurrence for lesson in lessons if lesson.rule == SHARED] == [8]
    pairs = [zip(*both, strict=True) for both in zip(ids, own, strict=True)]
    assert_found(project, {id: rule for pair in pairs for id, rule in pair})


def test_a_hundred_kills(project):
    killer = python(VICTIMS, project)
    acknowledged = dict(
        line.split(" ", 1) for line in killer.communicate(timeout=600)[0].splitlines()
    )
    assert killer.returncode == 0 and acknowledged
    assert_found(project, acknowledged | remembered(project, SHARED))
    assert list((project / MEMORY).glob(".*.tmp")) == []


def test_a_full_disk(project):
    """A limit on file size fails a write part of the way through, as a full disk does."""
    kept = remembered(project, SHARED, "Quote paths that hold spaces.")
    path = project / MEMORY / "patterns.md"
    before, limits = path.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    script = f"""
import resource, sys
from memory_store import Memory, ReflexionError
with Memory(sys.argv[1], mirror=True) as memory:
    resource.setrlimit(resource.RLIMIT_FSIZE, ({len(before) + 20}, {limits[1]}))
    try:
        memory.remember("Close the pool on exit.")
    except ReflexionError as error:
        print(error)
    print(len(memory.lessons()), memory.recall("migrations")[0].lesson.rule)
"""
    refusal, still = python(script, project).communicate(timeout=600)[0].splitlines()
    assert "unchanged" in refusal and still == f"2 {SHARED}"
    assert path.read_bytes() == before and list(path.parent.glob(".*.tmp")) == []
    assert_found(project, kept | remembered(project, "Close the pool on exit."))


@pytest.mark.parametrize("harm", ["deleted", "emptied", "overwritten", "deleted while open"])
def test_a_ruined_index_is_rebuilt(project, harm):
    kept = remembered(project, SHARED, "Quote paths that hold spaces.")
    local = project / MEMORY / ".local"
    with Memory(project, mirror=True) as memory:
        if harm == "deleted while open":
            memory.recall(SHARED)
        for path in [path for path in local.rglob("*") if path.is_file()]:
            if harm in ("emptied", "overwritten"):
                size = min(path.stat().st_size, 2**20) * (harm == "overwritten")
                path.write_bytes(random.Random(0).randbytes(size))
        if harm.startswith("deleted"):
            shutil.rmtree(local)
        new = memory.remember("Close the pool on exit.")
        assert memory.recall("closing pools")[0].lesson.id == new.id
    assert_found(project, kept | {new.id: new.rule})


def test_a_branch_switch_and_a_merge(project):
    base = remembered(project, SHARED)
    commit(project)
    git(project, "switch", "-qc", "side")
    theirs = remembered(project, "Quote paths that hold spaces.")
    commit(project)
    with Memory(project, mirror=True) as memory:
        assert memory.recall("quote paths")[0].lesson.id in theirs
        git(project, "switch", "-q", "main")
        assert not {hit.lesson.id for hit in memory.recall("quote paths")} & set(theirs)
        ours = memory.remember("Close the pool on exit.")
        commit(project)
        git(project, "merge", "side")
        assert memory.recall("quote paths")[0].lesson.id in theirs
    assert_found(project, base | theirs | {ours.id: ours.rule})
    assert git(project, "status", "--short") == ""
