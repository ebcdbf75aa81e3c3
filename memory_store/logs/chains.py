"""Follows a chain of reasons to its root.

Gradle, Java and Cargo first say what failed, and then why, link by link. The first link is the
same for many failures: a dependency cannot be resolved, be it for a password or a certificate.
"""

from collections.abc import Iterator, Sequence

from memory_store.logs.grades import CAUSE, DETAIL, NESTED_MARK, OUTER, Graded, shorten
from memory_store.logs.tables import Lazy
from memory_store.logs.wrappers import is_wrapper, own_words

MAX_CHAIN_LINES = 600  # a Java stack trace is long
MAX_LINES_IN_A_MESSAGE = 6
CAUSED_BY = "Caused by:"

_GRADLE_HEADING = "What went wrong:"
_NO_REASONS = ("> Task ", "> Run with ", "> Configure ", "> Get more ", "> Build error", "> NX")
_STACK_FRAME = ("at ", "... ")
_JAVA_EXCEPTION = Lazy(r"(?:Caused by: |Exception in thread .*?)?(?:[a-z][\w$]*\.){2,}[A-Z]")
_HAS_A_MESSAGE = Lazy(r"(?:Caused by: \S+: \S|(?!Caused by: )\S+ +\S)")


def rooted(bare: Sequence[str], graded: list[Graded]) -> list[Graded]:
    """Return the graded lines, with the first cause replaced by the root of its chain."""
    first = next((line for line in graded if line.grade == CAUSE), None)
    if not first:
        return graded
    links = [link for link in _links(bare, first) if _is_telling(link.text)]
    if not links or links[-1].text == first.text:
        return graded
    root = links[-1]
    # The mark stays, so that the line reads as a link when it is stored.
    marked = shorten(bare[first.number])
    outer = Graded(OUTER, first.number, marked if marked.startswith(NESTED_MARK) else first.text)
    before = [line for line in graded if line.number < first.number]
    between = [line for line in graded if first.number < line.number < root.number]
    details = [line for line in between if line.grade == DETAIL and not is_link(line.text)]
    after = [line for line in graded if line.number > root.number]
    return [*before, outer, *details, root, *after]


def is_nested_reason(text: str) -> bool:
    """Whether the line reads as Gradle's "> Reason", and not as an echoed command or source."""
    return is_link(text) and text[2:3].isupper() and not text.startswith(_NO_REASONS)


def is_link(text: str) -> bool:
    return text.startswith(NESTED_MARK)


def _is_telling(text: str) -> bool:
    """Whether the link can stand for the failure. A host's name alone cannot."""
    return bool(_HAS_A_MESSAGE.match(text)) and not is_wrapper(text)


def _links(bare: Sequence[str], first: Graded) -> Iterator[Graded]:
    below = range(first.number + 1, min(len(bare), first.number + MAX_CHAIN_LINES))
    above = bare[first.number - 1].rstrip() if first.number else ""
    if is_link(bare[first.number].lstrip()) or above.endswith(_GRADLE_HEADING):
        return _nested_reasons(bare, below, _depth(bare[first.number]))
    if _JAVA_EXCEPTION.match(first.text):
        has_stack = any(own_words(bare[number]).startswith(_STACK_FRAME) for number in below)
        is_stored_root = first.text.startswith(CAUSED_BY) and not has_stack
        return iter(()) if is_stored_root else _java_causes(bare, below)
    return _cargo_causes(bare, below)


def _depth(line: str) -> int:
    text = line.lstrip()
    indent = len(line) - len(text)
    return indent + 1 if is_link(text) else indent


def _nested_reasons(bare: Sequence[str], below: range, depth: int) -> Iterator[Graded]:
    """Gradle indents each "> reason" further than the one that it explains."""
    for number in below:
        text = bare[number].strip()
        if text.startswith(("* ", "BUILD FAILED", *_NO_REASONS)):
            return
        if not is_link(text):
            if text and not bare[number][0].isspace():
                return
            continue
        if _depth(bare[number]) <= depth:
            return
        depth = _depth(bare[number])
        yield Graded(CAUSE, number, shorten(text.removeprefix(NESTED_MARK)))


def _java_causes(bare: Sequence[str], below: range) -> Iterator[Graded]:
    """Java prints each "Caused by:" below the stack of the exception that wraps it."""
    message_lines = 0
    for number in below:
        text = own_words(bare[number])
        if text.startswith(CAUSED_BY):
            message_lines = 0
            yield Graded(CAUSE, number, shorten(text))
        elif not text.startswith(_STACK_FRAME):
            message_lines += 1
            if message_lines > MAX_LINES_IN_A_MESSAGE or _JAVA_EXCEPTION.match(text):
                return


def _cargo_causes(bare: Sequence[str], below: range) -> Iterator[Graded]:
    """Cargo prints "Caused by:" on a line of its own, and indents the reason below it."""
    previous = ""
    for number in below:
        line = bare[number].rstrip()
        if previous == CAUSED_BY and line:
            yield Graded(CAUSE, number, shorten(line))
        elif line and line != CAUSED_BY and not line[0].isspace():
            return
        previous = line or previous
