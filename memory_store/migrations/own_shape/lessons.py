"""Gives each lesson in a person's own text its id, and the words above it that bear on it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from memory_store.migrations.own_shape.advice import first_entry
from memory_store.migrations.own_shape.conversion import bare_rule, to_entry
from memory_store.migrations.own_shape.outline import line_numbers, outline
from memory_store.migrations.own_shape.reader import records_in
from memory_store.migrations.own_shape.record import Field, Record, shown_title, word_count
from memory_store.notation.code_spans import code_span
from memory_store.storage.entries import MAX_RULE_CHARS
from memory_store.storage.importing.blocks import LINE_BREAK, Block, blocks_of, joined
from memory_store.storage.importing.front_matter import front_matter_globs, with_globs
from memory_store.storage.importing.passages import led_by
from memory_store.storage.markdown import Located, Section

MAX_RUN = 20  # blocks that are tried as one lesson
MAX_TOPIC_WORDS = 3  # a longer heading may say anything, and so is kept
_LIMITS = re.compile(  # the short headings that format 2 kept before a rule
    r"(?i)\b(?:never|not|no|avoid|forbidden|prohibited|banned|disallowed|off.limits|bad|wrong|ask"
    r"|approval|failed|dead.ends|anti.?patterns?|mistakes|nunca|prohibid\w+|evitar|jamais|ne pas"
    r"|interdit\w*|verboten|niemals|vermeiden|нельзя|никогда)\b|n['\u2019]t|禁止|严禁|不要|금지|❌|🚫"
    r"|^\W*(?:when\w*|if|unless|before|after|while|during)\b"
)
_REPORT = r"(?!Embed)(?:[A-Z][a-z]+[^e]ed|Made|Did|Done|Wrote|Ran)\b"  # as in "Added a cache"


class OwnShape:
    def __init__(self, text: str) -> None:
        self._globs = front_matter_globs(text)
        self._blocks = blocks_of(text)
        block_at = {line: block for block in self._blocks for line in block.lines}
        self._read: list[tuple[Located, set[int]]] = []  # each with the lines that it covers
        taken: set[int] = set()
        for record in records_in(outline(text)):
            lines = {record.line} | line_numbers(record.blocks)
            entry = first_entry(record) if record.fields or record.title else None
            if entry:
                worded = _worded(entry, record, block_at.get(record.line))
                self._read.append((Located(record.line, worded), lines))
            if entry or not record.fields:
                taken |= lines
        self.unread = [block for block in self._blocks if taken.isdisjoint(block.lines)]

    def lessons(self, sections: Sequence[Section]) -> list[Located]:
        """Return the lessons of the file that has these sections, in the order of their lines."""
        stored = {id for section in sections for id in (section.id, *section.named)}
        lost = stored - {found.section.id for found, _ in self._read}
        lost -= {one.id for one in sections if "amends" not in one.fields}
        recovered = list(self._recovered(lost)) if lost else []
        taken = {line for _, lines in recovered for line in lines}
        kept = [
            found
            for found, lines in self._read
            if found.section.id in stored or taken.isdisjoint(lines)
        ]
        found = sorted([*kept, *(one for one, _ in recovered)], key=lambda one: one.line)
        return [Located(line, self._scoped(section)) for line, section in found]

    def _recovered(self, ids: set[str]) -> Iterator[tuple[Located, range]]:
        """Find the text behind ids that only format 2 gave, by trying each wording that it used."""
        for at, block in enumerate(self._blocks):
            for last, text in _texts_from(self._blocks, at):
                for record, rule in _wordings(block, text):
                    entry = to_entry(record, rule, None)
                    if entry.id in ids:
                        yield Located(record.line, entry), range(record.line, last.lines.stop)

    def _scoped(self, section: Section) -> Section:
        return replace(section, fields=with_globs(section.fields, self._globs))


def _worded(entry: Section, record: Record, block: Block | None) -> Section:
    """Return the entry whole, and after a lead-in or a heading that may turn it round."""
    rule = _whole(record, entry.fields["heuristic"])[:MAX_RULE_CHARS]
    if block and not (record.title or record.having("rule") or rule.startswith("Avoid: ")):
        lead_in = block.lead_in
        leads_in = _LIMITS.search(lead_in) or not lead_in.rstrip("_*").endswith((".", "。"))
        if leads_in and lead_in not in record.headings:
            rule = led_by(lead_in, rule)
        headings = [shown_title(heading) for heading in record.headings]
        limits = [one for one in headings if _LIMITS.search(one)]
        limits += [one for one in headings[2:][-1:] if word_count(one) > MAX_TOPIC_WORDS]
        if limits and not rule.startswith("Never"):
            rule = led_by(limits[-1], rule)
    return replace(entry, fields={**entry.fields, "heuristic": rule})


def _whole(record: Record, rule: str) -> str:
    """Return the first wording with what that left out: code, a ban, or the rest of its list."""
    advice = record.having("rule")[:1]
    is_a_list = len(record.blocks) > 1 and all(one.kind == "item" for one in record.blocks)
    lacks_items = is_a_list and not advice and record.having("")
    if lacks_items or any(item.code for item in advice or record.fields) or re.match(_REPORT, rule):
        told = [item for item in record.fields if item.label != "date"]
        return led_by(shown_title(record.title), bare_rule(joined(map(_with_code, told))))
    later = record.fields[record.fields.index(advice[0]) + 1 :] if advice else []
    more = [item for item in later if not item.label] + (record.having("avoid") if advice else [])
    return joined([rule, *map(_with_code, more)])


def _with_code(item: Field) -> str:
    code = LINE_BREAK.join(line.strip() for line in item.code if line.strip())
    return item.with_label(f"{item.text} {code and code_span(code)}".strip())


def _texts_from(blocks: Sequence[Block], at: int) -> Iterator[tuple[Block, str]]:
    """Yield the text of one block and of each run of blocks that starts there, with its last."""
    run = [one for one in blocks[at : at + MAX_RUN] if one.section == blocks[at].section]
    for end, last in enumerate(run, 1):
        yield last, joined(one.text for one in run[:end])


def _wordings(block: Block, text: str) -> Iterator[tuple[Record, str]]:
    record = Record(block.lines.start, headings=block.headings)
    heading = shown_title(block.headings[-1]) if block.headings else ""
    for rule in (text, led_by(block.lead_in, text)):
        for above in ("", "Avoid", "Never", *map(shown_title, block.headings)):
            yield record, led_by(above, rule)
    yield replace(record, title=heading), f"{heading.rstrip('.')}. {text}"
    yield replace(record, title=text), text
