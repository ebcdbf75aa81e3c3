"""Installing over the files of the first release."""

import json
import re
import tomllib

import pytest
from support import write
from support.stored import STORED

from reflexion.hosts.install import carry_out, outdated, pages, plan

HOOK_FILES = {"claude": ".claude/settings.json", "codex": ".codex/hooks.json"}
FIRST_MATCHERS = {
    "claude": {"PreToolUse": "Edit|MultiEdit|Write", "PostToolUseFailure": "Bash"},
    "codex": {"PreToolUse": "apply_patch"},
}
FIRST_TOML = '[mcp_servers.reflexion]\ncommand = "reflexion"\nargs = ["mcp"]'
REMEMBER = ["mcp__reflexion__remember", "mcp__plugin_reflexion_reflexion__remember"]


def install(project, host, program="reflexion"):
    changes = plan(project, host, [program], uninstall=False)
    carry_out(project, changes, uninstall=False)
    return {change.name: change.action for change in changes}


def upgraded_hooks(project, host, **own_matchers):
    """Gives each event's one group, after an install over hooks with a timeout of the user's."""
    hook = {"type": "command", "command": f"reflexion hook {host}", "timeout": 30}
    matchers = {"PostToolUse": "Bash"} | FIRST_MATCHERS[host] | own_matchers
    hooks = {event: [{"matcher": matcher, "hooks": [hook]}] for event, matcher in matchers.items()}
    write(project, {HOOK_FILES[host]: json.dumps({"hooks": hooks})})
    install(project, host)
    assert set(install(project, host).values()) == {"unchanged"}
    hooks = json.loads((project / HOOK_FILES[host]).read_text())["hooks"]
    return {event: group for event, [group] in hooks.items()}


@pytest.mark.parametrize(("host", "editor"), [("claude", "Write"), ("codex", "apply_patch")])
def test_the_hooks_get_the_new_events_and_tools(project, host, editor):
    groups = upgraded_hooks(project, host)
    tools = ["Bash", editor, *REMEMBER, "BashOutput", "TodoWrite", "mcp__notes__remember"]

    def matched(event):
        return [tool for tool in tools if re.search(groups[event]["matcher"], tool)]

    assert matched("PreToolUse") == ["Bash", editor, *REMEMBER]
    assert matched("PostToolUse") == ["Bash", editor, *REMEMBER]
    assert {"Stop", "SubagentStop"} < groups.keys()
    assert "SubagentStart" in groups and groups["PreToolUse"]["hooks"][0]["timeout"] == 30


def test_a_matcher_for_the_shell_and_remember_alone_gets_the_file_tools(project):
    groups = upgraded_hooks(project, "claude", PostToolUse="^(Bash|mcp__.*reflexion.*remember)$")
    assert re.search(groups["PostToolUse"]["matcher"], "Read")


@pytest.mark.parametrize("host", ["claude", "codex", "opencode"])
def test_doctor_names_a_set_up_that_lacks_hooks(project, host):
    assert outdated(project, host) == []
    name = HOOK_FILES.get(host, ".opencode/plugins/reflexion.js")
    stored = STORED / "installed" / host / name.replace(".", "dot-", 1)
    write(project, {name: stored.read_text()})
    assert outdated(project, host) == [name]
    install(project, host, "bin/reflexion")
    assert outdated(project, host) == []
    carry_out(project, plan(project, host, ["reflexion"], uninstall=True), uninstall=True)
    assert not (project / name).exists()


def test_a_matcher_of_the_users_own_stays(project):
    assert upgraded_hooks(project, "claude", PreToolUse="Edit")["PreToolUse"]["matcher"] == "Edit"


@pytest.mark.parametrize(("own", "loaded"), [({}, True), ({"alwaysLoad": False}, False)])
def test_claude_code_loads_the_tools_at_once_unless_the_user_chose_not(project, own, loaded):
    entry = {"command": "reflexion", "args": ["mcp"], "env": {"A": "b"}, **own}
    write(project, {".mcp.json": json.dumps({"mcpServers": {"reflexion": entry}})})
    for program in ("bin/reflexion", "other/reflexion"):
        install(project, "claude", program)
        server = json.loads((project / ".mcp.json").read_text())["mcpServers"]["reflexion"]
        assert server == entry | {"command": program, "alwaysLoad": loaded}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "rest", ["", "\n", "\nenabled = true # why\n\n# next\n[mcp_servers.reflexion.env]\nA = 'b'\n"]
)
def test_codexs_server_gets_its_options_and_keeps_the_users(project, rest, newline):
    old = (FIRST_TOML + rest).replace("\n", newline)
    write(project, {".codex/config.toml": old})
    install(project, "codex")
    new = (project / ".codex/config.toml").read_bytes().decode()
    server = tomllib.loads(new)["mcp_servers"]["reflexion"]
    assert server.pop("omit_tools_from") == ["deferred"]
    assert "REFLEXION_IN_RUN" in server.pop("env_vars")
    assert server == tomllib.loads(old)["mcp_servers"]["reflexion"] | pages.server(["reflexion"])
    assert set(rest.split()) < set(new.split()) and new.count("\n") == new.count(newline)


@pytest.mark.parametrize(
    ("start", "wait"), [("#:schema x.json\n", 10_000), ("mcp_optional_startup_grace_ms = 5\n", 5)]
)
def test_codex_waits_for_the_server_as_long_as_the_user_or_else_we_say(project, start, wait):
    path, own = project / ".codex/config.toml", f"{start}[tui]\ntheme = 'dark'\n"
    write(project, {".codex/config.toml": own})
    install(project, "codex")
    assert path.read_text().startswith(start)
    assert tomllib.loads(path.read_text())["mcp_optional_startup_grace_ms"] == wait
    carry_out(project, plan(project, "codex", ["reflexion"], uninstall=True), uninstall=True)
    assert path.read_text() == own


def test_a_toml_entry_in_another_form_is_kept(project):
    write(project, {".codex/config.toml": 'mcp_servers.reflexion.command = "reflexion"\n'})
    assert install(project, "codex")[".codex/config.toml"] == "kept"


def test_a_servers_arguments_of_the_users_own_stay(project):
    args = ["mcp", "-C", "api"]
    servers = {"mcpServers": {"reflexion": {"command": "reflexion", "args": args}}}
    table = FIRST_TOML.replace('["mcp"]', json.dumps(args))
    write(project, {".mcp.json": json.dumps(servers), ".codex/config.toml": table})
    for host, name in [("claude", ".mcp.json"), ("codex", ".codex/config.toml")]:
        install(project, host)
        assert json.dumps(args) in (project / name).read_text()
