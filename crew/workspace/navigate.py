"""Lists and reads a project's files, and picks those that a text is about."""

import math
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from crew.workspace.edits import readable
from crew.workspace.judges import is_test
from crew.workspace.snapshots import Workspace
from memory_store.errors import ReflexionError

MAX_ENTRIES = 100
SMALL_PROJECT_FILES = 5  # with no more source files than this, all of them are relevant

_NOT_CODE = (".md", ".rst", ".lock", "lock.json", ".svg", ".map", ".csv", ".min.js")
_NAME_AS_CODE = re.compile(
    r"\b\w+(?=\(|\.\w)"  # total()
    r"|(?:(?<=[.`'/])|(?<=import )|(?<=from ))\w+"  # `total`
    r"|\b\w+_\w+"  # line_total
    r"|\b\w*[a-z][A-Z]\w+"  # lineTotal
)
_PATH = re.compile(r"[\w./-]+")
_WORD = re.compile(r"[^\W\d]\w{2,}")  # three characters or more, and no digit first
_DEFINED_NAME = re.compile(r"\b(?:def|class|function|fn|func|const|struct|type) (\w+)")


def listing(files: Sequence[str], folder: str = "", limit: int = MAX_ENTRIES) -> str:
    """List every file under `folder` if they are few, else its direct entries with counts."""
    prefix = "" if folder.strip("/") in ("", ".") else f"{PurePosixPath(folder)}/"
    under = [name for name in files if name.startswith(prefix)]
    if len(under) <= limit:
        return "\n".join(under)
    subfolders: Counter[str] = Counter()
    direct_files = []
    for name in under:
        first_part, slash, _ = name.removeprefix(prefix).partition("/")
        if slash:
            subfolders[first_part] += 1
        else:
            direct_files.append(name)
    entries = [f"{prefix}{name}/ ({count} files)" for name, count in subfolders.items()]
    entries += direct_files
    if len(entries) > limit:
        entries = [*entries[:limit], f"... and {len(entries) - limit} more"]
    return "\n".join(entries)


def is_code(name: str) -> bool:
    is_hidden_or_legal = any(part.startswith((".", "LICENSE")) for part in name.split("/"))
    return not (name.endswith(_NOT_CODE) or is_hidden_or_legal)


def texts(workspace: Workspace, names: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yield the name and unredacted text of each text file that an agent may read."""
    for name in names:
        try:
            text = readable(workspace, name).read_text(encoding="utf-8-sig")
        except (ReflexionError, OSError, UnicodeError):
            continue
        if "\0" not in text:
            yield name, text


def named_in(text: str, files: Sequence[str]) -> list[str]:
    """Return the files that `text` names by path or by an unambiguous ending, in its order."""
    by_file_name: defaultdict[str, list[str]] = defaultdict(list)
    for file in files:
        by_file_name[posixpath.basename(file)].append(file)
    found = []
    for word in _PATH.findall(text):
        path = word.rstrip(".").removeprefix("./")
        namesakes = by_file_name[posixpath.basename(path)]
        ending_so = [file for file in namesakes if file.endswith(f"/{path}")]
        if path in namesakes:
            found.append(path)
        elif len(ending_so) == 1:
            found += ending_so
    return list(dict.fromkeys(found))


def relevant(workspace: Workspace, task: str, clues: str, *, tests: bool) -> list[str]:
    """Return the files to show a model that cannot look around, the most relevant first.

    Those that the task names come first, then those that the clues name, then those that share
    rare words with either. Without `tests`, a test file is included only if the task names it.
    """
    files = workspace.files()
    named_by_clues = [name for name in named_in(clues, files) if tests or not is_test(name)]
    named_by_clues.sort(key=is_test)
    code = [name for name in files if is_code(name) and (tests or not is_test(name))]
    scores = _scores(workspace, code, _words(f"{task}\n{clues}"))
    ranked = sorted(scores, key=lambda name: (is_test(name), -scores[name]))
    if len(ranked) > SMALL_PROJECT_FILES:
        ranked = [name for name in ranked if scores[name]]
    return list(dict.fromkeys(named_in(task, files) + named_by_clues + ranked))


def _scores(workspace: Workspace, names: Sequence[str], wanted: set[str]) -> dict[str, float]:
    """Score each file by the wanted words that it has. A word that few files have counts more."""
    hits: dict[str, list[str]] = {}
    for name, text in texts(workspace, names):
        if text.strip():
            # A word counts once for each of these places that has it.
            places = (name, " ".join(definitions(text)), text)
            hits[name] = [word for place in places for word in _words(place) & wanted]
    files_with = Counter(word for words in hits.values() for word in set(words))
    rarity = {word: math.log(1 + len(hits) / count) for word, count in files_with.items()}
    return {name: sum(rarity[word] for word in words) for name, words in hits.items()}


def mentioned(workspace: Workspace, text: str) -> list[str]:
    """Return the source files that `text` names, or whose module or definitions it uses as code."""
    files = [name for name in workspace.files() if not is_test(name) and is_code(name)]
    used = names_as_code(text)
    found = named_in(text, files)
    for name, source in texts(workspace, files):
        provided = {PurePosixPath(name).stem, *definitions(source)}
        if source.strip() and used & provided:
            found.append(name)
    return list(dict.fromkeys(found))


def names_as_code(text: str) -> set[str]:
    return set(_NAME_AS_CODE.findall(text))


def definitions(text: str) -> set[str]:
    """Return the names of the functions, classes, constants and types that the source defines."""
    return set(_DEFINED_NAME.findall(text))


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.lower()))
