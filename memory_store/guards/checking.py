"""A guard forbids a regular expression in some files. RE2 matches it, so time stays linear."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

import re2

from memory_store.errors import ReflexionError
from memory_store.guards.diffs import Line
from memory_store.lesson import Lesson, forbidden_command
from memory_store.notation import globs
from memory_store.notation.code_spans import code_list, code_span, code_spans
from memory_store.project import in_memory_dir
from memory_store.redact import MARKER, Redactor

MAX_GUARD_CHARS = 1_000
MAX_FIELD_CHARS = 2 * MAX_GUARD_CHARS  # with its words and backticks
MAX_QUOTED_CHARS = 500  # of the line in a finding
_QUOTED_WORDS = 4  # in a row
_BATCH_LINES = 50_000
_FIELD = re.compile(
    r"(?i)forbid:?\s+(?P<ticks>`++)(?P<pattern>.+?)(?<!`)(?P=ticks)(?!`)"  # forbid `PATTERN`
    r"(?:\s+in\s+(?P<scope>.+?))?\.?"  # in `GLOB`, `GLOB`
)
_WAIVER = re.compile(r"reflexion: ?allow\b([\w ,\[\]]*)")  # reflexion: allow k3f9x2ab, [7c1e04d2]
_SEES_PAST_A_LINE = re.compile(r"(?<!\\)\\[AzC]|\(\?[a-zA-Z]*-[a-zA-Z]*m")  # \A, \z, \C, (?-m)
_GLOB_SEPARATOR = re.compile(r", (?![^{]*\})")  # not the comma in {a, b}
_END_OF_TEXT = r"\z"
_MARKDOWN = (".md", ".mdx", ".mdc", ".markdown")


class Finding(NamedTuple):
    id: str
    path: str
    line: int
    rule: str
    text: str


@dataclass(frozen=True)
class Guard:
    """A forbidden pattern, and the files in which it is forbidden.

    Raises ReflexionError if the pattern is invalid or would fire on every line.
    """

    pattern: str
    glob: str = "**"  # several are separated by ", "

    def __post_init__(self) -> None:
        whole = self.pattern + self.glob
        if len(whole) > MAX_GUARD_CHARS or len(whole.splitlines()) > 1:
            raise ReflexionError(f"A guard is one line of at most {MAX_GUARD_CHARS:,} characters.")
        if MARKER in whole:
            raise ReflexionError("The guard held a secret. Forbid its shape, not its value.")
        if not self.globs:
            raise ReflexionError("The guard names no files. Give it a glob, such as `src/**`.")
        if _SEES_PAST_A_LINE.search(self.pattern):
            raise ReflexionError("A guard sees one line at a time. Anchor it with ^ and $.")
        if _compiled(self.pattern).search(b""):
            raise ReflexionError(f"The guard `{self.pattern}` matches an empty line. Narrow it.")

    @property
    def text(self) -> str:
        """The value of the Guard field."""
        pattern = self.pattern
        if _looks_padded(pattern) and "`" not in pattern:  # with a backtick, `code_span` pads it
            pattern = f" {pattern} "
        return f"forbid {code_span(pattern)} in {code_list(self.globs)}"

    def fires(self, lines: Iterable[Line]) -> list[Line]:
        return [line for batch in _batches(lines) for line in batch.matching(self)]

    @property
    def globs(self) -> list[str]:
        return [glob.strip() for glob in _GLOB_SEPARATOR.split(self.glob) if glob.strip()]


def require_readable(field: str) -> None:
    """Raise unless the Guard field forbids a command, or is a valid pattern."""
    if not code_spans(forbidden_command(field)):
        parse_guard(field)


def parse_guard(field: str) -> Guard:
    found = _FIELD.fullmatch(field.strip()) if len(field) < MAX_FIELD_CHARS else None
    if not found:
        raise ReflexionError(
            f"Cannot read the guard {field[:80]!r}. Write: forbid `PATTERN` in `GLOB`, "
            "or: forbid command `COMMAND`"
        )
    pattern = found["pattern"]
    if _looks_padded(pattern):
        pattern = pattern[1:-1]
    scope = found["scope"] or "**"
    return Guard(pattern, ", ".join(code_spans(scope)) or scope)


def _looks_padded(text: str) -> bool:
    """Whether Markdown would take a space off each end of this text in a code span."""
    return text.startswith(" ") and text.endswith(" ") and not text.isspace()


def _warn(message: str) -> None:
    import logging

    logging.getLogger(__name__).warning(message)


def check(
    lessons: Iterable[Lesson], lines: Iterable[Line], report: Callable[[str], object] = _warn
) -> list[Finding]:
    """Return where the trusted lessons' guards fire. An invalid guard goes to `report`."""
    guarded = guarded_lessons(lessons, report)
    patterns = [guard.pattern for _, guard in guarded]
    redact = Redactor()
    findings = []
    for batch in _batches(lines):
        possible = batch.possible_patterns(patterns)
        for lesson, guard in guarded:
            if guard.pattern not in possible:
                continue
            for line in batch.matching(guard):
                if not is_excused(line, lesson):
                    text = redact(line.text.strip())[:MAX_QUOTED_CHARS]
                    findings.append(Finding(lesson.id, line.path, line.number, lesson.rule, text))
    return sorted(findings, key=lambda finding: (finding.path, finding.line))


