"""Keeps the docs' blocks in line with the lessons. A model may word and judge; code edits."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from crew.settings import load_settings
from crew.writer import blocks, grouping, limits
from crew.writer.blocks import Page
from crew.writer.judgements import Judgements, stamp_of
from crew.writer.layout import Layout, layout_of
from crew.writer.listing import Entry, Listing, written
from crew.writer.prose import Prose
from crew.writer.report import Contradiction, Promotion
from crew.writer.selection import candidates, select, unworded
from crew.writer.targets import Target, left_behind, page_of, page_path, targets
from crew.writer.widths import configured_width
from crew.writer.wording import as_it_stands
from memory_store.errors import ReflexionError
from memory_store.files import write_atomic
from memory_store.lesson import Lesson
from memory_store.root import is_private
from memory_store.storage import presence, worktrees
from memory_store.storage.store import Store

if TYPE_CHECKING:
    from crew.writer.editor import Editor


def promote(
    store: Store,
    editor: "Editor | None" = None,
    *,
    dry_run: bool = False,
    mend: bool = False,
    outdated: str = "",
) -> Promotion:
    """Bring every block in line with the lessons. A broken block stops it before any write.

    With `mend`, the offered edits are made where a page contradicts a rule. `outdated` is the id
    of a lesson to word anew, though its rule is the same.
    """
    project = store.project
    if is_private(str(project)):
        return Promotion()
    current = targets(project, load_settings(project))
    former = left_behind(project, current)
    names = [target.name for target in current] + former
    pages = {name: page_of(project, name) for name in names}
    if not all(store.find(id) for page in pages.values() for id in page.listing.entries):
        presence.require_everyones(project)
    writer = _Writer(store, pages, editor)
    if outdated:
        writer.word_anew(store.get(outdated))
    revisions = {target.name: writer.revise(target) for target in current}
    result = writer.result
    result.files = [name for name, revision in revisions.items() if revision] + former
    for name in former:
        result.messages.append(f"{name}: the block is removed, since the rules go elsewhere now")
    if dry_run:
        return result
    writer.judgements.save()
    for name in result.files:
        _write(store, name, revisions.get(name))
    while mend and result.contradictions:
        _mend(store, result.contradictions.pop(0), result)
    return result


def refresh_docs(store: Store, about: str = "", *, reword: bool = False) -> list[str]:
    """Update the docs with no model, after a lesson changed. Returns what to tell the person.

    That includes what was left out: all of it, or only the lesson whose id is `about`. With
    `reword`, that lesson's entries are written again, as after a change of its reason.
    """
    worktrees.share(store)
    try:
        result = promote(store, outdated=about if reword else "")
    except ReflexionError as error:
        return [f"The docs were not updated: {error}"]
    if about:
        return result.notes_on([about]) + result.messages
    return result.messages + result.notes()


def pages_with_a_block(project: Path) -> list[str]:
    current = targets(project, load_settings(project))
    names = [target.name for target in current if page_of(project, target.name).parts.opening]
    return names + left_behind(project, current)


def remove_block(store: Store, name: str) -> None:
    _write(store, name, None)


class _Revision(NamedTuple):
    listing: Listing
    layout: Layout
    at_end: bool


class _Writer:
    """Works out each page's new block. It writes no file."""

    def __init__(
        self,
        store: Store,
        pages: Mapping[str, Page],
        editor: "Editor | None",
    ) -> None:
        self.result = Promotion()
        self.judgements = Judgements(store.project)
        self._project = store.project
        self._lessons = store.lessons()
        self._pages = pages
        self._editor = editor
        # A lesson is worded and filed once, and reads the same on every page that it is added to.
        self._new_wordings: dict[str, str] = {}
        self._subjects: dict[str, str] = {}

    def word_anew(self, lesson: Lesson) -> None:
        word = self._editor.word if self._editor else as_it_stands
        self._new_wordings[lesson.id] = blocks.as_text(word(lesson))

    def revise(self, target: Target) -> _Revision | None:
        """Return the page's new block, or None if it may stay as it is."""
        page = self._pages[target.name]
        old = page.listing
        prose = Prose(page.parts.outside)
        layout = layout_of(prose, target.name, configured_width(self._project, target.name))

        def judge(lessons: Sequence[Lesson]) -> None:
            if self._editor:
                self._editor.read_page(lessons, target.name, prose, self.judgements)

        ranked = candidates(self._lessons, target, old.entries)
        selection = select(ranked, target.budget, prose, self.judgements, judge)
        selection.unworded = unworded(self._lessons, target, ranked)
        lessons = self._in_order(selection.chosen, old.entries)
        self.result.contradictions += self._contradictions(lessons, target.name)
        groups = self._groups(lessons, old.groups, layout)
        wordings = {lesson.id: self._wording(lesson, page) for lesson in lessons}
        title = old.title or layout.cased(target.heading)
        new = _listing(title, lessons, wordings, groups)
        if _is_settled(page, new, layout):
            self.result.note_page(target, wordings, wordings, selection)
            return None
        before = {id: entry.wording for id, entry in old.entries.items()}
        before |= {
            lesson.id: wordings[lesson.id]
            for lesson in lessons
            if lesson.id in before and old.entries[lesson.id].stamp == stamp_of(lesson)
        }
        self.result.note_page(target, before, wordings, selection)
        if page.conflicted:
            self.result.messages.append(f"{target.name}: the block's merge conflict is settled")
        elif before == wordings:
            self.result.messages.append(f"{target.name}: the same rules are set out anew")
        return _Revision(new, layout, at_end=target.binding)

    def _contradictions(self, lessons: Sequence[Lesson], name: str) -> Iterator[Contradiction]:
        parts = self._pages[name].parts
        block_lines = "\n" * (parts.opening + parts.body + parts.closing).count("\n")
        text = parts.before + block_lines + parts.after
        for lesson in lessons:
            for edit in self.judgements.edits(lesson, name):
                if place := edit.place_in(text):
                    yield Contradiction(lesson, name, text.count("\n", 0, place.start()) + 1, edit)

    def _in_order(self, chosen: Iterable[Lesson], listed: Iterable[str]) -> list[Lesson]:
        """Return the lessons in the block's order, and the new ones after them, oldest first."""
        ids = {lesson.id for lesson in chosen}
        places = {id: place for place, id in enumerate(listed)}
        lessons = [lesson for lesson in self._lessons if lesson.id in ids]
        return sorted(lessons, key=lambda lesson: places.get(lesson.id, len(places)))

    def _groups(
        self, lessons: Sequence[Lesson], old: Mapping[str, str], layout: Layout
    ) -> dict[str, str]:
        if self._editor and grouping.wants_groups(lessons, old):
            loose = [lesson for lesson in lessons if lesson.id not in old]
            self._subjects |= self._editor.subjects(loose, old.values(), self.judgements)
        return grouping.grouped(lessons, old, self._subjects, layout)

    def _wording(self, lesson: Lesson, page: Page) -> str:
        """Return the page's wording of the present rule, else another page's, else a new one."""
        if lesson.id in self._new_wordings:
            return self._new_wordings[lesson.id]
        if wording := _listed_wording(lesson, page):
            return wording
        for other in self._pages.values():
            if wording := _listed_wording(lesson, other):
                return wording
        self.word_anew(lesson)
        return self._new_wordings[lesson.id]


