"""What an import trusts, proposes and retires. The files are model-written and model-labelled."""

import json
import os
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import DATA, write

from crew.upkeep import proposals, verdicts
from memory_store.storage.importing.blocks import blocks_of
from memory_store.storage.importing.front_matter import front_matter_globs
from memory_store.storage.importing.passages import passages_in
from memory_store.storage.importing.plan import import_file
from memory_store.storage.inbox import Inbox
from memory_store.storage.store import Store

PATTERNS = ".opencode/memory/patterns.md"
FACT = "## Storage\n- Thumbnails live in a second bucket.\n"
ENTRY = "### 1. Leaks\n- **Failure**: Sockets ran out.\n- **Lesson**: Close the pool.\n"
RELEASED = json.loads((DATA / "imports/read-by-0.1.json").read_text(encoding="utf-8"))


def imported(project, text, name="AGENTS.md", **options):
    write(project, {name: text})
    return import_file(project, project / name, **options)


def accepted(project, text, name="AGENTS.md"):
    for _, proposal in imported(project, text, name).proposed:
        proposals.accept(Store(project), proposal.id)
    return sorted(lesson.rule for lesson in Store(project).lessons() if lesson.trusted)


def passages(text):
    return [passage.text for passage in passages_in(blocks_of(text))]


@pytest.mark.parametrize("name", ["numbered_fields.md", "recent_graduated.md", "table.md"])
def test_labelled_entries_get_the_ids_and_history_that_they_always_had(tmp_path, name):
    expected = json.loads((DATA / "imports/read-by-0.2.json").read_text(encoding="utf-8"))[name]
    result = import_file(tmp_path, DATA / "lesson-files" / name)
    found = {one.rule: (one.status, one.recurrence) for one in result.added}
    assert found == {rule: (status, count) for rule, status, count in expected.values()}
    assert name != "numbered_fields.md" or {one.id for one in result.added} == expected.keys()
    again = import_file(tmp_path, DATA / "lesson-files" / name)
    assert again.added == again.merged == again.proposed == again.retired == []


def test_an_entrys_fields_and_a_count_that_rises(project):
    text = "## 2026-05-19 Cropped\nWhat happened: `E1: cut`\n\n**Rule:**\n- Print one\n- Look\n\n"
    (lesson,) = imported(project, f"{text}**Recurrence:** 1\n").added
    assert (lesson.title, lesson.rule, lesson.failure) == ("Cropped", "Print one; Look", "E1: cut")
    assert lesson.created == "2026-05-19T00:00Z"
    assert imported(project, f"{text}**Recurrence:** 2\n").merged[0].recurrence == 2


@pytest.mark.parametrize(
    "text",
    [
        "## Slow start\n**Problem:** It was slow.\n**Fix:** Added a cache.\n",
        "## Format\n- **Mistake:** the slip\n- **Rule:** what to do next time\n",
        "## Slip\n- **Mistake:** <slip>\n- **Rule:** <rule>\n",
        "## Gotchas\n- Never log a token.\n",
    ],
)
def test_nothing_else_is_trusted(project, text):
    result = imported(project, text)
    assert result.added == [] and result.proposed


LEADS = ["You must not", "Never do this.", "**DON'T:**", "### Never\n#### Git", "### 禁止事項"]


@given(
    st.sampled_from([*LEADS, "<forbidden>", "- Keep the tree clean\n**Never:**", "- Never"]),
    st.sampled_from(["- ", "* ", "1. ", "- [ ] "]),
    st.sampled_from(["\n", "\n\n", "\r\n"]),
    st.sampled_from(["", "\ufeff# Guide\n", "## Git\n"]),
)
def test_an_item_keeps_what_stands_above_it(above, bullet, gap, heading):
    indent = "  " if above == "- Never" else ""
    text = f"{heading}{above}{gap}{indent}{bullet}Skip the hooks\n{indent}{bullet}Push to main\n"
    (rule,) = [rule for rule in passages(text) if "Push to main" in rule]
    assert re.search(r"not|Never|N'T|禁止|forbidden", rule.split("Push to main")[0])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("- Name jobs:\n  - `pay-*`\n  - `ops-*`\n", ["Name jobs: `pay-*`; `ops-*`"]),
        ("Run both:\n```\nmake a # one\nmake b\n```\n", ["Run both: `make a # one ⏎ make b`"]),
        ("- Expose it:\n```\nping()\n```\n", ["Expose it: `ping()`"]),
        ("## Deploy\n1. Tag.\n2. Push.\n", ["Deploy: 1. Tag. 2. Push."]),
        (
            "## Never use eval\n## Other\n### Deep\nText.\n",
            ["Never use eval", "Other > Deep: Text."],
        ),
        ("| Do | Don't |\n|-|-|\n| Wait | Sleep |\n", ["Do: Wait; Don't: Sleep"]),
        ("<!-- reflexion:start -->\n- Pin the image.\n<!-- reflexion:end -->\n<!-- x -->\n", []),
        ("\x1b[32m- Pin\xa0the image.\x1b[0m\n", ["Pin the image."]),
    ],
)
def test_a_passage_is_whole(text, expected):
    assert passages(text) == expected


LINES = ["- Use {}", "  - `{}`", "1. Never {}", "Run {}.", "{}:", "| a | {} |", "> {}", "## {}"]
LINES += ["**Rule:** {}", "- **Failure:** {}", "**Other:** {}", "```\n{}\n```"]
FRAMES = ["", "", "---", "-", "| a | b |\n|---|---|"]


