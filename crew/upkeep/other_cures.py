"""The proposals that become no lesson: a check, and a correction to an instruction file."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from memory_store.errors import ReflexionError
from memory_store.files import read_text, write_atomic
from memory_store.notation.code_spans import code_list, code_span, code_spans
from memory_store.project import inside
from memory_store.storage.inbox import Inbox, Proposal, Sighting

if TYPE_CHECKING:  # `learn` seldom needs the settings, which are slow to import
    from crew.settings import Check


def proposal_of_check(
    command: str, evidence: Sequence[Sighting], globs: Sequence[str] = (), seconds: float = 0
) -> Proposal:
    fields = {"when": code_list(globs), "takes": f"{seconds:.0f} s" if seconds >= 1 else ""}
    rule = f"Run {code_span(command)} before work is handed back."
    return Proposal(rule, "check", tuple(evidence), fields, key=f"check {command}")


def propose(project: Path, drafts: Iterable[Proposal]) -> list[Proposal]:
    """File the drafts. A command that the settings have already is only counted."""
    inbox = Inbox(project)
    filed = inbox.propose(drafts)
    if not filed:
        return []
    from crew.settings import written_checks

    present = {check.run for check in written_checks(project)}
    settled = [one.id for one in filed if one.source == "check" and check_of(one).run in present]
    for id in settled:
        inbox.change(id, state="accepted")
    return [proposal for proposal in filed if proposal.id not in settled]


def check_of(proposal: Proposal) -> "Check":
    """The command is the rule's code, so that a person who edits the rule edits the command."""
    from crew.settings import Check

    if not (commands := code_spans(proposal.rule)):
        raise ReflexionError("A check's wording must hold its command, in backticks.")
    return Check(run=commands[0], when=code_spans(proposal.fields.get("when", "")))


def carry_out(project: Path, proposal: Proposal) -> str:
    """Make the change that a person has accepted, and say what was done."""
    from crew.settings import SETTINGS_FILE
    from crew.upkeep.settings_file import add_check
    from crew.writer.judgements import Edit

    if proposal.source == "check":
        check = check_of(proposal)
        add_check(project, check)
        return f"Added the check `{check.run}` to {SETTINGS_FILE}. To undo, take it out there."
    name, new = proposal.fields["file"], proposal.fields.get("new", "")
    path = inside(project, name)
    text = read_text(path)
    place = Edit(proposal.fields["old"], new).place_in(text)
    if not place:
        raise ReflexionError(f"{name} no longer has these words. Decline the proposal.")
    write_atomic(path, text[: place.start()] + new + text[place.end() :])
    return f"Corrected {name}."
