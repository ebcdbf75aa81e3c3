"""The one classifier of commands: whether one is a build, which build, and how it ended."""

from __future__ import annotations

import os
import re
from collections import namedtuple

from memory_store.logs.digest import digest
from memory_store.logs.shell_words import KEYWORDS, is_setting, launched, steps

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container

MAX_COMMAND_CHARS = 100_000
MAX_WRAPPING_WORDS = 40  # before the command that a container runs
HEAD_LINES = 10  # unless it is told otherwise
MAX_PATH_DEPTH = 20
CANNOT_START = (126, 127)  # the shell's exit statuses

# These lists are only the start: see `crew.learning.behaviour`.
# Programs whose arguments select what to build.
BUILD_TOOLS = (
    *("pytest", "unittest", "jest", "vitest", "mocha", "ava", "rspec", "phpunit", "ctest"),
    *("tsc", "mypy", "pyright", "flake8", "pylint", "eslint"),
    *("gcc", "g++", "cc", "c++", "clang", "clang++", "rustc", "javac"),
)
# Programs whose arguments name a task, so that `make lint` and `make test` are two tools.
TASK_RUNNERS = (
    *("make", "gmake", "just", "tox", "nox", "rake", "cmake", "ninja", "bazel", "sbt"),
    *("gradle", "gradlew", "mvn", "mvnw"),
)
# Programs that build only with one of the verbs below.
WITH_A_VERB = (
    *("npm", "pnpm", "yarn", "bun", "deno", "next", "vite", "ruff"),
    *("cargo", "go", "dotnet", "swift", "mix", "zig", "dart", "flutter"),
    *("mise", "task", "nx", "turbo"),
)
_VERBS = (
    *("test", "tests", "nextest", "check", "verify", "ci"),
    *("build", "compile", "lint", "vet", "clippy", "typecheck"),
)
_BEFORE_A_VERB = ("run", "exec", "run-many", "affected")
_FILTERS = ("-k", "-t", "-run", "--grep", "--filter", "--test-name-pattern")
_ONLY_DISPLAY = ("-q", "-qq", "-v", "-vv", "-vvv", "-x", "-s", "-xvs", "--", "--quiet")
_DISPLAY_PREFIXES = ("--verbose", "--tb", "--color", "--no-color", "--no-header", "--silent")
_EVERYTHING = (".", "./...")
_NO_BUILD = ("-h", "--help", "--version", "--collect-only", "--watch", "--list", "--dry-run")
READERS = (
    *("grep", "rg", "ag", "egrep", "fgrep", "find", "fd", "ls", "cat", "head", "tail"),
    *("sed", "diff", "cmp", "test", "[", "which", "echo", "wc", "pgrep"),
)
# Their failures are about the files, branches or servers that they are given, as those are now.
ON_PASSING_STATE = (
    *("git", "gh", "cp", "mv", "rm", "rmdir", "mkdir", "ln", "touch", "chmod", "chown", "tar"),
    *("unzip", "patch", "kill", "pkill", "curl", "wget", "sleep"),
)
_NEVER_BUILD = ("", "cd", "export", "source", "tee", *KEYWORDS, *READERS, *ON_PASSING_STATE)
_GIT_LOOKS = ("grep", "diff", "log", "show")

# A runner's last words. They decide where the exit status is hidden.
SAYS_FAILED = [
    r"\b[1-9]\d* (?:failed|failing|errors?)\b",
    r"^(?:FAILED|FAIL|--- FAIL|not ok)(?!\w)",
    r"^npm (?:ERR!|error)",
    r"^\W+fail [1-9]",
    r"\bBUILD FAIL",
    r"make(?:\[\d+\])?: \*\*\*",
    r"\berror(?:\[E\d+\]| TS\d+):",
    r"^error: (?:could not compile|test failed)",
    r"^\S+\.\w+:\d+:\d+: (?!warning|note)",
]
SAYS_PASSED = [
    r"\b[1-9]\d* pass(?:ed|ing)\b",
    r"^OK\b",
    r"^ok\s+\S+\s+(?:\(cached\)|[\d.]+s)",
    r"^\W+fail 0$",
    r"^Success: no issues",
    r"^All checks passed",
    r"\bBUILD SUCCESS",
    r"^\s*Finished\b",
]
_COLOUR = r"\x1b\[[\d;]*m"
_UNSETTLED = r"(?i)error|fail|running"


