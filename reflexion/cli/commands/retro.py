"""`reflexion retro`: review the reflections since the last retro."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from memory_store.errors import ReflexionError
from reflexion.cli.options import model_options, open_roles
from reflexion.cli.output import emit, note

if TYPE_CHECKING:
    from crew.upkeep.retro import Proposal
    from memory_store import Lesson, Memory

CAUSE_CHARS_SHOWN = 160


def arguments(parser: ArgumentParser) -> None:
    modes = parser.add_mutually_exclusive_group()
    modes.add_argument(
        "--apply",
        nargs="*",
        type=int,
        metavar="N",
        help="carry out the proposals that the last retro showed: these, or all",
    )
    modes.add_argument("--all", action="store_true", help="also review what earlier retros saw")
    model_options(parser)


def main(args: Namespace) -> int:
    from memory_store import Memory

    with Memory(args.project, progress=note) as memory:
        return _review(args, memory) if args.apply is None else _apply(args, memory)


def _review(args: Namespace, memory: "Memory") -> int:
    from crew.upkeep import retro

    state = retro.Retro() if args.all else retro.load(args.project)
    with open_roles(args) as roles:
        groups = retro.review(state, memory, roles)
    if memory.lessons():
        retro.save(args.project, state)
    lines = ["Reflections, by cause:" if groups else "No reflections since the last retro."]
    lines += [_group_line(group) for group in groups]
    for number, proposal in enumerate(state.proposals, 1):
        lines += ["", f"{number}. {_action(proposal)}: {proposal.rule}", f"   {proposal.why}"]
    how = "\nNothing was changed. `reflexion retro --apply` takes all; `--apply 1` takes the first."
    lines.append(how if state.proposals else "Nothing to propose.")
    document = {
        "groups": [[lesson.id for lesson in group] for group in groups],
        "proposals": [proposal.model_dump() for proposal in state.proposals],
    }
    emit(args, document, "\n".join(lines))
    return 0


def _group_line(group: list["Lesson"]) -> str:
    latest = group[-1]
    cause, _, _ = (latest.failure or latest.title).partition("\n")
    ids = " ".join(f"[{lesson.id}]" for lesson in group)
    return f"  {cause[:CAUSE_CHARS_SHOWN]}  {ids}"


def _action(proposal: "Proposal") -> str:
    if proposal.action == "lesson":
        return "Add"
    verb = "Make binding" if proposal.action == "graduate" else "Retire"
    return f"{verb} [{proposal.lessons[0]}]"


def _apply(args: Namespace, memory: "Memory") -> int:
    from crew.upkeep import retro
    from crew.writer.promote import refresh_docs

    state = retro.load(args.project)
    numbered = enumerate(state.proposals, 1)
    waiting = {number: proposal for number, proposal in numbered if not proposal.applied}
    if unknown := set(args.apply) - waiting.keys():
        raise ReflexionError(f"No open proposal is number {min(unknown)}. Run `reflexion retro`.")
    lines = []
    status = 0
    for number in dict.fromkeys(args.apply or waiting):
        try:
            lesson = retro.apply(waiting[number], memory)
        except ReflexionError as error:
            note(f"reflexion: proposal {number}: {error}")
            status = ReflexionError.exit_status
        else:
            retro.save(args.project, state)
            lines.append(f"[{lesson.id}] is now {lesson.status_word}: {lesson.rule}")
    docs = refresh_docs(memory.store) if lines else []
    if not waiting:
        lines.append("No proposal is open. `reflexion retro` makes them.")
    document = {"proposals": [proposal.model_dump() for proposal in state.proposals], "docs": docs}
    emit(args, document, "\n".join(lines + docs))
    return status
