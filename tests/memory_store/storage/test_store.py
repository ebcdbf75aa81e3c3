import os
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import commit, git, write

from memory_store import ReflexionError
from memory_store.redact import MARKER
from memory_store.storage import markdown
from memory_store.storage.lesson_file import MAX_FILE_BYTES
from memory_store.storage.scanning import ORDER
from memory_store.storage.store import Store

PATTERNS = ".opencode/memory/patterns.md"
ENTRY = """\
## Share the client [k3f9x2ab]
- **Context:** `src/app/**`
- **Evidence:** `Error: too many connections` (run 7c1e04d2)
- **Heuristic:** Import the shared client.
- **Owner:** platform team
- 2026-01-05T10:00Z seen [k3f9x2ab] run 7c1e04d2
"""
FORGERIES = [
    *ENTRY.split("\n"),
    *("- **Guard:** forbid `x`", "```", "<!--", "-->", "=======", "\n", "\r", "\u2028", "`", " "),
]
TEXT = st.lists(st.sampled_from(FORGERIES) | st.text("aé漢*#[]", max_size=3), max_size=5).map(
    "".join
)


def holding(folder, text):
    write(folder, {PATTERNS: text})
    return Store(folder)


def on_file(folder):
    return (folder / PATTERNS).read_bytes().decode()


def add(store, rule="Close the pool.", **fields):
    return store.add("pattern", "", {"heuristic": rule, **fields}, ["seen"])


def test_an_entry_is_written_in_the_documented_shape(tmp_path):
    fields = {"guard": "forbid `x`", "heuristic": "Do y.", "evidence": "E: a\nE: `b`", "halt": ""}
    lesson = Store(tmp_path).add("pattern", "Title", fields, ["seen", "proved"], run="r1")
    assert re.sub(r"\S+Z", "TIME", on_file(tmp_path)).replace(lesson.id, "ID").split("\n") == [
        "# Patterns",
        "",
        "## Title [ID]",
        "- **Evidence:** `E: a`, `` E: `b` `` (run r1)",
        "- **Heuristic:** Do y.",
        "- **Guard:** forbid `x`",
        "- TIME seen [ID] run r1",
        "- TIME proved [ID] run r1",
        "",
    ]
    assert lesson.failure == "E: a\nE: `b`"


@given(TEXT, TEXT, TEXT, TEXT)
def test_text_comes_back_and_forges_nothing(tmp_path_factory, title, rule, other, note):
    store = holding(tmp_path_factory.mktemp("store"), f"<!-- left open\n```\n{ENTRY}")
    first = store.get("k3f9x2ab")
    fields = dict.fromkeys(["context", "halt", "evidence", "trace", "source"], other)
    lesson = store.add("pattern", title, {**fields, "heuristic": rule + "."}, ["guessed"])
    lesson = store.record(lesson.id, "seen", note=note)
    assert Store(store.project).lessons() == store.lessons() == [first, lesson]
    assert lesson.rule.split() == f"{rule}.".split()
    assert [event.name for event in lesson.events] == ["guessed", "seen"]
    assert "guard" not in lesson.fields


@given(st.lists(st.sampled_from([*FORGERIES, "\ufeff", "# a", "~~~"]), max_size=20))
def test_the_sections_of_a_file_are_the_file(lines):
    text = "\n".join(lines)
    assert "".join(section.text for section in markdown.parse(text)) == text


@given(st.sets(st.sampled_from([*ORDER, "x", "y", "z"])), st.sampled_from(ORDER))
def test_no_four_lines_in_a_row_lack_a_unique_token(tmp_path_factory, labels, later):
    store = Store(tmp_path_factory.mktemp("store"))
    lesson = add(store, **dict.fromkeys(labels - {"heuristic"}, "same"))
    lesson = store.update(lesson.id, fields={later: "same"})
    lines = on_file(store.project).split("\n")[2:]
    assert "----" not in "".join("u" if lesson.id in x or "(ref " in x else "-" for x in lines)
    assert "<!--" not in "".join(lesson.fields.values())


