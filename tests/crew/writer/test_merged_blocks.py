"""Two branches each add a rule to a doc's block."""

from contextlib import suppress
from subprocess import CalledProcessError

import pytest
from support import commit, git, reflexion, write
from support.docs import WRAPPED, add, listed, listing_of

from crew.writer.markers import START
from crew.writer.promote import promote
from memory_store import ReflexionError
from memory_store.storage.store import Store

RULES = {"main": "Close every cursor after a query.", "side": "Write dates in ISO format."}


def add_rule(project, rule):
    done = reflexion(project, "remember", rule, "--costly")
    assert done.returncode == 0, done.stderr
    reflexion(project, "promote")
    commit(project)


def merge_two_rules(project, style):
    git(project, "branch", "side")
    for branch in ("side", "main"):
        git(project, "switch", "-q", branch)
        add_rule(project, RULES[branch])
    with suppress(CalledProcessError):
        git(project, "-c", f"merge.conflictStyle={style}", "merge", "side")
    assert "<<<<<<<" in (project / "AGENTS.md").read_text()


@pytest.mark.slow
@pytest.mark.parametrize("style", ["merge", "diff3"])
def test_doctor_names_the_conflict_and_promote_settles_it(project, style):
    write(project, {"AGENTS.md": "# Ours\n"})
    add_rule(project, "Keep amounts in whole cents.")
    merge_two_rules(project, style)
    doctor = reflexion(project, "doctor")
    assert doctor.returncode == 1
    assert "! AGENTS.md has a merge conflict" in doctor.stdout
    assert "conflict is settled" in reflexion(project, "promote").stdout
    lines = (project / "AGENTS.md").read_text().splitlines()
    assert lines[0] == "# Ours"
    assert not [line for line in lines if line.startswith(("<<<", "===", ">>>", "|||"))]
    assert [sum(rule in line for line in lines) for rule in RULES.values()] == [1, 1]
    assert reflexion(project, "doctor").returncode == 0


def merge(project, style, on_side, on_main):
    """Make each change on its branch, promote there, and merge the two."""
    git(project, "branch", "side")
    for branch, change in (("side", on_side), ("main", on_main)):
        git(project, "switch", "-q", branch)
        change()
        promote(Store(project))
        commit(project)
    with suppress(CalledProcessError):
        git(project, "-c", f"merge.conflictStyle={style}", "merge", "side")
    assert b"<<<<<<<" in (project / "CONTRIBUTING.md").read_bytes()


# Wrapped, the two start with the same line, which git leaves outside the conflict.
SAME_START = "In tests, build each order with the factory in the support folder, and never with "
LONG = [f"{SAME_START}raw rows.", f"{SAME_START}a saved copy."]


@pytest.mark.parametrize("style", ["merge", "diff3", "zdiff3"])
@pytest.mark.parametrize(
    ("page", "earlier"),
    [(None, 0), ("# Ours", 0), (WRAPPED.replace("\n", "\r\n"), 0), (WRAPPED, 5), (WRAPPED, 8)],
    ids=["new file", "new block", "CRLF", "newly grouped", "grouped"],
)
def test_two_branches_that_each_add_a_rule_are_settled(project, style, page, earlier):
    path = project / "CONTRIBUTING.md"
    if page:
        path.write_bytes(page.encode())
    rules = [f"Check {'fixture' if n % 2 else 'thing'} number {n}." for n in range(earlier)]
    for rule in rules:
        add(project, rule, "proved", context="`tests/`" if "fixture" in rule else "")
    add(project, "A note that stays out of the docs.")
    promote(Store(project))
    commit(project)
    merge(project, style, *(lambda rule=rule: add(project, rule, "proved") for rule in LONG))
    assert (
        "CONTRIBUTING.md: the block's merge conflict is settled" in promote(Store(project)).messages
    )
    text = path.read_bytes().decode()
    assert text.startswith(page or START) and text.count(START) == 1
    assert not [line for line in text.splitlines() if line.startswith(("<<<", "===", ">>>", "|||"))]
    assert sorted(listed(project)) == sorted(rules + LONG)
    assert set(listing_of(project).groups.values()) == ({"In `tests/`"} if earlier else set())
    assert promote(Store(project)).files == []


def edit(project, old, new):
    path = project / "CONTRIBUTING.md"
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.parametrize("style", ["merge", "diff3"])
def test_a_rewording_on_the_other_branch_survives(project, style):
    add(project, "Pin the locale.", "proved")
    promote(Store(project))
    commit(project)
    merge(
        project,
        style,
        lambda: edit(project, "Pin the locale.", "Set LANG."),
        lambda: add(project, "Share the client.", "proved"),
    )
    promote(Store(project))
    assert listed(project) == ["Set LANG.", "Share the client."]


def change_prose_and_add(project, old, new):
    edit(project, old, new)
    add(project, f"A rule that came with {new}.", "proved")


def test_a_conflict_that_holds_a_persons_prose_is_named_and_left(project):
    write(project, {"CONTRIBUTING.md": "# Ours\n\nBe kind\n"})
    commit(project)
    changes = [lambda new=new: change_prose_and_add(project, "kind", new) for new in ("a", "b")]
    merge(project, "diff3", *changes)
    before = (project / "CONTRIBUTING.md").read_bytes()
    with pytest.raises(ReflexionError, match="merge conflict that reaches beyond"):
        promote(Store(project))
    assert (project / "CONTRIBUTING.md").read_bytes() == before


def test_a_persons_conflict_elsewhere_stays_while_the_block_is_settled(project):
    write(project, {"CONTRIBUTING.md": "# Ours\n\nBe kind\n" + "\nMore text.\n" * 6})
    commit(project)
    changes = [lambda new=new: change_prose_and_add(project, "kind", new) for new in ("a", "b")]
    merge(project, "merge", *changes)
    before = (project / "CONTRIBUTING.md").read_text()
    promote(Store(project))
    own, _, block = (project / "CONTRIBUTING.md").read_text().partition(START)
    assert before.startswith(own) and "<<<<<<<" in own and "<<<<<<<" not in block
    assert len(listed(project)) == 2
