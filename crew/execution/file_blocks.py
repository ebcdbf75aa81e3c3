"""Reads whole files out of a model's reply. Pure."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher

from markdown_it import MarkdownIt

from crew.workspace.navigate import named_in
from memory_store.errors import ReflexionError

MAX_PATH_LINE = 300
TARGET_BONUS = 0.5  # added to the likeness of the file that the task names
LEAST_LIKENESS = 0.3
_NOT_A_FILE = {"bash", "sh", "shell", "console", "diff", "text", "output"}
_PAGE_SUFFIXES = (".md", ".mdx", ".mdc", ".markdown", ".txt")
# As in "src/a.py", "# src/a.py" and "### File: **a.py**".
_PATH_LINE = re.compile(r"[\s#*`/]*(?:(?i:file|path)(?:name)?\W*\s)?[`*]*([\w./-]+)[`*:\s]*")
_THINKING_END = re.compile(r"</think(?:ing)?>")
_MARKDOWN = MarkdownIt("commonmark").disable("html_block")


@dataclass(frozen=True)
class _Fence:
    """A code block as CommonMark reads it. The numbers are those of its first and last lines."""

    opening: int
    closing: int
    markup: str
    info: str
    content: str


@dataclass(frozen=True)
class _Block:
    name: str  # "" where the reply gives none
    content: str


def files_in(reply: str, shown: Mapping[str, str], target: str) -> dict[str, str]:
    """Return the complete files in a reply, by path. A block with no path is the file it resembles.

    Raises `ReflexionError`, in words for the model, if it is unclear where a file ends.
    """
    text = reply.replace("\r\n", "\n").replace("\r", "\n")
    named: dict[str, str] = {}
    unnamed = []
    for block in _blocks(_after_thinking(text).split("\n"), shown, target):
        if _is_only_a_path(block.content, shown):
            continue
        if block.name:
            named.setdefault(block.name, block.content)
        else:
            unnamed.append(block.content)
    if named or not unnamed or not shown:
        return named
    name = _most_alike(unnamed[0], shown, target)
    return {name: unnamed[0]} if name else {}


def _after_thinking(reply: str) -> str:
    """Return the reply without the reasoning that opens it, whose drafts are not the answer."""
    is_opened = reply.lstrip().startswith("<think")
    # Some servers put the opening tag in the prompt, so that the reply has only the closing one.
    for tag in _THINKING_END.finditer(reply):
        before, answer = reply[: tag.start()], reply[tag.end() :]
        # A tag that a file or a draft only quotes is followed by that block's closing fence.
        if is_opened and not _has_odd_fences(answer):
            return answer
        if not (is_opened or _has_odd_fences(before)) and before[-1:] in ("", "\n"):
            return answer
    return "" if is_opened else reply


def _has_odd_fences(text: str) -> bool:
    return sum(line.lstrip().startswith(("```", "~~~")) for line in text.split("\n")) % 2 == 1


def _fences(lines: list[str], start: int) -> Iterator[_Fence]:
    for token in _MARKDOWN.parse("\n".join(lines[start:])):
        if token.type == "fence" and token.map:
            first, after = token.map
            info = token.info.strip()
            yield _Fence(start + first, start + after - 1, token.markup, info, token.content)


def _blocks(lines: list[str], shown: Mapping[str, str], target: str) -> Iterator[_Block]:
    """Yield the closed code blocks that may be files."""
    fences = _fences(lines, 0)
    while fence := next(fences, None):
        first_line, _, _ = fence.content.partition("\n")
        name_inside = _path(first_line, shown)
        if name_inside not in shown or shown[name_inside].startswith(first_line):
            name_inside = ""
        name = name_inside or _name_outside(lines, fence, shown)
        closing = _closing_line(lines, fence, name or target, shown)
        if closing is None:
            return  # the reply was cut off
        content = fence.content
        if closing != fence.closing:
            content = _content_up_to(closing, lines, fence)
            fences = _fences(lines, closing + 1)
        if name_inside:
            _, _, content = content.partition("\n")
            if content.strip():
                yield _Block(name, content)
        elif name or fence.info not in _NOT_A_FILE:
            yield _Block(name, content)


def _name_outside(lines: list[str], fence: _Fence, shown: Mapping[str, str]) -> str:
    """Return the path that stands above the block or on its fence, or ""."""
    above = _last_text(lines[: fence.opening])
    if name := _path(above, shown) or _path(fence.info, shown):
        return name
    if fence.info in _NOT_A_FILE or not above.endswith(":"):
        return ""
    mentioned = named_in(above, list(shown))
    return mentioned[0] if len(mentioned) == 1 else ""


def _closing_line(
    lines: list[str], fence: _Fence, name: str, shown: Mapping[str, str]
) -> int | None:
    """Return the line that really closes a block, whose file may hold fences of the same length."""
    ends = _possible_ends(lines, fence)
    if not ends:
        return None
    first, *later = ends
    old = shown.get(name, "")
    may_hold_fences = fence.markup in old or name.lower().endswith(_PAGE_SUFFIXES)
    if not may_hold_fences:
        return first
    # A bare fence may close the file or open a block inside it. The old file's end tells which.
    old_ending = _ending(old.split("\n"))
    alike = [end for end in ends if _ending(lines[fence.opening + 1 : end]) == old_ending]
    if alike and first not in alike:
        return alike[0]
    following = next(_fences(lines, first + 1), None)
    if following and _name_outside(lines, following, shown):
        return first
    # With no later end, the reply may still have been cut off in or after an inner block.
    inner_block_ends = following is not None and not following.info
    old_goes_on = _precedes(_ending(lines[fence.opening + 1 : first]), fence.markup, old)
    if not later and (first in alike or not (inner_block_ends or old_goes_on)):
        return first
    raise ReflexionError(
        f"No file was written: it is unclear where {name} ends. "
        "Put it in a fence of more backticks than any fence inside it."
    )


def _possible_ends(lines: list[str], fence: _Fence) -> list[int]:
    """Return the bare fence lines at which every fence inside the block has been closed."""
    margin = lines[fence.opening].index(fence.markup)
    mark = re.escape(fence.markup[0])
    fence_line = re.compile(rf" {{0,{margin + 3}}}{fence.markup}{mark}*([^`]*)")
    ends = []
    inside = ""  # how the open inner block began: "named" with a language, or "bare"
    for number in range(fence.opening + 1, len(lines)):
        found = fence_line.fullmatch(lines[number])
        if not found:
            continue
        has_language = bool(found[1].strip())
        if has_language and inside == "bare":
            break  # so that bare fence opened nothing
        if has_language:
            inside = "named"
        elif inside:
            inside = ""
        else:
            ends.append(number)
            inside = "bare"
    return ends


def _content_up_to(closing: int, lines: list[str], fence: _Fence) -> str:
    margin = " " * lines[fence.opening].index(fence.markup)
    return "".join(f"{line.removeprefix(margin)}\n" for line in lines[fence.opening + 1 : closing])


def _ending(lines: list[str]) -> list[str]:
    """Return the last two lines with text. One is too few, since it may be a fence."""
    return [line.strip() for line in lines if line.strip()][-2:]


def _precedes(ending: list[str], markup: str, text: str) -> bool:
    """Whether the text has a bare fence straight after the lines of `ending`."""
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    return "\n".join([*ending, markup, ""]) in "\n".join([*lines, ""])


def _last_text(lines: list[str]) -> str:
    return next((line.rstrip() for line in reversed(lines) if line.strip()), "")


def _most_alike(content: str, shown: Mapping[str, str], target: str) -> str:
    """Return the shown file that `content` is a new version of, or ""."""
    scores = {
        name: SequenceMatcher(None, text.split(), content.split()).ratio()
        for name, text in shown.items()
    }
    if target in scores:
        scores[target] += TARGET_BONUS
    best = max(scores, key=lambda name: scores[name])
    return best if scores[best] > LEAST_LIKENESS else ""


def _path(line: str, shown: Mapping[str, str]) -> str:
    """Return the path that the line consists of, or ""."""
    found = _PATH_LINE.fullmatch(line[:MAX_PATH_LINE])
    if not found:
        return ""
    path = found[1]
    _, dot, ending = path.rpartition(".")
    if not (path in shown or path.endswith("file") or (dot and ending[:1].isalpha())):
        return ""
    return next(iter(named_in(path, list(shown))), path)


def _is_only_a_path(text: str, shown: Mapping[str, str]) -> bool:
    text = text.strip()
    return text in shown or ("/" in text and all(c.isalnum() or c in "_./-" for c in text))
