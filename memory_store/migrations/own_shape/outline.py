"""A Markdown document as a tree of headings, each with its blocks. Comments are left out."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from memory_store.storage.importing.front_matter import without_front_matter
from memory_store.storage.scanning import CONFLICT

_SUMMARY = re.compile(r"(?i)^(?:<details[^<>]*>)?\s*<summary>(?:<\w+>)?(.{1,300}?)(?:</\w+>){1,3}$")
_TAG_LINE = re.compile(r"(?i)\s*</?(?:details|div|section|p)\b[^<>]*>\s*$")
_BULLET = re.compile(  # a typographic bullet, or a playbook's "[tip-12] helpful=3 ::"
    r"^(\s*+)(?:[•◦▪・\u2013]|\[[A-Za-z]+-\d+\](?: \w+=\d+)* (?:::)?)\s*"
)
_READS_AS_PROSE = re.compile(r"\n|:|\.$")
_CODE_OR_LAYOUT = re.compile(r"(?P<code>`[^`]*`)|(?i:<br ?/?>)|<!--[^<>]*-->")


@dataclass(frozen=True)
class Block:
    kind: Literal["text", "quote", "item", "code", "table", "row", "break"]
    line: int
    lines: list[str] = field(default_factory=list)  # for a table's row, the cells
    children: list["Block"] = field(default_factory=list)  # of an item; the rows of a table


@dataclass(frozen=True)
class Node:
    """A heading, the blocks directly under it, and its subheadings."""

    title: str
    level: int
    line: int
    blocks: list[Block] = field(default_factory=list)
    children: list["Node"] = field(default_factory=list)


def line_numbers(blocks: Iterable[Block]) -> set[int]:
    """Return the lines that the blocks' text stands on. A row or a piece of code has one."""
    numbers: set[int] = set()
    for block in blocks:
        length = len(block.lines) if block.kind in ("text", "quote") else 1
        numbers.update(range(block.line, block.line + length))
        numbers |= line_numbers(block.children)
    return numbers


def outline(text: str) -> Node:
    """Return the document's root, a node of level 0 with no title."""
    parser = MarkdownIt("commonmark").enable("table").disable("inline")
    document = SyntaxTreeNode(parser.parse(_plain_markdown(text)))
    root = Node("", level=0, line=1)
    open_nodes = [root]
    for part in document.children:
        if not _is_heading(part):
            open_nodes[-1].blocks.extend(_blocks(part))
            continue
        node = Node(_content(part), level=int(part.tag.removeprefix("h")), line=_line(part))
        while open_nodes[-1].level >= node.level:
            open_nodes.pop()
        open_nodes[-1].children.append(node)
        open_nodes.append(node)
    return root


def _plain_markdown(text: str) -> str:
    """Return the same lines, without front matter, conflict markers and layout in HTML."""
    text = without_front_matter(text).replace("\xa0", " ")
    return "\n".join(_plain_line(line) for line in text.split("\n"))


def _plain_line(line: str) -> str:
    if CONFLICT.match(line) or _TAG_LINE.match(line):
        return ""
    line = _BULLET.sub(r"\1- ", line.rstrip())
    return _SUMMARY.sub(r"###### \1", line)


def _is_heading(part: SyntaxTreeNode) -> bool:
    if part.type != "heading":
        return False
    # Prose just above a `---` is a heading to Markdown, but people mean a divider.
    return not (_is_above_dashes(part) and _READS_AS_PROSE.search(_content(part)))


def _is_above_dashes(part: SyntaxTreeNode) -> bool:
    return part.markup == "-"


def _content(part: SyntaxTreeNode) -> str:
    """Return the source text of a heading, a paragraph or a table cell."""
    return part.children[0].content


def _line(part: SyntaxTreeNode) -> int:
    if not part.map:
        return 1
    start, _ = part.map
    return start + 1


def _blocks(part: SyntaxTreeNode) -> list[Block]:
    match part.type:
        case "paragraph" | "heading":
            return _paragraph(part)
        case "fence" | "code_block":
            return [Block("code", _line(part), part.content.splitlines())]
        case "hr":
            return [Block("break", _line(part))]
        case "table":
            return [_table(part)]
        case _:
            return _container(part)


def _paragraph(part: SyntaxTreeNode) -> list[Block]:
    lines = [_without_layout(line) for line in _content(part).split("\n")]
    blocks = [Block("text", _line(part), lines)]
    if _is_above_dashes(part):
        blocks.append(Block("break", _line(part)))
    return blocks


def _table(part: SyntaxTreeNode) -> Block:
    header, *body = [_row(row) for group in part.children for row in group.children]
    return Block("table", _line(part), header.lines, body)


def _row(row: SyntaxTreeNode) -> Block:
    cells = [_without_layout(_content(cell)) for cell in row.children]
    return Block("row", _line(row), cells)


def _container(part: SyntaxTreeNode) -> list[Block]:
    """Return the blocks of a list, a list item or a quote."""
    inner = [block for child in part.children for block in _blocks(child)]
    if part.type == "list_item":
        return [Block("item", _line(part), children=inner)]
    if part.type == "blockquote":
        return [replace(block, kind="quote") if block.kind == "text" else block for block in inner]
    return inner


def _without_layout(text: str) -> str:
    """Return the text with a space for each `<br>` and comment that is outside code."""
    return _CODE_OR_LAYOUT.sub(lambda found: found["code"] or " ", text).strip()
