"""Starts a command in sandlock, which uses Landlock and seccomp, and needs no namespaces."""

import json
import os
import sys
from pathlib import Path

from crew.workspace.sandbox.listeners import listening_ports
from crew.workspace.sandbox.policy import Policy

_SUPERVISOR = Path(__file__).with_name("supervisor.py")
_DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/shm", "/dev/ptmx", "/dev/pts")


def launch(installed_in: Path, policy: Policy) -> list[str]:
    terminals = Path("/dev/pts").glob("[0-9]*")
    settings = {
        "cwd": policy.cwd,
        "fs_readable": ["/"],
        "fs_writable": [*policy.writable, *filter(os.path.exists, _DEVICES)],
        "fs_denied": [*policy.hidden, *terminals],
        "net_allow_bind": ["*"],
        "net_allow": ["*:*"] if policy.network else ["127.0.0.0/8:*", "[::1]:*"],
        # The loopback is the machine's own.
        "net_deny": [] if policy.network else [f"*:{port}" for port in listening_ports()],
    }
    import_path = os.pathsep.join(map(str, [Path(__file__).parents[3], installed_in]))
    script = [sys.executable, "-I", "-S", str(_SUPERVISOR)]
    return [*script, import_path, json.dumps(settings, default=str), policy.command]
