"""What the execution agent is told before an attempt."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from crew.models.prompt_text import (
    bullets,
    clip,
    diff_for_prompt,
    first_few,
    log_for_prompt,
    stated,
    with_precedence,
)
from crew.models.prompts import Prompts
from memory_store import ReflexionError
from memory_store.lesson import Lesson
from memory_store.storage import proofs

MAX_LESSONS = 3
MAX_FAR_LESSONS = 2  # personal and team lessons, besides those
MAX_REFLECTIONS = 3
BRIEF_CHARS = 60_000  # where no model's context sets the limit
MAX_FIX_CHARS = 3_000
MAX_EXAMPLE_CHARS = 5_000

# Each part's share of a prompt is one in this many characters.
DIFF_SHARE = 5
FIX_SHARE = 10
SOURCES_SHARE = 8


@dataclass
class Brief:
    task: str
    check: str
    folder: str = ""  # where commands run, if not at the root
    instructions: list[str] = field(default_factory=list)
    earlier: str = ""  # what the run that this one continues has left
    only_a_question: bool = False
    plan: list[str] = field(default_factory=list)
    lessons: list[Lesson] = field(default_factory=list)
    standing: list[Lesson] = field(default_factory=list)  # a batch's lessons, and personal rules
    traps: Sequence[str] = ()  # what earlier tasks of a batch ran into
    example: str = ""  # the diff of one of them
    fix: str = ""  # the diff from a recalled lesson's proof
    reflections: list[str] = field(default_factory=list)
    dead_ends: list[str] = field(default_factory=list)
    sources: str = ""
    known: list[str] = field(default_factory=list)  # what failed before the work
    log: str = ""
    diff: str = ""
    notes: list[str] = field(default_factory=list)  # about the attempt just made
    last_words: str = ""  # the agent's, to the person
    attempts: int = 0
    halts: int = 0
    stuck: bool = False  # the last attempt changed nothing
    _told: dict[str, object] = field(default_factory=dict)  # to a conversation that goes on
    _instructions_told: int = 0

    @property
    def all_lessons(self) -> list[Lesson]:
        """The project's own lessons, then the far ones, then the standing rules."""
        return list({lesson.id: lesson for lesson in self.lessons + self.standing}.values())

    def give(self, lessons: Sequence[Lesson], project: Path) -> None:
        """Add lessons, with the fix that proved the first of the project's own.

        They push older ones out, but a personal or team lesson never pushes out the project's.
        """
        by_id = {lesson.id: lesson for lesson in lessons}
        older = [lesson for lesson in self.lessons if lesson.id not in by_id]
        newest_first = [*by_id.values(), *older]
        own = [lesson for lesson in newest_first if not lesson.is_from_elsewhere]
        far = [lesson for lesson in newest_first if lesson.is_from_elsewhere]
        self.lessons = own[:MAX_LESSONS] + far[:MAX_FAR_LESSONS]
        if own and own[0].id in by_id:
            with suppress(ReflexionError):  # `doctor` reports an unreadable proof
                proof = proofs.load(project, own[0].id)
                self.fix = proof.diff if proof else ""

    def render(self, prompts: Prompts, max_chars: int, **instead: object) -> str:
        return prompts.render("brief", **self._values(max_chars) | instead)

    def opening(self, prompts: Prompts, max_chars: int) -> str:
        """Return the whole brief, for a conversation that will then get only the `news`."""
        self._remember(self._values(max_chars))
        return prompts.render("brief", **self._told)

    def news(self, prompts: Prompts, max_chars: int, *, with_log: bool) -> str:
        """Return the latest result and notes, and what else has changed since the last time."""
        values = self._values(max_chars)
        new = {name: "" if value == self._told[name] else value for name, value in values.items()}
        new["instructions"] = self.instructions[self._instructions_told :]
        self._remember(values)
        log = values["log"] if with_log else ""
        current = {"log": log, "known": values["known"], "notes": self.notes, "attempted": True}
        return prompts.render("brief", **new | current | {"diff": ""})

    def _remember(self, told: dict[str, object]) -> None:
        self._told = told
        self._instructions_told = len(self.instructions)

    def _values(self, max_chars: int) -> dict[str, object]:
        lessons = self.all_lessons
        return {
            "instructions": list(self.instructions),
            "task": self.task,
            "folder": self.folder,
            "earlier": self.earlier,
            "only_a_question": self.only_a_question,
            "plan": list(self.plan),
            "diff": diff_for_prompt(self.diff, max_chars // DIFF_SHARE),
            "log": log_for_prompt(self.log, max_chars),
            "known": first_few(self.known),
            "attempted": self.attempts > 0,
            "fix": diff_for_prompt(self.fix, min(max_chars // FIX_SHARE, MAX_FIX_CHARS)),
            "sources": clip(self.sources, max_chars // SOURCES_SHARE),
            "dead_ends": bullets(self.dead_ends[-MAX_REFLECTIONS:]),
            "lessons": with_precedence(bullets(map(stated, lessons)), lessons),
            "example": diff_for_prompt(
                self.example, min(max_chars // FIX_SHARE, MAX_EXAMPLE_CHARS)
            ),
            "traps": bullets(self.traps),
            "reflections": bullets(self.reflections[-MAX_REFLECTIONS:]),
            "notes": self.notes,
        }
