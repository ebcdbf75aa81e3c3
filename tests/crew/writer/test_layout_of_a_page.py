"""The block looks like the page that it stands in."""

import pytest
from support import reflexion_json, write
from support.docs import WRAPPED, add, listed, listing_of

from crew.writer.layout import layout_of
from crew.writer.promote import promote
from crew.writer.prose import Prose
from crew.writer.widths import configured_width
from memory_store.storage.store import Store

LONG_LINE = "This paragraph stands on one line, " * 4 + "however long it gets.\n\n"
LONG_RULE = "Import the shared client from `src/lib/db.ts`, and never make one for each request."


@pytest.mark.parametrize(
    ("page", "width"),
    [
        ("", None),
        (WRAPPED, 73),
        (WRAPPED + f"\n{LONG_LINE}```\n{LONG_LINE}```\n", 73),
        (LONG_LINE * 2, None),
        ("Each sentence of this page has a line to itself.\nSo has this one.\n", None),
    ],
)
def test_the_width_is_the_pages_own(page, width):
    assert layout_of(Prose(page)).width == width


@pytest.mark.parametrize(
    ("name", "text", "width"),
    [
        (".editorconfig", "root = true\n[*]\nmax_line_length = 99\n[*.py]\nmax_line_length=88", 99),
        (".editorconfig", "[*]\nmax_line_length = 99\n[*.{md,rst}]\nmax_line_length = off", None),
        (".prettierrc", '{\n\t"proseWrap": "always", "printWidth": 90\n}', 90),
        (".prettierrc.yaml", "printWidth: 90", None),
        ("package.json", '{"prettier": {"proseWrap": "always"}}', 80),
        (".markdownlint.jsonc", '{ // ours\n"MD013": {"line_length": 120}}', 120),
        (".markdownlint.yaml", "line-length: false", None),
        (".markdownlint.json", "{broken", None),
    ],
)
def test_the_width_that_the_projects_tools_ask_for(project, name, text, width):
    write(project, {name: text})
    assert configured_width(project, "docs/CONTRIBUTING.md") == width


@pytest.mark.parametrize(
    ("page", "heading"),
    [
        ("# Guide\n", "## Lessons learned\n"),
        ("# Setup\n\n# Style\n", "# Lessons learned\n"),
        ("---\na: b\n---\n# Guide\n\n### Setup\n", "### Lessons learned\n"),
        ("Guide\n=====\n\nSetup\n-----\n", "Lessons learned\n---------------\n"),
        ("## Getting Started ##\n\n## Code of Conduct ##\n", "## Lessons Learned ##\n"),
    ],
)
def test_the_heading_follows_the_page(project, page, heading):
    write(project, {"CONTRIBUTING.md": page})
    add(project, "Pin the locale.", "proved")
    promote(Store(project))
    assert f"-->\n{heading}\n- Pin" in (project / "CONTRIBUTING.md").read_text()


def test_a_wrapped_page_gets_wrapped_rules_and_a_formatter_is_not_fought(project):
    page = project / "CONTRIBUTING.md"
    page.write_text(WRAPPED)
    add(project, LONG_RULE, "proved")
    promote(Store(project))
    text = page.read_text()
    assert "\n* Import" in text and max(map(len, text.splitlines())) <= 73
    page.write_text(text.replace("shared client", "shared\n  client").replace("-->\n#", "-->\n\n#"))
    assert promote(Store(project)).files == [] and listed(project) == [LONG_RULE]


def test_a_block_is_wrapped_once_the_page_asks_for_it(project):
    add(project, LONG_RULE, "proved")
    promote(Store(project))
    write(project, {".editorconfig": "[*.md]\nmax_line_length = 60"})
    assert promote(Store(project)).messages == ["CONTRIBUTING.md: the same rules are set out anew"]
    assert max(map(len, (project / "CONTRIBUTING.md").read_text().splitlines())) <= 60


def groups(project):
    """Promote twice, and return the subheading of each wording."""
    promote(Store(project))
    assert promote(Store(project)).files == []
    found = listing_of(project)
    return {entry.wording: found.groups.get(id, "") for id, entry in found.entries.items()}


def add_six(project):
    return [
        add(project, "Check input.", "proved", context="`src/api/**`"),
        add(project, "Return JSON.", "proved", context="`src/api/`"),
        add(project, "Round last.", "proved", context="`tests/test_a.py`, `billing/a.py`"),
        add(project, "Count cents.", "proved", context="`billing/b.py`, `make test`"),
        add(project, "Name fixtures well.", "proved"),
        add(project, "Export types.", "proved", context="`*.ts`"),
    ]


def test_rules_are_grouped_and_only_true_limits_are_stated(project):
    add_six(project)
    assert groups(project) == {
        "Name fixtures well.": "",
        "Export types. Applies to `*.ts`.": "",
        "Check input.": "In `src/api/`",
        "Return JSON.": "In `src/api/`",
        "Round last.": "",
        "Count cents.": "",
    }


def test_a_handful_has_no_subheadings(project):
    Store(project).record(add_six(project)[-1].id, "retired")
    found = groups(project)
    assert set(found.values()) == {""} and "Check input. Applies to `src/api/`." in found


def test_groups_last_and_a_persons_name_for_one_is_kept(project):
    add_six(project)
    groups(project)
    page = project / "CONTRIBUTING.md"
    page.write_text(page.read_text().replace("In `src/api/`", "The API"))
    add(project, "Mock the clock.", "proved")
    assert groups(project)["Check input. Applies to `src/api/`."] == "The API"


def test_a_rule_whose_limit_changes_leaves_its_group_and_none_is_left_alone(project):
    first, *_ = add_six(project)
    groups(project)
    Store(project).update(first.id, fields={"context": ""})
    found = groups(project)
    assert found["Check input."] == found["Return JSON. Applies to `src/api/`."] == ""


@pytest.mark.slow
def test_a_capable_model_names_subjects_once_and_code_checks_them(project, model):
    add_six(project)
    names = {3: "money", 4: "Money", 5: "See <b>", 6: "See <b>", 9: "Money"}
    model.fields["Subjects"] = {"rules": [{"number": n, "subject": s} for n, s in names.items()]}
    reflexion_json(project, "promote", *model.flags)
    assert reflexion_json(project, "promote", *model.flags)["files"] == []
    assert set(groups(project).values()) == {"", "Money", "In `src/api/`"}
    assert len(model.asked("Subjects")) == 1
