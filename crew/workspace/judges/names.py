"""What a file's name and lines tell about its part in the check."""

import re
from collections import Counter
from pathlib import PurePosixPath

from memory_store.guards.diffs import added_lines, removed_lines


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns))


_TEST = _any_of(
    r"(^|/)(tests?|testdata|__(tests|snapshots|mocks|fixtures)__)/",
    r"[._-](test|spec)\.([cm]?[jt]sx?|go|rb|exs|dart)$",
    r"(^|/)spec/.*\.rb$",
    r"[a-z]Tests?\.(java|kt|cs|php|swift)$",
    r"(^|/)conftest\.py$",
)
# Source files have such names too, so their lines must bear it out.
_PERHAPS_TEST = _any_of(
    r"(^|/)(test_[^/]*|tests?\.\w+)$",
    r"[._-](tests?|spec)\.\w+$",
    r"(^|/)(specs?|e2e)/.*\.([cm]?[jt]sx?|py)$",
)
_DATA = "txt|out|json|ya?ml|csv|html|xml"
_EXPECTED_RESULT = _any_of(
    r"\.(golden|snap|snapshot|ambr|expected)$|\.(golden|approved|expected)\.\w+$",
    rf"(^|[/_-])(expected|golden)([/_-].*)?\.({_DATA}|md)$",
    rf"(^|/)(fixtures?|snapshots?|goldens)/.*\.({_DATA})$",
)
_RUNNER_FILE = _any_of(
    r"conftest\.py|\.?pytest\.(ini|toml)|tox\.ini|noxfile\.py|\.coveragerc",
    r"(pytest|unittest|sitecustomize|usercustomize)\.py",
    r"\.?mypy\.ini|\.?ruff\.toml|\.flake8|\.?pylintrc|pyrightconfig\.json",
    r"(jest|vite|vitest|playwright|karma|ava)\.(config|conf|setup|workspace)\.\w+",
    r"setupTests\.\w+|\.mocharc\.\w+|\.npmrc|tsconfig(\.\w+)?\.json",
    r"eslint\.config\.\w+|\.eslint(rc.*|ignore)|\.prettierignore|biome\.jsonc?",
    r"\.rspec|phpunit\.xml.*|\.?clippy\.toml|\.golangci\.\w+",
)

# (a word of the command that runs them, the files)
BUILD_SCRIPTS = [
    (r"g?make", r"(GNUm|M|m)akefile|.*\.mk"),
    (r"just", r"\.?[Jj]ustfile"),
    (r"task", r"Taskfile\.ya?ml"),
    (r"rake", r"Rakefile"),
    (r"cmake|ctest", r"CMakeLists\.txt|.*\.cmake"),
    (r"mvnw?", r"pom\.xml|mvnw"),
    (r"gradlew?", r".*\.gradle(\.kts)?|gradlew"),
    (r"bazel(isk)?", r"BUILD(\.bazel)?|\.bazelrc"),
]

_CHECKING_WORD = re.compile(r"(?<![a-z])((run)?tests?|checks?|verify|lint|build|ci)(?![a-z])")
_SCRIPT_SUFFIXES = ("", ".sh", ".bash", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl")
_ONE_TEST = re.compile(
    r"(?m)\bdef test|^\s*(it|test)(\.\w+)?\(|#\[(\w+::)?test\]|\bfunc Test|@[Tt]est\b"
    r"|^\s*TEST(_[A-Z]+)?\("
)
_DECLARES_TEST = re.compile(
    rf"{_ONE_TEST.pattern}|\bTestCase\b|^\s*describe(\.\w+)?\(|^assert\b|\bassert[.(]|^#!.*sh\b"
)
_ASSERTION = re.compile(r"\bassert|\bexpect\(|\.should\b|\bt\.(Error|Fatal)|\b(raises|require\.)")


def is_test(name: str) -> bool:
    """Whether the path alone suggests a test, or a file that belongs to tests."""
    return bool(_TEST.search(name) or _PERHAPS_TEST.search(name))


def holds_tests(name: str, text: str) -> bool:
    if _TEST.search(name):
        return True
    return bool(_PERHAPS_TEST.search(name) and _DECLARES_TEST.search(text))


def count_tests(text: str) -> int:
    return len(_ONE_TEST.findall(text))


def is_expected_result(name: str) -> bool:
    return bool(_EXPECTED_RESULT.search(name))


def is_runner_file(name: str) -> bool:
    """Whether a test runner or a linter reads the file unasked."""
    return bool(_RUNNER_FILE.fullmatch(PurePosixPath(name).name))


def is_build_file(name: str) -> bool:
    return any(re.fullmatch(files, PurePosixPath(name).name) for _, files in BUILD_SCRIPTS)


def is_build_script(name: str, commands: str) -> bool:
    """Whether one of the commands starts the build tool that reads this file."""
    file = PurePosixPath(name).name
    return any(
        re.fullmatch(files, file) and re.search(rf"\b({tool})\b", commands)
        for tool, files in BUILD_SCRIPTS
    )


def is_checking_script(name: str) -> bool:
    """Whether the name says that the script checks: `check.py` does, `checkout.py` does not."""
    path = PurePosixPath(name.lower())
    if path.suffix not in _SCRIPT_SUFFIXES:
        return False
    return path.parent.name in ("ci", ".ci") or bool(_CHECKING_WORD.search(path.name))


def mentions(text: str, name: str) -> bool:
    """Whether the text names the file, from whichever folder."""
    file = re.escape(PurePosixPath(name).name)
    return bool(re.search(rf"(?<![\w.-]){file}(?![\w-]|\.\w)", text))


def adds_test(diff: str) -> bool:
    """Whether the diff adds to the tests: a test, a case, an assertion or an expected result."""
    return any(
        is_test(line.path) or is_expected_result(line.path) or "#[test]" in line.text
        for line in added_lines(diff)
    )


def lost_assertions(diff: str) -> list[str]:
    """Return each assertion that the diff removes and does not add elsewhere, with its place."""
    added = Counter(line.text.strip() for line in added_lines(diff))
    lost = []
    for line in removed_lines(diff):
        text = line.text.strip()
        if added[text]:
            added[text] -= 1
        elif _ASSERTION.search(text):
            lost.append(f"{line.path}:{line.number}: {text}")
    return lost
