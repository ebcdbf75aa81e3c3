"""The project's memory as tools for someone else's agents. Their docstrings are what those read."""

import json
import logging
import os
from collections.abc import Callable
from functools import cached_property, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field

from crew.learning.rule_checks import objection_to_rule, retired_note
from memory_store.errors import ReflexionError
from memory_store.lesson import OWN_LESSONS_WIN, Kind, Lesson

if TYPE_CHECKING:
    from crewai.tools import BaseTool

    from memory_store.memory import Memory

Record = dict[str, Any]
Sentence = Annotated[str, Field(max_length=1_000)]
Text = Annotated[str, Field(max_length=2_000_000)]
HitCount = Annotated[int, Field(ge=1, le=20)]

MAX_FINDINGS = 100
STILL_UNPROVEN = "It is unproven until a build or `reflexion approve` confirms it."


class LessonTools:
    def __init__(self, project: Path, report: Callable[[str], None] | None = None) -> None:
        self._project = project
        self._report = report or logging.getLogger("reflexion").warning
        self._run = os.urandom(4).hex()

    def recall(self, query: Text, k: HitCount = 3) -> Record:
        """Find this project's lessons on a task, a question or an error log, best first.

        Only those marked `confident` clearly apply. A lesson is a note from earlier work, not an
        order, and an `unproven` one is a guess. One with an `origin` is the user's personal
        lesson or another project's; it follows the project's own, which win a conflict.
        """
        if not query.strip():
            raise ReflexionError("There is nothing to search for. Give a task or a log.")
        hits = self._memory.recall(query, k, far=True)
        answer: Record = {"lessons": [hit.summary() for hit in hits]}
        if any(hit.lesson.origin for hit in hits):
            answer["note"] = OWN_LESSONS_WIN
        return answer

    def remember(
        self, rule: Sentence, title: Sentence = "", context: Sentence = "", evidence: Text = ""
    ) -> Record:
        """Write down what to do next time, as one imperative sentence that names what to use.

        `context` says where it applies. `evidence` is the error line behind it, copied exactly.
        The lesson is unproven until a build or a person confirms it.
        """
        return self._guess("pattern", rule, evidence, {"context": context}, title)

    def check_diff(self, diff: Text = "") -> Record:
        """Check the lines that a unified diff adds against the lessons' guards.

        With no diff, it checks the project's uncommitted changes.
        """
        from memory_store.guards import changes, checking, diffs

        if diff.strip() and "\n@@ -" not in diff:
            raise ReflexionError("This is not a unified diff. Pass what `git diff` prints.")
        if diff.strip():
            lines = diffs.added_lines(diff)
        elif changes.in_git(self._project):
            lines = list(changes.changed_lines(self._project))
        else:
            raise ReflexionError("The project is not in a git repository. Pass a unified diff.")
        findings = checking.check(self._memory.lessons(), lines, self._report)
        return {"findings": [finding._asdict() for finding in findings[:MAX_FINDINGS]]}

    def close(self) -> None:
        if "_memory" in vars(self):
            self._memory.close()

    @cached_property
    def _memory(self) -> "Memory":
        from memory_store.memory import Memory

        return Memory(self._project, progress=self._report)

    def _guess(
        self, kind: Kind, rule: str, evidence: str, fields: dict[str, str], title: str = ""
    ) -> Record:
        self._check_rule(rule)
        lesson = self._memory.remember(
            rule, title, failure=evidence, kind=kind, origin="guess", run=self._run, fields=fields
        )
        return noted(lesson, STILL_UNPROVEN)

    def _check_rule(self, rule: str) -> None:
        if why := objection_to_rule(rule):
            raise ReflexionError(f"The lesson was not stored: {why}")


def noted(lesson: Lesson, note: str) -> Record:
    """Return the answer to an agent that has written down a guess."""
    if lesson.status == "retired":
        note = retired_note(lesson)
    elif lesson.trusted:
        note = "It was known already."
    return {**lesson.summary(), "note": note}


def memory_tools(project: str | Path) -> list["BaseTool"]:
    """Return `recall`, `remember` and `check_diff` on the project's memory, as CrewAI tools.

    Each answers with a JSON object, which is `{"error": ...}` after a refusal.
    """
    from crewai.tools import tool

    folder = Path(project).resolve()
    if not folder.is_dir():
        raise ReflexionError(f"{project} is not a folder. Name the project's folder.")
    tools = LessonTools(folder)
    methods: list[Callable[..., Record]] = [tools.recall, tools.remember, tools.check_diff]
    made: list[BaseTool] = [tool(method.__name__)(_answering_in_json(method)) for method in methods]
    for one in made:
        one.cache_function = _never  # the lessons and the diff change between two equal calls
    return made


def _answering_in_json(method: Callable[..., Record]) -> Callable[..., str]:
    @wraps(method)
    def call(*args: object, **arguments: object) -> str:
        try:
            answer = method(*args, **arguments)
        except ReflexionError as error:
            answer = {"error": str(error)}
        return json.dumps(answer, ensure_ascii=False)

    return call


def _never(*_: object) -> bool:
    return False