def guarded_lessons(
    lessons: Iterable[Lesson], report: Callable[[str], object]
) -> list[tuple[Lesson, Guard]]:
    guarded = []
    for lesson in lessons:
        if "guard" in lesson.fields and lesson.trusted and not lesson.forbidden_command:
            try:
                guarded.append((lesson, parse_guard(lesson.fields["guard"])))
            except ReflexionError as error:
                report(f"Skipped the guard of [{lesson.id}]. {error}")
    return guarded


def is_excused(line: Line, lesson: Lesson) -> bool:
    """Whether the line may break the lesson's rule, since it has a waiver or quotes the rule."""
    if line.path.endswith(_MARKDOWN) and _quotes(line.text, lesson):
        return True
    return any(lesson.id in ids.lower() for ids in _WAIVER.findall(line.text))


def _quotes(text: str, lesson: Lesson) -> bool:
    """Whether a line of a doc names the lesson, or holds its rule or a wrapped part of that."""
    if lesson.id in text or lesson.rule in text:
        return True
    words = text.split()
    runs = zip(*(words[start:] for start in range(_QUOTED_WORDS)), strict=False)
    return any(" ".join(run) in lesson.rule for run in runs)


class _Batch:
    """Lines joined into one text for each glob: a call into RE2 costs more than a short search."""

    def __init__(self, lines: Sequence[Line]) -> None:
        self._files: dict[str, list[Line]] = {}
        for line in lines:
            self._files.setdefault(line.path, []).append(line)
        self._paths = [path for path in self._files if not in_memory_dir(path)]
        self._texts = {path: _joined(self._files[path]) for path in self._paths}
        self._scopes: dict[str, tuple[list[Line], bytes]] = {}  # by glob: lines, and their text

    def possible_patterns(self, patterns: Sequence[str]) -> set[str]:
        """Return the patterns that may occur at all, from one pass over every line. Few do."""
        searched = [*patterns, _END_OF_TEXT]
        together = re2.Set.SearchSet(_options())
        try:
            for pattern in searched:
                together.Add(_line_by_line(pattern))
            together.Compile()
            indexes = together.Match(b"\n".join(self._texts.values())) or ()
        except re2.error:
            return set(patterns)
        found = {searched[index] for index in indexes}
        # The end of the text always matches, unless RE2 ran out of memory for so many patterns.
        return found if _END_OF_TEXT in found else set(patterns)

    def matching(self, guard: Guard) -> list[Line]:
        if guard.glob not in self._scopes:
            paths = globs.matching(guard.globs, self._paths)
            if not _names_markdown(guard.glob):
                paths = [path for path in paths if not path.endswith(_MARKDOWN)]
            in_scope = [line for path in paths for line in self._files[path]]
            self._scopes[guard.glob] = in_scope, b"\n".join(self._texts[path] for path in paths)
        lines, text = self._scopes[guard.glob]
        return [lines[row] for row in _matching_rows(guard.pattern, text)]


def _names_markdown(glob: str) -> bool:
    endings = glob.replace("{", ".").replace(",", ".").replace("}", "").split(".")[1:]
    return any(f".{ending}" in _MARKDOWN for ending in endings)


def _batches(lines: Iterable[Line]) -> Iterator[_Batch]:
    rest = iter(lines)
    while batch := list(islice(rest, _BATCH_LINES)):
        yield _Batch(batch)


def _joined(lines: Iterable[Line]) -> bytes:
    return "\n".join([line.text for line in lines]).encode(errors="replace")


def _matching_rows(pattern: str, text: bytes) -> Iterator[int]:
    """Yield the index of each line of `text` that holds a match."""
    regex = _compiled(pattern)
    row = 0
    row_start = 0
    while row_start < len(text):
        found = regex.search(text, row_start)
        if not found:
            return
        row += text.count(b"\n", row_start, found.start())
        yield row
        row_end = text.find(b"\n", found.start())
        if row_end < 0:
            return
        row += 1
        row_start = row_end + 1


def _line_by_line(pattern: str) -> bytes:
    """Return the pattern for RE2, with ^ and $ matching at each line."""
    return f"(?m){pattern}".encode(errors="replace")


def _options() -> Any:
    options = re2.Options()
    options.log_errors = False
    options.never_nl = True  # so that no match spans two of the joined lines
    options.never_capture = True
    return options


@lru_cache(maxsize=2048)
def _compiled(pattern: str) -> Any:
    try:
        return re2.compile(_line_by_line(pattern), _options())
    except re2.error as error:
        reason = error.args[0].decode(errors="replace").replace("(?m)", "")
        raise ReflexionError(
            f"`{pattern}` is not a valid pattern ({reason}). Escape brackets with a backslash; "
            "RE2 has no look-around or back-references."
        ) from None
