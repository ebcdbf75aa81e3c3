"""For a model without tool calling: it gets the relevant files and returns whole ones."""

import re
from collections.abc import Mapping
from contextlib import suppress

from crew.execution.brief import Brief
from crew.execution.executor import Turn, last_turn
from crew.execution.file_blocks import files_in
from crew.models.base import CHARS_PER_TOKEN, Reply
from crew.models.roles import Roles
from crew.workspace import edits
from crew.workspace.judges import is_test
from crew.workspace.navigate import definitions, mentioned, named_in, relevant, texts
from crew.workspace.work import Work
from memory_store.errors import ReflexionError
from memory_store.logs.failure import error_lines

MAX_FILES = 20
MAX_FILES_WHEN_SMALL = 4
ERROR_LINES_WHEN_SMALL = 2
LOG_CHARS_FOR_CLUES = 20_000
FENCE_CHARS = 10  # around each file in the prompt
ATTEMPTS_ON_TARGET_ALONE = 2  # after these, the files that the log blames may change too
SPARE_TOKENS = 300  # by which a reply may outgrow its files
SPARE_TOKENS_PER_ATTEMPT = 100

_TASK = "execute_whole_files"
_DEFINITION = re.compile(r"(?m)^((?:export |pub |async )*(?:def|class|function|fn|func) (\w+))")
_FENCE = "```"
_MAY_REMOVE_A_DEFINITION = re.compile(r"(?i)\b(renam|remov|delet|mov|replac|inlin)")


