"""Finds the wrong commands in a series of commands. Hooks, runs and `learn` all ask it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from crew.learning.commands import anatomy, causes
from crew.learning.commands.calls import TIME_LIMIT, Call, calls_in
from crew.learning.commands.endings import REACH, Ran
from crew.learning.commands.pairs import Pair
from crew.learning.commands.replacements import Replacement, replacement_of
from memory_store.logs.failure import error_lines
from memory_store.logs.shell_words import steps, written_by_redirection


@dataclass(frozen=True)
class WrongCommand:
    replacement: Replacement
    failed: str  # the two commands, as they were typed, but for the path of the checkout
    worked: str
    error: str


def wrong_commands(series: Sequence[Ran], project: str) -> list[WrongCommand]:
    """Return what the last command of the series has replaced. The series has no edit in it.

    Its texts must be free of secrets, since the result quotes them.
    """
    *earlier, latest = series[-REACH - 1 :]
    found: list[WrongCommand] = []
    for at, failed in enumerate(earlier):
        if failed.ok is False:
            found += _taught(failed, earlier[at + 1 :], latest, project)
    return found


def _taught(
    failed: Ran, between: Sequence[Ran], latest: Ran, project: str
) -> Iterator[WrongCommand]:
    errors = error_lines(failed.output, 1)
    replaced = _replaced(failed, latest, project) if errors else None
    if not replaced:
        return
    pair, replacement = replaced
    if any(_replaced(failed, ran, project) for ran in between):
        return
    # What was installed or written meanwhile may be the real cure, unless the program is missing
    # and another one has taken its place.
    is_gone = pair.cause == "missing" and pair.old[0] != pair.new[0]
    if is_gone or not any(_changes_things(ran, project) for ran in between):
        texts = (failed.command, latest.command, errors[0])
        yield WrongCommand(replacement, *(portable(text, project) for text in texts))


def portable(text: str, project: str) -> str:
    """Return the text without the path of this checkout."""
    return text.removeprefix(f"cd {project} && ").replace(project, "<project>")


def _replaced(failed: Ran, later: Ran, project: str) -> tuple[Pair, Replacement] | None:
    limits = causes.is_missing(TIME_LIMIT, failed.status, failed.output)
    old = _work(calls_in(failed.command, failed.folder, project, limits=limits))
    new = _work(calls_in(later.command, later.folder, project, limits=limits))
    culprit = _culprit(old, new, failed)
    if not culprit:
        return None
    cause = causes.cause_of(culprit.words[0], failed.status, failed.output)
    # A project may have a failing test or two, and the command that runs them works all the same.
    if not (later.ok or (cause != "code" and causes.ran_tests(later.output))):
        return None
    for call in new:
        pair = Pair(culprit, call, cause, failed.output)
        if replacement := replacement_of(pair):
            return pair, replacement
        if not _is_among(call, old):
            break  # a new step before the like one, such as `npm install` or `sleep`
    return None


def _work(calls: list[Call]) -> list[Call]:
    """Return the calls in the project that do the command's work."""
    if any(call.folder.startswith("..") for call in calls):
        return []
    return [call for call in calls if not anatomy.only_looks(call)] or calls


def _culprit(old: list[Call], new: list[Call], failed: Ran) -> Call | None:
    """Return the call that failed: the one that is missing, or the only one that was changed."""
    for call in old:
        if causes.is_missing(call.words[0], failed.status, failed.output):
            return call
    changed = [call for call in old if not _is_among(call, new)]
    return changed[0] if len(changed) == 1 else None


def _is_among(call: Call, calls: list[Call]) -> bool:
    return any(call._replace(operator=other.operator) == other for other in calls)


def _changes_things(ran: Ran, project: str) -> bool:
    copies = [args[-1] for args, _ in steps(ran.command) if args[0] == "tee"]
    written = [*written_by_redirection(ran.command), *copies]
    if not all(path.startswith(("/dev/", "/tmp/")) for path in written):
        return True
    calls = calls_in(ran.command, ran.folder, project)
    return ran.ok is not False and not all(map(anatomy.only_looks, calls))