class BuildCommand(namedtuple("BuildCommand", "tool options targets filters")):
    """One build in a command. It holds digests only, since a command may hold a secret.

    It is a JSON list on disk. Read it back with `BuildCommand(*stored)`.
    """

    tool: str
    options: str
    targets: list[list[str]]  # each thing that it selects, after the folders above it
    filters: list[str]  # on the names of tests


class Command:
    """A shell command.

    `check` is the project's own, which is a build whatever it is called. So is a command whose
    `unknown` name is among the `learned`.
    """

    def __init__(
        self, text: str, folder: str, check: str = "", learned: Container[str] = ()
    ) -> None:
        simple = steps(text[:MAX_COMMAND_CHARS])
        own = [step.args for step in steps(check) if step.args[0] != "cd"]
        working = [args for args, _ in simple if _program(args) not in _NEVER_BUILD]
        self.unknown = (
            digest(" ".join(_tool_of(working[0], folder)[0])) if len(working) == 1 else ""
        )
        if self.unknown and self.unknown in learned:
            own += working
        self.parts: list[BuildCommand] = []
        self.builds: list[tuple[str, list[str]]] = []  # the folder and the words of each part
        self._operators: list[str] = []  # from the first build on
        self._after: list[list[str]] = []  # the steps after the last build
        for args, operator in simple:
            if args[0] == "cd":
                folder = _after_cd(folder, args)
            self._after.append(args)
            if part := _build_in(args, folder, known=any(args[: len(x)] == x for x in own)):
                self.parts.append(part)
                self.builds.append((folder, args))
                self._after.clear()
            if self.parts:
                self._operators.append(operator)
        self.only_looks = all(only_looks(step.args) for step in simple)

    def passed(self, status: int | None, output: str) -> bool | None:
        """Whether it passed, or None if that cannot be told.

        Where a pipe or the host hides the exit status, the output decides.
        """
        if not self.parts:
            if self.only_looks:
                return None
            return not _is_log(output) if status is None else status == 0
        if "&" in self._operators or status in CANNOT_START:
            return None  # still running, or never started
        chained = all(operator == "&&" for operator in self._operators[:-1])
        if status == 0 and chained:
            return True
        if status and not self._after:
            return False
        return self._passed_by(re.sub(_COLOUR, "", output), status, chained=chained)

    def _passed_by(self, output: str, status: int | None, *, chained: bool) -> bool | None:
        if _says(SAYS_FAILED, output):
            return False
        if _says(SAYS_PASSED, output):
            return True
        if (chained and status) or _is_log(output):
            return False
        is_quiet = not (status or re.search(_UNSETTLED, output))
        return True if (chained or self._shows_its_end(output)) and is_quiet else None

    def _shows_its_end(self, output: str) -> bool:
        """Whether only a pipe follows the builds, and one that would let a failure through."""
        is_piped = set(self._operators[:-1]) <= {"&&", "|", "|&"}
        return is_piped and all(_keeps_the_end(args, output) for args in self._after)


def _keeps_the_end(args: list[str], output: str) -> bool:
    if args[0] != "head":
        return args[0] in ("tail", "tee", "cat")
    limit = args[-1].lstrip("-n")
    return len(output.splitlines()) < (int(limit) if limit.isdecimal() else HEAD_LINES)


def _says(table: list[str], output: str) -> bool:
    return bool(re.search("|".join(table), output, re.MULTILINE))


def covers(green: list[BuildCommand], red: list[BuildCommand]) -> bool:
    """Whether the passing command ran all that the failing one did."""
    return all(any(_covers(passed, failed) for passed in green) for failed in red)


def same_tool(one: list[BuildCommand], other: list[BuildCommand]) -> bool:
    return any(ours.tool == theirs.tool for ours in one for theirs in other)


def _covers(passed: BuildCommand, failed: BuildCommand) -> bool:
    if (passed.tool, passed.options) != (failed.tool, failed.options):
        return False
    if passed.filters and passed.filters != failed.filters:
        return False
    if not passed.targets:  # it ran everything
        return True
    selected = {path[-1] for path in passed.targets}
    return bool(failed.targets) and all(selected.intersection(path) for path in failed.targets)


def _after_cd(folder: str, args: list[str]) -> str:
    moved = os.path.join(folder, *args[1:2])
    # A host may report the folder as it is after the command.
    return os.path.normpath(moved) if os.path.isdir(moved) else folder


