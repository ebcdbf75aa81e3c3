"""One failure, then a fix: finds the mistake that the agent mended with no halt, if any."""

from crew.learning import episodes
from crew.learning.episodes import Build
from crew.learning.house_rules import Phrase, phrases_of
from crew.learning.proving import Fix
from crew.run.building import says_nothing_new
from crew.run.state import Run
from crew.workspace.judges import changed_judges
from crew.workspace.reach import imports_any, reached
from memory_store.logs.failure import same_failure


def fix_without_halt(run: Run) -> Fix | None:
    """Return the one such fix that is worth a question: the last that could prove a new lesson."""
    passes = episodes.passes_without_halt(run.builds, run.halted)
    fixes = [run.fix_before(green) for green in passes]
    worthy = [
        fix
        for fix in fixes
        if not fix.objection and _is_the_agents(run, fix.red) and not _has_a_lesson(run, fix.red)
    ]
    if not worthy:
        return None
    red = episodes.proof_start([fix.red for fix in worthy])
    return next(fix for fix in worthy if fix.red is red)


def house_wording(run: Run, fix: Fix) -> set[Phrase]:
    """Return the wording of the files that judged the fix and know nothing of the fixed ones."""
    files = reached(run.workspace, fix.red.command, fix.files)
    return phrases_of(
        text
        for name, text in files.items()
        if name not in run.work.touched and not imports_any(text, fix.files)
    )


def _is_the_agents(run: Run, red: Build) -> bool:
    """Whether the agent's code caused the failure. Else it only shows what the task is to do."""
    assert run.baseline
    if says_nothing_new(red.log, run.baseline):
        return False
    start = episodes.pass_before(run.builds, red) or run.baseline
    return _changed_code(run, start, red)


def _changed_code(run: Run, start: Build, red: Build) -> bool:
    """Whether the agent changed more than tests between the two builds."""
    workspace = run.workspace
    changed = run.work.touched.intersection(workspace.changed(start.tree, red.tree))
    for judge in changed_judges(workspace, start.tree, red.tree, red.command):
        if judge.spliced in (None, workspace.read(start.tree, judge.name)):
            changed.discard(judge.name)
    return bool(changed) or run.assignment.subject in workspace.changed(start.tree, red.tree)


def _has_a_lesson(run: Run, red: Build) -> bool:
    lessons = [*run.memory.lessons(), *run.brief.lessons]  # those may be personal or the team's
    return any(lesson.trusted and same_failure(lesson.failure, red.errors) for lesson in lessons)
