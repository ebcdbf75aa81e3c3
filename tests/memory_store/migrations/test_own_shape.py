"""Lessons in people's own shapes. The files in tests/data are model-written and model-labelled."""

import json
import re

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from support import DATA, write

from memory_store.storage.audit import audit
from memory_store.storage.store import Store

PATTERNS = ".opencode/memory/patterns.md"
EXPECTED = json.loads((DATA / "lesson-files/expected.json").read_text(encoding="utf-8"))
SHAPES = {
    name: ((DATA / "lesson-files" / name).read_text(encoding="utf-8"), expected["rules"])
    for name, expected in EXPECTED.items()
} | {
    name: (text, [rule.strip() for rule in rules.split("|") if rule])
    for name, text, rules in re.findall(
        r"(?ms)^=== (.*?)\n(.*?)^>>>(.*?)$", (DATA / "shapes.txt").read_text(encoding="utf-8")
    )
}


def holding(folder, text):
    write(folder, {PATTERNS: text})
    return Store(folder)


@pytest.mark.parametrize("name", SHAPES)
def test_a_shape_is_read(tmp_path, name):
    text, expected = SHAPES[name]
    for saved in (text, "\ufeff" + text.replace("\n", "\r\n")):
        rules = [lesson.rule for lesson in holding(tmp_path, saved).lessons()]
        assert len(rules) == len(expected), rules
        assert all(any(part in rule for rule in rules) for part in expected), rules


@pytest.mark.parametrize("name", SHAPES)
@pytest.mark.slow
def test_a_file_works_in_place_and_keeps_its_text(tmp_path, name):
    text, _ = SHAPES[name]
    store = holding(tmp_path, text)
    before = store.lessons()
    for lesson in before[:1]:
        assert store.record(lesson.id, "retired").status == "retired"
    added = store.add("pattern", "", {"heuristic": "Ours."}, ["seen"])
    for lesson in before[1:2]:
        assert store.record(lesson.id, "seen").recurrence == lesson.recurrence + 1
        assert store.update(lesson.id, fields={"guard": "forbid `x`"}).rule == lesson.rule
    assert (tmp_path / PATTERNS).read_bytes().startswith(text.encode())
    assert Store(tmp_path).lessons() == store.lessons()
    assert [lesson.id for lesson in store.lessons()] == [x.id for x in [*before, added]]


def test_dates_counts_and_sections_are_kept(tmp_path):
    text = SHAPES["recent_graduated.md"][0] + "\n## Archived\n\n- Oil the gate weekly (3x)\n"
    store = holding(tmp_path, text)
    assert [(x.created[:10], x.recurrence, x.status) for x in store.lessons()] == [
        ("2026-05-19", 2, "proven"),
        ("2026-05-11", 1, "proven"),
        ("2026-04-02", 4, "graduated"),
        ("", 3, "retired"),
    ]
    assert store.where(store.lessons()[1].id)[1] == 11


PIECES = [line for text, _ in SHAPES.values() for line in text.split("\n")]


@given(st.lists(st.sampled_from(PIECES) | st.text("#*-|>:`[] \ra1", max_size=9), max_size=30))
def test_any_mix_of_shapes_can_be_read_and_added_to(tmp_path_factory, lines):
    text = "\n".join(lines)
    assume("\n" in text or "\r" not in text)  # a file with CR alone is refused
    store = holding(tmp_path_factory.mktemp("mix"), text)
    before = {lesson.id for lesson in store.lessons() if lesson.rule}
    added = store.add("pattern", "", {"heuristic": "Ours."}, ["seen"])
    assert {lesson.id for lesson in Store(store.project).lessons()} == before | {added.id}


TEXTS = {path.name: path.read_text(encoding="utf-8") for path in DATA.glob("imports/*.md")}
TEXTS |= {name: text for name, (text, _) in SHAPES.items()}
FIRST = json.loads((DATA / "imports/read-by-0.1.json").read_text(encoding="utf-8"))
SECOND = json.loads((DATA / "imports/read-by-0.2.json").read_text(encoding="utf-8"))
IDS = {name: {*SECOND[name], *FIRST.get(name, {}).get("in_place", ())} for name in SECOND}
# Its lines are joined by a literal backslash and n, which only format 2 took for line breaks.
UNREAD = "escaped-newlines-dropped.md"


@pytest.mark.parametrize("name", sorted(IDS.keys() - {UNREAD}))
def test_a_verdict_from_either_release_stays_with_its_lesson(tmp_path, name):
    for id in IDS[name]:
        history = f"## History of the lessons in this file\n- 2026-06-01T10:00Z retired [{id}]\n"
        assert holding(tmp_path, f"{TEXTS[name]}\n{history}").get(id).status == "retired"


@pytest.mark.parametrize(
    "above",
    ["Under no circumstances:\n", "## Never\n", "## Things that burned us\n", "**Don't:**\n"],
)
def test_an_item_keeps_the_words_that_turn_it_round(tmp_path, above):
    (lesson,) = holding(tmp_path, f"# Lessons\n\n{above}- Push to main.\n").lessons()
    assert lesson.rule.endswith(": Push to main.")


def test_doctor_names_text_that_is_not_read(tmp_path):
    (remark,) = audit(holding(tmp_path, TEXTS["advice-skipped.md"]))
    assert "Not read as a lesson: The router" in remark.message
