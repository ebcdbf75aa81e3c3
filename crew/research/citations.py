"""Checks an answer's citations against what the searches returned. Pure."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from crew.research.drafts import Paragraph
from crew.research.results import SearchResult

# A model is asked to keep sources out of its text. One that it puts there is checked all the same.
_SOURCE_IN_TEXT = re.compile(
    r"(?P<code>```.*?```|`[^`\n]+`|\w(?:\[\d+\])+)"
    r"| ?\[(?P<number>\d+)\]"
    r"| ?[(<]?(?P<address>https?://[^\s<>]*[^\s<>).,;])[)>]?",
    re.DOTALL,
)


@dataclass
class CheckedAnswer:
    """A number stands for the nth result."""

    paragraphs: list[tuple[str, list[int]]] = field(default_factory=list)  # with what each cites
    removed: list[str] = field(default_factory=list)

    @property
    def cited(self) -> list[int]:
        """In order of first use."""
        return list(dict.fromkeys(number for _, cited in self.paragraphs for number in cited))

    def text(self, *, renumbered: bool) -> str:
        """Return the answer with a mark such as [1] after each paragraph for what it cites."""
        parts = []
        for text, cited in self.paragraphs:
            numbers = [self.cited.index(number) + 1 for number in cited] if renumbered else cited
            marks = "".join(f"[{number}]" for number in numbers)
            gap = "\n\n" if text.endswith("```") else " "
            parts.append(f"{text}{gap}{marks}".strip())
        return "\n\n".join(parts)


def check(answer: Iterable[Paragraph], results: Sequence[SearchResult]) -> CheckedAnswer:
    """Keep each citation that is a result's number or address, and remove every other."""
    numbers = {}
    for number, result in enumerate(results, 1):
        numbers[str(number)] = numbers[result.url] = number
    checked = CheckedAnswer()
    for paragraph in answer:
        inside = _SOURCE_IN_TEXT.finditer(paragraph.text)
        written = [found["number"] or found["address"] for found in inside if not found["code"]]
        sources = [*written, *(source.strip("[] ") for source in paragraph.citations)]
        text = _SOURCE_IN_TEXT.sub(lambda found: found["code"] or "", paragraph.text).strip()
        cited = dict.fromkeys(numbers[source] for source in sources if source in numbers)
        checked.paragraphs.append((text, list(cited)))
        unknown = (source for source in sources if source and source not in numbers)
        checked.removed += [f"[{source}]" if source.isdecimal() else source for source in unknown]
    return checked