def _build_in(args: list[str], folder: str, *, known: bool) -> BuildCommand | None:
    """Return the build that a simple command is. A `known` one need not be recognised."""
    if os.path.basename(args[0]) == "reflexion" and "check" in args and "--" in args[:-1]:
        args, known = args[args.index("--") + 1 :], True
    settings = [word for word in args if is_setting(word)]
    tool, rest, recognised = _tool_of(args, folder)
    only_asks = rest == ["-V"] or any(word in _NO_BUILD for word in rest)  # else -V is "verbose"
    if not (known or recognised) or only_asks:
        return None
    return _described([folder, *tool], settings, rest)


def _program(args: list[str]) -> str:
    path, *_ = launched([word for word in args if not is_setting(word)]) or [""]
    return os.path.basename(path)


def _tool_of(args: list[str], folder: str) -> tuple[list[str], list[str], bool]:
    """Return the words that name the tool, its other arguments, and whether it builds."""
    args = [word for word in args if not is_setting(word)]
    path, *rest = launched(args) or [""]
    name = os.path.basename(path)
    if name in TASK_RUNNERS:
        return [name, *(word for word in rest if not word.startswith("-"))], rest, True
    if args[:1] == ["node"] and "--test" in args:
        return ["node"], args[1:], True
    if name in BUILD_TOOLS or name.endswith("lint") or _is_build_script(path):
        return [name], rest, True
    if name in _NEVER_BUILD:
        return [name], rest, False
    verb = _verb_in(rest)
    # For an unknown program, `tests` may be a folder.
    if _names_a_build(verb) and (name in WITH_A_VERB or not os.path.exists(f"{folder}/{verb}")):
        return [name, verb], [word for word in rest if word not in (verb, *_BEFORE_A_VERB)], True
    return _tool_inside(name, rest, folder) or ([name, verb], rest, False)


def _verb_in(args: list[str]) -> str:
    """Return the first word that names a task, and no option, value or file."""
    for before, word in zip(["", *args], args, strict=False):
        is_a_value = before.startswith("-") and not _names_a_build(word)
        if not (word.startswith("-") or word in _BEFORE_A_VERB or is_a_value):
            return "" if "/" in word or "." in word else word
    return ""


def _names_a_build(verb: str) -> bool:
    return any(piece in ("t", *_VERBS, *BUILD_TOOLS) for piece in verb.split(":"))


def _tool_inside(
    name: str, args: list[str], folder: str
) -> tuple[list[str], list[str], bool] | None:
    """Return the known build that a container or an environment runs, as `docker exec` does."""
    words = " ".join(args).split()
    if {"exec", "run", "--"}.isdisjoint(words):
        return None
    for at, word in enumerate(words[:MAX_WRAPPING_WORDS]):
        if os.path.basename(word) in (*BUILD_TOOLS, *TASK_RUNNERS, *WITH_A_VERB):
            tool, rest, recognised = _tool_of(words[at:], folder)
            return ([name, *tool], rest, True) if recognised else None
    return None


def _is_build_script(path: str) -> bool:
    """Whether it is a script with a name such as `run_tests.sh` or `ci/check`."""
    words = re.split(r"[/._-]", path)
    return ("." in path or "/" in path) and any(word in _VERBS for word in words[-3:])


def _described(tool: list[str], settings: list[str], args: list[str]) -> BuildCommand:
    options, targets, filters = list(settings), [], []
    for before, word in zip(["", *args], args, strict=False):
        if before in _FILTERS:
            filters.append(digest(word))
        elif word in (*_EVERYTHING, *_FILTERS) or is_for_display(word):
            continue
        elif not word.startswith("-"):
            path = os.path.normpath(word).replace("::", "/").split("/")[:MAX_PATH_DEPTH]
            targets.append([digest("/".join(path[: end + 1])) for end in range(len(path))])
        else:
            options.append(word)
    return BuildCommand(digest(" ".join(tool)), digest(" ".join(sorted(options))), targets, filters)


def selects_files(word: str) -> bool:
    """Whether the argument limits a build to a part of the project."""
    return word not in _EVERYTHING and not word.startswith("-") and ("/" in word or "." in word)


def is_for_display(option: str) -> bool:
    """Whether the option changes only how much a build prints."""
    return option in _ONLY_DISPLAY or option.startswith(_DISPLAY_PREFIXES)


def only_looks(args: list[str]) -> bool:
    git_looks = args[0] == "git" and any(word in _GIT_LOOKS for word in args[1:2])
    return git_looks or args[0] in ("cd", *KEYWORDS, *READERS)


def _is_log(output: str) -> bool:
    if not output.strip():
        return False
    from memory_store.logs.failure import looks_like_log

    return looks_like_log(output)
