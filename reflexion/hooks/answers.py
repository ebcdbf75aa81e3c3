"""What each hook event is answered with. All three hosts speak Claude Code's protocol here."""

from __future__ import annotations

import os
import time

from memory_store.logs.digest import digest
from memory_store.root import project_root
from reflexion.hooks import sources, telling, wording
from reflexion.hooks.conversation import Conversation

TYPE_CHECKING = False
if TYPE_CHECKING:
    from reflexion.hooks.conversation import Record

START_LESSONS = 10
START_BYTES = 4_500
MAX_KNOWN_RULES = 200  # in the host's instruction file, where each line may be one
FINDINGS_SHOWN = 3
MAX_PROMPT_CHARS = 100_000


def answer(host: str, payload: Record, folder: str = "") -> Record | None:
    """Return what the hook prints, or None for silence."""
    event = payload.get("hook_event_name")
    cwd = os.path.realpath(payload.get("cwd") or folder or ".")
    if event not in _EVENTS or not os.path.isdir(folder or cwd):
        return None
    # A subagent shares the session of its parent, but not what that was told or has failed at.
    session = f"{payload.get('session_id') or time.strftime('%F')}{payload.get('agent_id') or ''}"
    conversation = Conversation(project_root(folder or cwd), f"{host}-{digest(session)}")
    try:
        text = _EVENTS[event](conversation, payload | {"cwd": cwd})
    except Exception as error:
        if conversation.has_begun or sources.has_lessons(conversation.project):
            conversation.note_trouble(event, error)
        raise
    if not text:
        return None
    if _quote_in(payload):  # this is for the person, and the agent has it from the tool
        return {"systemMessage": text}
    output = {"additionalContext": text}
    if event == "PreToolUse":  # never "allow", which would skip the user's own permission prompt
        output = {"permissionDecision": "deny", "permissionDecisionReason": text}
    return {"hookSpecificOutput": {"hookEventName": event, **output}}


def _at_start(conversation: Conversation, payload: Record) -> str:
    project = conversation.project
    if not sources.has_lessons(project):
        return ""
    if payload.get("source") in ("clear", "compact"):
        conversation.add("cleared")
    known = sources.instructions(project, conversation.host)
    may_be_known = min(known.count("\n") + 1, MAX_KNOWN_RULES)
    recent = sources.ask(project, recent=START_LESSONS + may_be_known)["lessons"]
    unknown = [one for one in recent if one["id"] not in known and one["rule"] not in known]
    given = conversation.given("start", "prompt", "error")
    new = [lesson for lesson in unknown[:START_LESSONS] if lesson["id"] not in given]
    new.sort(key=lambda lesson: "origin" in lesson)  # the project's own first
    text = wording.lessons(wording.AT_START, new, START_BYTES)
    return telling.tell(conversation, "start", text, new)


def _at_prompt(conversation: Conversation, payload: Record) -> str:
    from crew.learning.persons_words import persons_words

    words = persons_words((payload.get("prompt") or "")[:MAX_PROMPT_CHARS])
    if not words:
        return _at_notice(conversation, payload)
    found = sources.ask(conversation.project, prompt=words)
    if not payload.get("agent_id"):  # a subagent's prompt is written by its parent
        conversation.add("prompt", text=found["prompt"])
    return telling.for_prompt(conversation, found["lessons"])


def _at_notice(conversation: Conversation, payload: Record) -> str:
    """Answer a prompt that the host has written. It may report a pass in the background."""
    from reflexion.hooks.claude_commands import late_pass

    call = late_pass(payload)
    return _after_tool(conversation, call) if call else ""


def _before_tool(conversation: Conversation, payload: Record) -> str:
    from reflexion.hooks.tool_calls import EDITORS, SHELLS

    tool = str(payload.get("tool_name")).lower()
    if tool in SHELLS:
        from reflexion.hooks.wrong_commands import before_command

        return before_command(conversation, payload["tool_input"]["command"], _folder_of(payload))
    if tool in EDITORS:
        return _before_edit(conversation, payload)
    if quote := _quote_in(payload):
        from reflexion.hooks import stated

        stated.announce(conversation, quote)
    return ""


def _before_edit(conversation: Conversation, payload: Record) -> str:
    from reflexion.hooks.tool_calls import added_lines

    project = conversation.project
    has_lessons = sources.has_lessons(project)
    lines = added_lines(payload["tool_input"], payload["cwd"], project) if has_lessons else []
    findings = sources.ask(project, lines=lines)["findings"][:FINDINGS_SHOWN] if lines else []
    if findings:
        return telling.tell(conversation, "edit", wording.refusal(findings), findings)
    if lines or conversation.has_begun:
        conversation.add("edited", files=sorted({path for path, _, _ in lines}))
    return ""


def _after_tool(conversation: Conversation, payload: Record) -> str:
    from reflexion.hooks.tool_calls import SHELLS

    if str(payload.get("tool_name")).lower() in SHELLS:
        from reflexion.hooks.commands import after_command

        return after_command(conversation, payload, _folder_of(payload))
    if quote := _quote_in(payload):
        from reflexion.hooks import stated

        return stated.line_for_the_person(conversation, quote)
    return ""


def _folder_of(payload: Record) -> str:
    """Return where a shell command runs."""
    workdir = payload["tool_input"].get("workdir") or ""
    return os.path.normpath(os.path.join(payload["cwd"], workdir))


def _quote_in(payload: Record) -> str:
    """Return the quote, if this is a call of our `remember`, whose full name each host makes up."""
    tool = str(payload.get("tool_name"))
    is_ours = "reflexion" in tool and tool.endswith("remember")
    return str(payload["tool_input"].get("quote") or "") if is_ours else ""


_EVENTS = {
    "SessionStart": _at_start,
    "SubagentStart": _at_start,
    "UserPromptSubmit": _at_prompt,
    "PreToolUse": _before_tool,
    "PostToolUse": _after_tool,
    "PostToolUseFailure": _after_tool,
}
