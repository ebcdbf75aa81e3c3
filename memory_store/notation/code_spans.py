"""Reads and writes Markdown's code spans. Pure."""

import re
from collections.abc import Callable, Iterable, Iterator

_CODE_SPAN = re.compile(r"(?<!`)(?P<ticks>`+)(?!`)(?P<code>.+?)(?<!`)(?P=ticks)(?!`)")
_BACKTICKS = re.compile("`+")


def code_spans(text: str) -> list[str]:
    """Return what the Markdown code spans in `text` hold."""
    return [found["code"].strip() for found in _CODE_SPAN.finditer(text)]


def labelled_spans(text: str) -> Iterator[tuple[str, str]]:
    """Yield the words before each code span, and what the span holds."""
    position = 0
    for found in _CODE_SPAN.finditer(text):
        yield text[position : found.start()], found["code"].strip()
        position = found.end()


def code_span(text: str) -> str:
    """Return `text` as one Markdown code span, whatever backticks it holds."""
    if "`" not in text:
        return f"`{text}`"
    ticks = max(_BACKTICKS.findall(text), key=len) + "`"
    return f"{ticks} {text} {ticks}"


def without_code(text: str) -> str:
    """Return the text with a space for each code span."""
    return _CODE_SPAN.sub(" ", text)


def outside_code(text: str, change: Callable[[str], str]) -> str:
    """Return the text with `change` applied to all but its code spans."""
    pieces = []
    position = 0
    for span in _CODE_SPAN.finditer(text):
        pieces += [change(text[position : span.start()]), span.group()]
        position = span.end()
    return "".join([*pieces, change(text[position:])])


def code_list(texts: Iterable[str]) -> str:
    """Return the texts as code spans with commas between them. Blank ones are left out."""
    return ", ".join(code_span(text.strip()) for text in texts if text.strip())
