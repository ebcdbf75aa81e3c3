"""What the words of a call are for: which name the tool, what it is asked to do, and how."""

import os
import re

from crew.learning.commands.calls import Call
from memory_store.logs.builds import (
    BUILD_TOOLS,
    ON_PASSING_STATE,
    READERS,
    TASK_RUNNERS,
    WITH_A_VERB,
    is_for_display,
)
from memory_store.logs.shell_words import launched

# With those that only look as they are usually called, which is sure enough for a hint.
_READERS = (
    *READERS,
    *("tree", "awk", "jq", "stat", "file", "whereis", "type", "command", "printenv", "ps"),
    *("uname", "whoami", "man", "nl", "date"),
)
_LOOKING_VERBS = ("status", "diff", "log", "show", "list", "ls", "ps", "tasks")
_WRITES = ("-i", "--in-place", "-delete", "-exec")
_BEFORE_A_VERB = ("run", "exec", "compose", "pip", "mod", "tool", "workspace", "global", "artisan")
_INLINE_CODE = ("-c", "-e", "-")
_VERB = re.compile(r"[A-Za-z:][\w:-]*")

PURPOSES = {
    "install": r"install|add|i|sync|ci",
    "types": r"tsc|mypy|pyright|type-?check|types",
    "test": r"\w*tests?|test[A-Z]\w*|unit|r?spec|jest|mocha|ava|phpunit|tox|nox",
    "format": r"fmt|format|black|prettier",
    "lint": r"\w*lint|flake8|ruff|clippy|vet|rubocop",
    "build": r"build|compile|package|assemble",
    "serve": r"dev|start|serve|server",
    "search": r"e?grep|rg|ag",
    "list": r"ls|find|fd(?:find)?|tree",
    "fetch": r"curl|wget",
}
ECOSYSTEMS = {
    "javascript": r"p?np[mx]|yarn|bunx?|node|deno|jest|vitest|mocha|tsc|eslint|prettier",
    "python": r"python|pipx?|uvx?|poetry|pipenv|pdm|pytest|tox|nox|mypy|ruff|flake|black",
    "rust": r"cargo",
    "go": r"go",
    "java": r"gradle|mvn",
    "ruby": r"bundle|rake|rspec|rails",
}


def tool_of(words: list[str]) -> list[str]:
    """Return the first words, up to the tool that does the work: `python -m pytest`, or `npm`."""
    tool = words[: len(words) - len(launched(words)) + 1]
    inline = [at for at, word in enumerate(tool) if word in _INLINE_CODE]
    return tool[: inline[0]] if inline else tool


def head_of(words: list[str]) -> list[str]:
    """Return the tool with its verb, if it has one: `npm run build`."""
    head = tool_of(words)
    name = os.path.basename(head[-1])
    if name in (*BUILD_TOOLS, *_READERS, *ON_PASSING_STATE) and name not in ("git", "gh"):
        return head
    for word in words[len(head) :]:
        if not _VERB.fullmatch(word):
            break
        head = [*head, word]
        if word not in _BEFORE_A_VERB:
            break
    return head


def job_of(words: list[str]) -> list[str]:
    """Return the tool, with its verb if the verbs are jobs with nothing in common, as npm's are."""
    tool = tool_of(words)
    has_many_jobs = os.path.basename(tool[-1]) in (*TASK_RUNNERS, *WITH_A_VERB, "docker")
    return head_of(words) if has_many_jobs else tool


def is_option(word: str) -> bool:
    return word.startswith(("-", "+"))  # as in `cargo +nightly`


def is_telling(word: str) -> bool:
    """Whether the word changes more than what is printed."""
    return word == "--" or not is_for_display(word)


def operands(words: list[str]) -> list[str]:
    """Return what a call works on: the words after its head that are no options."""
    return [word for word in words[len(head_of(words)) :] if not is_option(word)]


def family_name(program: str) -> str:
    """Return what `python`, `python3.12` and `.venv/bin/python` have in common."""
    name = os.path.basename(program).removesuffix("w")  # a wrapper, such as gradlew
    return name.rstrip("0123456789.-") if name[-1:].isdigit() else name


def purpose_of(words: list[str]) -> str:
    """Return which of the `PURPOSES` the head of the call names, or ""."""
    pieces = re.split(r"[\s/:._]|(?<!type)-", " ".join(head_of(words)))
    return _first_match(PURPOSES, pieces)


def ecosystem_of(words: list[str]) -> str:
    return _first_match(ECOSYSTEMS, [family_name(words[0])])


def _first_match(table: dict[str, str], pieces: list[str]) -> str:
    for name, pattern in table.items():
        if any(re.fullmatch(pattern, piece) for piece in pieces):
            return name
    return ""


def only_looks(call: Call) -> bool:
    """Whether the call leaves the project and the machine as they were."""
    if call.program in _READERS:
        return not any(word.startswith(_WRITES) for word in call.words if call.program != "grep")
    lists_its_scripts = call.words[1:] == ["run"]
    return call.is_probe or lists_its_scripts or head_of(call.words)[-1] in _LOOKING_VERBS


def works_on_passing_state(call: Call) -> bool:
    return call.program in (*ON_PASSING_STATE, *_READERS)