@given(st.lists(st.sampled_from(LINES) | st.sampled_from(FRAMES), max_size=12))
def test_nothing_is_dropped_without_a_word(tmp_path_factory, lines):
    text = "\n".join(line.format(f"word{number}x") for number, line in enumerate(lines))
    told = repr(imported(tmp_path_factory.mktemp("any"), f"Intro.\n\n{text}", dry_run=True))
    below_a_heading = re.sub(r"(?m)^## .*|^.*\n---?$|^.*\n-$", "", text)
    lost = [word for word in re.findall(r"word\d+x", below_a_heading) if word not in told]
    assert lost == [] or "not a field" in told


def test_a_declined_passage_does_not_return_under_another_heading(project):
    assert len(imported(project, FACT, dry_run=True).proposed) == 1
    assert sorted(os.listdir(project)) == [".git", "AGENTS.md"]
    ((line, proposal),) = imported(project, FACT).proposed
    assert (line, proposal.evidence[0].where) == (2, "AGENTS.md, line 2")
    assert (Inbox(project).waiting(), Store(project).lessons()) == ([proposal], [])
    Inbox(project).change(proposal.id, state="declined")
    again = imported(project, FACT.replace("Storage", "Files"))
    assert (again.proposed, Inbox(project).waiting()) == ([], [])
    assert "declined" in again.skipped[0].reason


def test_a_waiting_passage_follows_its_file(project):
    imported(project, "## Do\n- Rebase.\n- Squash.\n")
    imported(project, "## Never\n- Rebase.\n")
    assert [one.rule for one in Inbox(project).waiting()] == ["Never: Rebase."]


def test_what_the_file_loses_is_retired_and_comes_back_with_it(project):
    both = f"- Indent with tabs.\n\n{ENTRY}"
    assert accepted(project, both) == ["Close the pool.", "Indent with tabs."]
    assert accepted(project, "- Indent with spaces.\n") == ["Indent with spaces."]
    assert accepted(project, both) == ["Close the pool.", "Indent with tabs."]


def test_a_lesson_that_a_person_brought_back_or_retired_stays_so(project):
    accepted(project, "- Pin the image.\n- Tag it.\n")
    store = Store(project)
    pin, tag = store.lessons()
    verdicts.retire(store, tag.id, None, "")
    assert accepted(project, "- Tag it.\n") == []
    verdicts.restore(store, pin.id)
    assert accepted(project, "- Tag it.\n") == ["Pin the image."]


def test_a_rule_that_moves_under_another_heading_is_put_to_a_person(project):
    accepted(project, "# Guide\n## Do\n- Rebase.\n")
    assert imported(project, "# Our guide\n## Do\n- Rebase.\n").proposed == []
    assert accepted(project, "# Guide\n## Never\n- Rebase.\n") == ["Guide > Never: Rebase."]


def test_one_item_under_two_lead_ins_is_two_lessons(project):
    for _ in range(2):
        rules = accepted(project, "On a branch:\n- Rebase.\n\nNever:\n- Rebase.\n")
    assert rules == ["Never: Rebase.", "On a branch: Rebase."]


@pytest.mark.parametrize(
    ("front", "globs"),
    [
        ("globs: *.ts, src/**/*.{js,jsx}", ["*.ts", "src/**/*.{js,jsx}"]),
        ('paths:\n  - "api/**"  # the server\n  - db/\nname: x', ["api/**", "db/"]),
        ("globs: [\"a/**\", 'b/**']", ["a/**", "b/**"]),
        ("applyTo: '**/*.py,**/*.pyi'", ["**/*.py", "**/*.pyi"]),
        ('applyTo: "**"', []),
        ("globs: *.ts\nalwaysApply: true", []),
        ("globs:\ndescription: x", []),
    ],
)
def test_front_matter_limits_the_scope(project, front, globs):
    text = f"---\n{front}\n---\n- Pin the image.\n\n## Ours\n- **Heuristic:** Close the pool.\n"
    assert front_matter_globs(text) == globs
    accepted(project, text)
    assert [list(lesson.globs) for lesson in Store(project).lessons()] == [globs, globs]


@pytest.mark.parametrize(
    ("name", "globs"),
    [("ios/AGENTS.md", ("ios/**",)), (".claude/CLAUDE.md", ()), ("docs/LESSONS.md", ())],
)
def test_a_nested_instruction_file_holds_for_its_folder(project, name, globs):
    assert imported(project, ENTRY, name).added[0].globs == globs


@pytest.mark.parametrize("text", ["- Pin the image.\n", ENTRY])
def test_a_rule_from_two_files_holds_in_both_scopes(project, text):
    for folder in ("web", "api"):
        accepted(project, f"---\nglobs: {folder}/**\n---\n{text}", f"{folder}.mdc")
    (lesson,) = Store(project).lessons()
    assert set(lesson.globs) == {"web/**", "api/**"}


def test_what_the_first_release_imported_stays_and_is_not_proposed_again(tmp_path):
    write(tmp_path, {PATTERNS: RELEASED["inventory-as-lessons.md"]["imported"]})
    before = Store(tmp_path).lessons()
    result = import_file(tmp_path, DATA / "imports/inventory-as-lessons.md")
    assert Store(tmp_path).lessons() == before
    assert not any(old.rule in new.rule for old in before for _, new in result.proposed)


def test_pasted_colours_and_spaces_change_nothing_in_our_own_format(tmp_path):
    lines = [
        "## Pools [k3f9x2ab]",
        "- **Heuristic:** Close\xa0the pool.",
        "- 2026-01-01 retired [k3f9x2ab]",
    ]
    write(
        tmp_path, {PATTERNS: "# Patterns\n" + "".join(f"\x1b[1m{line}\x1b[0m\n" for line in lines)}
    )
    (lesson,) = Store(tmp_path).lessons()
    assert (lesson.id, lesson.rule, lesson.status) == ("k3f9x2ab", "Close the pool.", "retired")
