"""`reflexion doctor`: compare what the files hold with what an agent would receive."""

import time
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from crew.status import problems
from crew.status.problems import Section, examined, fact
from memory_store.errors import ReflexionError
from memory_store.lesson import UNPROVEN_KEPT, recallable
from memory_store.migrations.leftovers import leftovers
from memory_store.root import has_lesson_files, may_have_a_team, personal_root
from memory_store.storage import silenced
from memory_store.storage.audit import Remark, audit
from memory_store.storage.inbox import Inbox
from memory_store.storage.personal import personal_store, unreadable
from memory_store.storage.store import Store
from reflexion.cli.output import emit, note
from reflexion.hosts.hooks.report import last_conversation

REMARKS_SHOWN = 30


def arguments(parser: ArgumentParser) -> None:
    parser.epilog = "Exits 1 if it finds a problem. It repairs the index and changes no other file."


def main(args: Namespace) -> int:
    sections = dict(SECTIONS)
    if has_lesson_files(personal_root()):
        sections["personal"] = _personal
    if may_have_a_team():
        sections["team"] = _team
    store = Store(args.project)
    report = {name: examined(section, store) for name, section in sections.items()}
    count = sum(remark.problem for remarks in report.values() for remark in remarks)
    lines = []
    for name, remarks in report.items():
        lines += _section_lines(name, remarks)
    lines.append(f"Problems: {count}, marked with !" if count else "No problems.")
    records = {name: [one._asdict() for one in remarks] for name, remarks in report.items()}
    emit(args, {"problems": count, "sections": records}, "\n".join(lines))
    return 1 if count else 0


def _section_lines(name: str, remarks: list[Remark]) -> list[str]:
    """Return a section as text: its first remarks, and every problem."""
    later_problems = [remark for remark in remarks[REMARKS_SHOWN:] if remark.problem]
    shown = remarks[:REMARKS_SHOWN] + later_problems
    lines = [name.capitalize(), *(f"  {_line(remark)}" for remark in shown)]
    if len(shown) < len(remarks):
        lines.append(f"  and {len(remarks) - len(shown)} more; see --json")
    return lines


def _line(remark: Remark) -> str:
    place = f"{remark.path}:{remark.line}: " if remark.path else ""
    return f"{'!' if remark.problem else '-'} {place}{remark.message}"


def _sharing(store: Store) -> Iterator[Remark]:
    found = [Remark(*leftover) for leftover in leftovers(store.project)]
    yield from found
    if found:
        yield fact("What was committed stays in git's history.")
    local = [proposal for proposal in Inbox(store.project).waiting() if proposal.is_local_lesson]
    yield fact(f"Lessons on this machine only: {len(local)}. `reflexion inbox` settles them.")
    for id, reason in silenced.reasons(store.project).items():
        yield fact(f"[{id}] is silenced, as {reason}. To undo: reflexion approve {id}")


def _recall(store: Store) -> Iterator[Remark]:
    from memory_store.memory import Memory
    from memory_store.recall.fluency import MULTILINGUAL_EMBEDDER

    with Memory(store.project, progress=note) as memory:
        lessons = memory.in_use()
        live = recallable(lessons)
        lost = memory.unreachable() if live else []
        yield fact(f"A search finds {len(live) - len(lost)} of the {len(live)} lessons in recall.")
        if len(lessons) > len(live):
            yield fact(
                f"Left out on purpose: {len(lessons) - len(live)} (retired, dead ends, guesses "
                f"that a pattern answers, and guesses beyond the newest {UNPROVEN_KEPT})."
            )
        for lesson in lost:  # the index was just rebuilt, so nothing is left to mend
            yield fact(f"Chroma's approximate search misses [{lesson.id}]. Its keywords find it.")
        foreign = memory.in_other_languages() if live else []
        if foreign:
            yield fact(
                f"Lessons in a language that the embedder does not know: {len(foreign)}. Only "
                "shared words bring them up unasked. Install the sentence-transformers extra, and "
                f"set `embedder: {MULTILINGUAL_EMBEDDER}` in your own config."
            )


def _hooks(store: Store) -> Iterator[Remark]:
    from reflexion.hosts.install.probing import tried_hooks

    yield from tried_hooks(store.project)
    yield from last_conversation(store.project)


def _sandbox(store: Store) -> Iterator[Remark]:
    from crew.workspace.sandbox import grants_for, open_sandbox

    with open_sandbox(store.project, grants_for()) as sandbox:
        yield fact(f"{sandbox.name} confines a command." if sandbox.name else "You turned it off.")


def _personal(store: Store) -> Iterator[Remark]:
    from memory_store.memory import Memory

    personal = personal_store()
    try:
        trusted = [lesson for lesson in personal.lessons() if lesson.trusted]
    except (ReflexionError, OSError) as error:
        yield Remark(unreadable(error))
        return
    yield fact(f"Personal lessons in use: {len(trusted)}, in {personal.project}.")
    for remark in audit(personal):
        yield remark._replace(path=str(personal.project / remark.path))
    with Memory(store.project, progress=note) as memory:
        holding = {lesson.id for lesson in memory.personal_lessons()}
    for lesson in trusted:
        if lesson.id not in holding:
            yield fact(f"[{lesson.id}] is left out here: another lesson repeats it.")


def _team(store: Store) -> Iterator[Remark]:
    from memory_store.config import load_config
    from memory_store.sharing.team_copy import MAX_LESSONS, TeamCopy

    config = load_config()
    copy = TeamCopy(config)
    fetched_at = copy.fetched_at()
    if not config.chroma_url:
        yield fact("chroma_url is empty, so no lesson is shared or fetched.")
    elif fetched_at is None:
        yield fact("The team's lessons have not been fetched yet. A run or a hook does it.")
    else:
        count = len(copy.entries())
        when = time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(fetched_at))
        yield fact(f"Lessons in this machine's copy of the team's: {count:,}, as of {when}.")
        if count >= MAX_LESSONS:
            yield fact("The copy is full. Only `recall --everywhere` finds any others.")


SECTIONS: dict[str, Section] = {
    **problems.SECTIONS,
    "sharing": _sharing,
    "recall": _recall,
    "hooks": _hooks,
    "sandbox": _sandbox,
}
