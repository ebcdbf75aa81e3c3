"""Puts a file's secrets back where a changed view has their markers.

All markers look alike, so each is recognised by what stands around it: the surest signs first,
then weaker ones among the markers that are left. A marker that the file really holds is treated
as a secret whose value is the marker.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass

from memory_store.errors import ReflexionError
from memory_store.redact import MARKER, Redactor
from memory_store.redact.names import words

MAX_CONTEXT = 300  # characters read on each side of a marker
_OTHER_MASK = re.compile(r"\W?(?i:redacted)|\[[A-Z_ ]+\]|\*{3}")
_LIKE_A_SECRET = "a1B2c3D4" * 3


@dataclass(frozen=True, eq=False)
class Marker:
    """One marker of a view, and what stands around it."""

    line: int
    before: str  # on its line, without the indent
    after: str
    neighbours: tuple[str, str]  # the nearest lines above and below that the edit left alone

    @property
    def text(self) -> tuple[str, str]:
        return self.before, self.after

    @property
    def label(self) -> str:
        """The last name before the marker."""
        return "".join(re.findall(r"\w+", self.before)[-1:])

    @property
    def own_words(self) -> set[str]:
        """The words beside the marker that are not nearer to another one."""
        own = self.before.rpartition(MARKER)[-1]
        if MARKER not in self.after:
            own += f" {self.after}"
        return {*words(own), *re.findall(r"\d+", own)}


class _Pairing:
    """Pairs the markers of the changed view with the file's, using each of those at most once."""

    def __init__(self, hidden: dict[Marker, str], wanted: list[Marker]) -> None:
        self.unused = dict(hidden)
        self.open = list(wanted)
        self.values: dict[Marker, str] = {}

    def by(self, sign: Callable[[Marker], Hashable], *, in_order: bool = False) -> None:
        """Pair markers that share a sign, if it points to one value.

        With `in_order`, also pair a row of like lines with a row of the same length.
        """
        candidates = _grouped(self.unused, sign)
        for shared, markers in _grouped(self.open, sign).items():
            olds = candidates.get(shared, [])
            if not shared or len(markers) > len(olds):
                continue
            is_one_value = len({self.unused[old] for old in olds}) == 1
            is_same_row = len(markers) == len(olds) and len({old.text for old in olds}) == 1
            if is_one_value or (in_order and is_same_row):
                for marker, old in zip(markers, olds, strict=False):
                    self.values[marker] = self.unused.pop(old)
        self.open = [marker for marker in self.open if marker not in self.values]

    def by_telling_words(self) -> None:
        """Pair markers by words that stand beside only one of the file's markers."""
        counts = Counter(word for old in self.unused for word in old.own_words)
        owners = {word: old for old in self.unused for word in old.own_words if counts[word] == 1}

        def owner(marker: Marker) -> Marker | None:
            named = {owners[word] for word in marker.own_words if word in owners}
            return named.pop() if len(named) == 1 else None

        self.by(owner)


def with_secrets(original: str, changed: str) -> str:
    """`changed`, a changed view of `original`, with each marker replaced by what it hides."""
    redactor = Redactor()
    seen = redactor(original)
    if MARKER not in seen and MARKER not in changed:
        return changed
    landmarks = _unique_lines(seen) & _unique_lines(changed)
    hidden_values = _hidden_values(original, redactor)
    wanted = _markers(changed, landmarks)
    hidden = dict(zip(_markers(seen, landmarks), hidden_values, strict=True))
    pairing = _Pairing(hidden, wanted)
    pairing.by(lambda marker: marker.text)
    pairing.by(lambda marker: (marker.text, marker.neighbours), in_order=True)
    pairing.by(lambda marker: marker.before)
    pairing.by(lambda marker: marker.label)
    pairing.by_telling_words()
    pairing.by(lambda marker: marker.neighbours, in_order=True)

    has_only_literals = set(hidden_values) == {MARKER}
    for marker in pairing.open:
        if not has_only_literals or _is_in_a_secrets_place(marker, redactor):
            raise ReflexionError(_unknown(marker, has_candidates=bool(pairing.unused)))
    _refuse_other_masks(pairing.unused, changed)
    _refuse_moved_literals(hidden, pairing)
    values = [pairing.values.get(marker, MARKER) for marker in wanted]
    remaining = iter(values)
    restored = re.sub(re.escape(MARKER), lambda _: next(remaining), changed)
    _refuse_exposure(set(values) - {MARKER}, changed, redactor(restored))
    return restored


