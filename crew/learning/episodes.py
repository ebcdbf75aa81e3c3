"""What a series of builds says: when to halt, what was a dead end, and where a proof starts.

The run loop and the hooks both turn what they saw into `Build` records, oldest first, and ask
these pure functions. A hook imports this module, so it loads nothing heavy until it must.
"""

from __future__ import annotations

import re
from collections import namedtuple

from memory_store.logs.builds import covers, same_tool

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from memory_store.logs.builds import BuildCommand

_SLIP = re.compile(r"\b(Name|Syntax|Indentation|Import|ModuleNotFound|Reference)Error\b")


class Build(namedtuple("Build", "id command parts ok errors log tree")):
    """One run of a build command. A named tuple, as `dataclasses` is slow to import."""

    id: str
    command: str
    parts: list[BuildCommand]
    ok: bool
    errors: list[str]  # the decisive lines, or none if it passed
    log: str
    tree: str  # the snapshot that it judged, or "" where none was taken


def closing_pass(builds: Sequence[Build], red: Build) -> Build | None:
    """Return the first later pass that ran all that `red` did."""
    passes = (build for build in _after(builds, red) if build.ok)
    return next((green for green in passes if covers(green.parts, red.parts)), None)


def open_failures(builds: Sequence[Build]) -> list[Build]:
    """Return the failed builds that no pass has closed."""
    still_open: list[Build] = []
    for build in builds:
        if build.ok:
            still_open = [red for red in still_open if not covers(build.parts, red.parts)]
        else:
            still_open.append(build)
    return still_open


def closed_by(builds: Sequence[Build], green: Build) -> list[Build]:
    """Return the failed builds that this pass was the first to close."""
    earlier = builds[: builds.index(green)]
    return [red for red in open_failures(earlier) if covers(green.parts, red.parts)]


def failures_in_a_row(builds: Sequence[Build]) -> list[Build]:
    """Return the open failures that belong with the latest build, one for each tree.

    A lint that fails, or passes, between two test runs neither joins their row nor breaks it.
    """
    if not builds or builds[-1].ok:
        return []
    row = [red for red in open_failures(builds) if _one_problem(red, builds[-1])]
    return list({red.tree or red.id: red for red in row}.values())


def must_halt(builds: Sequence[Build], halt_after: int) -> bool:
    """Whether the latest build makes `halt_after` or more failures in a row."""
    return len(failures_in_a_row(builds)) >= halt_after


def same_failures(builds: Sequence[Build]) -> list[Build]:
    """Return the open failures of the latest build's command that share an error or a test with it.

    A conversation halts only on these, since its builds serve many purposes side by side.
    """
    latest = builds[-1]
    alike = (red for red in open_failures(builds) if same_tool(red.parts, latest.parts))
    return [red for red in alike if red is latest or _have_in_common(red, latest)]


def retries(builds: Sequence[Build], red: Build) -> list[Build]:
    """Return the failures of the same problem on changed code, until `red` was closed."""
    end, found = closing_pass(builds, red), []
    for build in _after(builds, red):
        if build is end:
            break
        if not build.ok and build.tree != red.tree and _one_problem(build, red):
            found.append(build)
    return found


def is_dead_end(builds: Sequence[Build], red: Build) -> bool:
    """Whether a diagnosis of `red` was acted on, and left the same failure."""
    return any(_same_errors(red, retry) for retry in retries(builds, red)[:1])


def proof_start(closed: Sequence[Build]) -> Build:
    """Return the failure that the fix was for. A slip made on the way to the fix is not it."""
    mistakes = [red for red in closed if not _SLIP.search(red.errors[0])]
    return (mistakes or closed)[-1]


def led_to_the_fix(builds: Sequence[Build], red: Build, green: Build) -> bool:
    """Whether a diagnosis of `red` was the one acted on last, slips aside, before `green`."""
    start = proof_start(closed_by(builds, green))
    return start not in retries(builds, red) and not is_dead_end(builds, red)


def passes_without_halt(builds: Sequence[Build], halted: Sequence[Build]) -> list[Build]:
    """Return the passes that closed a failure with no halt on the way. `halted` are the halts."""
    halted_trees = {red.tree for red in halted}
    found = []
    for at, green in enumerate(builds):
        closed = closed_by(builds, green) if green.ok else []
        on_the_way = builds[builds.index(closed[0]) : at] if closed else []
        if on_the_way and not any(build.tree in halted_trees for build in on_the_way):
            found.append(green)
    return found


def pass_before(builds: Sequence[Build], red: Build) -> Build | None:
    """Return the last earlier pass that ran all that `red` did."""
    earlier = reversed(builds[: builds.index(red)])
    return next((green for green in earlier if green.ok and covers(green.parts, red.parts)), None)


def _after(builds: Sequence[Build], build: Build) -> Sequence[Build]:
    return builds[builds.index(build) + 1 :]


def _one_problem(one: Build, other: Build) -> bool:
    return same_tool(one.parts, other.parts) or _same_errors(one, other)


def _have_in_common(one: Build, other: Build) -> bool:
    from memory_store.logs.likeness import failed_tests

    same_test = failed_tests(one.errors) & failed_tests(other.errors)
    return bool(same_test) or _same_errors(one, other)


def _same_errors(one: Build, other: Build) -> bool:
    from memory_store.logs.failure import same_failure

    return same_failure(one.errors, other.errors, related_work=True)
