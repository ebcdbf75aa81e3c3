"""Plays an agent host: sends its documented payloads to the real `reflexion hook`."""

import asyncio
import json
import re
import subprocess
import time
import uuid
from pathlib import Path

from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client

from memory_store.environment import user_env
from support import REFLEXION, reflexion, write


class Host:
    def __init__(self, project, name="claude", session="one", agent=None):
        self.project, self.name, self.session, self.agent = project, name, session, agent

    def reply(self, event, **fields):
        """The hook's whole answer."""
        payload = {"session_id": self.session, "cwd": str(self.project), "hook_event_name": event}
        if self.agent:
            payload["agent_id"] = self.agent
        done = reflexion(self.project, "hook", self.name, stdin=json.dumps(payload | fields))
        assert (done.returncode, done.stderr) == (0, "")
        wait_for_workers(self.project)
        return json.loads(done.stdout or "{}")

    def send(self, event, **fields):
        """What the agent is told. A refused edit comes back as its reason."""
        reply = self.reply(event, **fields)
        if not reply:
            return ""
        if event.endswith("Stop") and self.name != "claude":
            assert reply["decision"] == "block"
            return reply["reason"]
        output = reply["hookSpecificOutput"]
        assert output["hookEventName"] == event
        if event == "PreToolUse":
            assert output["permissionDecision"] == "deny"
            return output["permissionDecisionReason"]
        assert len(output["additionalContext"]) < 10_000
        return output["additionalContext"]

    def prompt(self, text):
        return self.send("UserPromptSubmit", prompt=text)

    def edit(self, tool, **given):
        return self.send("PreToolUse", tool_name=tool, tool_input=given)

    def save(self, name, content):
        """Write a file as the host's own tool does, with the hooks before and after."""
        path = self.project / name
        given = {"file_path": str(path), "content": content}
        assert self.edit("Write", **given) == ""
        write(self.project, {name: content})
        return self.used("Write", **given)

    def edited(self):
        """Make some edit, as an agent does between two tries."""
        self.save("attempt.txt", str(uuid.uuid4()))
        return self

    def used(self, tool, **given):
        """What the agent is told after a tool other than the shell."""
        return self.send("PostToolUse", tool_name=tool, tool_input=given, tool_response={})

    def ran(self, command, status, output):
        call = {"tool_name": "Bash", "tool_input": {"command": command}}
        if self.name == "claude" and status:
            return self.send("PostToolUseFailure", **call, error=f"Exit code {status}\n{output}")
        if self.name == "codex":
            call |= codex_transcript(Path.home(), status, output)
        responses = {
            "claude": {"stdout": output, "stderr": "", "interrupted": False},
            "codex": output,
            "opencode": {"output": output, "exit_code": status},
        }
        return self.send("PostToolUse", **call, tool_response=responses[self.name])

    def run(self, command):
        env = user_env() | {"PYTHONDONTWRITEBYTECODE": "1"}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        done = subprocess.run(command, shell=True, cwd=self.project, env=env, text=True, **pipes)
        return self.ran(command, done.returncode, done.stdout)


def codex_transcript(folder, status, output):
    """Log a finished command as Codex does. Gives the fields that lead a hook to it."""
    call_id, path = f"exec-{uuid.uuid4()}", folder / "rollout.jsonl"
    item = {"type": "CommandExecution", "id": call_id, "aggregated_output": output}
    event = {"type": "item_completed", "item": item | {"exit_code": status}}
    with path.open("a") as transcript:
        print(json.dumps({"type": "event_msg", "payload": event}), file=transcript)
    return {"transcript_path": str(path), "tool_use_id": call_id}


def wait_for_workers(project):
    deadline = time.monotonic() + 120
    worker = rf"-m reflexion\.hosts\.\S+ {re.escape(str(project))}(?!\S)"
    while re.search(worker, subprocess.getoutput("ps -A -ww -o args=")):
        assert time.monotonic() < deadline
        time.sleep(0.03)


def over_mcp(project: Path, talk):
    """Run `talk(session)` with the official client, against the real server."""

    async def connected():
        server = StdioServerParameters(command=REFLEXION, args=["mcp"], cwd=project, env=user_env())
        async with stdio_client(server) as streams, ClientSession(*streams) as session:
            await session.initialize()
            return await talk(session)

    return asyncio.run(connected())
