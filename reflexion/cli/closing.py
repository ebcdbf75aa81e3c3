"""The summary that the person reads at the end of a run."""

import shlex
from collections.abc import Iterator

from crew.events import Finished
from crew.models.prompt_text import first_few
from reflexion.cli.findings import found_at

CENT = 0.01


def closing_summary(end: Finished) -> str:
    lines = [""]
    if end.message and end.message != end.needs:
        lines += [end.message, ""]
    lines += _green(end) if end.status == "green" else _not_solved(end)
    if end.changed_tests:
        lines.append(f"Changed tests: {first_few(end.changed_tests)}")
    if end.known_failures:
        lines.append(f"Failing before the work, and still: {first_few(end.known_failures)}")
    if end.findings:
        lines.append("The review still finds:")
        lines += [f"  {found_at(finding)}" for finding in end.findings]
    lines.append(
        f"Builds: {end.builds}. Reflections: {end.reflections}. Lessons: {len(end.recalled)} "
        f"recalled, {len(end.learned)} learned, {len(end.promoted)} promoted."
    )
    lines += [
        _spending(end),
        f"Sandbox: {end.sandbox or 'none'}.",
        *end.warnings,
        *_next_steps(end),
    ]
    return "\n".join(lines)


def _green(end: Finished) -> Iterator[str]:
    yield "Green." if end.changes else "Answered. No file was changed."
    if end.reason:
        yield f"The work is kept, but its lessons or docs are incomplete: {end.reason}"
    if end.changes:
        yield end.changes


def _not_solved(end: Finished) -> Iterator[str]:
    yield f"Not solved. {end.reason}"
    if end.needs:
        yield end.needs
        if end.changes:
            yield end.changes
        return
    for number, attempt in enumerate(end.attempts, 1):
        otherwise = "stopped by a guard" if attempt["guards"] else "gave nothing to keep"
        outcome = "passed" if attempt["ok"] else next(iter(attempt["errors"]), otherwise)
        yield f"  Attempt {number}: {outcome}"
        if attempt["heuristic"]:
            yield f"    Diagnosis: {attempt['heuristic']}"


def _spending(end: Finished) -> str:
    tokens = f"Tokens: {end.tokens:,}"
    if end.input_tokens:
        tokens += (
            f" ({end.input_tokens:,} input, of which {end.cached_tokens:,} cached; "
            f"{end.output_tokens:,} output)"
        )
    return f"{tokens}. {price(end.cost)}"


def price(cost: float | None) -> str:
    if cost is None:
        return "Cost: unknown, as the model has no listed price."
    return f"Cost: under ${CENT}." if 0 < cost < CENT else f"Cost: ${cost:.2f}."


def _next_steps(end: Finished) -> Iterator[str]:
    if end.status == "green":
        if end.changes:
            yield "Nothing was committed. `reflexion undo` reverses this run."
        return
    if end.restored:
        yield "The agent's changes are out of your files, and the lessons are kept."
    if end.patch:
        yield f"Its work is saved: {shlex.quote(end.patch)}"
    if end.needs:
        yield 'To answer: reflexion continue "yes", or say what to do instead.'
    else:
        yield "To go on from here: reflexion continue"
