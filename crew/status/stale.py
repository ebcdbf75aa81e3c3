"""Finds the paths and scripts that lessons, checks and instruction files name, and that are gone.

A text may name a file as an example, or as one to create. So a path counts only if git has had it,
if it stands in a link, an import or a Context, or if it is run as a script. Where git knows of no
deletion at all, as in a shallow clone, it also counts if its folder exists.
"""

import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

from markdown_it import MarkdownIt

from memory_store.git import GitError, git, git_text, join_names, split_names
from memory_store.lesson import Lesson
from memory_store.logs.shell_words import launched, steps
from memory_store.notation.code_spans import code_spans
from memory_store.recall.ranking import missing_paths
from memory_store.storage import instruction_files
from memory_store.storage.audit import Remark

DELETING_COMMITS = 500  # how far back the history is read
_SHELLS = ("", "sh", "bash", "shell", "zsh", "console")
_MAKEFILES = ("Makefile", "makefile", "GNUmakefile")
_PATH = re.compile(r"(?!-)(?=.*[./])[\w.-]+(?:/[\w.-]+)*/?")
_AROUND_A_PATH = "\"'(),;:"  # in a sentence
_PLACE_IN_A_FILE = re.compile(r"(?:::|:\d|#).*")  # a.py::test_b, a.py:12, a.md#part
_FILE_IN_A_FOLDER = re.compile(r"(?:\./)?+.+/[^/]+\.[a-z]+")
_SCRIPT = re.compile(r".*/.*\.(?:sh|py|[cm]?[jt]s|rb)")
_TASK = re.compile(r"\w[\w:.-]*")
_RULE = re.compile(r"(?m)^([^\t#:=\n][^#:=\n]*):(?!:?=)")
_UNREAD_INCLUDE = re.compile(r"(?m)^-?include (?!.*\.(?:mk|env|d)\s*$)")  # it may hold any target
_ANY_TARGET = re.compile(r"%|\$[({].*?[)}]")
Found = tuple[list[str], Remark]  # with the paths that it may be about


def stale_references(
    project: Path, lessons: Iterable[Lesson], checks: Iterable[str] = ()
) -> list[Remark]:
    tree = _Tree(project)
    found = [*_in_instructions(tree), *_in_lessons(tree, lessons), *_in_checks(tree, checks)]
    ignored = tree.ignored({path for paths, _ in found for path in paths})  # a build may write it
    return list(dict.fromkeys(remark for paths, remark in found if ignored.isdisjoint(paths)))


