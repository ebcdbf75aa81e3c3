"""import, list, show, approve, retire, prune and doctor."""

import os

import pytest
from support import DATA, reflexion, reflexion_json, write

from memory_store.storage import proofs
from memory_store.storage.importing.plan import import_file
from memory_store.storage.merging import mark_conflict
from memory_store.storage.store import Store

SAMPLES = DATA / "lesson-files"
MEMORY = ".opencode/memory"


def add(project, rule, *events, kind="pattern", **fields):
    return Store(project).add(kind, "", {"heuristic": rule, **fields}, events or ["seen"])


def counts(project, *words):
    result = reflexion_json(project, "import", *words)
    return result["added"], result["merged"], result["skipped"]


@pytest.mark.parametrize("name", ["numbered_fields.md", "table.md"])
def test_an_import_matches_the_file_in_place_and_adds_nothing_twice(project, tmp_path, name):
    sample = SAMPLES / name
    write(tmp_path, {f"{MEMORY}/patterns.md": sample.read_bytes()})
    import_file(project, sample)
    imported = Store(project).lessons()
    assert [(x.id, x.rule, x.status, x.recurrence) for x in imported] == [
        (x.id, x.rule, x.status, x.recurrence) for x in Store(tmp_path).lessons()
    ]
    for folder in (project, tmp_path):
        again = import_file(folder, sample)
        assert again.added == again.merged == []
    assert Store(project).lessons() == imported


def test_import_previews_merges_and_says_what_it_skipped(project):
    assert counts(project, SAMPLES / "table.md", "--dry-run") == (3, 0, 0)
    assert os.listdir(project) == [".git"]
    guess = add(project, "lock the bike row before assigning it.", "guessed", "seen")
    assert counts(project, SAMPLES / "table.md") == (2, 1, 0)
    merged = Store(project).get(guess.id)
    assert (merged.recurrence, merged.created[:10], merged.status) == (2, "2026-08-03", "proven")
    again = reflexion(project, "import", SAMPLES / "table.md").stdout
    assert "line 8 skipped (already waiting" in again and "0 added, 0 merged" in again


def test_import_keeps_another_projects_statuses_and_drops_secrets(project, tmp_path):
    other = tmp_path / "other"
    guess = add(other, "Guess.", "guessed", "seen", kind="anti-pattern", evidence="E: x")
    source = other / MEMORY / "anti_patterns.md"
    source.write_text(
        source.read_text()
        + "\n## Log in\n**Failure:** No entry.\n**Rule:** use password=hunter22 here\n"
    )
    import_file(project, source)
    copied = Store(project).get(guess.id)
    assert (copied.status, copied.failure, copied.events) == ("unproven", "E: x", guess.events)
    assert len(Store(project).lessons()) == 2
    assert "hunter22" not in (project / MEMORY / "anti_patterns.md").read_text()


@pytest.mark.parametrize(
    "content",
    [None, b"\xff\xfe#\0", b"#\0 \0", b"- word\n" * 300_000],
    ids=["missing", "not UTF-8", "binary", "too large"],
)
@pytest.mark.slow
def test_import_refuses_an_unusable_file(project, content):
    write(project, {} if content is None else {"notes.md": content})
    done = reflexion(project, "import", "notes.md")
    assert done.returncode == 2 and "notes.md" in done.stderr


def test_list_filters(project):
    assert reflexion_json(project, "list") == []
    proven, guess = add(project, "One."), add(project, "Two.", "guessed", kind="anti-pattern")
    assert reflexion_json(project, "list") == [guess.summary(), proven.summary()]
    assert reflexion_json(project, "list", "--status", "Unproven") == [guess.summary()]
    assert reflexion_json(project, "list", "--kind", "pattern") == [proven.summary()]


