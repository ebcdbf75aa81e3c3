"""What each hook event is answered with. All three hosts speak Claude Code's protocol here."""

from __future__ import annotations

import os
import time

from memory_store.logs.digest import digest
from memory_store.root import project_root
from reflexion.hosts import module_of
from reflexion.hosts.hooks import places, rules, sources, telling, wording
from reflexion.hosts.hooks.conversation import Conversation

TYPE_CHECKING = False
if TYPE_CHECKING:
    from reflexion.hosts.hooks.conversation import Record

PROBE = "Probe"  # the event by which `doctor` tries a hook
FINDINGS_SHOWN = 3
MAX_PROMPT_CHARS = 100_000
_STOPS = ("Stop", "SubagentStop")
_FROM_A_PERSON = (None, "user", "sdk")  # the sources of a prompt that are no timer and no notice


def answer(host: str, payload: Record, folder: str = "") -> Record | None:
    """Return what the hook prints, or None for silence."""
    began = time.monotonic() - time.process_time()  # which takes in the interpreter's start
    event = payload.get("hook_event_name")
    cwd = os.path.realpath(payload.get("cwd") or folder or ".")
    if event == PROBE:
        return {PROBE: True}
    if event not in _EVENTS or not os.path.isdir(folder or cwd):
        return None
    payload = payload | {"cwd": cwd}
    # A subagent shares the session of its parent, but not what that was told or has failed at.
    session = payload.get("session_id") or time.strftime("%F")
    agents = (payload.get("agent_id") or "", "")
    names = [f"{host}-{digest(f'{session}{agent}')}" for agent in agents]
    projects = [project_root(folder)] if folder else places.projects_of(payload, cwd)
    conversations = [Conversation(project, *names) for project in projects]
    if event == "PreToolUse" and (decision := _left_to_the_person(conversations[0], payload)):
        return {"hookSpecificOutput": {"hookEventName": event, **decision}}
    text = "\n\n".join(filter(None, [_text_for(one, payload) for one in conversations]))
    conversations[0].note_seconds(time.monotonic() - began)
    output = _output(host, payload, text) if text else {}
    if told := [line for one in conversations for line in one.for_the_person]:
        output["systemMessage"] = "\n".join(told)
    return output or None


def _text_for(conversation: Conversation, payload: Record) -> str:
    event = payload["hook_event_name"]
    try:
        return _EVENTS[event](conversation, payload)
    except Exception as error:
        if conversation.has_begun or sources.has_lessons(conversation.project):
            conversation.note_trouble(event, error)
        raise


def _left_to_the_person(conversation: Conversation, payload: Record) -> Record | None:
    from reflexion.hosts.hooks import persons_call

    step = persons_call.step_in(payload)
    if not step:
        return None
    decision = persons_call.decision(step, can_ask=_can_ask(conversation.host, payload))
    if conversation.has_begun:
        conversation.add("asked", text=decision["permissionDecisionReason"])
    return decision


def _can_ask(host: str, payload: Record) -> bool:
    from reflexion.hosts.hooks.tool_calls import speaker

    return bool(module_of(speaker(host, payload), "events").CAN_ASK)


def _output(host: str, payload: Record, text: str) -> Record:
    """Return the text in the form by which the host passes it on."""
    event = payload["hook_event_name"]
    # Claude Code would show a block as an error, and give its reason to the model twice.
    if event in _STOPS and not _can_ask(host, payload):
        return {"decision": "block", "reason": text}
    output = {"additionalContext": text}
    if event == "PreToolUse":  # never "allow", which would skip the user's own permission prompt
        output = {"permissionDecision": "deny", "permissionDecisionReason": text}
    return {"hookSpecificOutput": {"hookEventName": event, **output}}


def _at_start(conversation: Conversation, payload: Record) -> str:
    from reflexion.hosts.hooks.unread import reminder

    if payload.get("source") == "fork":
        from reflexion.hosts.claude.events import take_over_from_original

        take_over_from_original(conversation, payload)
    conversation.for_the_person += reminder(conversation.project)
    return rules.at_start(conversation, payload)