def _listed_wording(lesson: Lesson, page: Page) -> str:
    """Return the page's wording of the present rule, or "". In a merge, a rewording wins."""
    entries = [page.listing.entries.get(lesson.id), page.rivals.get(lesson.id)]
    wordings = [
        limits.without_limits(entry.wording, lesson)
        for entry in entries
        if entry and entry.stamp == stamp_of(lesson)
    ]
    unworded = blocks.as_text(as_it_stands(lesson))
    return min(wordings, key=lambda wording: wording == unworded, default="")


def _listing(
    title: str, lessons: Iterable[Lesson], wordings: Mapping[str, str], groups: Mapping[str, str]
) -> Listing:
    entries = {}
    for lesson in lessons:
        wording = limits.with_limits(wordings[lesson.id], lesson, groups.get(lesson.id, ""))
        entries[lesson.id] = Entry(stamp_of(lesson), wording)
    return Listing(title, entries, groups)


def _is_settled(page: Page, new: Listing, layout: Layout) -> bool:
    """Whether the block lists just this. A formatter's wrapping is left, if it keeps the width."""
    old = page.listing
    if page.conflicted or old.has_repeats or replace(new, title=old.title) != old:
        return False
    ours = "\n".join(written(new, layout))
    return layout.overlong_lines(page.parts.body) <= layout.overlong_lines(ours)


def _write(store: Store, name: str, revision: _Revision | None) -> None:
    """Put the new block into the page as it is by now. With no revision, take the block out."""
    with store.locked():
        path = page_path(store.project, name)
        parts = page_of(store.project, name).parts
        text = blocks.without_block(parts)
        if revision:
            rules, layout, at_end = revision
            text = blocks.with_block(parts, name, rules, layout, at_end=at_end)
        if text:
            write_atomic(path, text)
        else:  # the writer had created it
            path.unlink()


def _mend(store: Store, found: Contradiction, result: Promotion) -> None:
    """Make the offered edit in the page's own text."""
    with store.locked():
        pieces = list(page_of(store.project, found.page).parts)
        for side in (0, -1):
            if place := found.edit.place_in(pieces[side]):
                text = pieces[side]
                pieces[side] = text[: place.start()] + found.edit.new + text[place.end() :]
                write_atomic(page_path(store.project, found.page), "".join(pieces))
                result.messages.append(f'{found.page}:{found.line}: now "{found.edit.new}"')
                result.files = list(dict.fromkeys([*result.files, found.page]))
