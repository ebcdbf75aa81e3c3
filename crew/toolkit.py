"""The project's memory as tools for someone else's agents. Their docstrings are what those read."""

import json
import logging
import os
from collections.abc import Callable, Sequence
from functools import cached_property, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field

from crew.learning.rule_checks import retired_note
from memory_store.errors import ReflexionError
from memory_store.lesson import LOCAL, OWN_LESSONS_WIN, Lesson
from memory_store.root import MEMORY_DIR

if TYPE_CHECKING:
    from crewai.tools import BaseTool

    from memory_store.memory import Memory
    from memory_store.recall.ranking import Hit
    from memory_store.service.rulebook import Selection

Record = dict[str, Any]
Sentence = Annotated[str, Field(max_length=1_000)]
Text = Annotated[str, Field(max_length=2_000_000)]
HitCount = Annotated[int, Field(ge=1, le=20)]
Paths = Annotated[Sequence[str], Field(max_length=200)]

MAX_FINDINGS = 100
ONLY_A_NOTE = "It is unproven, and stays on this machine until a person runs `reflexion approve`."
GIVEN_BEFORE = "An earlier answer had standing rules. If you lack them, pass `standing` true."
FIND_THE_REST = "`recall` finds them by subject."


class LessonTools:
    def __init__(self, project: Path, report: Callable[[str], None] | None = None) -> None:
        self._project = project
        self._report = report or logging.getLogger("reflexion").warning
        self._run = os.urandom(4).hex()
        self._rules_given: set[str] = set()

    def recall(
        self, query: Text, k: HitCount = 3, files: Paths = (), standing: bool | None = None
    ) -> Record:
        """Get this project's rules, and its lessons on a task, a question or an error log.

        Call it before you start on a task. The first answer has the standing `rules`: follow them.
        `standing`: true gives them again, if you are a subagent or no longer have them; false
        leaves them out, if you were given them at your start. `files`: paths that you are about to
        read, edit or create. The rules that hold only for them come as `file_rules`.

        Of the `lessons`, best first, only those marked `confident` clearly apply. They are notes
        from earlier work, and an `unproven` one is a guess. One with `said` holds only as far
        as that sentence of the user's says the same. The project's own win over personal and team
        lessons.
        """
        from memory_store.service.rulebook import rulebook_of

        if not (query.strip() or files or standing):
            raise ReflexionError("There is nothing to search for. Give a task or a log.")
        hits = self._hits(query, k) if query.strip() else []
        answer: Record = {"lessons": [hit.summary() for hit in hits]}
        book = rulebook_of(self._memory)
        answer |= self._standing_rules(book.at_start(), standing)
        answer |= _listed("file_rules", book.for_files(self._relative(files)))
        shown = [*answer["lessons"], *answer.get("rules", ()), *answer.get("file_rules", ())]
        if any(lesson.get("origin", LOCAL) != LOCAL for lesson in shown):
            answer["note"] = OWN_LESSONS_WIN
        return answer

    def remember(
        self, rule: Sentence, title: Sentence = "", context: Sentence = "", evidence: Text = ""
    ) -> Record:
        """Write down what to do next time, as one imperative sentence that names what to use.

        `context` says where it applies. `evidence` is the error line behind it, copied exactly.
        The lesson is unproven, and stays on this machine until a person approves it.
        """
        from crew.learning.stated_rules import keep
        from memory_store.memory import evidence_of
        from memory_store.storage.inbox import Proposal, Sighting

        sighting = Sighting(self._where(), evidence_of(evidence))
        fields = {"context": context, "evidence": sighting.quote}
        draft = Proposal(rule, "note", (sighting,), fields, title=title)
        return noted(keep(self._memory, draft), ONLY_A_NOTE)

    def check_diff(self, diff: Text = "") -> Record:
        """Check your changes. Call it once before you finish, if you have edited any file.

        `findings` are added lines that a lesson's guard forbids. `rules` are those that hold for
        the changed files: read your changes against each, and fix what they break.
        With no unified `diff`, it takes the project's uncommitted changes.
        """
        from memory_store.guards import changes, checking, diffs
        from memory_store.service.rulebook import rulebook_of

        if diff.strip() and "\n@@ -" not in diff:
            raise ReflexionError("This is not a unified diff. Pass what `git diff` prints.")
        if diff.strip():
            changed = diffs.read_diff(diff)
        elif changes.in_git(self._project):
            changed = changes.changed_files(self._project)
        else:
            raise ReflexionError("The project is not in a git repository. Pass a unified diff.")
        lines = [line for change in changed for line in change.added]
        findings = checking.check(self._memory.in_use(), lines, self._report)
        answer: Record = {"findings": [finding._asdict() for finding in findings[:MAX_FINDINGS]]}
        if _wants_review(self._project):
            work = {one.path for one in changed if not one.path.startswith(f"{MEMORY_DIR}/")}
            answer |= _listed("rules", rulebook_of(self._memory).to_check(work))
        return answer

    def close(self) -> None:
        if "_memory" in vars(self):
            self._memory.close()

    @cached_property
    def _memory(self) -> "Memory":
        from memory_store.memory import Memory

        return Memory(self._project, progress=self._report)

    def _hits(self, query: str, k: int) -> list["Hit"]:
        """Return the best hits. A task gets no guess, and a log is confident only of its own."""
        from memory_store.recall.query import parse_query

        if parse_query(query).errors:
            return self._memory.recall(query, k, far=True)
        asked = k
        while True:
            hits = self._memory.recall(query, asked, far=True)
            kept = [hit for hit in hits if hit.lesson.active]
            needed = k + len(hits) - len(kept)
            if asked >= needed:
                return kept[:k]
            asked = needed

    def _where(self) -> str:
        """Return who calls, as a proposal's evidence names it."""
        return f"An agent, call {self._run}"

    def _standing_rules(self, rules: "Selection", wanted: bool | None) -> Record:
        """Return the part of an answer that holds the standing rules, or says where they are."""
        if wanted is False:
            return {}
        if wanted:
            self._rules_given.clear()
        new = [lesson for lesson in rules.lessons if lesson.id not in self._rules_given]
        self._rules_given.update(lesson.id for lesson in new)
        answer = _listed("rules", rules._replace(lessons=new))
        if len(new) < len(rules.lessons):  # several conversations can share one server
            answer["earlier_rules"] = GIVEN_BEFORE
        return answer

    def _relative(self, files: Sequence[str]) -> list[str]:
        """Return the paths from the project's folder, without those that lie outside it."""
        root = self._project.resolve()
        paths = (Path(os.path.realpath(root / file)) for file in files if "\0" not in file)
        return [path.relative_to(root).as_posix() for path in paths if root in path.parents]


def _listed(name: str, rules: "Selection") -> Record:
    """Return the rules as a field of an answer, and how many did not fit. No rules, no field."""
    if not rules.lessons:
        return {}
    answer: Record = {name: [_brief(lesson) for lesson in rules.lessons]}
    if rules.left_out:
        answer[f"{name}_left_out"] = f"{rules.left_out:,} more did not fit. {FIND_THE_REST}"
    return answer


def _brief(lesson: Lesson) -> Record:
    brief = {"id": lesson.id, "rule": lesson.rule}
    if lesson.origin:
        brief["origin"] = lesson.origin
    if lesson.said:
        brief["said"] = lesson.said
    return brief


def _wants_review(project: Path) -> bool:
    from crew.settings import load_settings

    try:
        return load_settings(project).review
    except ReflexionError:  # `doctor` names the fault
        return True


def noted(lesson: Lesson, note: str) -> Record:
    """Return the answer to an agent that has written down a guess."""
    if lesson.status == "retired":
        note = retired_note(lesson)
    elif lesson.active:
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
