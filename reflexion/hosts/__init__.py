"""The agent hosts, by the word that names each on the command line."""

HOST_NAMES = {"claude": "Claude Code", "codex": "Codex", "opencode": "OpenCode"}
HOSTS = tuple(HOST_NAMES)