def _at_prompt(conversation: Conversation, payload: Record) -> str:
    from crew.learning.persons_words import persons_words

    words = persons_words((payload.get("prompt") or "")[:MAX_PROMPT_CHARS])
    if not words:
        return _at_notice(conversation, payload)
    question = sources.Question(conversation.project, prompt=words)
    question.send()  # so that the service searches while the turn begins
    from reflexion.hosts.hooks import stop

    # A subagent's prompt is written by its parent.
    is_a_persons = not payload.get("agent_id") and payload.get("source") in _FROM_A_PERSON
    begin_turn = stop.at_prompt(conversation) if is_a_persons else lambda: None
    found = question.answer()
    begin_turn()
    if is_a_persons:
        conversation.add(
            "prompt",
            text=found["prompt"],
            prompt_id=payload.get("prompt_id"),
            transcript=payload.get("transcript_path"),
        )
    return telling.for_prompt(conversation, found["lessons"])


def _at_notice(conversation: Conversation, payload: Record) -> str:
    """Answer a prompt that the host has written. It may report a pass in the background."""
    from reflexion.hosts.claude.events import late_pass

    call = late_pass(payload)
    return _after_command(conversation, call) if call else ""


def _before_tool(conversation: Conversation, payload: Record) -> str:
    from reflexion.hosts.hooks import stop
    from reflexion.hosts.hooks.own_changes import note_versions
    from reflexion.hosts.hooks.tool_calls import EDITORS, SHELLS, folder_of

    tool = str(payload.get("tool_name")).lower()
    if tool in SHELLS + EDITORS:
        note_versions(conversation, payload)
        stop.before_tool(conversation)
    if tool in SHELLS:
        from reflexion.hosts.hooks.wrong_commands import before_command

        return before_command(conversation, payload["tool_input"]["command"], folder_of(payload))
    if tool in EDITORS:
        return _before_edit(conversation, payload)
    if "reflexion" in tool:
        places.note_call(conversation, payload)
        if conversation.has_begun:
            conversation.add("called", tool=tool.rpartition("reflexion")[2].strip("_"))
    if quote := _quote_in(payload):
        from reflexion.hosts.hooks import stated

        stated.announce(conversation, quote)
    return ""


def _before_edit(conversation: Conversation, payload: Record) -> str:
    from reflexion.hosts.hooks.tool_calls import added_lines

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
    if quote := _quote_in(payload):
        from reflexion.hosts.hooks import stated

        conversation.for_the_person += filter(
            None, [stated.line_for_the_person(conversation, quote)]
        )
        return ""
    from reflexion.hosts.hooks.tool_calls import EDITORS, SHELLS

    tool = str(payload.get("tool_name")).lower()
    if tool in SHELLS:
        return _after_command(conversation, payload)
    from reflexion.hosts.hooks import own_changes, touched_files

    given, project = payload["tool_input"], conversation.project
    if payload["hook_event_name"] == "PostToolUseFailure":
        return ""
    if tool in EDITORS:
        own_changes.note_versions(conversation, payload)
        touched = touched_files.by_editor(given, payload["cwd"], project)
    elif tool == "read":
        touched = touched_files.by_reader(given, payload["cwd"], project)
    else:
        return ""
    return rules.after_touch(conversation, touched)


def _after_command(conversation: Conversation, payload: Record) -> str:
    from reflexion.hosts.hooks.tool_calls import ending, folder_of

    project, command = conversation.project, payload["tool_input"]["command"]
    ended = ending(conversation.host, payload)
    status, output = ended or (None, "")
    question = sources.about_failure(project, command, output)
    if status:  # so that the service searches while the rest is imported
        question.send()
    from reflexion.hosts.hooks import builds, own_changes, touched_files

    own_changes.note_versions(conversation, payload)
    folder = folder_of(payload)
    touched = touched_files.by_command(command, folder, project)
    told = builds.after_command(conversation, command, folder, ended, question) if ended else ""
    return "\n\n".join(filter(None, [told, rules.after_touch(conversation, touched)]))


def _at_stop(conversation: Conversation, payload: Record) -> str:
    from reflexion.hosts.hooks import stop

    return stop.at_stop(conversation, payload)


def _quote_in(payload: Record) -> str:
    """Return the quote, if this is a call of our `remember`, whose full name each host makes up."""
    tool = str(payload.get("tool_name"))
    is_ours = "reflexion" in tool and tool.endswith("remember")
    return str(payload["tool_input"].get("quote") or "") if is_ours else ""


_EVENTS = {
    "SessionStart": _at_start,
    "SubagentStart": rules.at_start,
    "UserPromptSubmit": _at_prompt,
    "PreToolUse": _before_tool,
    "PostToolUse": _after_tool,
    "PostToolUseFailure": _after_tool,
    **dict.fromkeys(_STOPS, _at_stop),
}
