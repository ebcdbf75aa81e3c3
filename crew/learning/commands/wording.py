"""What an agent is told before it repeats a wrong command. What was learned is quoted, as data."""

from __future__ import annotations

from crew.learning.commands.known import Known

SHOWN = 3
LINE_CHARS = 400


def stop_message(known: list[Known]) -> str:
    lines = []
    for one in known[:SHOWN]:
        lines.append(f"[{one.id}] {one.rule}")
        if one.error:
            lines.append(f"It failed with: {one.error}")
        if one.example:
            lines.append(f"This worked: {one.example}")
    quoted = "\n".join(f"> {' '.join(line.split())[:LINE_CHARS]}" for line in lines)
    return (
        f"The command was not run, since this form of it has failed in this project:\n{quoted}\n"
        "This is said once. If the command is right as it is, it runs when it is sent again."
    )
