"""The inbox at a terminal: shows each proposal, and asks what to do with it."""

from contextlib import suppress
from textwrap import indent

from crew.upkeep import proposals
from memory_store.errors import ReflexionError
from memory_store.storage.inbox import Inbox, Proposal
from memory_store.storage.store import Store
from reflexion.cli.output import note, printable

MAX_SIGHTINGS_SHOWN = 3
ORIGINS = {
    "command": "A wrong command",
    "heard": "Heard by an agent, and in use on this machine",
    "note": "An agent's own note",
    "worktree": "A trusted lesson of another worktree, in use on this machine",
    "conversation": "From a conversation",
    "review": "From a review",
    "import": "From an imported file",
    "check": "A check, for the project's settings",
    "correction": "A correction to an instruction file",
}
CHOICES = ("accept", "personal", "edit", "decline", "skip", "quit")


def described(proposal: Proposal) -> str:
    """Return the proposal with its evidence, as lines of text."""
    seen = len(proposal.evidence)
    times = f"{proposal.count} times" if proposal.count > 1 else "once"
    lines = [f"[{proposal.id}] {proposal.rule}", f"  {ORIGINS[proposal.source]}, seen {times}"]
    for label, text in proposal.fields.items():
        if label not in ("evidence", "passage"):  # the sightings hold those
            lines.append(f"  {label.capitalize()}: {text}")
    if proposal.personal:
        lines.append(
            "  It is about you: accepting keeps it for all your projects, outside this one."
        )
    if proposal.replaces:
        lines.append(f"  Replaces: {', '.join(f'[{id}]' for id in proposal.replaces)}")
    for sighting in proposal.evidence[:MAX_SIGHTINGS_SHOWN]:
        lines += [f"  {sighting.where}", indent(sighting.quote.strip(), "    | ")]
    if seen > MAX_SIGHTINGS_SHOWN:
        lines.append(f"  and {seen - MAX_SIGHTINGS_SHOWN} more, which `reflexion ui` shows")
    return "\n".join(lines)


def go_through(store: Store, waiting: list[Proposal]) -> None:
    """Ask about each proposal until the person quits. Each verdict is saved at once."""
    inbox = Inbox(store.project)
    for number, listed in enumerate(waiting, start=1):
        proposal = inbox.get(listed.id)
        if proposal.state != "open":  # settled meanwhile, perhaps on the page
            continue
        _show(f"\n{number} of {len(waiting)}\n{described(proposal)}")
        try:
            _settle(store, proposal)
        except EOFError:
            break
    left = len(inbox.waiting())
    _show(f"\nStill waiting: {left}." if left else "\nThe inbox is empty.")


def _settle(store: Store, proposal: Proposal) -> None:
    """Ask until the proposal is settled or skipped. Quitting raises EOFError, as Ctrl-D does."""
    while (choice := _choose(proposal)) != "skip":
        if choice == "quit":
            raise EOFError
        try:
            if choice != "edit":
                _show(_carry_out(store, proposal, choice))
                return
            proposal = _edited(store, proposal)
            _show(f"[{proposal.id}] {proposal.rule}")
        except ReflexionError as error:
            note(str(error))


def _carry_out(store: Store, proposal: Proposal, choice: str) -> str:
    if choice == "decline":
        return proposals.decline(store, proposal.id).text
    return proposals.accept(store, proposal.id, personal=choice == "personal", progress=note).text


def _choose(proposal: Proposal) -> str:
    """Return one of the choices. Its first letter is enough, and Enter alone skips."""
    offered = [name for name in CHOICES if name != "personal" or proposal.may_be_personal]
    question = ", ".join(f"[{name[0]}]{name[1:]}" for name in offered)
    while True:
        typed = input(f"{question}? ").strip().lower() or "skip"
        for name in offered:
            if name.startswith(typed):
                return name
        _show("Type one of the letters in brackets.")
        if "personal" in offered:
            _show(
                "`personal` accepts it for all your projects, and keeps it out of this one's files."
            )


def _edited(store: Store, proposal: Proposal) -> Proposal:
    hint = "Enter keeps it"
    with suppress(ImportError):  # not every Python has it
        import readline

        readline.add_history(proposal.rule)
        hint += ", Up recalls it"
    typed = input(f"New wording ({hint}): ").strip()
    return proposals.reword(store, proposal.id, typed) if typed else proposal


def _show(text: str) -> None:
    print(printable(text), flush=True)
