"""Which command judges the work, and whether it could start at all."""

import re
import shlex
import shutil
from collections.abc import Container
from dataclasses import dataclass
from pathlib import Path

from crew.settings import SETTINGS_FILE, left_out
from crew.workspace.shell import Result
from memory_store.errors import ReflexionError
from memory_store.logs.builds import CANNOT_START, BuildCommand, Command

CAUSE_WITHIN_CHARS = 4_000  # of the output's end
MAX_CAUSE_CHARS = 300


_PYTEST = "pytest"  # stands for the command that suits this machine
# A file, a pattern in it, and the check that they point to.
_SIGNS = [
    ("package.json", rb'"test"\s*:\s*"(?!echo \\"Error: no test)', "npm test"),
    ("Cargo.toml", b"", "cargo test"),
    ("go.mod", b"", "go test ./..."),
    ("pytest.ini", b"", _PYTEST),
    ("conftest.py", b"", _PYTEST),
    ("pyproject.toml", rb"\[(tool[.:])?pytest", _PYTEST),
    ("setup.cfg", rb"\[(tool[.:])?pytest", _PYTEST),
    ("tox.ini", rb"\[(tool[.:])?pytest", _PYTEST),
    ("Makefile", rb"(?m)^test\s*:", "make test"),
    ("Makefile", rb"(?m)^check\s*:", "make check"),
]
_MANIFESTS = ("package.json", "Cargo.toml", "go.mod", "pyproject.toml", "setup.py", "pom.xml")
_PYTHON_TESTS = ("test_*.py", "*_test.py", "test*/**/test_*.py", "*/tests/test_*.py")

_CANNOT_START_LINES = [
    r"\S*python[\d.]*: (?:No module named|can't open file)",
    r"ERROR: file or directory not found",  # pytest
    r"npm \S+ (?:Missing script|enoent Could not read package.json)",
    r"make.*\] Error 12[67]$",
    r"make: \*\*\* (?:No rule to make target \S+\.  Stop|No targets specified)",
    r"error: could not find `Cargo.toml`",
    r"\S*sh: (?:-c: )?(?:line )?1: [Ss]yntax error",
]
_CANNOT_START = re.compile("|".join(f"^{line}.*" for line in _CANNOT_START_LINES), re.MULTILINE)
_FILE_NAME = re.compile(r"[\w-]+\.[a-z]+\b")


@dataclass(frozen=True)
class ProjectCheck:
    """The command that judges the work, and where it runs."""

    command: str
    project: Path
    folder: str = ""  # below the project, such as a monorepo's package

    @property
    def cwd(self) -> Path:
        return self.project / self.folder

    @property
    def from_root(self) -> str:
        """The same check, as a command for the project's root."""
        return self.as_from_root(self.command)

    @property
    def parts(self) -> list[BuildCommand]:
        return self.classify(self.command).parts

    def as_from_root(self, command: str) -> str:
        return f"cd {shlex.quote(self.folder)} && {command}" if self.folder else command

    def classify(self, command: str, learned: Container[str] = ()) -> Command:
        return Command(command, str(self.cwd), self.command, learned)


def choose_check(project: Path, flag: str | None, setting: str) -> tuple[str, str]:
    """Return the check, and where it came from."""
    if flag and flag.strip():
        return flag, "--check"
    if setting:
        return setting, SETTINGS_FILE
    detected = detect_check(project)
    if not detected and "check" in left_out(project):
        raise ReflexionError(
            f"The check in {project / SETTINGS_FILE} counts only once you agree to it. "
            "Run `reflexion trust`, or name a check with --check."
        )
    if not detected:
        raise ReflexionError(
            f"No check found in {project}. Name the command that tests it with --check, "
            f"or as `check:` in {SETTINGS_FILE}."
        )
    return detected


def is_package(folder: Path) -> bool:
    return any((folder / name).is_file() for name in _MANIFESTS)


def detect_check(folder: Path) -> tuple[str, str] | None:
    """Return the check that the folder's files point to, and which file does."""
    for file, content, check in _SIGNS:
        path = folder / file
        if path.is_file() and re.search(content, path.read_bytes()):
            return (_pytest(folder) if check == _PYTEST else check), file
    if any(any(folder.glob(pattern)) for pattern in _PYTHON_TESTS):
        return _pytest(folder), "the test files"
    if (folder / "Makefile").is_file():
        return "make", "Makefile"
    return None


def _pytest(project: Path) -> str:
    for python in (".venv/bin/python", "venv/bin/python"):
        if (project / python).exists():
            return f"{python} -m pytest -q"
    # `python -m` puts the project on the path, which a bare `pytest` does not.
    python_path = shutil.which("python3") or ""
    pytest_path = shutil.which("pytest")
    elsewhere = pytest_path and Path(pytest_path).parent != Path(python_path).parent
    return "pytest -q" if elsewhere else "python3 -m pytest -q"


def require_started(check: str, result: Result, task: str = "") -> None:
    """Raise if the check could not start, unless the task is to create what it lacks."""
    cause = _CANNOT_START.search(result.output[-CAUSE_WITHIN_CHARS:])
    if result.ok or not (cause or result.status in CANNOT_START):
        return
    said = cause[0] if cause else result.output.strip().rpartition("\n")[2]
    if not any(name in task for name in _FILE_NAME.findall(said)):
        raise ReflexionError(
            f"The check `{check}` cannot start: {said[:MAX_CAUSE_CHARS]}\n"
            "Install what it needs, or name another with --check."
        )
