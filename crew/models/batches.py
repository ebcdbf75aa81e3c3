"""Splits many texts over as few prompts as a model can read well."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

MAX_BATCH_CHARS = 40_000  # in a longer one, even a strong model overlooks things
MAX_BATCH = 40
FRAME_CHARS = 50  # around each text

Item = TypeVar("Item")


def batches(
    items: Iterable[Item], text_of: Callable[[Item], str], room: int
) -> Iterator[list[Item]]:
    batch: list[Item] = []
    used = 0
    for item in items:
        size = len(text_of(item).encode()) + FRAME_CHARS  # bytes track tokens
        if batch and (used + size > min(room, MAX_BATCH_CHARS) or len(batch) == MAX_BATCH):
            yield batch
            batch, used = [], 0
        batch.append(item)
        used += size
    if batch:
        yield batch
