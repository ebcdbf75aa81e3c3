"""For a model without tool calling: it gets the relevant files and returns whole ones."""

import re
from collections.abc import Mapping
from contextlib import suppress
from difflib import SequenceMatcher

from markdown_it import MarkdownIt

from crew import edits
from crew.brief import Brief
from crew.executors import Turn
from crew.integrity import is_test
from crew.models import SMALL_CONTEXT
from crew.navigate import named_in, relevant
from crew.roles import CHARS_PER_TOKEN, Roles
from crew.workspace import Workspace
from memory_store.errors import ReflexionError
from memory_store.failure import error_lines

_TASK = "execute_whole_files"
_PATH_LINE = re.compile(r"[\s#*`/]*(?:(?i:file|path)(?:name)?\W*\s)?[`*]*([\w./-]+)[`*:\s]*")
_NOT_A_FILE = {"bash", "sh", "shell", "console", "diff", "text", "output"}


class WholeFileExecutor:
    def __init__(self, workspace: Workspace, roles: Roles) -> None:
        self._workspace = workspace
        self._roles = roles

    def attempt(self, brief: Brief, notes: list[str]) -> Turn:
        roles = self._roles
        room = roles.room(_TASK)
        capable = roles.model(_TASK).context_tokens > SMALL_CONTEXT
        # A small model is better served by the decisive lines than by the log around them.
        short = {} if capable else {"plan": [], "log": "\n".join(error_lines(brief.log, 3))}
        told = brief.render(roles.prompts, room, diff="", **short)
        shown = self._files(brief, room - len(told), capable)
        named = [name for name in named_in(brief.task, list(shown)) if not is_test(name)]
        target = named[0] if len(named) == 1 else ""
        prompt = roles.prompts.render(
            _TASK, files=dict(reversed(shown.items())), brief=told, target=target, capable=capable
        )
        size = len(shown[target]) if target else sum(map(len, shown.values()))
        reply = roles.text(
            _TASK,
            prompt,
            max_tokens=size // CHARS_PER_TOKEN + 300 * (1 + brief.attempts),
            seed=brief.attempts * brief.stuck,
        )
        files = files_in(reply.text, shown, target)
        if not files:
            cause = "was cut off before a file ended" if reply.cut_off else "held no file"
            notes.append(f"Your reply {cause}. Give the path, then the whole file in a code block.")
        written = 0
        for name, content in files.items():
            try:
                if name not in shown and edits.resolve(self._workspace, name).exists():
                    raise edits.EditRefused(f"{name} was not written: you have not seen it.")
                edits.save_whole(self._workspace, name, content)
                written += 1
            except (ReflexionError, OSError) as refusal:
                notes.append(str(refusal))
        return "finished" if written else "refused"

    def _files(self, brief: Brief, room: int, capable: bool) -> dict[str, str]:
        clues = "\n".join([*(lesson.rule for lesson in brief.lessons), brief.log, *brief.notes])
        names = relevant(self._workspace, brief.task, clues[-20_000:], tests=capable)
        named = named_in(brief.task, names)
        shown: dict[str, str] = {}
        for name in names[: 20 if capable else max(3, len(named))]:
            text = None
            with suppress(ReflexionError):
                text = edits.view(edits.resolve(self._workspace, name))
            if text is not None and len(text) <= room:
                shown[name] = text
                room -= len(text) + len(name) + 10
            elif named == [name]:
                raise ReflexionError(
                    f"{name} is not a text file that this model can rewrite whole (about {room} "
                    "characters fit). Choose a model that calls tools, or an --executor."
                )
        return shown

    def close(self) -> None:
        """Nothing is held between attempts."""


def files_in(reply: str, shown: Mapping[str, str], target: str) -> dict[str, str]:
    """The complete files in a reply, by path. A block with no path is the file it resembles."""
    lines = reply.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    named: dict[str, str] = {}
    unnamed = []
    for block in MarkdownIt("commonmark").disable("html_block").parse(reply):
        if block.type != "fence" or not block.map:
            continue
        start, end = block.map
        if end - start < 2 or not lines[end - 1].strip().startswith(block.markup):
            continue  # never closed, so cut off
        above = next((line for line in reversed(lines[:start]) if line.strip()), "")
        first, _, rest = block.content.partition("\n")
        mentioned = named_in(above, list(shown)) if above.rstrip().endswith(":") else []
        if (name := _path(first, shown)) in shown and not shown[name].startswith(first):
            named.setdefault(name, rest)
        elif name := _path(above, shown) or _path(block.info, shown):
            named.setdefault(name, block.content)
        elif block.info.strip() in _NOT_A_FILE:
            continue
        elif len(mentioned) == 1:
            named.setdefault(mentioned[0], block.content)
        else:
            unnamed.append(block.content)
    named = {name: text for name, text in named.items() if not _is_only_a_path(text, shown)}
    unnamed = [text for text in unnamed if not _is_only_a_path(text, shown)]
    if named or not unnamed or not shown:
        return named
    likeness = {
        n: SequenceMatcher(None, t.split(), unnamed[0].split()).ratio() for n, t in shown.items()
    }
    best = max(likeness, key=lambda name: likeness[name] + 0.5 * (name == target))
    return {best: unnamed[0]} if best == target or likeness[best] > 0.3 else {}


def _path(line: str, shown: Mapping[str, str]) -> str:
    found = _PATH_LINE.fullmatch(line[:300])
    if not found or not (found[1] in shown or re.search(r"\.[A-Za-z]\w*$|file$", found[1])):
        return ""
    return next(iter(named_in(found[1], list(shown))), found[1])


def _is_only_a_path(text: str, shown: Mapping[str, str]) -> bool:
    return text.strip() in shown