class WholeFileExecutor:
    def __init__(self, work: Work, roles: Roles) -> None:
        self._work = work
        self._workspace = work.workspace
        self._roles = roles
        self._first_seen: dict[str, str] = {}

    @property
    def _small(self) -> bool:
        return self._roles.profile(_TASK).is_small

    def attempt(self, brief: Brief) -> Turn:
        max_chars = self._roles.max_chars(_TASK)
        told = self._tell(brief, max_chars)
        named = self._sources_named_in(brief.task)
        target = named[0] if len(named) == 1 else ""
        alone = self._is_alone(brief, target)
        self._work.look()
        self._work.unread.clear()
        shown = self._read(self._choose(brief, target, alone), target, max_chars - len(told))
        if alone:
            shown[target] = self._starting_point(brief, target, shown[target])
        reply = self._ask(brief, told, shown, target, alone)
        if brief.only_a_question:
            return last_turn(reply.text)
        try:
            returned = files_in(reply.text, shown, target)
        except ReflexionError as unclear:
            return Turn("refused", notes=[str(unclear)])
        if not returned:
            return _without_files(reply)
        notes: list[str] = []
        if not self._write(returned, shown, notes):
            return Turn("refused", notes=notes)
        return Turn("finished", _closing_words(reply.text), notes)

    def close(self) -> None:
        """Nothing is held between attempts."""

    def _tell(self, brief: Brief, max_chars: int) -> str:
        prompts = self._roles.prompts
        if not self._small:
            return brief.render(prompts, max_chars, diff="")
        # A small model copies what it reads, so it gets the decisive lines and no dead ends.
        log = _decisive_lines(brief.log)
        return brief.render(prompts, max_chars, diff="", plan=[], log=log, dead_ends="")

    def _sources_named_in(self, text: str) -> list[str]:
        return [name for name in named_in(text, self._workspace.files()) if not is_test(name)]

    def _is_alone(self, brief: Brief, target: str) -> bool:
        """Whether only `target` may be written. A small model rewrites what it should only read."""
        if not (self._small and target) or brief.only_a_question:
            return False
        blamed = self._sources_named_in(brief.log)
        return target in blamed or not blamed or brief.attempts < ATTEMPTS_ON_TARGET_ALONE

    def _choose(self, brief: Brief, target: str, alone: bool) -> list[str]:
        """Return the files to show, the most relevant first."""
        log = _decisive_lines(brief.log) if alone else brief.log[-LOG_CHARS_FOR_CLUES:]
        clues = "\n".join([log, *brief.notes, *(lesson.rule for lesson in brief.lessons)])
        if alone:
            own = "".join(text for _, text in texts(self._workspace, [target]))
            names = [target, *mentioned(self._workspace, f"{brief.task}\n{clues}\n{own}")]
        else:
            names = relevant(self._workspace, brief.task, clues, tests=not self._small)
        return names[: MAX_FILES_WHEN_SMALL if self._small else MAX_FILES]

    def _read(self, names: list[str], target: str, max_chars: int) -> dict[str, str]:
        """Return the text of each file that still fits. The target must."""
        shown: dict[str, str] = {}
        for name in dict.fromkeys(names):
            text = None
            with suppress(ReflexionError):
                text = edits.view(edits.readable(self._workspace, name))
            if text is not None and len(text) <= max_chars:
                shown[name] = text
                max_chars -= len(text) + len(name) + FENCE_CHARS
            elif name == target:
                raise ReflexionError(
                    f"{name} is not a text file that this model can rewrite whole (about "
                    f"{max_chars} characters fit). Choose a model that calls tools, or an "
                    "--executor."
                )
        return shown

    def _starting_point(self, brief: Brief, target: str, current: str) -> str:
        """Return the target as it first was, if the model is stuck or has dropped a definition.

        Shown its own wrong file again, it would only copy it once more.
        """
        first = self._first_seen.setdefault(target, current)
        dropped = definitions(first) - definitions(current)
        return first if brief.stuck or dropped else current

    def _ask(
        self, brief: Brief, told: str, shown: dict[str, str], target: str, alone: bool
    ) -> Reply:
        prompt = self._roles.prompts.render(
            _TASK,
            files=dict(reversed(shown.items())),
            brief=told,
            target=target,
            alone=alone,
            retry=brief.attempts and brief.log,
            rules=brief.lessons,
        )
        size = len(shown[target]) if alone else sum(map(len, shown.values()))
        spare = SPARE_TOKENS + SPARE_TOKENS_PER_ATTEMPT * brief.attempts
        return self._roles.text(
            _TASK,
            prompt,
            max_tokens=size // CHARS_PER_TOKEN + spare,
            seed=brief.attempts if brief.stuck else 0,
            grammar=_one_block(shown[target], brief.task) if alone else "",
        )

    def _write(self, files: Mapping[str, str], shown: Mapping[str, str], notes: list[str]) -> int:
        """Write the files and return how many were written. Each refusal is added to `notes`."""
        written = 0
        for name, content in files.items():
            try:
                place = edits.resolve(self._workspace, name)
                if name not in shown and place.exists():
                    raise ReflexionError(f"{name} was not written: you have not seen it.")
                own_name = place.relative_to(self._workspace.project).as_posix()
                with self._work.acting([own_name]):
                    if own_name in self._work.unread and place.exists():
                        raise ReflexionError(f"{name} was not written: it changed meanwhile.")
                    edits.save_whole(self._workspace, name, content)
                written += 1
            except (ReflexionError, OSError) as refusal:
                notes.append(str(refusal))
        return written


def _without_files(reply: Reply) -> Turn:
    turn = last_turn(reply.text)
    if turn.kind == "asks":
        return turn
    cause = "was cut off before a file ended" if reply.cut_off else "held no file"
    note = f"Your reply {cause}. Give the path, then the whole file in a code block."
    return Turn("refused", notes=[note])


def _closing_words(reply: str) -> str:
    """Return what the model says after its last code block."""
    _, fence, after = reply.rpartition(_FENCE)
    return after.strip("`").strip() if fence else ""


def _decisive_lines(log: str) -> str:
    return "\n".join(error_lines(log, ERROR_LINES_WHEN_SMALL))


def _one_block(source: str, task: str) -> str:
    """Return a grammar for one code block, which must define what the task is about."""
    if _FENCE in source:
        return ""
    heads = [head for head, name in _DEFINITION.findall(source) if re.search(rf"\b{name}\b", task)]
    required = ""
    if heads and not _MAY_REMOVE_A_DEFINITION.search(task):
        required = f'"{heads[0]}" [^\\n]* "\\n" line* '
    return f'root ::= "```" [a-z]+ "\\n" line* {required}"```"\nline ::= ([^`\\n] [^\\n]*)? "\\n"'
