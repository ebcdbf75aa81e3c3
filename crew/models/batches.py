"""Splits many texts over as few prompts as a model can read well."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

FRAME_BYTES = 6  # a text's number

Item = TypeVar("Item")


def batches(
    items: Iterable[Item], text_of: Callable[[Item], str], room: int, most: int | None = None
) -> Iterator[list[Item]]:
    """Yield batches of at most `room` bytes, which track tokens, and `most` items."""
    batch: list[Item] = []
    used = 0
    for item in items:
        size = len(text_of(item).encode()) + FRAME_BYTES
        if batch and (used + size > room or len(batch) == most):
            yield batch
            batch, used = [], 0
        batch.append(item)
        used += size
    if batch:
        yield batch
