"""Nothing that the page already says is added to it."""

import shutil

import pytest
from support import reflexion, reflexion_json, write
from support.docs import add, listed

from crew.writer.promote import promote
from crew.writer.prose import Prose
from memory_store.storage.store import Store

RULE = "Mock the `database` in tests."


@pytest.mark.parametrize(
    "page",
    [
        RULE,
        "Be kind. Mock the\r\ndatabase in **tests**! Then push.",
        "## Tests\n\n1. Mock the [database](db.md) in tests",
    ],
)
def test_plainly_the_same_sentence_is_found(page):
    assert Prose(page).repeat_of(RULE)


@pytest.mark.parametrize(
    "page",
    [
        "Never mock the database in tests.",
        "Do not\nmock the database in tests.",
        "Mock the network in tests.",
        "Mock the database in tests that are slow.",
        "Mock the database in tests? No.",
        f"Under no circumstances:\n\n- {RULE}",
        f"- Never\n  - {RULE}",
        f"~~{RULE}~~",
        f"> {RULE}",
        f"| Bad |\n|---|\n| {RULE} |",
        f"```\n{RULE}\n```",
        f"<!-- {RULE} -->",
    ],
)
def test_an_opposite_or_a_related_one_is_not(page):
    assert not Prose(page).repeat_of(RULE)


def test_a_rule_is_left_out_while_the_page_says_it_and_takes_no_room(project):
    write(project, {".opencode/reflexion.yaml": "docs_budget: 1"})
    add(project, "Pin the locale.", "proved")
    lesson = add(project, "Never use floats for money.", "proved", "helped")
    promote(Store(project))
    page = project / "CONTRIBUTING.md"
    page.write_text("Never use floats for money.\n\n" + page.read_text())
    result = promote(Store(project))
    why = 'the page already says "Never use floats for money."'
    assert result.notes() == [f"CONTRIBUTING.md: left out [{lesson.id}]: {why}"]
    assert listed(project) == ["Pin the locale."] and why in result.messages[-1]
    page.write_text(page.read_text().replace("Never use", "Use"))
    assert promote(Store(project)).added == [lesson.id]


@pytest.mark.parametrize(
    ("quote", "passage"),
    [
        ("- Tests get a **fake**\n`database`.", "Tests get a fake database."),
        ("get a fake database", "Tests get a fake database."),
        ("Tests always get a fake database.", ""),
        ("database", ""),
        ("mock the database in tests.", "Never mock the database in tests."),
    ],
)
def test_a_models_quote_is_checked(quote, passage):
    page = "Be kind to each other. Tests get a *fake* `database`. Never mock the database in tests."
    assert Prose(page).sentences_around(quote) == passage


@pytest.mark.slow
def test_a_models_verdict_is_asked_for_once_and_holds_without_it(project, model):
    said = "All amounts are integer cents."
    write(project, {"CONTRIBUTING.md": f"# Ours\n\n{said}\n"})
    add(project, "Pin the locale.", "proved")
    money = add(project, "Never use floats for money.", "proved", "helped")
    claims = [{"number": 1, "quote": said}, {"number": 2, "quote": "The locale is pinned."}]
    model.fields["AlreadySaid"] = {"rules": claims}
    reflexion_json(project, "promote", "--dry-run", *model.flags)
    assert not (project / ".opencode/memory/documented").exists()
    assert f'already says "{said}"' in reflexion(project, "promote", *model.flags).stdout
    assert reflexion_json(project, "promote", *model.flags)["files"] == []
    assert (len(model.asked("AlreadySaid")), listed(project)) == (2, ["Pin the locale."])

    shutil.rmtree(project / ".opencode/memory/.local")  # as in another clone
    assert promote(Store(project)).files == []
    page = project / "CONTRIBUTING.md"
    page.write_text(page.read_text().replace(said, ""))
    assert promote(Store(project)).added == [money.id]


@pytest.mark.slow
def test_a_small_model_is_not_asked(project, model, monkeypatch):
    monkeypatch.setenv("REFLEXION_CONTEXT_TOKENS", "4096")
    write(project, {"CONTRIBUTING.md": "All amounts are integer cents.\n"})
    add(project, "Never use floats for money.", "proved")
    reflexion_json(project, "promote", *model.flags)
    assert model.requests == [] and listed(project) == ["Never use floats for money."]


@pytest.mark.slow
def test_a_line_that_contradicts_a_new_rule_is_named_and_mended_on_request(project, model):
    write(project, {"CONTRIBUTING.md": "# Ours\n\nBe kind. Run\n`pytest` often.\n"})
    lesson = add(project, "Never run bare `pytest`; use `make test`.", "proved")
    edit = {"number": 1, "quote": "Run `pytest` often.", "mended": "Run `make test` often."}
    false = {"number": 1, "quote": "Never run make.", "mended": ""}
    model.fields["AlreadySaid"] = {"rules": [], "contradictions": [edit, false]}
    (found,) = reflexion_json(project, "promote", *model.flags)["contradictions"]
    assert (found["id"], found["line"], found["new"]) == (lesson.id, 3, edit["mended"])
    page = project / "CONTRIBUTING.md"
    assert "Run\n`pytest` often." in page.read_text()
    assert "! CONTRIBUTING.md:3: " in reflexion(project, "doctor").stdout
    assert reflexion_json(project, "promote", "--mend")["files"] == ["CONTRIBUTING.md"]
    assert page.read_text().startswith("# Ours\n\nBe kind. Run `make test` often.\n")
    assert reflexion_json(project, "promote")["contradictions"] == []
