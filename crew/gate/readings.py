"""What a reviewer is given: each part of a diff, with the rules in scope for it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from textwrap import wrap

from crew.gate.parts import MAX_LINE_CHARS, Part, in_parts, overlong
from crew.models.prompt_text import first_few, rule_line, with_precedence
from crew.workspace.secret_files import holds_only_credentials
from memory_store import Lesson, Memory
from memory_store.errors import ReflexionError
from memory_store.guards.diffs import FileChange
from memory_store.project import in_memory_dir
from memory_store.recall import scope
from memory_store.recall.query import MAX_PROSE_CHARS
from memory_store.redact import redact
from memory_store.storage import instruction_files

MAX_PARTS = 100
MAX_RULES_CHARS = 30_000  # about 250 rules. They also take at most half of a prompt.
MAX_PART_CHARS = 40_000
SEARCH_SHARE = 4  # a quarter of a prompt is kept for the request and for search results
INSTRUCTION_CHARS = 3_500  # set aside for the role, the instruction and the reply's schema
HITS_A_QUERY = 200
_OUR_BLOCK = r"(?s)<!-- reflexion:start.*?reflexion:end -->"  # whose rules come with their ids


@dataclass(frozen=True)
class Standards:
    """What a change is held against."""

    rules: Sequence[Lesson]
    instructions: Mapping[str, str] = field(default_factory=dict)  # by the file's name
    words: Mapping[str, Sequence[str]] = field(default_factory=dict)  # in which people asked, by id
    most: int = 0  # findings, if there is a limit

    def __bool__(self) -> bool:
        return bool(self.rules or self.instructions)


@dataclass(frozen=True)
class Reading:
    """One prompt's worth."""

    part: Part
    standards: Standards

    @property
    def values(self) -> dict[str, object]:
        rules, words = self.standards.rules, self.standards.words
        listed = "".join(_listed(rule) + _as_said(words.get(rule.id, ())) for rule in rules)
        return {
            "rules": with_precedence(listed.rstrip(), rules),
            "instructions": self.standards.instructions,
            "most": self.standards.most,
            "diff": self.part.text,
        }


def all_standards(memory: Memory, changes: Sequence[FileChange]) -> Standards:
    """Return every rule that the changes could break, and the instruction files that cover them."""
    files = [change.path for change in _reviewable(changes)]
    lessons = scope.about_code([*memory.in_use(), *memory.personal_lessons()])
    texts = instruction_files.covering(str(memory.project), files) if files else {}
    own = {name: redact(re.sub(_OUR_BLOCK, "", text)).strip() for name, text in texts.items()}
    return Standards(scope.in_scope(lessons, files), {name: x for name, x in own.items() if x})


def readings(
    memory: Memory, standards: Standards, changes: Sequence[FileChange], max_prompt_chars: int
) -> tuple[list[Reading], list[str]]:
    """Return what is to be read, and a note on each thing that had to be left out."""
    rules = standards.rules
    ruled = _reviewable(changes)
    private = [one.path for one in ruled if holds_only_credentials(one.path)]
    shown = [one for one in ruled if one.path not in private]
    notes = list(_unseen(private, shown))

    max_chars = max_prompt_chars * (SEARCH_SHARE - 1) // SEARCH_SHARE - INSTRUCTION_CHARS
    instructions = _fitted(standards.instructions, min(MAX_RULES_CHARS, max_chars // 4), notes)
    max_chars -= sum(map(len, instructions.values()))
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
        if held := replace(standards, rules=chosen, instructions=instructions):
            found.append(Reading(part, held))
    return found, notes


def _reviewable(changes: Sequence[FileChange]) -> list[FileChange]:
    return [one for one in changes if one.rows and not (one.link or in_memory_dir(one.path))]


def _fitted(texts: Mapping[str, str], room: int, notes: list[str]) -> dict[str, str]:
    fitted = {}
    for name, text in texts.items():
        fitted[name] = text[:room]
        if len(text) > room:
            notes.append(f"The model saw only the first {room:,} characters of {name}.")
        room -= len(fitted[name])
    return fitted


def _as_said(words: Sequence[str]) -> str:
    return "".join(f"    Someone said: {' '.join(said.split())}\n" for said in words)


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
        for text in wrap(" ".join(line.text.strip() for line in piece.lines("+")), MAX_PROSE_CHARS)
    )
    hits = sorted(chain.from_iterable(searches), key=lambda hit: -hit.score)
    likeliest = scope.found_first(rules, [hit.lesson.id for hit in hits])
    return scope.within(likeliest, max_chars, lambda rule: len(_listed(rule)))
