"""Proposals for a project's inbox."""

from memory_store.storage.inbox import Inbox, Proposal, Sighting

MONEY = "Keep money in cents."


def propose(project, rule=MONEY, *quotes, source="conversation", **fields):
    evidence = [Sighting("Codex, 2026-12-25", quote) for quote in quotes or ["as I said before"]]
    [proposal] = Inbox(project).propose([Proposal(rule, source, tuple(evidence), fields)])
    return proposal


def propose_command(project):
    error = 'npm error Missing script: "test"'
    return propose(
        project,
        "Run `npm run unit` in place of `npm test`.",
        f"$ npm test\n{error}\n$ npm run unit",
        source="command",
        fails="`npm test`",
        works="`npm run unit`",
        evidence=error,
    )
