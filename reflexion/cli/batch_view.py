"""A batch at the terminal: a live table, or plain lines, and the summary at its end."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import timedelta
from typing import Any

from rich.console import Console, Group
from rich.live import Live
from rich.table import Column, Table
from rich.text import Text

from crew.batch.account import row, totals
from crew.batch.ledger import Ledger
from crew.batch.manager import UNCOMMITTED, Watcher
from crew.models.prompt_text import clip
from crew.run.options import RunOptions
from crew.workspace.sandbox import NoSandbox
from reflexion.cli.closing import price
from reflexion.cli.output import note, printable
from reflexion.cli.terminal import Terminal

ENDED_SHOWN = 8  # in the live table
PARKED_SHOWN = 30
WARNINGS_SHOWN = 10
MAX_CHARS = 300
_STYLES = {"green": "green", "decision": "yellow", "unsolved": "red", "working": "cyan"}
Row = dict[str, Any]


def follow_batch(start: Callable[[RunOptions, Watcher], Ledger], options: RunOptions) -> Ledger:
    with Live(console=Console(stderr=True), auto_refresh=False, transient=True) as live:
        view = _View(live)
        try:
            return start(options, view)
        except NoSandbox as error:
            live.stop()
            Terminal().agree_to_no_sandbox(error)
            live.start()
        return start(replace(options, sandbox=False), view)


class _View:
    def __init__(self, live: Live) -> None:
        self._live = live
        self._notes_told = 0
        self._ended_told: int | None = None

    def __call__(self, ledger: Ledger) -> None:
        if self._ended_told is None:
            note(f"Tasks: {len(ledger.tasks)}, {ledger.jobs} at a time, on {ledger.plan.branch}.")
        for text in ledger.notes[self._notes_told :]:
            note(text)
        if self._live.console.is_terminal:
            self._live.update(_table(ledger), refresh=True)
        else:
            for task in ledger.ended[self._ended_told :]:
                ended = row(ledger, task)
                note(f"{_name(ended)}: {_state(ended)}. {_progress(totals(ledger))}")
        self._notes_told, self._ended_told = len(ledger.notes), len(ledger.ended)


def _table(ledger: Ledger) -> Group:
    task_column = Column("Task", no_wrap=True, ratio=1)
    table = Table("#", task_column, "State", "Builds", box=None, expand=True)
    for task in [*ledger.ended[-ENDED_SHOWN:], *ledger.having("working")]:
        one = row(ledger, task)
        builds = [("✓", "green") if passed else ("✗", "red") for passed in one["builds"]]
        state = Text(_state(one), _STYLES.get(one["status"], ""))
        table.add_row(str(one["number"]), Text(_about(one)), state, Text.assemble(*builds))
    return Group(table, Text(_progress(totals(ledger)), "bold"))


def _progress(batch: Row) -> str:
    counts, seconds = batch["counts"], batch["seconds_left"]
    total = sum(counts.values())
    done = total - counts["waiting"] - counts["working"]
    left = f", about {timedelta(seconds=seconds)} left" if seconds else ""
    spent = f"{batch['tokens']:,} tokens." if batch["cost"] is None else price(batch["cost"])
    return f"{done} of {total} done{left}. {spent}"


def _about(task: Row) -> str:
    return printable(clip(" ".join((task["file"] or task["task"]).split()), MAX_CHARS))


def _name(task: Row) -> str:
    return f"Task {task['number']} ({_about(task)})"


def _state(task: Row) -> str:
    if task["status"] == "green":
        return f"landed as {task['commit'][:8]}" if task["commit"] else "nothing to change"
    return "needs your decision" if task["status"] == "decision" else str(task["status"])


def batch_summary(batch: Row) -> str:
    tasks, first = batch["tasks"], batch["first_build"]
    landed = sum(bool(task["commit"]) for task in tasks)
    lines = ["", *filter(None, [batch["stopped"]])]
    lines.append(f"Landed on {batch['branch']}: {landed} of {len(tasks)} tasks.")
    if unchanged := batch["counts"]["green"] - landed:
        lines.append(f"With nothing to change: {unchanged}.")
    lines += _parked(tasks)
    lines += [f"Learned [{one['id']}]: {one['rule']}" for one in batch["learned"]]
    lines += batch["docs"]
    warnings = Counter(text for task in tasks for text in set(task["warnings"]))
    lines += [f"In {n} of the tasks: {text}" for text, n in warnings.most_common(WARNINGS_SHOWN)]
    if first["of"]:
        rate = first["passed"] / first["of"]
        lines.append(f"First build passed: {first['passed']} of {first['of']} ({rate:.0%}).")
    lines.append(f"Tokens: {batch['tokens']:,}. {price(batch['cost'])}")
    return "\n".join([*lines, *_next_steps(batch, landed)])


def _parked(tasks: list[Row]) -> Iterator[str]:
    parked = [task for task in tasks if task["status"] in ("decision", "unsolved")]
    for task in parked[:PARKED_SHOWN]:
        yield f"{_name(task)}: {_state(task)}."
        error = [line for line in task["errors"][:1] if line not in task["reason"]]
        yield f"  {clip(' '.join([task['reason'], *error]), 2 * MAX_CHARS)}"
    if len(parked) > PARKED_SHOWN:
        yield f"`reflexion ui` shows the other {len(parked) - PARKED_SHOWN} that wait for you."


def _next_steps(batch: Row, landed: int) -> Iterator[str]:
    counts = batch["counts"]
    if landed:
        yield f"Your files are unchanged. To take the work: git merge {batch['branch']}"
        yield from [UNCOMMITTED] if UNCOMMITTED in batch["notes"] else []
    if counts["decision"]:
        yield 'To answer: reflexion continue --task N "yes", or say what to do instead.'
    if counts["waiting"]:
        yield f"To go on with the {counts['waiting']} left: reflexion continue"
    elif counts["unsolved"]:
        yield "To try the unsolved again: reflexion continue"
        yield "Another check, or a commit of yours since, takes a new batch."
