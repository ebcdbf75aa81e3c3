"""What a promotion changed and what it left out, in words. Pure."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from crew.writer.judgements import Edit
from crew.writer.selection import Selection
from crew.writer.targets import Target
from memory_store.lesson import Lesson

MAX_NAMED = 5  # of the rules that one page has no room for


class LeftOut(NamedTuple):
    """A rule that has earned a place on a page, and is not in its block."""

    lesson: Lesson
    target: Target
    why: str
    remedy: str = ""
    lacks_room: bool = False

    @property
    def text(self) -> str:
        head = f"{self.target.name}: left out [{self.lesson.id}]"
        if not self.remedy:
            return f"{head}: {self.why}"
        return f"{head} {self.lesson.rule} ({self.why}; {self.remedy})"


class Contradiction(NamedTuple):
    """A line of a page that says the opposite of a rule in its block."""

    lesson: Lesson
    page: str
    line: int
    edit: Edit

    @property
    def text(self) -> str:
        remedy = f'make it "{self.edit.new}"' if self.edit.new else "delete it"
        return (
            f'{self.page}:{self.line}: "{self.edit.old}" contradicts [{self.lesson.id}]. '
            f"To {remedy}: reflexion promote --mend"
        )


@dataclass
class Promotion:
    added: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    messages: list[str] = field(default_factory=list)  # the changes
    left_out: list[LeftOut] = field(default_factory=list)
    contradictions: list[Contradiction] = field(default_factory=list)

    def note_page(
        self, target: Target, old: Mapping[str, str], new: Mapping[str, str], selection: Selection
    ) -> None:
        """Add what became of one page. `old` and `new` hold its wordings by lesson id."""
        left_out = _left_out(target, selection)
        self.left_out += left_out
        for id, wording in new.items():
            if old.get(id) == wording:
                continue
            if id not in self.added:
                self.added.append(id)
            self.messages.append(f"{target.name}: + {wording}")
        excuses = {one.lesson.id: one for one in left_out}
        for id, wording in old.items():
            if id in new:
                continue
            if id not in self.removed:
                self.removed.append(id)
            self.messages.append(f"{target.name}: - {wording}{_why_removed(excuses.get(id))}")

    def notes_on(self, ids: Collection[str]) -> list[str]:
        """Return why these lessons were left out of a page, and what in one contradicts them."""
        notes: list[LeftOut | Contradiction] = [*self.left_out, *self.contradictions]
        return [one.text for one in notes if one.lesson.id in ids]

    def notes(self) -> list[str]:
        """Return what was left out and why. Of many that find no room, the strongest are named."""
        lines = []
        no_room: Counter[Target] = Counter()
        for one in self.left_out:
            if one.lacks_room:
                no_room[one.target] += 1
            if not one.lacks_room or no_room[one.target] <= MAX_NAMED:
                lines.append(one.text)
        for target, count in no_room.items():
            if count > MAX_NAMED:
                lines.append(f"{target.name}: no room for {count - MAX_NAMED} more either.")
        return lines + [one.text for one in self.contradictions]


def _left_out(target: Target, selection: Selection) -> list[LeftOut]:
    said = [
        LeftOut(lesson, target, f'the page already says "{passage}"')
        for lesson, passage in selection.said
    ]
    unworded = [
        LeftOut(lesson, target, "it is only a fix's lines", "put its Heuristic into words")
        for lesson in selection.unworded
    ]
    full = f"the block is full at {target.budget}"
    remedy = f"raise {target.budget_setting} or retire a rule"
    no_room = [LeftOut(one, target, full, remedy, lacks_room=True) for one in selection.no_room]
    return said + unworded + no_room


def _why_removed(left_out: LeftOut | None) -> str:
    if left_out is None:
        return ""
    return f" (traded out: {left_out.why})" if left_out.lacks_room else f" ({left_out.why})"
