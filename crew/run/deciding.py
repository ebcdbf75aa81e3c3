"""Puts a decision to the person. If nobody answers, the run ends at once."""

from collections.abc import Collection, Iterator

from crew.events import Decided, Event, Waiting
from crew.run.listening import listen
from crew.run.options import Decision, is_plain_yes
from crew.run.state import Run
from memory_store.errors import ReflexionError

_ALLOWANCES = {"allow_known_failures", "allow_test_changes"}


class NeedsDecision(ReflexionError):
    exit_status = 1


def decide(run: Run, decision: Decision) -> Iterator[Event]:
    """Make the run green on a yes that settles it, or pass the person's words to the agent."""
    yield Waiting(decision.needs)
    answer = run.person.decide(decision, run.brief.diff).strip()
    yield Decided(decision.needs, list(decision.allowances), answer)
    if not answer:
        raise NeedsDecision(decision.needs)
    if decision.allowances and is_plain_yes(answer):
        accept(run, decision.allowances)
        run.green = True
        return
    yield from listen(run, answer, decision.needs)
    run.brief.task = with_answer(run.brief.task, decision.needs, answer)
    run.brief.only_a_question = False
    run.failed_attempts = 0  # the person has asked for more


def accept(run: Run, allowances: Collection[str]) -> None:
    allowances = _ALLOWANCES.intersection(allowances)  # a run's log is a file of the project
    run.accepted.update(allowances)
    run.settings = run.settings.model_copy(update=dict.fromkeys(allowances, True))


def with_answer(task: str, question: str, answer: str) -> str:
    """Return the task, with what the person has said since."""
    if question:
        return f"{task}\n\nThe person was asked: {question}\nThey answered: {answer}"
    return f"{task}\n\nLater the person added: {answer}"
