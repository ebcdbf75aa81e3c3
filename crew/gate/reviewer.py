"""One review: asks the model about each part of a diff, and keeps the findings that stand."""

from collections.abc import Sequence
from textwrap import shorten

from pydantic import Field, model_validator

from crew.gate.parts import Part
from crew.gate.readings import SEARCH_SHARE, Reading, Standards, readings
from crew.gate.verdict import Review, Work
from crew.models.prompt_text import both_ends, first_few
from crew.models.replies import Fields, given_fields, sentence
from crew.models.roles import Roles
from crew.quotes import stands_in
from crew.workspace.searching import search_files
from crew.workspace.snapshots import Workspace
from memory_store import Lesson, Memory
from memory_store.errors import ReflexionError, Unavailable
from memory_store.guards.checking import MAX_QUOTED_CHARS, Finding, is_excused
from memory_store.guards.diffs import Line
from memory_store.recall import scope
from memory_store.redact import redact

TASK = "review"
REASON_CHARS = 300
SEARCH_ROUNDS = 2
MAX_SEARCHES = 6  # in one round
MAX_RESULT_CHARS = 4_000  # of one search, and of the request
CONTEXT_LINES = 2
MAX_REPLY_TOKENS = 4_000


class Search(Fields):
    pattern: str = ""
    glob: str = ""


class Violation(Fields):
    reason: str = sentence("", REASON_CHARS)
    id: str = ""
    rule: str = ""
    path: str = ""
    quote: str = ""
    elsewhere: bool = False

    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, reply: object) -> object:
        return given_fields(reply)  # a quote keeps its lines


class Verdict(Fields):
    searches: list[Search] = Field([], json_schema_extra={"maxItems": MAX_SEARCHES})
    findings: list[Violation]  # with no default, so that an empty reply is not a clean result


def can_review(roles: Roles) -> bool:
    return not roles.profile(TASK).is_small


def review(
    roles: Roles, memory: Memory, workspace: Workspace, standards: Standards, work: Work
) -> Review:
    """Have the reviewer read the work. Raises `Unavailable` if a part gets no usable reply."""
    to_read, notes = readings(memory, standards, work.changes, roles.max_chars(TASK))
    result = Review(notes=notes, parts=len(to_read))
    for reading in to_read:
        result.rules.update([rule.id for rule in reading.standards.rules])
        result.rules.update(reading.standards.instructions)
        for claim in _ask(roles, workspace, reading, work):
            _keep_if_true(claim, reading, result)
    result.findings = result.findings[: standards.most or None]
    result.findings.sort(key=lambda finding: (finding.path, finding.line))
    return result


def _ask(roles: Roles, workspace: Workspace, reading: Reading, work: Work) -> list[Violation]:
    """Searches are fields of the reply and no tools, so that a host's login can review too."""
    share = roles.max_chars(TASK) // SEARCH_SHARE // (SEARCH_ROUNDS * MAX_SEARCHES + 1)
    room = min(share, MAX_RESULT_CHARS)
    others = [one.path for one in work.changes if one.path not in reading.part.files]
    request = both_ends(redact(work.request), room)
    values = reading.values | {"request": request, "others": first_few(others)}
    results: list[str] = []
    for rounds_left in range(SEARCH_ROUNDS, -1, -1):
        values |= {"results": "\n\n".join(results), "may_search": bool(rounds_left)}
        verdict = roles.fields(TASK, Verdict, values, max_tokens=MAX_REPLY_TOKENS)
        if not verdict:
            raise Unavailable(
                f"{roles.model(TASK).name} gave no usable review of "
                f"{first_few(reading.part.files)}. Try again, or choose another model."
            )
        if not (verdict.searches and rounds_left):
            break
        results += [_search(workspace, one, room) for one in verdict.searches[:MAX_SEARCHES]]
    assert verdict
    return verdict.findings


def _search(workspace: Workspace, search: Search, room: int) -> str:
    glob = search.glob or "**"
    try:
        found = search_files(workspace, search.pattern, glob, CONTEXT_LINES, room)
    except ReflexionError as error:
        found = str(error)
    return f"Search for {search.pattern} in {glob}:\n{found}"


def _keep_if_true(claim: Violation, reading: Reading, result: Review) -> None:
    rule = _rule_named(claim, reading.standards)
    line = quoted_line(reading.part, claim.quote, claim.path)
    if not rule:
        result.notes.append("Dropped a finding that names none of the rules.")
    elif not line:
        result.notes.append(f"Dropped a finding on [{rule.id}] that quotes no changed line.")
    elif rule.globs and not scope.has_a_rule([rule], line.path):
        result.notes.append(f"Dropped a finding on [{rule.id}], which does not cover {line.path}.")
    elif not is_excused(line, rule):
        text = line.text.strip()[:MAX_QUOTED_CHARS]
        finding = Finding(rule.id, line.path, max(line.number, 1), rule.rule, text)
        if finding not in result.reasons:
            result.findings.append(finding)
            result.reasons[finding] = shorten(claim.reason, REASON_CHARS, placeholder="…")
            result.elsewhere.update([finding] if claim.elsewhere else [])


def _rule_named(claim: Violation, standards: Standards) -> Lesson | None:
    """Return the lesson, or the words of an instruction file as one."""
    id = claim.id.strip("[] ").lower()
    for name, text in standards.instructions.items():
        if id == name.lower() and stands_in(claim.rule, text):
            return Lesson(name, "pattern", "", {"heuristic": " ".join(claim.rule.split())})
    return next((rule for rule in standards.rules if rule.id == id), None)


def quoted_line(part: Part, quote: str, path: str) -> Line | None:
    """Return the changed line that holds the quote, or the first of its lines that was changed."""
    changed = [*part.lines("+"), *part.lines("-")]
    for row in quote.splitlines():
        if holding := _holding(changed, row) or _holding(changed, row.lstrip(" +-")):
            return min(holding, key=lambda line: line.path != path)
    return None


def _holding(lines: Sequence[Line], text: str) -> list[Line]:
    whole = [line for line in lines if text.strip() and line.text.strip() == text.strip()]
    return whole or [line for line in lines if stands_in(text, line.text)]
