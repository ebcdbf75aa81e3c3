"""Decides which files no model is shown, not even redacted, and which no agent may change."""

from pathlib import PurePosixPath

from crew.workspace.snapshots import Workspace

# What steers git, the crew or an agent host. A model that could write here could approve itself.
PROTECTED = frozenset(
    {".git", ".opencode", ".claude", ".codex", ".mcp.json", ".aider.conf.yml"}
    | {".agents", "opencode.json", "opencode.jsonc"}
)
# Files that hold nothing but credentials, in a form that has no name beside the value.
_CREDENTIALS = (
    *(".netrc", "_netrc", ".pgpass", ".git-credentials", ".htpasswd"),
    *("id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"),
)
_INSTALLED = {"node_modules", "site-packages", "bower_components", "vendor"}
_CODE = (
    *(".py", ".pyi", ".js", ".jsx", ".cjs", ".mjs", ".ts", ".tsx", ".cts", ".mts", ".go", ".rs"),
    *(".java", ".kt", ".scala", ".cs", ".swift", ".rb", ".php", ".c", ".cc", ".cpp", ".h", ".hpp"),
    *(".proto", ".graphql"),
)


def is_protected(name: str) -> bool:
    return not PROTECTED.isdisjoint(PurePosixPath(name.lower()).parts)


def holds_only_credentials(name: str) -> bool:
    return PurePosixPath(name).name.lower() in _CREDENTIALS


def is_secret(workspace: Workspace, name: str) -> bool:
    """`name` has its links resolved.

    People ignore a file to keep it private, whatever they call it. So of ignored files only
    installed packages and folders of generated code are shown.
    """
    path = PurePosixPath(name)
    if holds_only_credentials(name):
        return True
    if not workspace.ignores(name):
        return False
    if _INSTALLED.intersection(path.parent.parts):
        return path.name.startswith(".")
    return not (name.endswith(_CODE) and workspace.was_ignored(f"{path.parent}/"))
