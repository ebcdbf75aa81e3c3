"""`reflexion status`: what the product has done for you, and at what cost, on one screen."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import Any

from reflexion.cli.output import emit

ROWS_SHOWN = 5
PROPOSALS_SHOWN = 2
TEXT_CHARS = 64
_CATCHERS = {
    "check": "by a check",
    "guard": "by a guard",
    "wrong_command": "as a wrong command",
    "reviewer": "by the reviewer",
}
_TASKS = {"undecided": "waiting for a decision", "answered": "only answered"}
Figures = dict[str, Any]


def arguments(parser: ArgumentParser) -> None:
    parser.epilog = "It exits 0 whatever it finds. `reflexion ui` has a chart."


def main(args: Namespace) -> int:
    from crew.status.figures import figures
    from crew.status.logs import Logs
    from memory_store.storage.store import Store

    status = figures(Store(args.project), Logs(args.project))
    has_logs = bool(status["since"])
    parts = [_heading, *([_caught, _added] if has_logs else []), _repeats, _inbox, _problems]
    sections = ["\n".join(part(status)) for part in parts]
    emit(args, status, "\n\n".join(filter(None, sections)))
    return 0


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def _heading(status: Figures) -> Iterator[str]:
    logs = [_counted(status[f"{noun}s"], noun) for noun in ("conversation", "run")]
    source = f" From {' and '.join(logs)} since {status['since'][:10]}." if status["since"] else ""
    yield f"{_counted(status['lessons'], 'lesson')} in use.{source}"
    if status["note"]:
        yield status["note"]
    if tasks := [f"{n} {_TASKS.get(name, name)}" for name, n in status["tasks"].items() if n]:
        yield f"The crew's tasks: {', '.join(tasks)}."


def _caught(status: Figures) -> Iterator[str]:
    yield f"Caught before you saw it: {sum(status['caught'].values()):,}"
    for name, label in _CATCHERS.items():
        count, left = status["caught"][name], status["not_fixed"][name]
        if count:
            yield f"  {count:5,} {label}" + (f" ({left:,} not fixed)" if left else "")


def _added(status: Figures) -> Iterator[str]:
    for place, added in status["added"].items():
        if status[place]:
            turns, tokens = _counted(added["turns"], "turn"), _counted(added["tokens"], "token")
            yield f"Added to {place}: {turns}, about {tokens}, {added['seconds']:,.0f} s"


def _repeats(status: Figures) -> Iterator[str]:
    rows = status["repeats"]
    if not rows:
        yield from ["Repeated: nothing so far"] if status["since"] else []
        return
    yield "Repeated, before its lesson and since"
    yield " before     since"
    for row in rows[:ROWS_SHOWN]:
        since = "too early" if row["too_early"] else row["since"]
        counts = f"{row['before']:5,} {'no lesson' if since is None else since:>9}"
        who = "you said" if row["by"] == "person" else "failed"
        id = row["lesson"] or row["proposal"]
        yield f"  {counts}  {who:8}  {_short(row['text'])}" + (f" [{id}]" if id else "")
    yield from _more(rows, ROWS_SHOWN, "--json")


def _inbox(status: Figures) -> Iterator[str]:
    yield f"Waiting in `reflexion inbox`: {status['inbox'] or 'nothing'}"
    for proposal in status["waiting"][:PROPOSALS_SHOWN]:
        yield f"  {_short(proposal['rule'])} [{proposal['id']}]"


def _problems(status: Figures) -> Iterator[str]:
    problems = status["problems"]
    yield f"Problems: {len(problems) or 'none'}"
    for one in problems[:ROWS_SHOWN]:
        place = f"{one['path']}:{one['line']}: " if one["path"] else ""
        yield f"  {place}{one['message']}"
    yield from _more(problems, ROWS_SHOWN, "`reflexion doctor`")


def _short(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= TEXT_CHARS else f"{line[: TEXT_CHARS - 1]}…"


def _more(rows: list[object], shown: int, where: str) -> Iterator[str]:
    if len(rows) > shown:
        yield f"  and {len(rows) - shown:,} more; see {where}"