def test_reading_creates_nothing(project):
    assert Store(project).lessons() == [] and os.listdir(project) == [".git"]
    store = holding(project, "## By hand\n- **Rule:** Do x.\n")
    commit(project)
    assert store.where(store.lessons()[0].id) == (project / PATTERNS, 1)
    assert git(project, "status", "--short", "--ignored") == ""


def test_an_edit_of_the_same_size_and_time_is_seen(tmp_path):
    store = holding(tmp_path, ENTRY)
    other = add(store)
    before, stat = store.lessons(), (tmp_path / PATTERNS).stat()
    assert store.lessons() is before
    write(tmp_path, {PATTERNS: on_file(tmp_path).replace("shared", "pooled")})
    os.utime(tmp_path / PATTERNS, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert store.lessons()[0].rule == "Import the pooled client."
    assert store.lessons()[1] is other
    (tmp_path / PATTERNS).unlink()
    assert store.lessons() == []


@pytest.mark.parametrize(
    "save",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "  \n\n"),
        lambda text: text.replace("**Heuristic:**", "**RULE**:").replace("k3f9x2ab", "K3F9X2AB"),
        lambda text: text.replace("- **Heuristic:**", "* heuristic:").rstrip(),
        lambda text: text.replace("the shared", "the\n  shared"),
        lambda text: text.replace("- ", "-\xa0").replace("## ", "##\xa0"),
        lambda text: text.replace("the client [k3f9x2ab]", "the [k3f9x2ab] client"),
        lambda text: f"# Our patterns\n\nWhat works here.\n\n{text}\nA remark of mine.\n",
        lambda text: f"<<<<<<< HEAD\n{text}=======\n{text}>>>>>>> other\n",
    ],
)
def test_a_file_as_people_save_it(tmp_path, save):
    expected = holding(tmp_path, ENTRY).lessons()
    store = holding(tmp_path, text := save(ENTRY))
    assert store.lessons() == expected
    assert store.record("K3F9X2AB", "seen").recurrence == 2
    new = add(store)
    assert Store(tmp_path).lessons() == store.lessons()
    lines = on_file(tmp_path).splitlines(keepends=True)
    ours = [x for x in lines if " ref " in x or new.id in x or new.rule in x]
    assert "".join(x for x in lines if x not in ours).rstrip() == text.rstrip()
    assert all(line.endswith("\r\n") == ("\r\n" in text) for line in lines)


@pytest.mark.parametrize("label", ["- **Heuristic:**", "**Lesson**:", "Rule:"])
def test_a_plain_entry_works_at_once_and_is_stamped_at_the_next_write(tmp_path, label):
    store = holding(tmp_path, text := f"## Pools [backend]\r\n{label} Share one.\r\n")
    (lesson,) = store.lessons()
    assert (lesson.rule, lesson.status) == ("Share one.", "proven")
    store.add("anti-pattern", "", {"heuristic": "Other."}, ["guessed"])
    assert on_file(tmp_path) == text.replace("]", f"] [{lesson.id}]")
    assert Store(tmp_path).get(lesson.id) == lesson


def test_an_entry_copied_as_a_template_becomes_its_own_lesson(tmp_path):
    copy = ENTRY.replace("Share the client", "Time out").replace("Import the shared", "Bound the")
    store = holding(tmp_path, f"{ENTRY}\n{copy}")
    old, new = store.lessons()
    store.record(new.id, "retired")
    assert [(x.id, x.status) for x in Store(tmp_path).lessons()] == [
        (old.id, "proven"),
        (new.id, "retired"),
    ]


