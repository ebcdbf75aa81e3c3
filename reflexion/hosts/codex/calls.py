"""Reads a shell call of an older Codex, which stored only what the model sent and was told."""

import json
import re
from typing import Any, NamedTuple

SHELLS = ("shell", "shell_command", "exec_command")
MAY_EDIT = ("apply_patch", "spawn_agent")

_OUTPUT_FOLLOWS = "\nOutput:\n"
_STATUS = re.compile(r"(?m)^(?:Exit code:|Process exited with code) (\d+)$")


class RawCall(NamedTuple):
    command: Any
    folder: Any
    status: int | None  # None while it runs on
    output: str


def read(arguments: str, answer: str) -> RawCall:
    given = json.loads(arguments)
    command, folder = given.get("cmd") or given["command"], given.get("workdir")
    if answer.startswith("{"):
        fields = json.loads(answer)
        return RawCall(command, folder, fields["metadata"]["exit_code"], fields["output"])
    header, _, output = answer.partition(_OUTPUT_FOLLOWS)
    stated = _STATUS.search(header)
    return RawCall(command, folder, int(stated[1]) if stated else None, output)
