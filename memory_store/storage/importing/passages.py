"""Text with no labels, kept whole with its headings, since those can turn its sense round."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from memory_store.storage.importing.blocks import Block, joined

MAX_JOINED_CHARS = 1_500  # longer prose, or a longer list of steps, is taken block by block


class Passage(NamedTuple):
    line: int
    own: str  # its own text
    above: tuple[str, ...]  # its headings and its lead-in, outermost first

    @property
    def text(self) -> str:
        return led_by(" > ".join(self.above), self.own)


def led_by(lead_in: str, text: str) -> str:
    lead_in = lead_in.replace("**", "").rstrip(" :\uff1a.…")
    return f"{lead_in}: {text}" if lead_in else text


def passages_in(blocks: Sequence[Block]) -> Iterator[Passage]:
    """Yield each item and row alone, and prose and numbered steps together."""
    lead_ins = {block.lead_in for block in blocks}
    said = [one for one in blocks if not (one.text in lead_ins and _only_leads_in(one.text))]
    for (kind, lead_in), run in groupby(said, lambda block: (block.kind, block.lead_in)):
        members = list(run)
        texts = [block.text for block in members]
        if kind == "step":
            texts = [f"{number}. {text}" for number, text in enumerate(texts, 1)]
        above = tuple(filter(None, [*members[0].headings, lead_in]))
        if kind in ("text", "step") and len(members) > 1 and len(joined(texts)) <= MAX_JOINED_CHARS:
            yield Passage(members[0].lines.start, joined(texts), above)
        else:
            yield from (Passage(block.lines.start, block.text, above) for block in members)


def _only_leads_in(text: str) -> bool:
    return not text.endswith((".", "!", "。"))
