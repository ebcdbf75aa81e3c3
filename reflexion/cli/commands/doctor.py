"""`reflexion doctor`: compare what the files hold with what an agent would receive."""

import time
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from memory_store.errors import ReflexionError
from memory_store.lesson import UNPROVEN_KEPT, open_conflicts, recallable
from memory_store.root import has_lesson_files, is_private, may_have_a_team, personal_root
from memory_store.storage import presence, proofs, silenced
from memory_store.storage.audit import Remark, audit
from memory_store.storage.personal import personal_store, unreadable
from memory_store.storage.store import Store
from reflexion.cli.output import emit, note
from reflexion.hosts.hooks.report import last_conversation

REMARKS_SHOWN = 30


def arguments(parser: ArgumentParser) -> None:
    parser.epilog = "Exits 1 if it finds a problem. It repairs the index and changes no other file."


def main(args: Namespace) -> int:
    examined = dict(SECTIONS)
    if has_lesson_files(personal_root()):
        examined["personal"] = _personal
    if may_have_a_team():
        examined["team"] = _team
    report = {name: _examined(section, args.project) for name, section in examined.items()}
    problems = sum(remark.problem for remarks in report.values() for remark in remarks)
    lines = []
    for name, remarks in report.items():
        lines += _section_lines(name, remarks)
    lines.append(f"Problems: {problems}, marked with !" if problems else "No problems.")
    sections = {name: [one._asdict() for one in remarks] for name, remarks in report.items()}
    emit(args, {"problems": problems, "sections": sections}, "\n".join(lines))
    return 1 if problems else 0


def _examined(section: Callable[[Path], Iterable[Remark]], project: Path) -> list[Remark]:
    """Return a section's remarks. An error becomes one of them, so the other sections still run."""
    remarks: list[Remark] = []
    try:
        remarks.extend(section(project))
    except (ReflexionError, OSError) as error:
        remarks.append(Remark(str(error)))
    return remarks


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


def _fact(message: str) -> Remark:
    return Remark(message, problem=False)


def _files(project: Path) -> Iterator[Remark]:
    from crew.learning.guards import stops_ordinary_code

    presence.require_present(project)
    if presence.are_ignored(project):
        ignored = "git ignores the lesson files, so your team does not get them."
        yield Remark(ignored, problem=not is_private(str(project)))
    store = Store(project)
    statuses = Counter(lesson.status_word for lesson in store.lessons())
    counts = "".join(f", {count} {status}" for status, count in sorted(statuses.items()))
    yield _fact(f"Lessons on file: {statuses.total()}{counts}.")
    yield from audit(store)
    for lesson in store.lessons():
        if lesson.trusted and lesson.count("proved") and stops_ordinary_code(lesson):
            yield Remark(f"The guard of [{lesson.id}] stops ordinary code. Delete or narrow it.")
        try:
            if lesson.count("proved") and not proofs.load(project, lesson.id):
                yield _fact(f"[{lesson.id}] has no proof on file, so `verify` cannot test it.")
        except ReflexionError as error:
            yield Remark(str(error))


def _sharing(project: Path) -> Iterator[Remark]:
    from memory_store.migrations.leftovers import leftovers
    from memory_store.storage.inbox import Inbox

    found = [Remark(*leftover) for leftover in leftovers(project)]
    yield from found
    if found:
        yield _fact("What was committed stays in git's history.")
    local = [proposal for proposal in Inbox(project).waiting() if proposal.is_local_lesson]
    yield _fact(f"Lessons on this machine only: {len(local)}. `reflexion inbox` settles them.")
    for id, reason in silenced.reasons(project).items():
        yield _fact(f"[{id}] is silenced, as {reason}. To undo: reflexion approve {id}")


