"""A new process gets what the files hold now, whatever an earlier one has cached."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import commit, git, reflexion_json, write

from memory_store import ReflexionError
from memory_store.recall import keywords
from memory_store.root import cache_folder
from memory_store.service.keyword_memory import KeywordMemory
from memory_store.storage import cache, markdown
from memory_store.storage.store import Store

NOTES = ".opencode/memory/patterns.md"
ENTRY = """
## Job {n} [j{n:07}]
- **Context:** `src/part{n}/**`
- **Heuristic:** Start worker{n} before the queue.
- 2026-01-01T00:00Z seen [j{n:07}]
"""


@pytest.fixture
def cached(project):
    write(project, {NOTES: "".join(ENTRY.format(n=n) for n in range(200))})
    commit(project)
    assert found(project, "worker7") == ["Start worker7 before the queue."]
    assert len(cache_files()) == 2
    return project


def cache_files():
    return list(Path(cache_folder(), "lessons").iterdir())


def found(project, text):
    return [hit.lesson.rule for hit in KeywordMemory(project).recall(text, 3)]


def edit(project, old, new):
    """Keep the file's inode and time, and its size if the two texts are as long."""
    path = project / NOTES
    before = path.stat()
    path.write_text(path.read_text().replace(old, new))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_unchanged_files_are_neither_parsed_nor_indexed(cached, monkeypatch):
    monkeypatch.setattr(markdown, "parse", None)
    monkeypatch.setattr(keywords, "_row", None)
    assert found(cached, "worker8") == ["Start worker8 before the queue."]
    assert git(cached, "status", "--porcelain", "--ignored") == ""


def test_a_cached_lesson_is_as_a_parsed_one(cached):
    Store(cached).record("j0000003", "retired")
    Store(cached).record("j0000004", "costly", "helped")
    for path in cache_files():
        path.unlink()
    parsed, again = Store(cached).lessons(), Store(cached).lessons()
    assert again == parsed
    for one, other in zip(again, parsed, strict=True):
        assert vars(one) == {name: getattr(other, name) for name in vars(one)}


def test_an_edit_of_the_same_size_and_time_and_a_checkout_are_seen(cached):
    open_store = Store(cached)
    open_store.lessons()
    edit(cached, "worker7 ", "painter ")
    assert found(cached, "worker7") == []
    assert found(cached, "painter") == ["Start painter before the queue."]
    assert open_store.get("j0000007").rule == "Start painter before the queue."
    git(cached, "checkout", ".")
    assert found(cached, "painter") == []
    assert found(cached, "worker7") == ["Start worker7 before the queue."]


def test_an_event_in_the_archive_is_seen(cached):
    write(cached, {".opencode/memory/archive.md": "- 2026-02-01T00:00Z retired [j0000007]\n"})
    assert found(cached, "worker7") == []


def test_a_store_that_began_with_the_cache_loses_nothing_in_a_write(cached):
    before = (cached / NOTES).read_text()
    store = Store(cached)
    assert store.where("j0000001")[1] == 7
    store.add("pattern", "", {"heuristic": "Water the plants."}, ["seen"])
    assert (cached / NOTES).read_text().startswith(before)
    assert Store(cached).lessons() == store.lessons()


def test_a_file_that_has_become_unreadable_is_refused_each_time(cached):
    write(cached, {NOTES: (cached / NOTES).read_bytes() + b"\xff"})
    store = Store(cached)
    for _ in range(2):
        with pytest.raises(ReflexionError, match="not UTF-8"):
            store.lessons()


def test_other_code_does_not_read_it(cached, monkeypatch):
    monkeypatch.setattr(cache, "_CODE", 0)
    monkeypatch.setattr(markdown, "RULE_LABELS", ("context",))
    assert Store(cached).lessons()[0].rule == "`src/part0/**`"


def test_a_secret_that_only_this_process_knows_is_masked(cached, monkeypatch):
    edit(cached, "worker7 ", "zq81-xk4w9v ")
    assert "zq81-xk4w9v" in Store(cached).get("j0000007").rule
    monkeypatch.setenv("SHOP_TOKEN", "zq81-xk4w9v")
    assert Store(cached).get("j0000007").rule == "Start [REDACTED] before the queue."


@pytest.mark.parametrize("damage", [(b"worker7", b"painter"), (b"\0", b""), (b"]", b"")])
def test_a_damaged_one_is_ignored(cached, damage):
    for path in cache_files():
        path.write_bytes(path.read_bytes().replace(*damage))
    assert found(cached, "worker7") == ["Start worker7 before the queue."]


def test_one_that_cannot_be_written_is_done_without(cached, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(cached / NOTES))
    assert found(cached, "worker7") == ["Start worker7 before the queue."]


def test_only_the_newest_files_are_kept():
    for number in range(cache.MAX_FILES + 5):
        cache.CacheFile(number).write(b"content")
    assert len(cache_files()) == cache.MAX_FILES


@pytest.mark.slow
def test_processes_that_write_and_read_at_once_lose_nothing(cached):
    script = """
import sys
from memory_store.storage.store import Store
for n in range(5):
    id = Store(".").add("pattern", "", {"heuristic": f"Rule {sys.argv[1]} {n}."}, ["seen"]).id
    Store(".").get(id)
"""
    running = [subprocess.Popen([sys.executable, "-c", script, x], cwd=cached) for x in "abc"]
    assert [process.wait() for process in running] == [0, 0, 0]
    assert len(reflexion_json(cached, "list")) == 215
