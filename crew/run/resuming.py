"""`continue`: puts an earlier run's work back, and goes on from where it stopped."""

from collections.abc import Iterator

from crew.events import Event, Noted
from crew.execution.brief import DIFF_SHARE
from crew.models.prompt_text import clip, diff_for_prompt
from crew.models.replies import Fields
from crew.run import building, concluding
from crew.run.deciding import accept
from crew.run.options import is_plain_yes
from crew.run.state import Earlier, Run

MAX_WORDS_CHARS = 4_000


class Answer(Fields):
    accepts: bool = False
    asks_for_more: bool = False


def take_up(run: Run, earlier: Earlier) -> Iterator[Event]:
    """Restore the earlier run's state. If only a decision was open, settle it without the agent."""
    past, brief = earlier.run, run.brief
    brief.earlier = _account(run, earlier)
    if not past.standing:
        brief.plan = past.plan
        brief.only_a_question = past.only_a_question
        run.relation = past.relation
    if not earlier.patch:
        return
    run.work.apply(earlier.patch)
    yield Noted(f"The work of run {past.id} is back in your files.")
    yield from run.collect_edits()
    brief.log = ""  # the baseline's, from before that work
    if past.allowances and not _wants_more_work(run, earlier):
        brief.last_words = past.last_words
        yield building.check(run)
        run.review.tree = run.work.tree  # it was reviewed before the person was asked
        building.tell_result(run, again=False)
        assert run.checked
        yield from concluding.conclude(run, agent_knew=run.checked.only_known)


def _wants_more_work(run: Run, earlier: Earlier) -> bool:
    """Read the person's message on the open decision, and grant what it accepts."""
    if not earlier.message:
        return False
    answer: Answer | None = Answer(accepts=True)
    if not is_plain_yes(earlier.message):
        values = {"question": earlier.run.needs, "answer": earlier.message}
        can_judge = not run.roles.profile("judge_answer").is_small
        answer = run.roles.fields("judge_answer", Answer, values) if can_judge else None
    if not (answer and answer.accepts):
        return True
    accept(run, earlier.run.allowances)
    return answer.asks_for_more


def _account(run: Run, earlier: Earlier) -> str:
    """Return what the agent should know of the earlier run."""
    past = earlier.run
    max_chars = run.roles.max_chars("brief") // DIFF_SHARE
    return run.roles.prompts.render(
        "earlier_run",
        diff="" if earlier.patch else diff_for_prompt(past.diff, max_chars),
        in_files=past.standing,
        words=clip(past.last_words, MAX_WORDS_CHARS),
        reason=run.assignment.clash or ("" if past.needs else past.reason),
    )