class _Tree:
    def __init__(self, project: Path) -> None:
        self.project = project
        listed = git_text(project, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
        self.knows_folders = bool(listed)  # outside git, only the top is listed
        self.files = {*listed.split("\0")} - self._uncommitted_deletions | {*os.listdir(project)}

    def lacks(self, name: str, folder: str) -> bool:
        """A path may start at the text's folder, at the root, or at any folder that is implied."""
        if os.path.normpath(name) in self._endings:
            return False
        paths = _paths(name, folder)
        is_inside = not paths[0].startswith("..")
        return is_inside and not any(os.path.lexists(self.project / path) for path in paths)

    def has_had(self, name: str, folder: str) -> bool:
        return not self._deleted.isdisjoint(_paths(name, folder))

    def may_have_had(self, name: str, folder: str) -> bool:
        if self._deleted:
            return self.has_had(name, folder)
        holders = (self.project / os.path.dirname(path) for path in _paths(name, folder))
        return bool(_FILE_IN_A_FOLDER.fullmatch(name)) and any(map(os.path.isdir, holders))

    def lacks_task(self, words: list[str]) -> bool:
        match words:
            case ["make", target, *_] if _TASK.fullmatch(target):
                targets = self._make_targets
                is_ours = bool(targets) or self.has_had("Makefile", "")
                return is_ours and not any(fnmatchcase(target, one) for one in targets)
            case ["npm" | "pnpm", "run", script, *rest] if _TASK.fullmatch(script):
                return "--if-present" not in rest and self._lacks_script(script)
            # These also start programs and commands of their own, of which none has a colon.
            case ["yarn" | "bun", "run", script, *_] | ["yarn" | "pnpm", script, *_]:
                return (
                    ":" in script and bool(_TASK.fullmatch(script)) and self._lacks_script(script)
                )
        return False

    def ignored(self, paths: set[str]) -> set[str]:
        inside = [path for path in paths if not path.startswith(("..", "/", ":"))]
        asked = join_names(f"{path}{end}" for path in inside for end in ("", "/"))
        command = ("--no-literal-pathspecs", "check-ignore", "--no-index", "-z", "--stdin")
        with suppress(GitError):  # its status is 1 if none is
            names = split_names(git(self.project, *command, stdin=asked))
            return {name.rstrip("/") for name in names}
        return set()

    def _lacks_script(self, name: str) -> bool:
        return bool(self._scripts) and name not in self._scripts

    @cached_property
    def _endings(self) -> set[str]:
        paths = [path.split("/") for path in _with_folders(self.files)]
        return {"/".join(parts[at:]) for parts in paths for at in range(len(parts))}

    @cached_property
    def _uncommitted_deletions(self) -> set[str]:
        return self._deletions("diff", "HEAD")

    @cached_property
    def _deleted(self) -> set[str]:
        committed = self._deletions("log", f"--max-count={DELETING_COMMITS}", "--format=")
        return _with_folders(committed | self._uncommitted_deletions)

    def _deletions(self, *command: str) -> set[str]:
        style = ("-z", "--name-only", "--diff-filter=D", "--no-renames", "--relative")
        return set(git_text(self.project, *command, *style, "--").split("\0")) - {""}

    @cached_property
    def _make_targets(self) -> set[str]:
        """Return the targets of every makefile, as globs."""
        names = [x for x in self.files if os.path.basename(x) in _MAKEFILES or x.endswith(".mk")]
        text = "\n".join(map(self._text, names))
        rules = ["%"] if _UNREAD_INCLUDE.search(text) else _RULE.findall(text)
        return {target for rule in rules for target in _ANY_TARGET.sub("*", rule).split()}

    @cached_property
    def _scripts(self) -> set[str]:
        scripts: set[str] = set()
        for name in (name for name in self.files if os.path.basename(name) == "package.json"):
            with suppress(ValueError, LookupError, TypeError):  # npm says what is wrong with it
                scripts.update(json.loads(self._text(name))["scripts"])
        return scripts

    def _text(self, name: str) -> str:
        return instruction_files.text_of(str(self.project / name))


def _paths(name: str, folder: str) -> list[str]:
    """Return what a name may mean in a text that is in this folder."""
    return [os.path.normpath(os.path.join(start, name)) for start in (folder, "")]


def _with_folders(files: set[str]) -> set[str]:
    return files | {file[:at] for file in files for at, one in enumerate(file) if one == "/"}


def _in_lessons(tree: _Tree, lessons: Iterable[Lesson]) -> Iterator[Found]:
    for lesson in lessons:
        # The rule of a wrong command names that command on purpose.
        advice = lesson.fields.get("works", "") if "fails" in lesson.fields else lesson.rule
        gone = [name for name in missing_paths(tree.project, lesson) if tree.lacks(name, "")]
        gone += [name for code in code_spans(advice) for name in _gone_in_code(tree, code, "")]
        for name in gone:
            message = f"[{lesson.id}] names `{name}`, which is gone. Edit or retire it."
            yield _paths(name, ""), Remark(message)


def _in_checks(tree: _Tree, checks: Iterable[str]) -> Iterator[Found]:
    for name in (name for command in checks for name in _gone_in_code(tree, command, "")):
        yield _paths(name, ""), Remark(f"One of the `checks` names `{name}`, which is gone.")


def _in_instructions(tree: _Tree) -> Iterator[Found]:
    nested = filter(instruction_files.is_instruction_file, tree.files)
    for file, text in instruction_files.covering(str(tree.project), nested).items():
        lines = text.split("\n")
        for name, start in _gone_in_markdown(tree, file, text):
            word = name.split()[-1].rstrip("/").rpartition("/")[2]
            line = next((n for n in range(start, len(lines)) if word in lines[n]), start) + 1
            message = f"`{name}` is gone, and agents are still told of it."
            yield _paths(name, os.path.dirname(file)), Remark(message, file, line)


def _gone_in_markdown(tree: _Tree, file: str, text: str) -> Iterator[tuple[str, int]]:
    """Yield each name, with the index of the line on which its block starts."""
    folder = os.path.dirname(file)
    for name in instruction_files.imports_in(file, text):
        if _PATH.fullmatch(name) and tree.lacks(name, ""):
            yield name, 0
    for block in MarkdownIt().parse(text):
        spans = block.children or []
        codes = [span.content for span in spans if span.type == "code_inline"]
        language = block.info.strip().partition(" ")[0].lower()
        if block.type in ("fence", "code_block") and language in _SHELLS:
            codes = [line.removeprefix("$ ") for line in block.content.splitlines()]
        links = [unquote(str(span.attrs["href"])) for span in spans if span.type == "link_open"]
        linked = [_PLACE_IN_A_FILE.sub("", link) for link in links]
        gone = [name for name in linked if _PATH.fullmatch(name) and tree.lacks(name, folder)]
        gone += [name for code in codes for name in _gone_in_code(tree, code, folder)]
        prose = " ".join(span.content for span in spans if span.type == "text")
        named = (word.strip(_AROUND_A_PATH).removesuffix(".") for word in prose.split())
        gone += [
            x
            for x in named
            if _PATH.fullmatch(x) and tree.lacks(x, folder) and tree.has_had(x, folder)
        ]
        yield from ((name, block.map[0] if block.map else 0) for name in gone)


def _gone_in_code(tree: _Tree, code: str, folder: str) -> Iterator[str]:
    for args, _ in steps(code):
        if args[0] == "cd":
            folder = os.path.join(folder, args[-1])
            continue
        program = launched(args)
        if (tree.knows_folders or not folder) and tree.lacks_task(program):
            yield " ".join(program[: 3 if program[1] == "run" and program[0] != "make" else 2])
        for word in args:
            name = _PLACE_IN_A_FILE.sub("", word)
            if not (_PATH.fullmatch(name) and tree.lacks(name, folder)):
                continue
            is_run = program[:1] == [word] and (len(args) > 1 or word.startswith("./"))
            is_script = is_run and _SCRIPT.fullmatch(name)
            if is_script or tree.may_have_had(name, folder):
                yield name
