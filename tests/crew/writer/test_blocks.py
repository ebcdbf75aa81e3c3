"""The block is read as it was written, and rendered as one tight list."""

import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from crew.writer import blocks, listing
from crew.writer.layout import Layout
from crew.writer.listing import Entry, Listing
from crew.writer.markers import END, START
from crew.writer.wrapping import list_item
from memory_store import ReflexionError

TAG = "<!-- abcd1234:00ff -->"
OPENERS = ["-", "2.", "#", ">=", "@docs/rules.md", "<div>", "~~~", "|"]
AWKWARD = [START, END, TAG, "\n", "`", "`a b`", "<b>", "\\", "-->", "\u2028", "==="]
PIECES = st.sampled_from([*AWKWARD, *OPENERS, "word", " ", " ", " "])
WORDINGS = st.lists(PIECES, min_size=1, max_size=40).map(lambda some: "Do " + "".join(some))
PLAIN = st.lists(st.sampled_from(["a", "longer", "`a b`", "-", "1.", "#"]), max_size=40)
LAYOUTS = st.builds(
    Layout,
    width=st.none() | st.integers(40, 80),
    bullet=st.sampled_from("-*+"),
    level=st.integers(1, 5),
    underlined=st.booleans(),
    closed=st.booleans(),
)


@st.composite
def listings(draw):
    ids = [f"abcd123{number}" for number in range(draw(st.integers(1, 4)))]
    entries = {id: Entry("00ff", blocks.as_text(draw(WORDINGS))) for id in ids}
    names = {id: draw(st.sampled_from(["", "Testing", "In `src/`"])) for id in ids}
    return Listing("Lessons", entries, {id: name for id, name in names.items() if name})


@given(st.lists(st.sampled_from([*"ab#- \n", "\r\n"])).map("".join), listings(), LAYOUTS)
def test_any_block_is_read_as_it_was_written(page, rules, layout):
    text = blocks.with_block(
        blocks.read_page(page, "page").parts, "page", rules, layout, at_end=True
    )
    assert text.startswith(page) and text.count(END) == 1
    found = blocks.read_page(text, "page")
    assert (found.listing, found.conflicted) == (rules, False)
    assert blocks.with_block(found.parts, "page", rules, layout, at_end=True) == text


@given(WORDINGS, st.integers(40, 80))
def test_wrapping_changes_nothing_that_is_rendered(wording, width):
    def rendered(width):
        lines = list_item(blocks.as_text(wording), TAG, "-", width)
        assert not any(line.lstrip().startswith("@") for line in lines)
        return "".join(MarkdownIt().render("\n".join([*lines, "- Next"])).split())

    assert rendered(width) == rendered(None) and "<p>" not in rendered(width)


@given(st.lists(st.sampled_from(["a", "longer", "`a b`", "`" + "x " * 9 + "x`"]), min_size=1))
def test_no_line_passes_the_width_or_ends_inside_code(words):
    lines = list_item(" ".join(words), TAG, "-", 40)
    assert all(len(line) <= 40 and line.count("`") % 2 == 0 for line in lines)


@pytest.mark.parametrize("word", OPENERS)
def test_no_line_starts_with_markup(word):
    first, second, *_ = list_item(f"{'x' * 30} padding {word} and more", TAG, "-", 40)
    assert second.startswith(f"  padding {word}") and first.endswith("x")


@given(PLAIN, st.integers(16, 60))
def test_a_formatters_wrapping_is_read(words, width):
    wording = " ".join(["Do", *words])
    item = textwrap.fill(f"{wording} {TAG}", width, initial_indent="* ", subsequent_indent="  ")
    assert listing.read(f"\n## Lessons\n\n{item}\n").entries == {"abcd1234": ("00ff", wording)}


@pytest.mark.parametrize(
    "item",
    [f"1.  Do\n    it. {TAG}", f"- Do it.\n\n  {TAG}", f"- Do\nit.\n{TAG}", f"+ Do {TAG} it."],
)
def test_other_shapes_of_an_item_are_read(item):
    assert listing.read(f"- A person's note.\n{item}\n").entries == {"abcd1234": ("00ff", "Do it.")}


LINES = [START, END, "<<<<<<< a", "||||||| b", "=======", ">>>>>>> c", "Own", "```"]


@given(st.lists(st.sampled_from([*LINES, f"- Do {TAG}"]), max_size=12))
def test_any_tangle_of_markers_is_read_or_refused(lines):
    try:
        page = blocks.read_page("".join(f"{line}\n" for line in lines), "page")
    except ReflexionError:
        return
    text = blocks.with_block(
        page.parts, "page", Listing("Lessons", page.listing.entries), Layout(), at_end=True
    )
    assert text.startswith(page.parts.before) and text.endswith(page.parts.after)
