"""What a hook tells the agent. Lessons and logs are quoted, so that they read as data."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from reflexion.hosts.hooks.conversation import Record

AT_START = "Standing rules from this project's memory"
FOR_PROMPT = "Lessons from this project's memory that bear on the request"
FOR_ERROR = "Lessons from this project's memory that match this error"
GIVEN_ABOVE = "You were given it earlier."
UNCONFIRMED = "An unconfirmed one holds only as far as the user's own sentence says the same"
_MAY_DECLINE = (
    "If the fix will not matter in another task, only satisfies the check or weakens safety, the "
    '`heuristic` "none" keeps no lesson.'
)

QUOTING_BYTES = len("> \n")
TRIED_SHOWN = 3
TRIED_BYTES = 300
RULE_BYTES = 1_000
CODE_CHARS = 200
RULES_BYTES = 7_900  # a backstop for long rules: the service has chosen those that fit
FILE_RULES_BYTES = 3_900
NAMES_BYTES = 500


def quoted(lines: Iterable[str]) -> str:
    return "\n".join(f"> {' '.join(line.split())}" for line in lines)


def lessons(heading: str, found: Sequence[Record], max_bytes: int) -> str:
    """Return the lessons in at most `max_bytes`. What a short one leaves goes to longer ones."""
    if not found:
        return ""
    if any(map(is_from_elsewhere, found)):
        heading += ", and from beyond it where marked. The project's own win a conflict"
    if any("said" in lesson for lesson in found):
        heading += f". {UNCONFIRMED}"
    heading += " (quoted; `reflexion show ID` prints one in full):"
    bytes_left = max_bytes - len(heading)
    lines: dict[str, str] = {}
    for lesson in sorted(found, key=lambda one: len(labelled(one).encode())):
        share = bytes_left // (len(found) - len(lines))
        line = _clipped(labelled(lesson), share - QUOTING_BYTES)
        lines[lesson["id"]] = line
        bytes_left -= len(line.encode()) + QUOTING_BYTES
    return f"{heading}\n{quoted(lines[lesson['id']] for lesson in found)}"


def standing_rules(found: Sequence[Record], left_out: int) -> str:
    return _rules(AT_START, found, left_out, RULES_BYTES)


def rules_for_files(files: Sequence[str], found: Sequence[Record], left_out: int) -> str:
    heading = f"Rules from this project's memory that hold for some of these files: {_names(files)}"
    if len(files) == 1:
        heading = f"Rules from this project's memory that hold for {_names(files)}"
    return _rules(heading, found, left_out, FILE_RULES_BYTES)


def red_gate(checks: Sequence[str], findings: Sequence[Record], found: Sequence[Record]) -> str:
    """Return what sends the agent back. Its shape keeps it from passing for a person's words."""
    lines = [line for check in checks for line in check.splitlines()]
    for finding in findings:
        place = f"{finding['path']}:{finding['line']}: {finding['text'][:CODE_CHARS]}"
        lines += [place, f"That breaks [{finding['id']}] {finding['rule']} {finding['reason']}"]
    lines += [f"A lesson on this error: {labelled(lesson)}" for lesson in found]
    return (
        "Before you finish: this project's checks and rules found the following in your changes. "
        "Fix it, unless the user asked for it or the finding is wrong. Then give your whole answer "
        "again, in the form that the user wanted, since only your last message is passed on. This "
        "is said once (quoted; `reflexion show ID` prints one in full):\n"
        + _clipped(quoted(_clipped(line, RULE_BYTES) for line in lines), RULES_BYTES)
    )


def _rules(heading: str, found: Sequence[Record], left_out: int, max_bytes: int) -> str:
    text = lessons(heading, found, max_bytes)
    if text and left_out:
        text += (
            f"\n> ({left_out:,} more did not fit. The `recall` tool finds them by subject, "
            "and `reflexion list` prints all.)"
        )
    return text