def _hidden_values(original: str, redactor: Redactor) -> list[str]:
    """What each marker in the view of `original` stands for, in order."""
    values = []
    position = 0
    for start, end in redactor.spans(original):
        values += [MARKER for _ in range(original.count(MARKER, position, start))]
        values.append(original[start:end])
        position = end
    return values + [MARKER for _ in range(original.count(MARKER, position))]


def _unique_lines(text: str) -> set[str]:
    counts = Counter(line.strip() for line in text.split("\n"))
    return {line for line, count in counts.items() if line and count == 1}


def _markers(text: str, landmarks: set[str]) -> list[Marker]:
    lines = [line.strip() for line in text.split("\n")]
    above = _last_landmarks(lines, landmarks)
    below = _last_landmarks(lines[::-1], landmarks)[::-1]
    markers = []
    for at, line in enumerate(lines):
        for found in re.finditer(re.escape(MARKER), line):
            before = line[max(0, found.start() - MAX_CONTEXT) : found.start()]
            after = line[found.end() : found.end() + MAX_CONTEXT]
            markers.append(Marker(at + 1, before, after, (above[at], below[at])))
    return markers


def _last_landmarks(lines: list[str], landmarks: set[str]) -> list[str]:
    """For each line, the last landmark before it, or ""."""
    found = []
    last = ""
    for line in lines:
        found.append(last)
        if line in landmarks:
            last = line
    return found


def _grouped(
    markers: Iterable[Marker], sign: Callable[[Marker], Hashable]
) -> dict[Hashable, list[Marker]]:
    groups = defaultdict(list)
    for marker in markers:
        groups[sign(marker)].append(marker)
    return groups


def _is_in_a_secrets_place(marker: Marker, redactor: Redactor) -> bool:
    return _LIKE_A_SECRET not in redactor(marker.before + _LIKE_A_SECRET + marker.after)


def _unknown(marker: Marker, *, has_candidates: bool) -> str:
    if has_candidates:
        return (
            f"it cannot be told which secret {MARKER} on line {marker.line} stands for. "
            "Change one such line at a time, and leave the lines around it as they are."
        )
    return (
        f"{MARKER} on line {marker.line} stands for no secret of this file. A secret cannot be "
        "copied: refer to it by name, or read it from the environment."
    )


def _refuse_other_masks(dropped: dict[Marker, str], changed: str) -> None:
    """A secret may be removed, but not overwritten by a marker in another spelling."""
    starts = {old.before for old, value in dropped.items() if old.before and value != MARKER}
    for start in starts:
        for found in re.finditer(re.escape(start), changed):
            mask = _OTHER_MASK.match(changed, found.end())
            if mask and not changed.startswith(MARKER, found.end()):
                raise ReflexionError(
                    f"{mask[0]} would overwrite a secret. Leave {MARKER} as it is to keep it."
                )


def _refuse_moved_literals(hidden: dict[Marker, str], pairing: _Pairing) -> None:
    """A marker of the file's own may not move to where a secret was: it may be that secret's."""
    vacated = {old.neighbours for old, value in pairing.unused.items() if value != MARKER}
    places = {(old.label, old.neighbours) for old, value in hidden.items() if value == MARKER}
    for marker, value in pairing.values.items():
        has_moved = (marker.label, marker.neighbours) not in places
        if value == MARKER and has_moved and marker.neighbours in vacated:
            raise ReflexionError(
                f"{MARKER} on line {marker.line} would take the place of a secret. "
                "Change one such line at a time."
            )


def _refuse_exposure(secrets: set[str], changed: str, next_view: str) -> None:
    if next_view == changed:
        return
    if any(next_view.count(secret) > changed.count(secret) for secret in secrets):
        raise ReflexionError(
            f"the secret behind {MARKER} would no longer be recognised, and so be shown. "
            "Keep it under a name that says what it is, such as `password` or `api_key`."
        )
