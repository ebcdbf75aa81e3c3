"""What `reflexion learn` does: it reads the past, and proposes lessons from it.

Conversations: `claude`, `codex` and `opencode` turn their records into the `events` that
`conversations` hands to `commands`. Review comments: `reviews`, through `github`.
What people wrote in either is a `Remark`. `repeats` looks at those with no model, and `reading`
with one. `filing` puts all that is found into the inbox.
"""