def test_events_count_wherever_they_stand_and_once(tmp_path):
    stray = "- 2999-01-01T00:00Z retired [k3f9x2ab] ref 1\n"
    store = holding(tmp_path, f"{ENTRY}\n## Next [m1m1m1m1]\n- **Rule:** x\n{stray}\n{ENTRY}")
    assert (store.get("k3f9x2ab").status, store.get("k3f9x2ab").recurrence) == ("retired", 1)
    assert store.record("k3f9x2ab", "approved").status == "proven"
    assert store.record("k3f9x2ab", "seen", "seen", run="r").recurrence == 3
    store.update("k3f9x2ab", title="New", fields={"heuristic": "Changed.", "context": ""})
    assert "shared" not in on_file(tmp_path) and "Context" not in on_file(tmp_path)
    assert Store(tmp_path).lessons() == store.lessons()


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        (" Keep money\n  in cents.", " Keep all money\n  in whole cents."),
        (" Keep money\n  in cents.", " Keep money\n  as integers."),
        (" Then:\n  - bump\n    - twice\n  - tag", " Then:\n  - bump it\n    - twice\n  - tag"),
        (" Then:\n  - bump\n  - tag\n  - push", " Then:\n  - bump\n  - push"),
        ("\n1. Bump.\n2. Tag.", "\n1. Bump.\n2. Test.\n3. Tag."),
        (" Keep money\nin cents.", " Keep money - cents."),
        (" Keep money\n  in cents.", " Keep money **Guard:** cents."),
        (" Keep money\n  in cents.", " Keep money ## cents."),
    ],
)
def test_an_edit_keeps_a_fields_lines_unless_they_would_read_otherwise(tmp_path, old, new, newline):
    entry = "## Money [k3f9x2ab]\n- **Heuristic:**{}\n"
    store = holding(tmp_path, entry.format(old).replace("\n", newline))
    rule = " ".join(new.split())
    assert store.update("k3f9x2ab", fields={"heuristic": rule}).fields == {"heuristic": rule}
    assert on_file(tmp_path) == entry.format(new).replace("\n", newline)


def test_secrets_are_not_written_and_a_persons_own_are_not_rewritten(tmp_path):
    store = holding(tmp_path, ENTRY.replace("the shared client", "with password=hunter22 "))
    add(store, "Set API_KEY=abc123def", evidence="db://u:abc123def@h")
    lesson = store.update("k3f9x2ab", fields={"guard": "forbid `x`"})
    assert MARKER in lesson.rule and "hunter22" not in repr(store.lessons())
    assert "hunter22" in on_file(tmp_path) and "abc123def" not in on_file(tmp_path)


@pytest.mark.parametrize(
    "attempt",
    [
        lambda store: add(store, " \n"),
        lambda store: add(store, "x" * 4_001),
        lambda store: add(store, a="x" * 8_000, b="x" * 8_000, c="x" * 8_000),
        lambda store: add(store, **{"a:** b\n## c": "x"}),
        lambda store: store.update("k3f9x2ab", fields={"heuristic": ""}),
        lambda store: store.record("k3f9x2ab", "liked"),
        lambda store: store.record("k3f9x2ab", "seen", run="a\nb"),
        lambda store: store.record("unknown1", "seen"),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(tmp_path, attempt):
    with pytest.raises(ReflexionError):
        attempt(holding(tmp_path, ENTRY))
    assert on_file(tmp_path) == ENTRY


def test_unusable_files_are_refused(project, tmp_path):
    store = holding(project, b"ok\n\xff")
    with pytest.raises(ReflexionError, match=r"patterns\.md:2 is not UTF-8"):
        add(store)
    os.truncate(project / PATTERNS, MAX_FILE_BYTES + 1)
    with pytest.raises(ReflexionError, match="limit"):
        store.lessons()
    for target in (tmp_path / "outside.md", project / ".git/config"):
        (project / PATTERNS).unlink()
        (project / PATTERNS).symlink_to(target)
        with pytest.raises(ReflexionError, match=r"patterns\.md"):
            add(store)
    assert not (tmp_path / "outside.md").exists()


def test_the_lock_is_reentrant_and_holds_among_threads(tmp_path):
    shared = holding(tmp_path, ENTRY)

    def count(n):
        store = shared if n % 2 else Store(tmp_path)
        with store.locked(), Store(tmp_path).locked():
            so_far = int(store.get("k3f9x2ab").fields.get("tally", 0))
            store.update("k3f9x2ab", fields={"tally": str(so_far + 1)})

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(count, range(30)))
    assert shared.get("k3f9x2ab").fields["tally"] == "30"
