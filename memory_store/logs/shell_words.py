"""Splits a shell command into its simple commands. It reads what agents type, and runs nothing."""

from __future__ import annotations

import os
import re
from collections import namedtuple

_TOKEN = "|".join(
    [
        r"#[^\n]*",  # a comment
        r"\d*&?[<>]+&?[ \t]*[^\s;&|()]*",  # a redirection, with its target
        r"&&|\|[|&]?|[;&\n()]",  # an operator
        r"""(?:[^\s;&|()<>'"\\]|\\.|'[^']*+'|"(?:[^"\\]|\\.)*+")++""",  # a word
    ]
)
_HERE_DOCUMENT = r"""<<-? *['"]?(\w+)['"]?(.*)\n(?s:.*?)(?:(?m:^)\s*\1(?m:$)|\Z)"""
_REDIRECTED = "|".join(
    [
        r"'[^']*'",  # quoted text, in which a > is no redirection
        r'"[^"]*"',
        r"""(?<![\d&<>])>>?[ \t]*['"]?([^\s;&|()<>'"]+)['"]?""",  # cat > a.py, but not 2>&1
    ]
)
_IN_PLACE = r"-[nEprlw0-9]*i|--in-place"  # sed -i.bak, perl -pi
_OPERATORS = ("&&", "||", "|", "|&", ";", "&", "\n")
_BEFORE_A_COMMAND = ("if", "then", "elif", "else", "while", "until", "do", "!", "{")
KEYWORDS = ("for", "done", "fi", "}")  # steps that start no program
_LAUNCHERS = (
    *("env", "time", "nice", "sudo", "exec", "timeout", "xvfb-run"),
    *("npx", "bunx", "uvx", "node", "sh", "bash", "zsh"),
)
_RUN_THROUGH = ("uv", "poetry", "pipenv", "pdm", "hatch", "pixi", "bundle", "coverage")


class Step(namedtuple("Step", "args operator")):
    """A simple command, and the operator that follows it."""

    args: list[str]
    operator: str


def steps(text: str) -> list[Step]:
    """Return the simple commands, without comments, redirections and here-documents."""
    if "<<" in text:
        text = re.sub(_HERE_DOCUMENT, r"\2", text)
    found: list[Step] = []
    args: list[str] = []
    for token in [*re.findall(_TOKEN, text.replace("\\\n", " "), re.DOTALL), "\n"]:
        if token in _OPERATORS:
            found += _unwrapped(args, token)
            args = []
        elif _is_word(token) and (args or token not in _BEFORE_A_COMMAND):
            args.append(_unquoted(token))
    return found


def written_by_redirection(text: str) -> list[str]:
    """Return the files that the command's output is sent to."""
    if ">" not in text.replace("2>", ""):  # which spares most hooks the patterns
        return []
    code = re.sub(_HERE_DOCUMENT, r"\2", text)
    return [name for name in re.findall(_REDIRECTED, code) if name]


def edits_in_place(args: list[str]) -> bool:
    is_editor = os.path.basename(args[0]) in ("sed", "perl")
    return is_editor and any(re.match(_IN_PLACE, word) for word in args[1:])


def _unwrapped(args: list[str], operator: str) -> list[Step]:
    """Return the step itself, or for `sh -c SCRIPT` the steps of the script."""
    match args:
        case []:
            return []
        case [shell, "-c" | "-lc", script] if shell.endswith("sh"):
            *inner, last = steps(script) or [Step([shell], "")]
            return [*inner, Step(last.args, operator)]
    return [Step(args, operator)]


def _is_word(token: str) -> bool:
    redirects = token.lstrip("0123456789&").startswith(("<", ">"))
    return not (redirects or token.startswith(("#", "(", ")")))


def _unquoted(word: str) -> str:
    if word.startswith(("'", '"')) and word.endswith(word[0]):
        return word[1:-1]
    return word


def is_setting(word: str) -> bool:
    """Whether the word sets a variable, as `CI=1` does."""
    name, equals, _ = word.partition("=")
    return bool(equals) and name.isupper()


def launched(args: list[str]) -> list[str]:
    """Return the words from the program on, without what merely starts it, such as `uv run`."""
    at = 0
    while at < len(args):
        name = os.path.basename(args[at])
        is_python = name.rstrip("0123456789.") == "python"
        launchers_option = at > 0 and (name.startswith("-") or name[:1].isdigit())
        if name in _RUN_THROUGH and args[at + 1 : at + 2] in (["run"], ["exec"]):
            at += 2
        elif name in _LAUNCHERS or is_python or launchers_option:
            at += 1
        else:
            break
    return args[at:]


def before_pipe(text: str) -> str:
    """Return the command without what only shapes its output. It is quick, and not exact."""
    return text.partition("|")[0].strip().removesuffix("2>&1").strip()
