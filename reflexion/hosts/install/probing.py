"""For `doctor`: starts each installed hook as its host would."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from memory_store.environment import user_env
from memory_store.storage.audit import Remark
from reflexion.hosts import HOST_NAMES
from reflexion.hosts.hooks.answers import PROBE
from reflexion.hosts.install import hook_commands, outdated, starting

TIMEOUT_SECONDS = 10


def tried_hooks(project: Path) -> Iterator[Remark]:
    for host, name in HOST_NAMES.items():
        for command in hook_commands(project, host):
            yield _tried(project, host, name, command)
        for file in outdated(project, host):
            yield Remark(f"{file} is out of date. Run: reflexion install {host}", problem=False)


def _tried(project: Path, host: str, name: str, command: str) -> Remark:
    """A clone chooses the command, so it runs only as we write it, and only our own program."""
    program = starting.program_in(command)
    cure = f"Run: reflexion install {host} --program reflexion"
    if program != starting.DEFAULT:
        if program and shutil.which(program[0]):
            return Remark(
                f"{name} starts `{' '.join(program)}`, which is not tried.", problem=False
            )
        return Remark(f"{name}'s hooks name a program that does not exist. {cure}")
    is_ours = command == starting.hook_command(program, host)
    try:
        done = subprocess.run(
            command if is_ours else f"reflexion hook {host}",
            shell=True,
            cwd=project,
            env=_outside_the_venv(),
            input=json.dumps({"hook_event_name": PROBE}).encode(),
            capture_output=True,
            timeout=TIMEOUT_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return Remark(f"{name}'s hook gave no answer in {TIMEOUT_SECONDS} seconds.")
    if PROBE.encode() in done.stdout:
        return Remark(f"{name}'s hook starts and answers.", problem=False)
    return Remark(f"{name}'s hook does not find reflexion from a new terminal. {cure}")


def _outside_the_venv() -> dict[str, str]:
    env = user_env()
    active = os.path.dirname(sys.executable) if sys.prefix != sys.base_prefix else ""
    folders = [folder for folder in env.get("PATH", "").split(os.pathsep) if folder != active]
    return env | {"PATH": os.pathsep.join(folders), "REFLEXION_IN_RUN": ""}
