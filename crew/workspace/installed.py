"""Where a project's Python packages are installed. Nothing of the project's is run to find out."""

import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from crew.workspace.shell import run_command

TIMEOUT_SECONDS = 10
_VENV_NAMES = (".venv", "venv", "env")
_SITE_PACKAGES = "lib/python*/site-packages"
# An editable install puts the project on the path, so neither sitecustomize nor the code in a
# .pth file may run.
_ADD_SITE_PACKAGES = (
    "import site; site.exec = site.execsitecustomize = lambda *_: None; site.main()\n"
)
_PRINT_IMPORT_PATH = "import sys; print(*sys.path, sep='\\n')"


def python_folders(project: Path, more_venvs: Iterable[Path] = ()) -> list[Path]:
    """Return the project's own site-packages, then the import path of the user's Python."""
    activated = [path.parent for path in _search_path() if path.is_relative_to(project)]
    folders: list[Path] = []
    for venv in (*(project / name for name in _VENV_NAMES), *activated):
        folders += sorted(venv.glob(_SITE_PACKAGES))
    folders += _import_path(project, standard_library_only=bool(folders))
    folders += [folder for venv in more_venvs for folder in venv.glob(_SITE_PACKAGES)]
    return [folder for folder in dict.fromkeys(folders) if os.path.isdir(folder)]


def program_outside(project: Path, name: str) -> str | None:
    """Find a program on the PATH, but not in the project, where an agent could have put it."""
    outside = (path for path in _search_path() if not path.resolve().is_relative_to(project))
    return shutil.which(name, path=os.pathsep.join(map(str, outside)))


def _search_path() -> list[Path]:
    return [Path(folder) for folder in os.get_exec_path() if os.path.isabs(folder)]


def _import_path(project: Path, *, standard_library_only: bool) -> list[Path]:
    python = program_outside(project, "python3")
    if not python:
        return []
    code = _PRINT_IMPORT_PATH if standard_library_only else _ADD_SITE_PACKAGES + _PRINT_IMPORT_PATH
    result = run_command([python, "-I", "-S", "-c", code], project, TIMEOUT_SECONDS)
    # run_command shortens the paths inside the project. Joining leaves the others as they are.
    return [project / line for line in result.output.splitlines() if line]
