"""What a reviewer is given: each part of a diff, with the rules in scope for it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from textwrap import wrap

from crew.models.prompt_text import first_few, rule_line, with_precedence
from crew.review.parts import MAX_LINE_CHARS, Part, in_parts, overlong
from crew.workspace.secret_files import holds_only_credentials
from memory_store import Lesson, Memory
from memory_store.errors import ReflexionError
from memory_store.guards.diffs import FileChange
from memory_store.project import in_memory_dir
from memory_store.recall import scope
from memory_store.recall.query import MAX_PROSE_CHARS

MAX_PARTS = 100
MAX_RULES_CHARS = 30_000  # about 250 rules. They also take at most half of a prompt.
MAX_PART_CHARS = 40_000
INSTRUCTION_CHARS = 2_500  # set aside for the role, the instruction and the reply's schema
HITS_A_QUERY = 200


@dataclass(frozen=True)
class Reading:
    """One prompt's worth."""

    part: Part
    rules: Sequence[Lesson]

    @property
    def values(self) -> dict[str, str]:
        listed = "".join(map(_listed, self.rules)).rstrip()
        return {"rules": with_precedence(listed, self.rules), "diff": self.part.text}


def rules_for(memory: Memory, changes: Sequence[FileChange]) -> list[Lesson]:
    """Return the project's and the person's rules that the changes could break."""
    lessons = scope.about_code([*memory.in_use(), *memory.personal_lessons()])
    return scope.in_scope(lessons, [change.path for change in _adding_lines(changes)])


def readings(
    memory: Memory, changes: Sequence[FileChange], max_prompt_chars: int
) -> tuple[list[Reading], list[str]]:
    """Return what is to be read, and a note on each thing that had to be left out."""
    rules = rules_for(memory, changes)
    ruled = [one for one in _adding_lines(changes) if scope.has_a_rule(rules, one.path)]
    private = [one.path for one in ruled if holds_only_credentials(one.path)]
    shown = [one for one in ruled if one.path not in private]
    notes = list(_unseen(private, shown))

    max_chars = max_prompt_chars - INSTRUCTION_CHARS
    rules_chars = min(MAX_RULES_CHARS, max_chars // 2)
    parts = in_parts(shown, min(MAX_PART_CHARS, max_chars - rules_chars))
    if len(parts) > MAX_PARTS:
        raise ReflexionError(
            f"The changes fill {len(parts)} prompts, and a review takes at most {MAX_PARTS}. "
            "Review some paths at a time."
        )
    found = []
    for part in parts:
        wanted = scope.in_scope(rules, part.files)
        chosen = _within_budget(memory, wanted, part, rules_chars)
        if len(chosen) < len(wanted):
            notes.append(
                f"{first_few(part.files)}: read against the {len(chosen):,} likeliest of "
                f"{len(wanted):,} rules in scope, as no more fit a prompt."
            )
        found.append(Reading(part, chosen))
    return found, notes


def _adding_lines(changes: Sequence[FileChange]) -> list[FileChange]:
    return [one for one in changes if one.added and not (one.link or in_memory_dir(one.path))]


def _unseen(private: Sequence[str], shown: Sequence[FileChange]) -> Iterator[str]:
    if private:
        yield f"Not shown to the model, since they hold credentials: {first_few(private)}"
    cut = [f"{line.path}:{line.number}" for change in shown for line in overlong(change)]
    if cut:
        yield f"The model saw only the first {MAX_LINE_CHARS:,} characters of: {first_few(cut)}"


def _listed(lesson: Lesson) -> str:
    return f"[{lesson.id}] {rule_line(lesson)}\n"


def _within_budget(memory: Memory, rules: list[Lesson], part: Part, max_chars: int) -> list[Lesson]:
    """Return all the rules if they fit, and otherwise those that search ranks highest."""
    if sum(len(_listed(rule)) for rule in rules) <= max_chars:
        return rules
    searches = (
        memory.recall(text, HITS_A_QUERY, files=[piece.path], far=True, team=False)
        for piece in part.pieces
        for text in wrap(" ".join(line.text.strip() for line in piece.added), MAX_PROSE_CHARS)
    )
    hits = sorted(chain.from_iterable(searches), key=lambda hit: -hit.score)
    likeliest = scope.found_first(rules, [hit.lesson.id for hit in hits])
    return scope.within(likeliest, max_chars, lambda rule: len(_listed(rule)))
