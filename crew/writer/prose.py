"""A person's own Markdown, read as headings, paragraphs and sentences. Pure."""

import re
from functools import cached_property
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from crew.quotes import stands_in
from memory_store.lesson import plain_rule
from memory_store.storage.importing.front_matter import without_front_matter

_MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
_SENTENCE_BREAK = re.compile(r"(?<=[.!?])\s+(?![a-z])|(?<=。)\s*")


class Heading(NamedTuple):
    level: int
    text: str
    line: int  # counted from 0
    underlined: bool
    closed: bool  # as in "## Tests ##"


class Prose:
    def __init__(self, text: str) -> None:
        self.text = without_front_matter(text)
        self._lines = self.text.split("\n")
        self._tree = SyntaxTreeNode(_MARKDOWN.parse(self.text))

    @cached_property
    def headings(self) -> list[Heading]:
        return [self._heading(node) for node in self._tree.children if node.type == "heading"]

    @property
    def sections(self) -> list[Heading]:
        """The headings of the page's main sections, which are those below its title."""
        headings = self.headings
        levels = [heading.level for heading in headings]
        if levels.count(1) == 1 and levels[0] == 1:
            headings = headings[1:]
        top = min((heading.level for heading in headings), default=0)
        return [heading for heading in headings if heading.level == top]

    @property
    def end(self) -> int:
        """The number of lines up to the last that is shown. Link definitions are not."""
        shown = [node.map[1] for node in self._tree.children if node.map]
        return max(shown, default=len(self._lines))

    @property
    def bullets(self) -> list[str]:
        """The sign of each list that is not numbered or nested."""
        return [node.markup for node in self._tree.children if node.type == "bullet_list"]

    @property
    def paragraphs(self) -> list[list[str]]:
        """The lines of each paragraph and list item, as they stand in the file."""
        return [self._source(node) for node in self._tree.walk() if node.type == "paragraph"]

    @cached_property
    def sentences(self) -> list[str]:
        """Every sentence, but for those in code blocks and comments, or struck out."""
        texts = [_plain(node) for node in self._tree.walk() if node.type == "inline"]
        return [sentence for text in texts for sentence in _sentences(text)]

    def repeat_of(self, rule: str) -> str:
        """Return the page's words if they are exactly the rule's, with nothing that leads in."""
        wanted = [_key(sentence) for sentence in _sentences(plain(rule))]
        found = [self._plain_sentences.get(key, "") for key in wanted]
        return " ".join(found) if all(found) else ""

    def has(self, passage: str) -> bool:
        """Whether these whole sentences still stand in the page."""
        wanted = _sentences(passage)
        return bool(wanted) and all(sentence in self.sentences for sentence in wanted)

    def sentences_around(self, quote: str) -> str:
        """Return the whole sentences that a model's quote is from, or "" if it is not there."""
        pieces = _sentences(plain(quote).lstrip("-*+# "))
        found = [next((one for one in self.sentences if stands_in(x, one)), "") for x in pieces]
        return " ".join(found) if all(found) else ""

    @cached_property
    def _plain_sentences(self) -> dict[str, str]:
        texts = []
        for node in self._tree.children:
            above = node.previous_sibling
            is_led_in = above and above.type == "paragraph" and not _plain(above).endswith(".")
            if node.type == "paragraph":
                texts.append(_plain(node))
            elif node.type.endswith("_list") and not is_led_in:
                texts += [_plain(item.children[0]) for item in node.children if item.children]
        return {_key(sentence): sentence for text in texts for sentence in _sentences(text)}

    def _heading(self, node: SyntaxTreeNode) -> Heading:
        underlined = not node.markup.startswith("#")
        closed = self._source(node)[0].rstrip().endswith(f" {node.markup}")
        line, _ = node.map or (0, 0)
        return Heading(int(node.tag.removeprefix("h")), _plain(node), line, underlined, closed)

    def _source(self, node: SyntaxTreeNode) -> list[str]:
        first, end = node.map or (0, 0)
        return self._lines[first:end]


def plain(markdown: str) -> str:
    """Return one line of Markdown without its markup."""
    return _plain(SyntaxTreeNode(_MARKDOWN.parseInline(" ".join(markdown.split()))))


def _sentences(text: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_BREAK.split(" ".join(text.split())) if sentence]


def _key(sentence: str) -> str:
    return plain_rule(sentence.rstrip("!"))


def _plain(node: SyntaxTreeNode) -> str:
    if node.type in ("text", "code_inline"):
        return node.content
    if node.type in ("softbreak", "hardbreak"):
        return " "
    if node.type in ("s", "image"):
        return "…"
    return "".join(map(_plain, node.children))
