"""How a host starts us. A committed command holds no path, and is silent without us."""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path

DEFAULT = ["reflexion"]
LINK = ".local/share/reflexion/bin/reflexion"  # in the home folder, on every system
_SEARCH = f'PATH="$PATH:$HOME/{os.path.dirname(LINK)}:$HOME/.local/bin"; '


def script(program: list[str], *args: str) -> str:
    command = shlex.join([*program, *args])
    start = f"command -v {shlex.quote(program[0])} >/dev/null && exec {command}"
    return f"{_SEARCH}{start}" if program == DEFAULT else start


def hook_command(program: list[str], host: str) -> str:
    """Without us it still reads the call, so that no pipe breaks."""
    return shlex.join(["sh", "-c", f"{script(program, 'hook', host)}; cat >/dev/null"])


def server_command(program: list[str]) -> list[str]:
    return ["sh", "-c", f"{script(program, 'mcp')}; :"] if program == DEFAULT else [*program, "mcp"]


def serves_as(old: Mapping[str, object], entry: Mapping[str, object]) -> bool:
    """Whether an installed server entry stays. It does with arguments of the user's own."""
    has_own_args = [old.get("command")] == DEFAULT and old.get("args") != ["mcp"]
    return old.get("command") == entry["command"] or (has_own_args and entry["command"] == "sh")


def program_in(command: str) -> list[str]:
    """Return the program that a hook's command starts, as any release has written it."""
    words = shlex.split(command)
    text = words[2].rpartition("&& exec ")[2] if words[:2] == ["sh", "-c"] else command
    found = re.match(r"(.*reflexion\S*) hook \w+", text)
    return shlex.split(found[1]) if found else []


def leave_a_link() -> None:
    """Let a hook find this program where its virtual environment is not active."""
    program = shutil.which("reflexion", path=os.path.dirname(sys.executable))
    link = Path.home() / LINK
    if program and os.path.realpath(link) != os.path.realpath(program):
        link.parent.mkdir(parents=True, exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(program)
