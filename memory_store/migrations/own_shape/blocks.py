"""Groups the blocks under one heading into records: by label, list item, table row or divider."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from memory_store.migrations.own_shape.dates import find_date
from memory_store.migrations.own_shape.labels import first_label, labelled, mostly_known, role
from memory_store.migrations.own_shape.outline import Block
from memory_store.migrations.own_shape.record import Field, Record, bare_title, sentences

FORM_COLUMNS = 2  # a label and its text
MAX_DATE_CELL_CHARS = 20

_CHECKBOX_AND_DATE = re.compile(  # "[x] 2026-05-19: ", or either part, or nothing
    r"(?:\[[ xX]\] )?(?:\W{0,3}(?P<date>\d{4}[-/.]\d\d?[-/.]\d\d?)[\])*:]*[\s:|·\u2013\u2014-]*)?"
)
_BOLD_LINE = re.compile(r"\W{0,3}\*\*[^*]+\*\*:?(?: \([^()]*\))?")


@dataclass
class _Group:
    """The blocks of one record, while they are being collected."""

    line: int
    title: str
    title_block: Block | None = None
    blocks: list[Block] = field(default_factory=list)
    labels: set[str] = field(default_factory=set)
    advised: bool = False

    def add(self, block: Block, fields: list[Field]) -> None:
        self.blocks.append(block)
        self.labels |= _main_labels(fields)
        self.advised = self.advised or has_advice(fields)

    def record(self) -> Record:
        source = [self.title_block, *self.blocks] if self.title_block else self.blocks
        return Record(self.line, self.title, fields_of(self.blocks), blocks=source)

    def is_ended_by(self, fields: list[Field]) -> bool:
        """Whether the labels start over. With known labels, the advice must have come first."""
        if not self.labels & _main_labels(fields):
            return False
        has_known_labels = any(role(label) for label in self.labels - {"date"})
        return self.advised or not has_known_labels


def records(blocks: Sequence[Block]) -> list[Record]:
    """Group the blocks. A record starts at a divider, a bold title, or where labels start over."""
    groups: list[_Group] = []
    for block in cut_paragraphs(blocks):
        if title := bold_title(block):
            advised = has_advice(_own_fields(block))
            groups.append(_Group(block.line, title, title_block=block, advised=advised))
            continue
        fields = [] if block.kind == "code" else _own_fields(block)
        if not groups or block.kind == "break" or groups[-1].is_ended_by(fields):
            groups.append(_Group(block.line, title=""))
        groups[-1].add(block, fields)
    found = [group.record() for group in groups]
    return [record for record in found if record.fields or bare_title(record.title)]


def rows(table: Block) -> Iterator[Record]:
    """Yield a record for each row of a table, with the header's cells as labels."""
    labels = [_cell_as_label(cell) or "#" for cell in table.lines]
    for row in table.children:
        if not any(row.lines):
            continue
        fields = [Field(label, cell) for label, cell in zip(labels, row.lines, strict=False)]
        dates = [item.text for item in fields if _is_date_cell(item.text)]
        if dates:
            fields.append(Field("date", dates[0]))
        yield Record(row.line, fields=fields, tabular=True, blocks=[row], labels_only=True)


def fields_of(blocks: Sequence[Block]) -> list[Field]:
    """Return everything in the blocks, in order. A label with no text takes what follows it."""
    fields: list[Field] = []
    joined_previous = False
    for block in blocks:
        if block.kind == "code":
            if not fields:
                fields.append(Field(""))
            fields[-1].code += block.lines
            continue
        found = _own_fields(block)
        continues_list = joined_previous and block.kind == "item"
        expected = bool(fields) and (continues_list or _awaits_text(fields[-1]))
        joined_previous = expected and not any(role(item.label) for item in found)
        if joined_previous:
            texts = [item.with_label(item.value) for item in found]
            fields[-1].text = sentences([fields[-1].text, *texts])
        else:
            fields += found
    return fields


def has_advice(fields: Sequence[Field]) -> bool:
    return any(role(item.label) in ("rule", "avoid") for item in fields)


def is_form(table: Block) -> bool:
    """Whether the labels run down the first column, so that the table is one record."""
    first_column = [row.lines[0] for row in table.children]
    return len(table.lines) == FORM_COLUMNS and mostly_known(first_column)


def bold_title(block: Block) -> str:
    """Return the block's text if it is a line in bold that stands for a heading, else ""."""
    if block.kind != "text":
        return ""
    text = " ".join(block.lines)
    if _BOLD_LINE.fullmatch(text) and not role(first_label(text)):
        return text
    return ""


def _main_labels(fields: list[Field]) -> set[str]:
    """Return the labels, but for those such as Note, which may come twice in one record."""
    return {item.label.lower() for item in fields if item.label and role(item.label) != "note"}


def _awaits_text(item: Field) -> bool:
    if not item.label or item.code:
        return False
    return not item.text or item.text.endswith(":")


def _own_fields(block: Block) -> list[Field]:
    """Return the fields of one block, whatever stands before it."""
    if block.kind == "item":
        return fields_of(block.children)
    if block.kind == "table":
        cells = [row.lines for row in (block, *block.children)] if is_form(block) else []
        return [Field(_cell_as_label(label), text) for label, text in cells]
    return paragraph_fields(block.lines)


def paragraph_fields(lines: list[str]) -> list[Field]:
    fields: list[Field] = []
    for line in lines:
        date, rest = split_date(line)
        parts = list(labelled(rest))
        if date:
            fields.append(Field("date", date))
        elif fields and not first_label(rest):
            wrapped = parts.pop(0)
            fields[-1].text = f"{fields[-1].text} {wrapped.text}".strip()
        fields += [Field(label, text) for label, text in parts if label or text]
    return fields


def split_date(line: str) -> tuple[str, str]:
    """Return the date that opens the line, or "", and the rest. A checkbox is dropped."""
    opening = _CHECKBOX_AND_DATE.match(line)
    if not opening:
        return "", line
    return opening["date"] or "", line[opening.end() :]


def _cell_as_label(cell: str) -> str:
    return cell.strip("*: ")


def _is_date_cell(cell: str) -> bool:
    return len(cell) <= MAX_DATE_CELL_CHARS and bool(find_date(cell))


def cut_paragraphs(blocks: Sequence[Block]) -> Iterator[Block]:
    """Cut each paragraph after a title in bold, and before each line with a label or a date."""
    for block in blocks:
        if block.kind not in ("text", "quote"):
            yield block
            continue
        first_line = Block(block.kind, block.line, block.lines[:1])
        cuts = {0, len(block.lines)}
        if bold_title(first_line):
            cuts.add(1)
        cuts.update(number for number, line in enumerate(block.lines) if _starts_field(line))
        for start, end in pairwise(sorted(cuts)):
            yield Block(block.kind, block.line + start, block.lines[start:end])


def _starts_field(line: str) -> bool:
    date, _ = split_date(line)
    return bool(date or first_label(line))
