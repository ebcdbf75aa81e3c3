"""The real Claude Code, over the Messages API."""

from support.real_hosts.base import RealHost
from support.real_hosts.namespace import ADDRESS
from support.scripted import Call, call

ENV = {
    "ANTHROPIC_BASE_URL": ADDRESS,
    "ANTHROPIC_API_KEY": "dummy",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "DISABLE_AUTOUPDATER": "1",
    "DISABLE_ERROR_REPORTING": "1",
    "DISABLE_TELEMETRY": "1",
}
ALLOWED_TOOLS = "Bash,Edit,Write,mcp__reflexion,mcp__plugin_reflexion_reflexion"


class Claude(RealHost):
    name = "claude"
    command = (
        *("claude", "-p", "--output-format", "stream-json", "--verbose"),
        *("--permission-mode", "default", "--allowedTools", ALLOWED_TOOLS),
    )

    def __init__(self, project, home):
        super().__init__(project, home, "claude", ENV | {"CLAUDE_CODE_TMPDIR": str(home)})

    def shell(self, command, **more):
        return call("Bash", command=command, **more)

    def edit(self, name, old, new):
        path = str(self.project / name)
        edit = call("Edit", file_path=path, old_string=old, new_string=new)
        return [call("Read", file_path=path), edit]  # it edits only what it has read

    def mcp(self, tool, **arguments):
        return Call(f"mcp__reflexion__{tool}", arguments)

    def delegate(self, prompt):
        return call("Agent", description="Help out", prompt=prompt, run_in_background=False)
