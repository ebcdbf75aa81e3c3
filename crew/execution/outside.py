"""Hands the editing to another program. It works in a copy, so every change there is its own."""

from contextlib import ExitStack, closing
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from crew.events import Answered, Asking
from crew.execution.brief import BRIEF_CHARS, Brief
from crew.execution.executor import Turn, last_turn
from crew.execution.working_copy import WorkingCopy
from crew.models.agents import CodingAgent, is_preset
from crew.models.roles import Roles
from crew.workspace.copying import temporary_folder
from crew.workspace.lending import LeftOut, Loan
from crew.workspace.shell import Result, run_command
from crew.workspace.work import Work, listed
from memory_store.errors import ReflexionError
from memory_store.logs.builds import CANNOT_START
from memory_store.logs.failure import excerpt

MAX_WORDS_CHARS = 8_000
MAX_FAILURE_CHARS = 300


class OutsideExecutor:
    def __init__(self, command: str, work: Work, folder: Path, roles: Roles) -> None:
        self._command = command
        self._work = work
        self._folder = folder
        self._roles = roles
        self._agent = CodingAgent(command) if is_preset(command, folder) else None
        self._cleanup = ExitStack()
        self._holder = self._cleanup.enter_context(temporary_folder(work.workspace.project))
        self._loan = Loan(work.workspace.store, self._holder)

    def attempt(self, brief: Brief) -> Turn:
        roles = self._roles
        last_words = roles.prompts.tasks["brief"].expected_output
        text = f"{brief.render(roles.prompts, BRIEF_CHARS)}\n\n{last_words}\n"
        roles.emit(Asking("execution", "brief"))
        self._copy.refresh()
        self._loan.lend(self._work, self._copy.folder)
        result = self._run(self._copy.redirected(text))
        left_out = self._loan.bring_back(self._work)
        output = self._copy.with_original_paths(result.output)
        said = output[-MAX_WORDS_CHARS:].strip()
        roles.emit(Answered("execution", "brief", [{"role": "user", "content": text}], said, 0))
        roles.budget.seconds_left()
        if result.ok:
            return _told_of(left_out, last_turn(said))
        cause = excerpt(output, MAX_FAILURE_CHARS).strip()
        if result.status in CANNOT_START:
            raise ReflexionError(f"The executor `{self._command}` cannot start: {cause}")
        failure = f"The executor exited with status {result.status}: {cause}"
        return _told_of(left_out, Turn("finished", said, [failure]))

    @cached_property
    def _copy(self) -> WorkingCopy:
        """Made at the first attempt, so that it holds what the first build has generated."""
        return WorkingCopy(self._work.workspace, self._holder)

    def _run(self, text: str) -> Result:
        copy, seconds = self._copy, self._roles.budget.seconds_left()
        folder = copy.folder / self._folder.relative_to(copy.original.project)
        if self._agent:
            self._agent.trust_copy(self._folder, folder)
            return self._agent.edit(text, folder, seconds, copy.env)
        env = copy.env | {"PWD": str(folder)}
        return run_command(copy.redirected(self._command), folder, seconds, stdin=text, env=env)

    def close(self) -> None:
        """Bring back an attempt that was broken off, so that it is saved with the rest."""
        with self._cleanup, closing(self._loan):
            self._loan.bring_back(self._work)


def _told_of(left_out: LeftOut, turn: Turn) -> Turn:
    """Return the turn with a note on each change that is missing from the project."""
    notes = list(turn.notes)
    if left_out.protected:
        notes.append(
            f"Your changes to {listed(left_out.protected)} were not taken: agents do not touch "
            "git, memory or agent settings."
        )
    if not left_out.clashed:
        return replace(turn, notes=notes)
    notes.append(
        f"Your changes to {listed(left_out.clashed)} could not all be applied: a person changed "
        "the same lines meanwhile, and theirs stay. Read them again, and redo what is missing."
    )
    # Work that lacks a part is not finished, even if the check passes.
    return replace(turn, kind="check" if turn.kind == "finished" else turn.kind, notes=notes)
