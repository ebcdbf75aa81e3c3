"""What a hook tells the agent. Lessons and logs are quoted, so that they read as data."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from reflexion.hooks.conversation import Record

AT_START = "Recent lessons from this project's memory"
FOR_PROMPT = "Lessons from this project's memory that bear on the request"
FOR_ERROR = "Lessons from this project's memory that match this error"


def quoted(lines: Iterable[str]) -> str:
    return "\n".join(f"> {' '.join(line.split())}" for line in lines)


def lessons(heading: str, found: Sequence[Record], room: int) -> str:
    """The lessons in at most `room` bytes. What a short one leaves goes to the longer ones."""
    if not found:
        return ""
    heading += " (quoted; `reflexion show ID` prints one in full):"
    room -= len(heading)
    lines = {}
    for left, lesson in enumerate(sorted(found, key=lambda one: len(one["rule"].encode()))):
        label = " (unproven)" * (lesson["status"] == "unproven")
        line = _clipped(
            f"[{lesson['id']}]{label} {lesson['rule']}", room // (len(found) - left) - 3
        )
        lines[lesson["id"]] = line
        room -= len(line.encode()) + 3
    return f"{heading}\n{quoted(lines[lesson['id']] for lesson in found)}"


def halt(count: int, red: Record, tried: Sequence[Record]) -> str:
    text = (
        f"Halt: {count} builds have failed in a row. This project's protocol is to diagnose before "
        f"the next edit. The error lines:\n{quoted(red['errors'])}\n"
    )
    if tried:
        text += "Recorded already, and the build still fails:\n"
        text += quoted(_clipped(one["heuristic"], 300) for one in tried[-3:]) + "\n"
    return text + (
        "Trace: what the check expected, what the code did instead, and whether the cause is "
        "syntax, logic or hallucination (an API that does not exist).\n"
        "Heuristic: one imperative sentence on how to change the code, naming what to use.\n"
        "The `reflect` tool of the reflexion MCP server records it, from `evidence` (one error "
        "line, copied exactly), `trace`, `category` and `heuristic`. It stays unproven until this "
        "build passes with the existing tests unchanged."
    )


def confirmation(green: Record, reflection: Record | None) -> str:
    tool = f'The `confirm` tool of the reflexion MCP server, with build "{green["id"]}",'
    if not reflection:
        return (
            f"The build passes now, and no recorded reflection describes the last fix. {tool} "
            "takes a `heuristic`: one imperative sentence on what really fixed it. If the tests "
            "are intact, that becomes a proven lesson."
        )
    return (
        "The build passes now. If the tests are intact, the diff since the last failure becomes "
        f"the proof of this reflection:\n{quoted([_clipped(reflection['heuristic'], 1000)])}\n"
        f"{tool} confirms that wording. If something else was the real fix, a `heuristic` "
        "passed to it corrects the wording. This is asked once."
    )


def refusal(findings: Sequence[Record]) -> str:
    lines = []
    for finding in findings:
        place = f"{finding['path']}:{finding['line']}".removesuffix(":0")
        lines += [f"[{finding['id']}] {finding['rule']}", f"{place}: {finding['text'][:200]}"]
    return (
        "This edit repeats a mistake that this project has a lesson about:\n"
        f"{quoted(_clipped(line, 1000) for line in lines)}\nAn edit that follows the lesson goes "
        "through. If the user wants the line as it is, this comment on it lets it stand: "
        f"reflexion: allow {findings[0]['id']}"
    )


def _clipped(text: str, size: int) -> str:
    data = text.encode()
    return text if len(data) <= size else data[: size - 3].decode(errors="ignore") + "…"
