"""The block in reStructuredText. The rest of the writer sees it as Markdown. Pure."""

import re
from itertools import pairwise

from memory_store.lesson import ID
from memory_store.notation.code_spans import outside_code

ADORNMENTS = "=-~^\"'+*#"
_UNDERLINE = re.compile(rf"([{re.escape(ADORNMENTS)}])\1{{2,}}")
_MARKUP = r"[*|]|_(?![^\W_])"  # an underscore that ends a word would make it a link


def is_rst(name: str) -> bool:
    return name.lower().endswith(".rst")


def underlines(text: str) -> str:
    """Return the signs that underline the page's sections and its subsections."""
    lines = ["", *map(str.rstrip, text.splitlines())]
    styles = [
        (below[0], above == below)
        for above, line, below in zip(lines, lines[1:], lines[2:], strict=False)
        if _is_title(line, below)
    ]
    distinct = list(dict.fromkeys(styles))
    if distinct and styles.count(distinct[0]) == 1:  # the page's title
        del distinct[0]
    signs = [sign for sign, _ in distinct]
    unused = [sign for sign in ADORNMENTS if (sign, False) not in styles]
    return "".join([*signs, *unused][:2])


def section_starts(text: str) -> list[int]:
    """Return the index of the first line of each main section."""
    lines = text.splitlines()
    sign = underlines(text)[0]
    return [
        number - 1 if number and lines[number - 1] == below else number
        for number, (line, below) in enumerate(pairwise(lines))
        if _is_title(line, below.rstrip()) and below[0] == sign
    ]


def from_markdown(text: str) -> str:
    escaped = outside_code(text, lambda prose: re.sub(_MARKUP, r"\\\g<0>", prose))
    return re.sub(r"(?<![`\\])`([^`]+)`(?!`)", r"``\1``", escaped)


def to_markdown(body: str) -> str:
    lines = []
    title_sign = ""
    for line, below in pairwise([*map(str.rstrip, body.splitlines()), ""]):
        if _is_title(line, below):
            title_sign = title_sign or below[0]
            lines.append(f"{'##' if below[0] == title_sign else '###'} {line}")
        elif not _UNDERLINE.fullmatch(line):
            lines.append(re.sub(rf"\.\. ({ID}:\w+)$", r"<!-- \1 -->", line))
    text = re.sub(r"``([^`]+)``", r"`\1`", "\n".join(lines))
    return outside_code(text, lambda prose: re.sub(rf"\\({_MARKUP})", r"\1", prose))


def _is_title(line: str, below: str) -> bool:
    is_underlined = _UNDERLINE.fullmatch(below) and len(below) >= len(line.strip())
    return bool(is_underlined and line.strip() and not _UNDERLINE.fullmatch(line))
