"""Turns a command's output of any size into redacted text of a bounded size.

A long output keeps both of its ends, and the places in between that may tell of a failure. Those
are sorted into families by their complaining words, and the families take turns at the room that
there is. So a hundred thousand failures of one kind cannot crowd out the one of another kind.
"""

from collections.abc import Iterator
from itertools import zip_longest

from memory_store.logs.failure import excerpt, strip_ansi
from memory_store.logs.families import Region, Scan
from memory_store.redact import Redactor

WHOLE_BYTES = 1 << 20  # an output up to this size is not shortened
END_BYTES = 96 << 10
MIDDLE_BYTES = 512 << 10
BYTES_BEFORE = 800  # kept around the first complaint of each wording
BYTES_AFTER = 1200
MAX_PLACES_WITH_CONTEXT = 60  # of one family
LONGEST_LINE = 2000
# How far redaction reads past a cut, to find a secret that starts or is named on the other side.
NEAR_MARGIN = 300
FAR_MARGIN = 16 << 10
FAR_MARGIN_COST = 4 << 10  # of the room, which bounds the time spent on margins


def shortened(output: bytes) -> str:
    """The output without colours or secrets. A line stands for each part that was left out."""
    redactor = Redactor()
    if len(output) <= WHOLE_BYTES:
        return redactor(_text(output))
    parts = []
    position = 0
    for region in _merged(_chosen(output)):
        if region.start > position:
            parts.append(_left_out(output, position, region.start))
        parts.append(_redacted(output, region, redactor))
        position = region.end
    return "".join(parts)


def redacted_excerpt(output: str, max_chars: int) -> str:
    """Return the errors and what surrounds them. It redacts first: a cut secret is not found."""
    return excerpt(shortened(output.encode(errors="replace")), max_chars)


def _chosen(output: bytes) -> list[Region]:
    head = _whole_lines(output, 0, END_BYTES)
    tail = _whole_lines(output, len(output) - END_BYTES, len(output))
    scan = Scan(output, Region(head.end, tail.start))

    chosen = [head, tail]
    edges = {*head, *tail}
    room = MIDDLE_BYTES
    for region in _in_turns(output, scan):
        cost = region.end - region.start
        if edges.isdisjoint(region):  # it makes new cuts, each with a margin to redact
            is_far = _margin(output, region.start) == FAR_MARGIN
            cost += FAR_MARGIN_COST if is_far else NEAR_MARGIN // 4
        room -= cost
        if room < 0:
            break
        chosen.append(region)
        edges.update(region)
    return chosen


def _in_turns(output: bytes, scan: Scan) -> Iterator[Region]:
    """The places worth keeping: one of each family, then a second of each, and so on."""
    families = sorted(scan.families.values(), key=lambda one: len(one.firsts) + len(one.repeats))
    queues = [_with_context(output, family.firsts) for family in families]
    for places in [*(family.repeats for family in families), scan.unusual]:
        queues.append(_whole_lines(output, *place) for place in places)
    for turn in zip_longest(*queues):
        yield from filter(None, turn)


def _with_context(output: bytes, places: list[Region]) -> Iterator[Region]:
    for count, place in enumerate(places):
        if count < MAX_PLACES_WITH_CONTEXT:
            yield _whole_lines(output, place.start - BYTES_BEFORE, place.end + BYTES_AFTER)
        else:
            yield _whole_lines(output, *place)


def _whole_lines(output: bytes, start: int, end: int) -> Region:
    """The region, widened to the ends of its first and last lines unless they are far away."""
    line_start = output.rfind(b"\n", max(0, start - LONGEST_LINE), start)
    line_end = output.find(b"\n", end - 1, end + LONGEST_LINE)
    return Region(
        start if line_start < 0 else line_start + 1, end if line_end < 0 else line_end + 1
    )


def _merged(regions: list[Region]) -> list[Region]:
    merged: list[Region] = []
    for region in sorted(regions):
        if merged and region.start <= merged[-1].end:
            last = merged.pop()
            region = Region(last.start, max(last.end, region.end))
        merged.append(region)
    return merged


def _margin(output: bytes, cut: int) -> int:
    """How far from a cut a secret may reach: far inside a line or after a private key's start."""
    inside_a_line = not output.endswith(b"\n", 0, cut)
    after_a_key = output.find(b"PRIVATE KEY", max(0, cut - FAR_MARGIN), cut) >= 0
    return FAR_MARGIN if inside_a_line or after_a_key else NEAR_MARGIN


def _redacted(output: bytes, region: Region, redactor: Redactor) -> str:
    start, end = region
    before = output[max(0, start - _margin(output, start)) : start]
    after = output[end : end + _margin(output, end)]
    return redactor.between(_text(before), _text(output[start:end]), _text(after))


def _left_out(output: bytes, start: int, end: int) -> str:
    lines = output.count(b"\n", start, end)
    note = f"[... {lines:,} lines ({end - start:,} bytes) left out ...]\n"
    return note if output.endswith(b"\n", 0, start) else f"\n{note}"


def _text(output: bytes) -> str:
    return strip_ansi(output.decode("utf-8", "replace"))