def _recall(project: Path) -> Iterator[Remark]:
    from memory_store.memory import Memory
    from memory_store.recall.fluency import MULTILINGUAL_EMBEDDER
    from memory_store.recall.ranking import missing_paths

    with Memory(project, progress=note) as memory:
        lessons = memory.in_use()
        live = recallable(lessons)
        lost = memory.unreachable() if live else []
        yield _fact(f"A search finds {len(live) - len(lost)} of the {len(live)} lessons in recall.")
        if len(lessons) > len(live):
            yield _fact(
                f"Left out on purpose: {len(lessons) - len(live)} (retired, dead ends, guesses "
                f"that a pattern answers, and guesses beyond the newest {UNPROVEN_KEPT})."
            )
        for lesson in lost:
            yield Remark(f"The index does not return [{lesson.id}]. Only its keywords find it.")
        foreign = memory.in_other_languages() if live else []
        if foreign:
            yield _fact(
                f"Lessons in a language that the embedder does not know: {len(foreign)}. Only "
                "shared words bring them up unasked. Install the sentence-transformers extra, and "
                f"set `embedder: {MULTILINGUAL_EMBEDDER}` in your own config."
            )
        for id, others in open_conflicts(lessons).items():
            for other in [one.id for one in others if one.id > id]:
                yield Remark(
                    f"[{id}] and [{other}] conflict. Keep one: reflexion retire ID --by ID. "
                    f"Or both: reflexion approve {id} --beside {other}"
                )
        for lesson in live:
            if gone := missing_paths(project, lesson):
                yield _fact(f"[{lesson.id}] cites files that are gone: {', '.join(gone)}")


def _docs(project: Path) -> Iterator[Remark]:
    from crew.settings import load_settings
    from crew.writer.promote import promote
    from crew.writer.targets import has_conflict, targets

    for target in targets(project, load_settings(project)):
        if has_conflict(project, target):
            yield Remark(f"{target.name} has a merge conflict in its block. Run: reflexion promote")
    outlook = promote(Store(project), dry_run=True)
    changes = outlook.messages
    yield _fact("`reflexion promote` would change:" if changes else "The blocks are up to date.")
    contradictions = [one.text for one in outlook.contradictions]
    for text in changes + outlook.notes():
        yield Remark(text, problem=text in contradictions)


def _hooks(project: Path) -> Iterator[Remark]:
    from reflexion.hosts.install.probing import tried_hooks

    yield from tried_hooks(project)
    yield from last_conversation(project)


def _sandbox(project: Path) -> Iterator[Remark]:
    from crew.workspace.sandbox import grants_for, open_sandbox

    with open_sandbox(project, grants_for()) as sandbox:
        yield _fact(f"{sandbox.name} confines a command." if sandbox.name else "You turned it off.")


def _personal(project: Path) -> Iterator[Remark]:
    from memory_store.memory import Memory

    store = personal_store()
    try:
        trusted = [lesson for lesson in store.lessons() if lesson.trusted]
    except (ReflexionError, OSError) as error:
        yield Remark(unreadable(error))
        return
    yield _fact(f"Personal lessons in use: {len(trusted)}, in {store.project}.")
    for remark in audit(store):
        yield remark._replace(path=str(store.project / remark.path))
    with Memory(project, progress=note) as memory:
        holding = {lesson.id for lesson in memory.personal_lessons()}
    for lesson in trusted:
        if lesson.id not in holding:
            yield _fact(f"[{lesson.id}] is left out here: another lesson repeats it.")


def _team(project: Path) -> Iterator[Remark]:
    from memory_store.config import load_config
    from memory_store.sharing.team_copy import MAX_LESSONS, TeamCopy

    config = load_config()
    copy = TeamCopy(config)
    fetched_at = copy.fetched_at()
    if not config.chroma_url:
        yield _fact("chroma_url is empty, so no lesson is shared or fetched.")
    elif fetched_at is None:
        yield _fact("The team's lessons have not been fetched yet. A run or a hook does it.")
    else:
        count = len(copy.entries())
        when = time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(fetched_at))
        yield _fact(f"Lessons in this machine's copy of the team's: {count:,}, as of {when}.")
        if count >= MAX_LESSONS:
            yield _fact("The copy is full. Only `recall --everywhere` finds any others.")


SECTIONS: dict[str, Callable[[Path], Iterable[Remark]]] = {
    "files": _files,
    "sharing": _sharing,
    "recall": _recall,
    "docs": _docs,
    "hooks": _hooks,
    "sandbox": _sandbox,
}
