"""The real Codex, over the Responses API. Its default model calls tools from JavaScript."""

import json

import tomlkit

from support import write
from support.real_hosts.base import RealHost
from support.real_hosts.namespace import ADDRESS
from support.real_hosts.wires import Script
from support.scripted import call

PROVIDER = {"name": "mock", "base_url": f"{ADDRESS}/v1", "wire_api": "responses", "env_key": "KEY"}
CONFIG = {
    "model_provider": "mock",
    "check_for_update_on_startup": False,
    "allow_login_shell": False,  # whose profile would replace the tests' PATH
    "analytics": {"enabled": False},
    "feedback": {"enabled": False},
    "model_providers": {"mock": PROVIDER},
}


class Codex(RealHost):
    name = "codex"
    # The flag stands for the user's trust in /hooks, which only the interactive program can give.
    command = ("codex", "exec", "-", "--dangerously-bypass-hook-trust")

    def __init__(self, project, home):
        super().__init__(project, home, "codex", {"KEY": "dummy"})
        config = CONFIG | {"projects": {str(project): {"trust_level": "trusted"}}}
        write(home, {".codex/config.toml": tomlkit.dumps(config)})

    def shell(self, command, **more):
        return _nested("exec_command", {"cmd": command, **more})

    def edit(self, name, old, new):
        """`old` and `new` are whole lines."""
        hunk = f"*** Update File: {name}\n@@\n-{old}\n+{new}"
        return _nested("apply_patch", f"*** Begin Patch\n{hunk}\n*** End Patch")

    def mcp(self, tool, **arguments):
        return _nested(f"mcp__reflexion__{tool}", arguments)

    def delegate(self, prompt):
        spawn = call(
            "collaboration.spawn_agent", task_name="help", message=prompt, fork_turns="none"
        )
        return [spawn, call("collaboration.wait_agent", timeout_ms=120_000)]


def _nested(tool, argument):
    return Script("exec", f"text(await tools.{tool}({json.dumps(argument)}))")
