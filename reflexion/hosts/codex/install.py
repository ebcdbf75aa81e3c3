"""The files that Codex gets, and the signs that it is in use."""

from pathlib import Path

from reflexion.hosts.install import pages
from reflexion.hosts.install.edits import Both, Edit
from reflexion.hosts.install.toml_edits import TomlServer, TomlSetting
from reflexion.hosts.transcripts.json_lines import folder_from

HOOKS_FILE = ".codex/hooks.json"
NEXT_STEP = "Start Codex again, trust the project, and trust the hooks in /hooks."
_TOOLS = ["Bash", "apply_patch", pages.OUR_TOOLS]
# Codex starts a server without the user's variables, so it would not find what the hooks store.
_SERVER_VARIABLES = [
    *("REFLEXION_IN_RUN", "REFLEXION_CONFIG", "REFLEXION_EMBEDDER", "REFLEXION_SERVICE"),
    *(f"REFLEXION_CHROMA_{name}" for name in ("URL", "TOKEN", "TENANT", "DATABASE")),
    *("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "HF_HOME", "HF_HUB_OFFLINE"),
]
# It hides a server's tools until the model searches for them, unless told otherwise.
_SERVER_OPTIONS = {"omit_tools_from": ["deferred"], "env_vars": _SERVER_VARIABLES}
# By default Codex waits one second for a server, and ours takes about that long. Marking it
# `required` would also wait, but would lock out a colleague who has not installed reflexion.
_WAIT = TomlSetting("mcp_optional_startup_grace_ms", 10_000)


def edits(project: Path, program: list[str]) -> dict[str, Edit]:
    texts = pages.texts()
    tools_by_event = {"PreToolUse": _TOOLS, "PostToolUse": _TOOLS}
    files: dict[str, Edit] = {
        HOOKS_FILE: pages.hooks("codex", program, tools_by_event),
        ".codex/config.toml": Both(TomlServer(pages.server(program), _SERVER_OPTIONS), _WAIT),
        ".agents/skills/reflexion/SKILL.md": pages.page(texts["skill"], name="reflexion"),
    }
    # Codex has no commands of a project's own, so they are skills.
    for command, fields in texts["commands"].items():
        name = f"reflexion-{command}"
        body = fields["body"].replace("$ARGUMENTS", "the user's request")
        files[f".agents/skills/{name}/SKILL.md"] = pages.page(fields | {"body": body}, name=name)
    return files


def signs(project: Path) -> list[str]:
    return [".codex"]


def user_folders() -> list[Path]:
    return [folder_from("CODEX_HOME", "~/.codex")]
