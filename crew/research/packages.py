"""The docs and source of the installed packages that a query names.

They are read and never imported. Only compiled modules of the standard library are imported.
"""

import ast
import builtins
import inspect
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from difflib import SequenceMatcher
from importlib import import_module
from importlib.machinery import EXTENSION_SUFFIXES
from importlib.metadata import PathDistribution
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from crew.research.results import SearchResult
from crew.workspace.edits import MAX_FILE_BYTES

MAX_PACKAGE_CHARS = 6_000_000
_SKIPPED_FOLDERS = {"test", "tests", "node_modules", "__pycache__", "_vendor"}
_SEARCHED_ENDINGS = (".py", ".pyi", ".md", ".rst", ".d.ts", ".d.cts", ".d.mts")
_SEARCHED_NAMES = ("index.js", "index.cjs", "index.mjs", "METADATA")
_NAME = re.compile(
    r"(?P<imported>(?:import|module|from) )?"
    r"(?P<name>(?:@[\w-]+/)?[A-Za-z][\w-]*)"  # httpx, left-pad, @types/node
    r"(?=(?P<used>\.\w| module|['\"`])?)"  # json.loads, the json module, 'json'
)


def named(query: str) -> list[str]:
    """Return the words of the query that may name a package.

    Python has modules and types called code, time and list, so those must be written as code.
    """
    names = (
        found["name"]
        for found in _NAME.finditer(query)
        if found["imported"] or found["used"] or not _comes_with_python(found["name"])
    )
    return list(dict.fromkeys(names))


def roots(name: str, project: Path, folders: Sequence[Path]) -> list[Path]:
    """Return the files and folders of the package that is imported or installed by this name."""
    node_modules = project / "node_modules"
    candidates = [node_modules / name.lower(), node_modules / "@types" / name.lower()]
    candidates += _python_roots(name.replace("-", "_").lower(), folders)
    return [path for path in dict.fromkeys(candidates) if os.path.exists(path)]


def _python_roots(package: str, folders: Sequence[Path]) -> Iterator[Path]:
    """Yield the package's metadata, and its modules in the first folder that has any."""
    for folder in folders:
        modules = [package]
        for info in folder.glob("*.dist-info"):
            if info.name.lower().startswith(f"{package}-"):
                yield info / "METADATA"
                top_level = PathDistribution(info).read_text("top_level.txt") or ""
                modules += top_level.split()
        paths = [folder / f"{module}{end}" for module in modules for end in ("", ".py", ".pyi")]
        if any(os.path.exists(path) for path in paths):
            yield from paths
            return


def texts(root: Path, project: Path) -> Iterator[tuple[str, str]]:
    """Yield the path and text of each file under `root`, up to MAX_PACKAGE_CHARS in all."""
    chars_left = MAX_PACKAGE_CHARS
    for path in _searched_files(root):
        # A cloned project can hold a link that only looks like a package's file.
        if path.is_relative_to(project) and not path.resolve().is_relative_to(project):
            continue
        with suppress(OSError, UnicodeError):
            if path.is_file() and path.stat().st_size <= min(MAX_FILE_BYTES, chars_left):
                text = path.read_text(encoding="utf-8-sig")
                chars_left -= len(text)
                yield str(path).removeprefix(f"{project}/"), text


def _searched_files(root: Path) -> list[Path]:
    """Return shallow files first, because that is where a large package keeps its public API."""
    if root.is_file():
        return [root]
    paths = []
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = set(subfolders) - _SKIPPED_FOLDERS
        searched = (n for n in names if n.endswith(_SEARCHED_ENDINGS) or n in _SEARCHED_NAMES)
        paths += [Path(folder, name) for name in searched]
    return sorted(paths, key=lambda path: (len(path.parts), path))


def builtin_docs(name: str) -> Iterator[SearchResult]:
    """Yield the docstrings of a built-in type or a standard module that has no source to cite."""
    for member, function in _builtin_functions(name).items():
        call = f"{name}.{member}"
        with suppress(ValueError, TypeError):  # not every compiled function has a signature
            call += str(inspect.signature(function))
        doc = inspect.getdoc(function) or ""
        yield SearchResult(f"pydoc:{name}.{member}", call, f"{call}\n{doc}")


def _builtin_functions(name: str) -> dict[str, Any]:
    """Return the public functions of a built-in type or a compiled standard module, by name."""
    if _is_compiled_standard_module(name):
        owner = import_module(name)
    elif _is_builtin_type(name):
        owner = getattr(builtins, name)
    else:
        return {}
    return {
        member: value
        for member, value in vars(owner).items()
        if not member.startswith("_") and inspect.isroutine(value)
    }


def _comes_with_python(name: str) -> bool:
    return name.lower() in sys.stdlib_module_names or _is_builtin_type(name)


def _is_builtin_type(name: str) -> bool:
    return name.islower() and isinstance(getattr(builtins, name, None), type)


def _is_compiled_standard_module(name: str) -> bool:
    if name not in sys.stdlib_module_names:
        return False
    spec = find_spec(name)
    return bool(spec and spec.origin and spec.origin.endswith(("built-in", *EXTENSION_SUFFIXES)))


def outline(name: str, project: Path, folders: Sequence[Path], near: str) -> SearchResult | None:
    """List the public names of a Python module, those that look most like `near` first."""
    for place, names in _names_by_place(name, project, folders):
        if public := [member for member in names if not member.startswith("_")]:
            public.sort(key=lambda member: -SequenceMatcher(None, near, member).ratio())
            return SearchResult(place, name, f"{name} has: {', '.join(public)}")
    return None


def _names_by_place(
    name: str, project: Path, folders: Sequence[Path]
) -> Iterator[tuple[str, list[str]]]:
    """Yield each place that may list a module's names, with those names. Most list none."""
    yield f"pydoc:{name}", list(_builtin_functions(name))
    for root in roots(name, project, folders):
        for path, source in texts(root / "__init__.py" if root.is_dir() else root, project):
            with suppress(SyntaxError, ValueError):  # no Python, or a later one
                line, names = _names_in(ast.parse(source))
                yield f"{path}:{line}", names


def _names_in(module: ast.Module) -> tuple[int, list[str]]:
    """Return the line and the names of `__all__`, or else the functions and classes."""
    for node in module.body:
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "__all__":
            listed = (part for part in ast.walk(node) if isinstance(part, ast.Constant))
            return node.lineno, [str(part.value) for part in listed]
    definitions = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
    return 1, [node.name for node in module.body if isinstance(node, definitions)]
