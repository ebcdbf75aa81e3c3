"""How a command ended in Claude Code, whose hook call may hide the status and cut the output."""

from __future__ import annotations

import re

from reflexion.hosts.hooks.conversation import Conversation, names
from reflexion.hosts.hooks.host_files import first_record, is_file, records_from, saved_log
from reflexion.hosts.hooks.tool_calls import TIMED_OUT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

CAN_ASK = True  # a hook can raise its permission prompt, and add context at a stop
MS_PER_SECOND = 1_000
CAUSE_CUT_OFF = (
    "Error: Claude Code cut the output before the cause. "
    "Ending the command with `2>&1 | tail -n 100` shows it."
)
_STATED_STATUS = r"(?m)^(?:Error: )?Exit code:? (\d+)\s*$\n?"
_CUT = r"\n\.\.\. \[\d+ characters truncated\] \.\.\.\n"
# With one of these, a call that is reported as a success has failed. The first is set for a failure
# behind a pipe. The others are set for status 1 where the last program is such as `grep` or `diff`,
# even if it was an earlier one that failed.
_SIGNS_OF_FAILURE = ("hiddenRunFailure", "exitMeaning", "returnCodeInterpretation")
_COMPLETED = (
    r"(?s)\s*<task-notification>.*?<tool-use-id>(?P<id>[\w-]+)</tool-use-id>\s*"
    r"<output-file>(?P<log>[^<]+)</output-file>\s*<status>completed</status>"
)
_EDITORS = ("Edit", "MultiEdit", "Write", "NotebookEdit")


def ending(payload: dict[str, Any]) -> tuple[int, str] | None:
    """Return the exit status and the output, or None if it was sent to the background."""
    if payload["hook_event_name"] == "PostToolUseFailure":
        return _failure(str(payload.get("error") or ""))
    if "tool_response" not in payload:  # another host has read Claude Code's settings
        return None
    response = payload["tool_response"] or {}
    if response.get("timedOutAfterMs"):
        seconds = response["timedOutAfterMs"] / MS_PER_SECOND
        return TIMED_OUT, f"{_output(response)}\nError: timed out after {seconds:g} seconds."
    if response.get("backgroundTaskId"):
        return None
    failed = any(response.get(sign) for sign in _SIGNS_OF_FAILURE)
    return (1 if failed else 0), _output(response)


def late_pass(payload: dict[str, Any]) -> dict[str, Any] | None:
    """Return the `PostToolUse` call for a prompt that reports a pass in the background, or None.

    Such a pass takes back the failure that its timeout was counted as. After an edit it says
    nothing about the code as it is now, and is left out.
    """
    notice = re.match(_COMPLETED, payload.get("prompt") or "")
    transcript = payload.get("transcript_path", "")
    if not (notice and is_file(transcript) and is_file(notice["log"])):
        return None
    records = records_from(transcript, f'"{notice["id"]}"', '"tool_use"')
    calls = [call for record in records for call in _tool_calls(record)]
    inputs = {call["id"]: call["input"] for call in calls}
    given = inputs.get(notice["id"], {})
    if "command" not in given or any(call["name"] in _EDITORS for call in calls):
        return None
    from memory_store.logs.builds import Command

    output = saved_log(notice["log"])
    if not Command(given["command"], payload["cwd"]).passed(0, output):  # a pipe hid its status
        return None
    call = {"tool_name": "Bash", "tool_input": {"command": given["command"]}}
    return payload | call | {"hook_event_name": "PostToolUse", "tool_response": {"stdout": output}}


def take_over_from_original(fork: Conversation, payload: dict[str, Any]) -> None:
    """Start a fork's log with that of its original, which no field of the call names.

    It is the one whose prompt the transcript repeats or, until that is written, the latest.
    """
    transcript = payload.get("transcript_path", "")
    for name in [] if fork.has_begun else names(fork.project):
        original = Conversation(fork.project, name)
        for prompt in original.all("prompt")[-1:] if original.host == fork.host else ():
            id = prompt.get("prompt_id")
            if not (id and is_file(transcript)) or first_record(transcript, promptId=id):
                for record in original.records:
                    fork.add(**record)
                fork.add("forked", original=original.run)
                return


def _tool_calls(record: dict[str, Any]) -> list[dict[str, Any]]:
    blocks = record["message"]["content"] if record.get("type") == "assistant" else []
    return [block for block in blocks if block.get("type") == "tool_use"]


def _output(response: dict[str, Any]) -> str:
    saved = response.get("persistedOutputPath", "")
    if is_file(saved):
        return saved_log(saved)
    return "\n".join(filter(None, [response.get("stdout"), response.get("stderr")]))


def _failure(error: str) -> tuple[int, str]:
    status = 1
    if stated := re.match(_STATED_STATUS, error):
        status, error = int(stated[1]), error[stated.end() :]
    if re.search(_CUT, error) and not _states_a_cause(error):
        return status, CAUSE_CUT_OFF  # the rest of a failure's output is saved nowhere
    return status, error


def _states_a_cause(output: str) -> bool:
    from memory_store.logs.failure import looks_like_log

    return looks_like_log(output)
