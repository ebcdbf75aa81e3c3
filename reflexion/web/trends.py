"""Is it working? The figures behind the charts, from the logs and the doc blocks."""

from crew.settings import load_settings
from crew.writer.targets import rules_of, targets
from memory_store.errors import ReflexionError
from memory_store.lesson import Lesson
from memory_store.logs.failure import same_failure
from memory_store.storage.store import Store
from reflexion.web.failures import Failure, costliest, group_failures
from reflexion.web.run_summary import RunSummary
from reflexion.web.runs import Runs

COSTLIEST_SHOWN = 8


def trends(runs: Runs, store: Store) -> dict[str, object]:
    ended = [run for run in runs.summaries() if run.worked and run.status != "live"]
    conversations = [one for one in runs.conversations.summaries() if one.worked]
    failures, repeats = group_failures([*ended, *conversations])
    lessons = {lesson.id: lesson for lesson in store.lessons()}

    def counted(run: RunSummary) -> dict[str, object]:
        return {**run.document(), "failed": len(run.failed_builds), "repeats": repeats[run.id]}

    figures = {
        "runs": [counted(run) for run in ended],
        "conversations": [counted(one) for one in conversations],
        "costliest": [_cost(failure, lessons) for failure in costliest(failures)[:COSTLIEST_SHOWN]],
    }
    try:
        return {**figures, "budgets": _budgets(store)}
    except ReflexionError as error:
        return {**figures, "budgets": [], "problem": str(error)}


def _cost(failure: Failure, lessons: dict[str, Lesson]) -> dict[str, object]:
    lesson = _lesson_about(failure, lessons)
    return {
        "error": next(iter(failure.errors), ""),
        "builds": len(failure.builds),
        "runs": list(failure.runs),
        "seconds": round(sum(build.seconds for build in failure.builds), 1),
        "tokens": failure.tokens,
        "lesson": lesson.summary() if lesson else None,
    }


def _lesson_about(failure: Failure, lessons: dict[str, Lesson]) -> Lesson | None:
    """Return a lesson of the failure's runs that quotes it. One that was learned comes first."""
    newest_first = list(reversed(failure.runs.values()))
    ids = [id for run in newest_first for id in run.learned]
    ids += [id for run in newest_first for id in run.recalled]
    ids += [id for run in newest_first for id in run.reflected]
    for id in ids:
        lesson = lessons.get(id)
        if not lesson or lesson.status == "retired" or lesson.dead_end:
            continue
        if same_failure(lesson.failure, failure.errors):
            return lesson
    return None


def _budgets(store: Store) -> list[dict[str, object]]:
    return [
        {
            "file": target.name,
            "binding": target.binding,
            "budget": target.budget,
            "used": len(rules_of(store.project, target)),
            "eligible": sum(map(target.keeps, store.lessons())),
        }
        for target in targets(store.project, load_settings(store.project))
    ]
