"""A Markdown text as a flat list of blocks, each with the headings and the lead-in above it."""

import re
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from memory_store.notation.code_spans import code_span
from memory_store.storage.importing.front_matter import without_front_matter
from memory_store.storage.scanning import LABEL, as_seen

LINE_BREAK = " ⏎ "  # a rule has one line, and joining code with spaces could change its meaning
LABELLED = re.compile(
    rf"(?P<bold>\*\*|__)?(?P<label>{LABEL}?)(?:\*\*|__)? ?:(?:\*\*|__)?(?: +|$)(?P<text>.*)"
)
_PUNCTUATION = tuple(".:;!?,。\uff1a")
_OUR_BLOCK = r"(?is)<!--\s*reflexion:\s*start\s*-->.*?<!--\s*reflexion:\s*end\s*-->"
# Markdown would add such a line to the list item above it, though it introduces the next list.
_LEAD_IN_BELOW_AN_ITEM = r"[^\s*+-]\S*(?: \S+){0,5}:\**|\*\*[^*]+\*\*:?"

Kind = Literal["heading", "text", "item", "step", "row"]


class Block(NamedTuple):
    kind: Kind  # a "heading" has nothing below it, and a "step" is a numbered item
    lines: range  # counted from 1
    parts: list[str]  # its paragraphs and sub-points. A line with a label starts a part too
    headings: tuple[str, ...]  # outermost first
    section: int  # the line of the nearest heading
    lead_in: str = ""  # the paragraph above its list or table

    @property
    def text(self) -> str:
        return joined(self.parts)


def joined(parts: Iterable[str]) -> str:
    """Return the parts on one line, with a semicolon wherever one ends without punctuation."""
    kept = [part for part in parts if part]
    ended = [part if part.rstrip("*").endswith(_PUNCTUATION) else f"{part};" for part in kept[:-1]]
    return " ".join(ended + kept[-1:])


def blocks_of(text: str) -> list[Block]:
    parser = MarkdownIt("commonmark").enable("table").disable("inline")
    nodes = SyntaxTreeNode(parser.parse(_own_text(text))).children
    blocks: list[Block] = []
    above: dict[str, str] = {}  # headings by their tag, such as "h2"
    section = 0
    for node in nodes:
        last = blocks[-1] if blocks and blocks[-1].section == section else None
        here = Block("text", _lines(node), _parts(node), tuple(above.values()), section)
        if node.type == "heading":
            above = {tag: title for tag, title in above.items() if tag < node.tag}
            section = here.lines.start
            if _stands_alone(node):
                blocks.append(here._replace(kind="heading", headings=tuple(above.values())))
            above[node.tag] = here.text
        elif node.type in ("bullet_list", "ordered_list", "table"):
            lead_in = last.parts[-1] if last and last.kind == "text" else ""
            blocks += _members(node, here._replace(lead_in=lead_in))
        elif last and node.type in ("fence", "code_block"):
            parts = [*last.parts[:-1], f"{last.parts[-1]} {here.text}"]
            blocks[-1] = last._replace(lines=range(last.lines.start, here.lines.stop), parts=parts)
        elif here.text:
            blocks.append(here)
    return [block for block in blocks if block.text]


def _own_text(text: str) -> str:
    """Return the same lines, with the front matter and the writer's block made blank."""
    text = as_seen(without_front_matter(text)).replace("\r", " ")
    return re.sub(_OUR_BLOCK, lambda found: "\n" * found.group().count("\n"), text)


def _stands_alone(heading: SyntaxTreeNode) -> bool:
    following = heading.next_sibling
    is_empty = following is None or (following.type == "heading" and following.tag <= heading.tag)
    return is_empty and heading.tag != "h1"


def _members(node: SyntaxTreeNode, whole: Block) -> Iterator[Block]:
    """Yield the items of a list, or the rows of a table."""
    if node.type == "table":
        header, *rows = [row for group in node.children for row in group.children]
        labels = [joined(_parts(cell)).strip("*: ") for cell in header.children]
        for row in rows:
            cells = zip(labels, (joined(_parts(cell)) for cell in row.children), strict=False)
            parts = [f"{label}: {cell}".removeprefix(": ") for label, cell in cells if cell]
            yield whole._replace(kind="row", lines=_lines(row), parts=parts or [""])
        return
    kind: Kind = "step" if node.type == "ordered_list" else "item"
    for item in node.children:
        member = whole._replace(kind=kind, lines=_lines(item), parts=_parts(item) or [""])
        *own, last = member.parts
        if own and item.children[-1].type == "paragraph" and _ends_in_a_lead_in(item.children[-1]):
            lead_in = whole._replace(lines=member.lines[-1:], parts=[last], lead_in="")
            yield from (member._replace(lines=member.lines[:-1], parts=own), lead_in)
            whole = whole._replace(lead_in=last)
        else:
            yield member


def _ends_in_a_lead_in(paragraph: SyntaxTreeNode) -> bool:
    _, is_wrapped, last_line = paragraph.children[0].content.rpartition("\n")
    return bool(is_wrapped and re.fullmatch(_LEAD_IN_BELOW_AN_ITEM, last_line))


def _lines(node: SyntaxTreeNode) -> range:
    start, end = node.map or (0, 0)
    return range(start + 1, end + 1)


def _parts(node: SyntaxTreeNode) -> list[str]:
    if node.type in ("fence", "code_block"):
        code = LINE_BREAK.join(line.rstrip() for line in node.content.splitlines() if line.strip())
        return [code_span(code)] if code else []
    if node.type in ("inline", "html_block"):
        return _paragraph(re.sub(r"(?s)(?<!`)(?:<!--.*?-->|<br ?/?>)", " ", node.content))
    return [part for child in node.children for part in _parts(child)]


def _paragraph(text: str) -> list[str]:
    parts: list[str] = []
    for line in filter(None, map(str.strip, text.split("\n"))):
        if parts and not (LABELLED.match(line) or re.fullmatch(_LEAD_IN_BELOW_AN_ITEM, line)):
            parts[-1] += f" {line}"
        else:
            parts.append(line)
    return parts
