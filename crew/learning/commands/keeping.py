"""Stores what wrong commands teach, and silences what does not hold on this machine."""

from collections.abc import Iterable
from pathlib import Path

from crew.learning.commands.forms import spelled
from crew.learning.commands.series import WrongCommand
from memory_store.notation.code_spans import code_span
from memory_store.storage import silenced
from memory_store.storage.inbox import Inbox, Proposal, Sighting
from memory_store.storage.store import Store

MAX_EXAMPLE_CHARS = 300
WORKS_AGAIN = "its failing form has worked here"


def proposal_of(wrong: WrongCommand, where: str) -> Proposal:
    """Return the draft for the inbox. `where` names the conversation or the run."""
    replacement = wrong.replacement
    place = f"In {code_span(replacement.form.folder)}, run"
    opening = "Run" if replacement.form.folder in ("", ".") else place
    rule = f"{opening} {code_span(replacement.works)} in place of {code_span(replacement.fails)}."
    failed, worked = _example(wrong.failed), _example(wrong.worked)
    fails = spelled(replacement.form)
    return Proposal(
        rule,
        "command",
        evidence=(Sighting(where, f"$ {failed}\n{wrong.error}\n$ {worked}"),),
        fields={"fails": fails, "works": code_span(worked), "evidence": wrong.error},
        key=f"command {fails}",
    )


def _example(command: str) -> str:
    first_line = command.strip().partition("\n")[0]
    return first_line[:MAX_EXAMPLE_CHARS]


def propose(project: Path, drafts: Iterable[Proposal]) -> list[Proposal]:
    """File the drafts that are harmless, and about a form that no lesson has yet."""
    lessons = Store(project).lessons() if drafts else []
    covered = {lesson.fields.get("fails"): lesson.id for lesson in lessons if lesson.trusted}
    for form in {draft.fields["fails"] for draft in drafts} & covered.keys():
        silenced.end(project, covered[form], for_good=False)  # it fails here again
    return Inbox(project).propose(one for one in drafts if one.fields["fails"] not in covered)


def silence(project: Path, ids: Iterable[str]) -> list[str]:
    """Stop warning, on this machine, of commands that have worked. Returns the ids concerned."""
    store, inbox = Store(project), Inbox(project)
    done = []
    for id in ids:
        proposal = inbox.find(id)
        if proposal and proposal.state == "open":
            inbox.change(id, state="outdated")
            done.append(id)
        elif store.find(id) and silenced.silence(project, id, WORKS_AGAIN):
            done.append(id)
    return done