def test_show_gives_the_proof_conflicts_and_missing_files(project):
    lesson = add(project, "Always cache the price list.", "proved", context="`src/gone.py`")
    opposite = add(project, "Never cache the price list.")
    mark_conflict(Store(project), lesson.id, opposite.id)
    proofs.save(project, lesson.id, proofs.Proof(["E: stale"], "-old\n+new", True, "r1", "make"))
    text = reflexion(project, "show", lesson.id.upper()).stdout
    assert all(part in text for part in ("E: stale", "+new", opposite.id, "gone: src/gone.py"))
    assert reflexion_json(project, "show", lesson.id)["proof"]["tests_intact"]
    assert reflexion(project, "show", "nothing1").returncode == 2


@pytest.mark.slow
def test_approve_and_retire_reach_the_docs(project):
    old, new = add(project, "Round each line.", "guessed"), add(project, "Round the total.")
    assert reflexion_json(project, "approve", old.id)["status"] == "proven"
    assert reflexion_json(project, "approve", old.id, "--graduate")["status"] == "graduated"
    assert old.rule in (project / "AGENTS.md").read_text()
    assert reflexion(project, "retire", old.id, "--by", old.id).returncode == 2
    assert reflexion_json(project, "retire", old.id, "--by", new.id)["status"] == "retired"
    assert f"superseded by {new.id}" in Store(project).get(old.id).events[-1].note
    assert not any(old.rule in page.read_text() for page in project.glob("*.md"))
    assert reflexion_json(project, "approve", old.id)["status"] == "graduated"


def test_prune_moves_entries_with_their_stray_events(project):
    import_file(project, SAMPLES / "numbered_fields.md")
    store, path = Store(project), project / MEMORY / "patterns.md"
    first, *kept = store.lessons()
    guess = add(project, "Guess.", "guessed", kind="anti-pattern")
    fix = add(project, "Fix.", "proved", "retired", fixes=f"[{guess.id}]")
    strays = (
        f"- 2999-01-01T00:00Z retired [{first.id}] a\n- 2999-01-01T00:00Z seen [{kept[0].id}] b\n"
    )
    path.write_text(path.read_text() + strays)
    assert reflexion_json(project, "prune", "--dry-run")["moved"] == [guess.id, first.id, fix.id]
    assert len(store.lessons()) == 5
    reflexion(project, "prune")
    assert [(x.id, x.recurrence) for x in store.lessons()] == [(kept[0].id, 2), (kept[1].id, 1)]
    archive = (project / MEMORY / "archive.md").read_text()
    assert first.rule in archive and f"retired [{first.id}]" in archive
    assert first.id not in path.read_text()
    assert import_file(project, SAMPLES / "numbered_fields.md").added == []


def test_prune_leaves_a_persons_own_text(project):
    write(project, {f"{MEMORY}/patterns.md": (SAMPLES / "table.md").read_bytes()})
    store = Store(project)
    lesson = store.record(store.lessons()[0].id, "retired")
    assert reflexion_json(project, "prune")["kept"] == [lesson.id]
    assert store.get(lesson.id).status == "retired"


@pytest.mark.slow
def test_doctor_names_each_unreadable_line(project):
    add(project, "Close the pool.")
    assert "finds 1 of the 1" in reflexion(project, "doctor").stdout
    lines = [
        "## No rule [a1a1a1a1]",
        "- 2026-01-01T10:00Z seen [a1a1a1a1] ref 1",
        "## Broken [b2b2b2b2]",
        "- **Heuristic:** Log in with password=hunter22",
        "- **Guard:** forbid `print(`",
        "=======",
        "- **Heuristic:** Another wording.",
        "- 2026-01-01T10:00Z sean [b2b2b2b2] ref 2",
        "- 1/1/2026 seen [b2b2b2b2] ref 3",
        "<<<<<<< HEAD",
    ]
    write(project, {f"{MEMORY}/anti_patterns.md": "\n".join(lines)})
    report = reflexion_json(project, "doctor", status=1)
    assert [r["line"] for r in report["sections"]["files"] if r["problem"]] == [1, *range(4, 11)]
    assert "hunter22" not in str(report)
