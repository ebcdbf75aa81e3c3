"""The programs that a shell command starts, each with its folder and environment."""

from __future__ import annotations

import os
import re
from collections import namedtuple

from memory_store.logs.shell_words import KEYWORDS, is_setting, steps

MAX_COMMAND_CHARS = 10_000  # a longer one is a script, and no command to remember
TIME_LIMIT = "timeout"  # which macOS lacks

_PIPES = ("|", "|&")
_FILTERS = ("head", "tail", "grep", "tee", "sort", "uniq", "wc", "cat", "cut", "tr", "sed", "awk")
_NO_WORK = ("echo", "printf", "true", "set", "pwd", *KEYWORDS)
_ONLY_START = ("env", "time", "nice", "exec")
_PREPARE = ("source", ".", "eval", "unset")
_SWITCH_TOOLS = ("use", "activate", "shell", "load")  # as in `nvm use` and `conda activate`
_CHOOSES_TOOLS = ("PATH", "_HOME", "_VERSION", "VIRTUAL_ENV")
_ASKING_OPTIONS = ("--help", "--list", "--info")
_ASKING_VERBS = ("version", "help", "env", "info", "view", "search")
_ASKING_LAST_WORDS = ("--version", "-version", "-V", "-h", "version")  # `-h HOST` asks nothing
_DURATION = r"[\d.]+[smh]?"


class Call(namedtuple("Call", "words settings preparations folder operator")):
    """One program that a command starts."""

    words: list[str]
    settings: list[str]  # such as `CI=1`, in front of it or exported before it
    preparations: list[str]  # such as `source .venv/bin/activate`
    folder: str  # from the project's root, which is "."
    operator: str  # what follows it

    @property
    def program(self) -> str:
        return os.path.basename(self.words[0])

    @property
    def is_probe(self) -> bool:
        """Whether it only asks the program about itself, and so needs no project."""
        has_option = any(word.startswith(_ASKING_OPTIONS) for word in self.words)
        has_verb = any(word in _ASKING_VERBS for word in self.words[1:2])
        return has_option or has_verb or self.words[-1] in _ASKING_LAST_WORDS

    @property
    def surroundings(self) -> list[str]:
        """What it does to choose among installed tools: its preparations, and such settings."""
        names = [name_of(setting) for setting in self.settings]
        return [*self.preparations, *(name for name in names if name.endswith(_CHOOSES_TOOLS))]


def name_of(word: str) -> str:
    """Return an option or a setting without its value."""
    return word.partition("=")[0]


def calls_in(command: str, folder: str, project: str, *, limits: bool = False) -> list[Call]:
    """Return the calls of a command that starts in `folder`, without filters such as `| tail`.

    A time limit in front of a call is left out too, unless `limits` is set.
    """
    if len(command) > MAX_COMMAND_CHARS:
        return []
    found = []
    exported: list[str] = []
    preparations: list[str] = []
    piped = False
    for args, operator in steps(command):
        settings, words = _split(args, limits)
        settings = [_local(setting, folder, project) for setting in settings]
        words = [_local(word, folder, project) for word in words]
        if not words or words[0] == "export":
            exported = [*exported, *settings, *filter(is_setting, words)]
        elif words[0] in ("cd", "pushd"):
            folder = _after_cd(folder, args[-1])
        elif _prepares(words):
            preparations = [*preparations, " ".join(words)]
        elif not (words[0] in _NO_WORK or (piped and words[0] in _FILTERS)):
            where = os.path.relpath(folder, project)
            found.append(Call(words, [*exported, *settings], preparations, where, operator))
        piped = operator in _PIPES
    return found


def _split(args: list[str], limits: bool) -> tuple[list[str], list[str]]:
    """Return the settings in front of the program, and the words from the program on."""
    settings = []
    for at, word in enumerate(args):
        is_time_limit = not limits and (
            word == TIME_LIMIT or (at and re.fullmatch(_DURATION, word))
        )
        if is_setting(word):
            settings.append(word)
        elif not (word in _ONLY_START or is_time_limit):
            return settings, args[at:]
    return settings, []


def _prepares(words: list[str]) -> bool:
    return words[0] in _PREPARE or (len(words) > 1 and words[1] in _SWITCH_TOOLS)


def _local(word: str, folder: str, project: str) -> str:
    """Return the word with the project's paths as seen from `folder`, to hold in any checkout."""
    if project not in word:
        return word

    def relative(found: re.Match[str]) -> str:
        path = os.path.relpath(found["path"], folder)
        return found["before"] + (path if "/" in path or path in (".", "..") else f"./{path}")

    own_path = rf"(?P<before>^|[=:])(?P<path>{re.escape(project)}(?:/[^:]*|(?=:|$)))"
    return re.sub(own_path, relative, word)


def _after_cd(folder: str, target: str) -> str:
    moved = os.path.normpath(os.path.join(folder, os.path.expanduser(target)))
    # A host may report the folder as it is after the command.
    is_there = folder.endswith(f"/{os.path.normpath(target)}") and not os.path.isdir(moved)
    return folder if is_there else moved
