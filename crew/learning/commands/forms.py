"""The failing form of a command: how it is recognised, and how a lesson's Fails field spells it."""

from __future__ import annotations

import os
from collections import namedtuple

from crew.learning.commands.calls import Call, name_of
from memory_store.logs.shell_words import launched, steps

EMPTY = "''"  # the mark of an empty argument


class Form(namedtuple("Form", "start having lacking folder")):
    """It is a JSON list in the hooks' cache. Read it back with `Form(*stored)`."""

    start: list[str]  # the first words of the call
    having: list[str]  # words, kinds of file and surroundings that it has, all of them
    lacking: list[str]  # options, settings and folders that it has none of
    folder: str  # where it runs, or "" for anywhere

    def matches(self, call: Call) -> bool:
        if call.words[: len(self.start)] != self.start:
            return False
        if call.is_probe and self.folder and not self.having:
            return False  # what failed was about the project, which a probe does not need
        if self.folder not in ("", call.folder):
            return False
        # With another virtual environment or PATH, the same words start another program.
        if not set(call.surroundings) <= set(self.having):
            return False
        marks = _marks(call)
        return marks.issuperset(self.having) and marks.isdisjoint(self.lacking)

    def forbids(self, call: Call) -> bool:
        """As a guard, it holds however the program is started, and wherever its words stand."""
        words = launched(call.words)
        program, *rest = self.start
        programs = {os.path.basename(word) for word in call.words[:1] + words[:1]}
        marks = _marks(call)
        has_all = marks.issuperset([*rest, *self.having]) and marks.isdisjoint(self.lacking)
        return (
            os.path.basename(program) in programs and self.folder in ("", call.folder) and has_all
        )


def _marks(call: Call) -> set[str]:
    """Return all that a form can ask of a call, beside its first words and its folder."""
    marks = {*(word or EMPTY for word in call.words), *call.preparations}
    for word in [*call.words, *call.settings]:
        name, _, value = word.partition("=")
        marks.update([name, *single_options(word), kind_of_file(word)])
        marks.add(os.path.normpath(value or name).partition("/")[0] + "/")
    return marks


def single_options(word: str) -> list[str]:
    """Return `-r` and `-P` for `-rP`, and nothing for a word that is no such cluster."""
    is_cluster = word.startswith("-") and word[1:].isalpha()
    return [f"-{letter}" for letter in word[1:]] if is_cluster else []


def kind_of_file(word: str) -> str:
    """Return the mark that `seed.ts` shares with every file of its kind: `*.ts`."""
    return f"*{os.path.splitext(word)[1]}"


def lacking_folder(old: str, new: str) -> str:
    """Return the mark of a call in `old` that names the folder `new`, as `make -C web` does."""
    return os.path.relpath(new, old).partition("/")[0] + "/"


def spelled(form: Form) -> str:
    """Return the form as in: `go test` without `-buildvcs` in `.`"""
    import shlex

    from memory_store.notation.code_spans import code_list, code_span

    parts = [code_span(shlex.join(form.start))]
    if form.having:
        parts.append(f"with {code_list(form.having)}")
    if form.lacking:
        parts.append(f"without {code_list(form.lacking)}")
    if form.folder:
        parts.append(f"in {code_span(form.folder)}")
    return " ".join(parts)


def read_form(text: str) -> Form | None:
    """Return the form that `spelled` wrote or a person typed, or None if it names no command."""
    from memory_store.notation.code_spans import labelled_spans

    spans: dict[str, list[str]] = {"": [], "with": [], "without": [], "in": []}
    part = ""
    for before, code in labelled_spans(text):
        label = before.strip(" ,").lower()
        if label not in (*spans, "and", "or"):
            return None
        if label in ("with", "without", "in"):
            part = label
        spans[part].append(code)
    commands = steps(" ".join(spans[""]))
    if len(commands) != 1 or len(spans["in"]) > 1:
        return None
    folder = os.path.normpath(spans["in"][0]) if spans["in"] else ""
    return Form(commands[0].args, spans["with"], [name_of(x) for x in spans["without"]], folder)
