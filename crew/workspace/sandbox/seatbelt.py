"""Starts a command in macOS's sandbox-exec. In a profile, the last rule that matches decides."""

import json
from pathlib import Path

from crew.workspace.sandbox.listeners import listening_ports
from crew.workspace.sandbox.policy import Policy

PROGRAM = "/usr/bin/sandbox-exec"
_ALWAYS = """\
(version 1)
(allow default)
(deny file-write* network* signal appleevent-send lsopen job-creation)
(deny mach-lookup (global-name "com.apple.SecurityServer"))
(allow signal (target same-sandbox))
(allow file-write* (literal "/dev/null" "/dev/zero" "/dev/ptmx") (subpath "/dev/fd"))"""
_ANY_NETWORK = """\
(allow network-bind network-inbound (local ip "*:*"))
(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))"""
_LOOPBACK = """\
(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))"""


def launch(policy: Policy) -> list[str]:
    rules = [_ALWAYS, _ANY_NETWORK if policy.network else _LOOPBACK]
    if not policy.network:
        ports = listening_ports()
        rules += [f'(deny network-outbound (remote ip "localhost:{port}"))' for port in ports]
    places = dict.fromkeys(policy.read_only, "deny file-write*")
    places |= dict.fromkeys(policy.writable, "allow file-write* network*")
    rules += [f"({places[path]} {_subpath(path)})" for path in sorted(places)]
    rules += [f"(deny file-read* file-write* network* {_subpath(path)})" for path in policy.hidden]
    return [PROGRAM, "-p", "\n".join(rules), "/bin/sh", "-c", policy.command]


def _subpath(path: Path) -> str:
    return f"(subpath {json.dumps(str(path), ensure_ascii=False)})"
