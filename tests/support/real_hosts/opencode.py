"""The real OpenCode, 1.x and 2.x, over Chat Completions."""

import json

from support import write
from support.real_hosts.base import RealHost
from support.real_hosts.namespace import ADDRESS
from support.scripted import Call, call

CONFIG = {
    "model": "mock/m",
    "small_model": "mock/m",
    "enabled_providers": ["mock"],
    "share": "disabled",
    "permission": {"bash": "allow", "webfetch": "deny", "websearch": "deny"},
    "provider": {
        "mock": {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{ADDRESS}/v1", "apiKey": "dummy"},
            "models": {"m": {"tool_call": True, "limit": {"context": 128000, "output": 4096}}},
        }
    },
}
NO_PROBES = [f"-opencode.provider.{name}" for name in ("ollama", "lmstudio", "vllm")]
SWITCHED_OFF = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS", "FREE_MODELS")
ENV = {f"OPENCODE_DISABLE_{name}": "1" for name in SWITCHED_OFF} | {"npm_config_offline": "true"}
# With these in a settings folder, 1.x does not try to install its plugin package.
NO_INSTALL = {
    "node_modules/.keep": "",
    "package-lock.json": '{"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}',
}


class _OpenCode(RealHost):
    name = "opencode"

    def __init__(self, project, home, program_folder, config):
        super().__init__(project, home, program_folder, ENV)
        write(home / ".config/opencode", {"opencode.json": json.dumps(config), **NO_INSTALL})
        write(project / ".opencode", NO_INSTALL)

    def mcp(self, tool, **arguments):
        return Call(f"reflexion_{tool}", arguments)


class OpenCode1(_OpenCode):
    command = ("opencode", "run", "--format", "json")

    def __init__(self, project, home):
        super().__init__(project, home, "opencode-1", CONFIG)

    def shell(self, command, **more):
        return call("bash", command=command, description="Run it", **more)

    def edit(self, name, old, new):
        return call("edit", filePath=str(self.project / name), oldString=old, newString=new)

    def delegate(self, prompt):
        return call("task", description="Help out", prompt=prompt, subagent_type="general")


class OpenCode2(_OpenCode):
    command = ("opencode", "run", "--format", "json", "--standalone")

    def __init__(self, project, home):
        super().__init__(project, home, "opencode-2", CONFIG | {"plugins": NO_PROBES})

    def shell(self, command, **more):
        return call("shell", command=command, description="Run it", **more)

    def edit(self, name, old, new):
        return call("edit", path=str(self.project / name), oldString=old, newString=new)

    def delegate(self, prompt):
        return call("subagent", description="Help out", prompt=prompt, agent="general")