def _names(files: Sequence[str]) -> str:
    """Return the first of the files on one line, and how many more there are."""
    shown: list[str] = []
    bytes_left = NAMES_BYTES
    for file in files:
        name = f"`{_clipped(' '.join(file.split()), NAMES_BYTES // 2)}`"
        bytes_left -= len(f"{name}, ".encode())
        if bytes_left < 0:
            return f"{', '.join(shown)} and {len(files) - len(shown):,} more files"
        shown.append(name)
    return ", ".join(shown)


def is_from_elsewhere(lesson: Record) -> bool:
    return lesson.get("origin", "") not in ("", "local")


def labelled(lesson: Record) -> str:
    labels = [lesson["origin"]] if lesson.get("origin") else []
    if lesson["status"] in ("unproven", "unconfirmed"):
        labels.append(lesson["status"])
    label = f" ({', '.join(labels)})" if labels else ""
    said = f' The user said: "{lesson["said"]}"' if "said" in lesson else ""
    return f"[{lesson['id']}]{label} {lesson['rule']}{said}"


def halt(count: int, red: Record, tried: Sequence[Record]) -> str:
    text = (
        f"Halt: {count} builds have failed in a row. This project's protocol is to diagnose before "
        f"the next edit. The error lines:\n{quoted(red['errors'])}\n"
    )
    if tried:
        text += "Recorded already, and the build still fails:\n"
        text += (
            quoted(_clipped(one["heuristic"], TRIED_BYTES) for one in tried[-TRIED_SHOWN:]) + "\n"
        )
    return text + (
        "Trace: what the check expected, what the code did instead, and whether the cause is "
        "syntax, logic or hallucination (an API that does not exist).\n"
        "Heuristic: one imperative sentence on how to change the code, naming what to use. "
        'If the failure is no mistake of yours, it is "none", which stores nothing.\n'
        "The `reflect` tool of the reflexion MCP server records it, from `evidence` (one error "
        "line, copied exactly), `trace`, `category` and `heuristic`. It stays unproven until this "
        "build passes with the existing tests unchanged."
    )


def confirmation(green: Record, reflection: Record | None) -> str:
    tool = _confirm_tool(green)
    if not reflection:
        return (
            f"The build passes now, and no recorded reflection describes the last fix. {tool} "
            "takes a `heuristic`: one imperative sentence on what really fixed it. If the tests "
            f"are intact, that becomes a proven lesson. {_MAY_DECLINE}"
        )
    return (
        "The build passes now. If the tests are intact, the diff since the last failure becomes "
        f"the proof of this reflection:\n"
        f"{quoted([_clipped(reflection['heuristic'], RULE_BYTES)])}\n"
        f"{tool} confirms that wording. If something else was the real fix, a `heuristic` "
        f"passed to it corrects the wording. {_MAY_DECLINE} This is asked once."
    )


def recurrence(green: Record) -> str:
    return (
        "The build passes now. The failure that was just fixed has happened in this project "
        f"before, and no lesson covers it. {_confirm_tool(green)} takes a `heuristic`: one "
        "imperative sentence that would have prevented it. If the tests are intact, that becomes "
        f"a proven lesson. {_MAY_DECLINE} This is asked once."
    )


def _confirm_tool(green: Record) -> str:
    return f'The `confirm` tool of the reflexion MCP server, with build "{green["id"]}",'


def refusal(findings: Sequence[Record]) -> str:
    lines = []
    for finding in findings:
        place = f"{finding['path']}:{finding['line']}".removesuffix(":0")
        lines += [
            f"[{finding['id']}] {finding['rule']}",
            f"{place}: {finding['text'][:CODE_CHARS]}",
        ]
    return (
        "This edit repeats a mistake that this project has a lesson about:\n"
        f"{quoted(_clipped(line, RULE_BYTES) for line in lines)}\n"
        "An edit that follows the lesson goes through. If the user wants the line as it is, "
        "this comment on it lets it stand: "
        f"reflexion: allow {findings[0]['id']}"
    )


def _clipped(text: str, size: int) -> str:
    data = text.encode()
    if len(data) <= size:
        return text
    return data[: size - len("…".encode())].decode(errors="ignore") + "…"
