"""A rule as the lines of one list item, which Markdown renders as it would the one line. Pure."""

import re

INDENT = "  "

# A code span counts as part of one word, whatever spaces it holds.
_WORD = re.compile(r"(?:\\\S|(?<!`)(`+)(?!`).+?(?<!`)\1(?!`)|\S)+")
# At a line's start, these open a list, a heading, a quote, an import, HTML, a fence or a table.
_OPENER = re.compile(r"[-+*_=]+$|\d+[.)]$|[#><|:]|\\?@|```|~~~|\$\$")


def list_item(wording: str, tag: str, bullet: str, width: int | None) -> list[str]:
    """Return the item's lines, ending in `tag`. Only a word too long for a line passes `width`."""
    if width is None or not wording:
        return [f"{bullet} {wording} {tag}".rstrip()]
    *words, last = _unbreakable_runs(wording)
    # A comment that starts a line is a block of HTML, which some formatters set apart.
    tagged = f"{last} {tag}".rstrip()
    words += [tagged] if len(INDENT + tagged) <= width or not tag else [last, tag]
    lines = [f"{bullet} {words[0]}"]
    for word in words[1:]:
        longer = f"{lines[-1]} {word}"
        if len(longer) <= width:
            lines[-1] = longer
        else:
            lines.append(INDENT + word)
    return lines


def _unbreakable_runs(wording: str) -> list[str]:
    """Return the words, joined where a line break between them would change the meaning."""
    runs: list[str] = []
    for found in _WORD.finditer(wording):
        word = found.group()
        # A backslash at the end of a line is a hard break.
        if runs and (_OPENER.match(word) or runs[-1].endswith("\\")):
            runs[-1] += f" {word}"
        else:
            runs.append(word)
    return runs
