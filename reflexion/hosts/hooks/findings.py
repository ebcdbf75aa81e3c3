"""The reviewer at a stop, and what became of each finding."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

from crew.gate.verdict import Review, Verdict, Work
from crew.workspace.snapshots import Workspace
from memory_store.errors import ReflexionError
from memory_store.logs.digest import digest
from reflexion.hosts.hooks.conversation import Conversation

MIN_LINES = 20
MOST_FINDINGS = 2
REVIEW_MINUTES = 2.5
Record = dict[str, Any]


def reviewed(conversation: Conversation, workspace: Callable[[], Workspace], work: Work) -> Review:
    """Return the findings that this conversation has not had. A failure is told to the person."""
    if sum(len(change.added) + len(change.removed) for change in work.changes) < MIN_LINES:
        return Review()
    try:
        result = _review(conversation, workspace(), work)
    except ReflexionError as error:
        conversation.tell_the_person_once(f"The work was not reviewed: {error}")
        return Review()
    told = {(one["rule_id"], one["path"], one["text"]) for one in conversation.all("finding")}
    result.findings = [x for x in result.findings if (x.id, x.path, x.text) not in told]
    return result


def _review(conversation: Conversation, workspace: Workspace, work: Work) -> Review:
    from crew.gate.readings import Standards
    from crew.gate.repeated import repeated_rules
    from crew.gate.reviewer import can_review, review
    from crew.models.choose import Models
    from crew.models.roles import Roles
    from crew.settings import load_settings
    from memory_store import Memory
    from memory_store.environment import private_env

    project = workspace.project
    rules, words = repeated_rules(project)
    standards = Standards(rules, words=words, most=MOST_FINDINGS)
    settings = load_settings(project, {"max_minutes": REVIEW_MINUTES})
    with (
        private_env(),
        closing(Models(lambda _: None)) as models,
        Memory(project) as memory,
    ):
        roles = Roles(project, models, settings, lambda _: None)
        if not can_review(roles):
            raise ReflexionError("the chosen model is too small.")
        result = review(roles, memory, workspace, standards, work)
        conversation.add("reviewed", rules=len(result.rules), tokens=roles.budget.tokens)
    return result


def records(verdict: Verdict, work: Work) -> list[Record]:
    """Return the findings, with what tells later whether each was fixed."""
    return [
        {
            **finding._asdict(),
            "by": "guard" if finding in verdict.guarded else "reviewer",
            "reason": verdict.review.reasons.get(finding, ""),
            "work": _mark(work) if finding in verdict.review.elsewhere else "",
        }
        for finding in verdict.findings
    ]


def settle(conversation: Conversation, told: list[Record], work: Work) -> None:
    """Log what became of the findings that the agent was sent back with."""
    if not told:
        return
    from crew.gate.repeated import note_fate
    from crew.learning.outcomes import Outcome, record_outcome
    from memory_store.storage.store import Store

    project = Path(conversation.project)
    for finding in told:
        id, fixed = finding["id"], _is_fixed(finding, work)
        kept = {name: finding[name] for name in ("by", "path", "line", "text", "rule", "reason")}
        conversation.add("finding", rule_id=id, fixed=fixed, **kept)
        if fixed:
            record_outcome(Store(project), id, Outcome("helped", met_again=False), conversation.run)
        elif finding["by"] == "guard":
            still = f"{finding['path']} still breaks [{id}] {finding['rule']}"
            conversation.tell_the_person_once(still)
        if finding["by"] == "reviewer" and note_fate(project, id, fixed=fixed):
            conversation.tell_the_person_once(
                f"Agents mostly turn down the findings on [{id}], so stops no longer review it: "
                f'"{finding["rule"]}" To have it reviewed again: reflexion approve {id}'
            )


def _is_fixed(finding: Record, work: Work) -> bool:
    """Whether its line is gone or, where the cure lies elsewhere, the work has changed."""
    from memory_store.redact import redact

    rows = [row for one in work.changes if one.path == finding["path"] for row in one.rows]
    changed = redact("\n".join(row.text for row in rows if row.sign != " "))
    return finding["text"] not in changed or finding["work"] not in ("", _mark(work))


def _mark(work: Work) -> str:
    return digest(str(work.changes))
