"""A guide in reStructuredText, and where a new block goes."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import git, write
from support.docs import add, listed

from crew.writer import blocks, rst
from crew.writer.promote import promote
from memory_store.storage.store import Store

PAGE = "============\nContributing\n============\n\nCode\n~~~~\n\nBe brief.\n\n"
LICENCE = "Licence\n~~~~~~~\n\nMIT.\n"
RULE = "Pass `a_b` to *args, and keep `__init__` and name_ free of it."


def test_the_block_is_written_in_the_pages_own_markup_and_read_again(project):
    write(project, {"CONTRIBUTING.rst": PAGE + LICENCE})
    lesson = add(project, RULE.replace("`__init__`", "__init__"), "proved")
    assert promote(Store(project)).files == ["CONTRIBUTING.rst"]
    page = project / "CONTRIBUTING.rst"
    text = page.read_text()
    assert text.startswith(f"{PAGE}.. reflexion:start\n\nLessons learned\n~~~~~~~~~~~~~~~\n\n")
    assert r"- Pass ``a_b`` to \*args, and keep ``__init__`` and name\_ free of it." in text
    assert f"\n\n  .. {lesson.id}:" in text and text.endswith(f".. reflexion:end\n\n{LICENCE}")
    assert promote(Store(project)).files == [] and listed(project, page.name) == [RULE]
    page.write_text(text.replace("Pass", "Give"))
    add(project, "Pin the locale.", "proved")
    promote(Store(project))
    assert listed(project, page.name) == [RULE.replace("Pass", "Give"), "Pin the locale."]


@given(st.lists(st.sampled_from(["a", "_", "*", "|", " ", "`x_`", "<", "__b__"])).map("".join))
def test_any_wording_survives_the_conversion(text):
    wording = blocks.as_text(f"Do {text.replace('``', '` `')}.")
    assert rst.to_markdown(rst.from_markdown(wording)) == wording or "``" in wording


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("# Guide\n\n## Code\n\nSee [style].\n\n", "[style]: https://example.com\n"),
        ("# Guide\n\n## Code\n\nBe brief.\n\n", "## License\n\nMIT.\n"),
    ],
)
def test_a_new_block_goes_before_the_closing_matter(project, before, after):
    write(project, {"CONTRIBUTING.md": before + after})
    add(project, "Pin the locale.", "proved")
    promote(Store(project))
    text = (project / "CONTRIBUTING.md").read_text()
    assert text.startswith(f"{before}<!-- reflexion:start") and text.endswith(f"end -->\n\n{after}")
    assert blocks.without_block(blocks.read_page(text, "page").parts) == before + after


def test_a_link_that_git_checked_out_as_text_is_left_alone(project):
    write(project, {"AGENTS.md": "# Notes\n"})
    (project / "CLAUDE.md").symlink_to("AGENTS.md")
    git(project, "add", "-A")
    (project / "CLAUDE.md").unlink()
    git(project, "-c", "core.symlinks=false", "checkout", "CLAUDE.md")
    add(project, "Pin the locale.", "costly")
    assert promote(Store(project)).files == ["CONTRIBUTING.md", "AGENTS.md"]
    assert (project / "CLAUDE.md").read_text() == "AGENTS.md"
