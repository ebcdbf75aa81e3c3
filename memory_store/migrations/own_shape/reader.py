"""Cuts the text under each heading into records. Ids follow from these cuts, so they must stay."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

from memory_store.migrations.own_shape.advice import ADVICE, is_order
from memory_store.migrations.own_shape.blocks import (
    bold_title,
    fields_of,
    has_advice,
    is_form,
    records,
    rows,
)
from memory_store.migrations.own_shape.labels import mostly_known, role
from memory_store.migrations.own_shape.outline import Block, Node
from memory_store.migrations.own_shape.record import (
    Field,
    Record,
    bare_title,
    is_numbered,
    sentences,
    word_count,
)
from memory_store.storage.markdown import is_template

MAX_COLLECTION_WORDS = 6  # a longer title is a sentence, even with "lessons" in it
MAX_TOPIC_WORDS = 3  # of a name above a list, such as "Database and migrations"
MIN_STATEMENT_WORDS = 3  # of a title that says something
MIN_STATEMENT_CHARS = 6  # the same, in scripts that put no spaces between words
MIN_SERIES = 3  # so many paragraphs or sections of prose are taken for one lesson each
LEADING_SUBHEADINGS = 8  # those among which a Problem and a Fix are looked for
SUBSECTION_LEVEL = 3

_COLLECTION = re.compile(
    r"(?i)\b(?:lessons|learnings|learn(?:ed|t)|rules|patterns|gotchas|pitfalls|mistakes|notes|tips"
    r"|entries|things|conventions|guidelines|takeaways|practices|items|recent|graduated|do'?s"
    r"|don'?ts)\b"
)
_NOT_LESSONS = re.compile(
    r"(?i)\W*(?:overview|introduction|purpose|to-?dos?|backlog|open questions|links|resources"
    r"|credits|licen[cs]e|stat(?:istic)?s|attendees|participants|what went well|timeline)\W*$"
)
_ABOUT_THE_FILE = re.compile(
    r"(?i)\b(?:this|these) (?:file|document|page|list|log|section|notes)\b|\b(?:entry|entries"
    r"|lessons|(?:add|append|keep|put)\w* (?:\w+ ){0,3}(?:here|below|this))\b"
)
_LATIN_LETTER = re.compile("[A-Za-z]")


@dataclass(frozen=True)
class _Place:
    """What is known of the whole document, and the headings above the text at hand."""

    top: Node | None  # the document's title
    recurring: frozenset[str]  # labels that come back in the document name fields, not topics
    prose_sections: int  # how many sections start with prose
    headings: tuple[str, ...] = ()

    def below(self, title: str) -> "_Place":
        return replace(self, headings=(*self.headings, title))

    def is_field(self, label: str) -> bool:
        return bool(role(label)) or label in self.recurring


def records_in(root: Node) -> Iterator[Record]:
    """Yield the records. One with no field stands for a template or an introduction."""
    titles = [node for node in root.children if node.level == 1]
    labels = Counter(item.label for item in fields_of(all_blocks(root)) if item.label)
    place = _Place(
        top=titles[0] if len(titles) == 1 else None,
        recurring=frozenset(label for label, count in labels.items() if count > 1),
        prose_sections=_count_prose_sections(root),
    )
    return _walk(root, place)


def all_blocks(node: Node) -> list[Block]:
    blocks = list(node.blocks)
    for child in node.children:
        blocks += all_blocks(child)
    return blocks


def _count_prose_sections(node: Node) -> int:
    count = sum(_count_prose_sections(child) for child in node.children)
    if node.level > 1 and node.blocks and node.blocks[0].kind == "text":
        count += 1
    return count


def _walk(node: Node, place: _Place) -> Iterator[Record]:
    """Read a heading and all that is below it."""
    title = bare_title(node.title)
    if node is not place.top and (is_template(title) or _NOT_LESSONS.match(title)):
        yield Record(node.line, blocks=all_blocks(node))
        # People add their entries right below the instructions.
        unread = [child for child in node.children if is_numbered(child.title)]
    elif record := _record_from_subheadings(node, place):
        yield record
        unread = [child for child in node.children if not child.title]
    else:
        yield from _read_blocks(node, place)
        unread = node.children
    for child in unread:
        yield from _walk(child, place.below(node.title))


def _subheadings(node: Node) -> list[Node]:
    """Return the children that have a title. Our own entries were blanked out, and have none."""
    return [child for child in node.children if child.title]


def _record_from_subheadings(node: Node, place: _Place) -> Record | None:
    """Return the one record of a heading whose subheadings are labels, such as Problem and Fix."""
    parts = _subheadings(node)
    if not _are_parts_of_one_record(parts):
        return None
    fields = fields_of(node.blocks)
    for part in parts:
        inner = fields_of(all_blocks(part))
        unlabelled = [item for item in inner if not item.label]
        text = sentences(item.text for item in unlabelled)
        code = [line for item in unlabelled for line in item.code]
        fields.append(Field(part.title, text, code))
        fields += [item for item in inner if item.label]
    if not has_advice(fields):
        return None
    return Record(node.line, node.title, fields, place.headings, blocks=all_blocks(node))


def _are_parts_of_one_record(parts: list[Node]) -> bool:
    titles = [part.title for part in parts]
    roles = [role(title) for title in titles]
    if len(set(titles)) < len(titles):
        return False
    if set(roles) == {"rule", "avoid"}:  # Do and Don't, each above lessons of its own
        return False
    if len(parts) == 1 and any(block.kind == "item" for block in parts[0].blocks):
        return False
    if any(part.children and role(part.title) in ("rule", "halt") for part in parts):
        return False
    return mostly_known(titles) or {"halt", "rule"} <= set(roles[:LEADING_SUBHEADINGS])


def _collects_lessons(node: Node, place: _Place) -> bool:
    """Whether the heading stands above several lessons, rather than naming one."""
    if _subheadings(node):
        return True
    title = bare_title(node.title)
    if is_order(title):
        return False
    if not title or node is place.top or role(title) in ("rule", "avoid"):
        return True
    is_short = word_count(title) <= MAX_COLLECTION_WORDS
    return bool(_COLLECTION.search(title)) and is_short and not is_numbered(node.title)


def _read_blocks(node: Node, place: _Place) -> list[Record]:
    """Read the records that are directly under a heading."""
    collects = _collects_lessons(node, place)
    within = place.below(node.title)
    tables = [block for block in node.blocks if _is_table_of_records(block)]
    blocks = [block for block in node.blocks if not _is_table_of_records(block)]
    in_rows = [replace(row, headings=within.headings) for table in tables for row in rows(table)]
    if _is_list_of_lessons(node, blocks, place, collects):
        return [*in_rows, *_one_by_one(blocks, within)]

    found = [replace(record, headings=within.headings) for record in records(blocks)]
    labelled = [record for record in found if _is_labelled(record, place)]
    titled = [record for record in found if record.title]
    if len(labelled) > 1 or (collects and (labelled or titled)):
        each = _each_record(node, found, collects)
        return [*in_rows, *each]
    if labelled or (not collects and not tables and _is_statement(node, blocks, place)):
        whole = Record(node.line, node.title, fields_of(blocks), place.headings, blocks=blocks)
        return [*in_rows, whole]
    paragraphs = [block for block in blocks if block.kind == "text"]
    in_series = collects and len(paragraphs) >= MIN_SERIES and not _subheadings(node)
    alone = _one_by_one(blocks, within, in_series=in_series)
    return [*in_rows, *alone]


def _is_table_of_records(block: Block) -> bool:
    return block.kind == "table" and not is_form(block)


def _each_record(node: Node, found: list[Record], collects: bool) -> Iterator[Record]:
    first, *others = found
    if not collects and not first.title and not first.having("date"):
        first = replace(first, title=node.title, line=node.line)  # the heading names this one
    for record in (first, *others):
        explained = record.title or record.having("trace") or is_order(record.prose)
        yield replace(record, labels_only=not explained)


def _is_list_of_lessons(node: Node, blocks: list[Block], place: _Place, collects: bool) -> bool:
    """Whether each item stands alone, rather than being a field or a detail of one entry."""
    items = [fields_of([block]) for block in blocks if block.kind == "item"]
    items = [fields for fields in items if fields]
    around_list = [block for block in blocks if block.kind != "item"]
    if not items or has_advice(fields_of(around_list)):
        return False

    # An item that is one known label and its text, such as "Fix: ...", is a field.
    sole_labels = [fields[0].label for fields in items if len(fields) == 1]
    field_labels = [label for label in sole_labels if place.is_field(label)]
    if field_labels and not collects:
        return False
    if len(field_labels) >= len(items) / 2:
        return all(role(label) in ("rule", "avoid") for label in field_labels)

    advising = [fields for fields in items if has_advice(fields)]
    if collects or len(advising) > 1:
        return True
    return _is_topic_above_list(node, blocks, items)


def _is_topic_above_list(node: Node, blocks: list[Block], items: list[list[Field]]) -> bool:
    """Whether the heading only names a topic, rather than a lesson that the items explain."""
    title = bare_title(node.title)
    if is_order(title):
        return False
    all_labelled = all(fields[0].label for fields in items)
    if is_numbered(node.title) and (word_count(title) >= MIN_STATEMENT_WORDS or all_labelled):
        return False
    return blocks[0].kind == "item" or word_count(title) <= MAX_TOPIC_WORDS


def _one_by_one(blocks: list[Block], place: _Place, in_series: bool = False) -> Iterator[Record]:
    """Read list items and paragraphs that stand alone. A line in bold starts a topic."""
    here = place
    for block in blocks:
        if topic := bold_title(block):
            here = place.below(topic)
        elif block.kind == "item":
            yield from _read_item(block, here)
        elif block.kind != "code":
            yield from _read_paragraph(block, here, in_series)


def _read_item(block: Block, place: _Place) -> Iterator[Record]:
    """Read a list item as one lesson, or as a topic with lessons below it."""
    nested = [child for child in block.children if child.kind == "item"]
    lead = fields_of([child for child in block.children if child.kind != "item"])
    name = sentences(item.text or item.label for item in lead)
    if nested and word_count(name) <= MAX_TOPIC_WORDS and not _has_fields(nested, place):
        yield from _one_by_one(nested, place.below(name))
    else:
        yield Record(block.line, "", fields_of([block]), place.headings, blocks=[block])


def _read_paragraph(block: Block, place: _Place, in_series: bool) -> Iterator[Record]:
    for record in records([block]):
        text = sentences(item.text for item in record.fields)
        like_a_lesson = in_series or text.startswith("**") or ADVICE.search(text)
        is_aside = block.kind == "quote" or text.endswith(":") or _ABOUT_THE_FILE.search(text)
        is_dated_note = record.having("date") and record.prose
        if (like_a_lesson and not is_aside) or is_dated_note:
            yield replace(record, headings=place.headings)


def _has_fields(blocks: list[Block], place: _Place) -> bool:
    return any(place.is_field(item.label) for item in fields_of(blocks))


def _is_labelled(record: Record, place: _Place) -> bool:
    """Whether the record has a lesson's labels: known ones, or several that recur in the file."""
    if record.having("rule", "avoid", "halt", "trace"):
        return True
    recurring = [item for item in record.having("") if item.label in place.recurring]
    return len(recurring) > 1


def _is_statement(node: Node, blocks: list[Block], place: _Place) -> bool:
    """Whether a heading and its prose are one lesson. A bare topic, such as Setup, is not."""
    title = bare_title(node.title)
    if is_order(title):
        return True
    if not blocks or role(title):
        return False
    if _says_something(title) or is_numbered(node.title):
        return True
    if any(ADVICE.search(item.text) for item in fields_of(blocks)):
        return True
    in_collection = any(_COLLECTION.search(heading) for heading in place.headings)
    return in_collection and (node.level >= SUBSECTION_LEVEL or place.prose_sections >= MIN_SERIES)


def _says_something(title: str) -> bool:
    if word_count(title) >= MIN_STATEMENT_WORDS:
        return True
    return len(title) >= MIN_STATEMENT_CHARS and not _LATIN_LETTER.search(title)
