"""Tests that live inside source files: Rust's test items, and doctests in Rust and Python."""

import re

_RUST_ATTRIBUTES = re.compile(r"(?m)^[ \t]*(?:#\[[^\n]*?\]\s*)+")
_TEST_MARKS = ("#[cfg(test)", "#[test", "::test", "#[rstest")
_RUST_TOKEN = re.compile(
    "|".join(
        [
            r"//[^\n]*|/\*.*?\*/",  # a comment
            r'r(#*)".*?"\1|"(?:[^"\\]|\\.)*"',  # a string
            r"'(?:[^'\\]|\\.)'",  # a character
            r"[{}\[\];]",
        ]
    ),
    re.DOTALL,
)
_RUST_DOCTEST = re.compile(r"(?m)^[ \t]*//[/!] ?```.*\n(?:[ \t]*//[/!].*\n)*?[ \t]*//[/!] ?```")
_PYTHON_DOCTEST = re.compile(r"""(?m)^[ \t]*>>> .*(?:\n[ \t]*(?!\"\"\"|''')\S.*)*""")


Span = tuple[int, int]


def with_old_tests(name: str, old: str, new: str) -> str:
    """Return the new source with the old one's tests in place of its own."""
    if name.endswith(".py"):
        return _with_old_doctests(_PYTHON_DOCTEST, old, new)
    if name.endswith(".rs"):
        return _with_old_items(old, _with_old_doctests(_RUST_DOCTEST, old, new))
    return new


def _with_old_doctests(pattern: re.Pattern[str], old: str, new: str) -> str:
    """Doctests have no names, so they are paired by order, and only if their number is the same."""
    before = pattern.findall(old)
    after = list(pattern.finditer(new))
    if len(before) != len(after) or sorted(before) == sorted(found[0] for found in after):
        return new
    return _replaced(new, [found.span() for found in after], before)


def _with_old_items(old: str, new: str) -> str:
    before = [old[start:end] for start, end in _test_items(old)]
    spans = _test_items(new)
    if len(before) == len(spans):
        return _replaced(new, spans, before)
    return "\n".join([_replaced(new, spans, [""] * len(spans)), *before])


def _test_items(source: str) -> list[Span]:
    """Return the items that are compiled only for tests, with their attributes."""
    spans: list[Span] = []
    for attributes in _RUST_ATTRIBUTES.finditer(source):
        nested = spans and attributes.start() < spans[-1][1]
        if any(mark in attributes[0] for mark in _TEST_MARKS) and not nested:
            spans.append((attributes.start(), _item_end(source, attributes.end())))
    return spans


def _item_end(source: str, start: int) -> int:
    depth = 0
    for token in _RUST_TOKEN.finditer(source, start):
        if token[0] in ("{", "["):
            depth += 1
        elif token[0] in ("}", "]"):
            depth -= 1
        if token[0] in ("}", ";") and depth <= 0:
            return token.end()
    return len(source)


def _replaced(text: str, spans: list[Span], replacements: list[str]) -> str:
    for (start, end), replacement in reversed(list(zip(spans, replacements, strict=True))):
        text = text[:start] + replacement + text[end:]
    return text
