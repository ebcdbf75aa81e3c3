"""What a failed call and a like one that worked teach, if anything. In doubt they teach nothing."""

import os
import re
import shlex
from dataclasses import dataclass
from functools import cached_property

from crew.learning.commands import anatomy, causes
from crew.learning.commands.anatomy import family_name, head_of, is_option, telling
from crew.learning.commands.calls import Call, name_of
from crew.learning.commands.causes import Cause
from crew.learning.commands.forms import Form, lacking_folder
from crew.learning.commands.shortcuts import is_shortcut
from memory_store.logs.shell_words import launched

_FOR_DISPLAY = re.compile(r"DEBUG|VERBOSE|LOG|TRACE|COLOR|UNBUFFERED")  # in a setting's name
_ONE_JOB_LAUNCHERS = ("xvfb-run",)
_MANAGES_TOOLS = ("install", "add", "i", "get", "uninstall", "remove")


@dataclass(frozen=True)
class Replacement:
    form: Form
    fails: str  # the start of the failed command, as a person would type it
    works: str  # and what takes its place


@dataclass(frozen=True)
class _Change:
    """The words that differ. `start` and `having` are those of the failing form."""

    start: list[str]
    new_start: list[str]
    having: tuple[str, ...] = ()
    added: tuple[str, ...] = ()  # options, with their values
    old_start: tuple[str, ...] = ()  # if more than `start` was replaced


@dataclass(frozen=True)
class Pair:
    failed: Call
    worked: Call
    cause: Cause
    output: str  # of the failure

    @cached_property
    def old(self) -> list[str]:
        return telling(self.failed.words)

    @cached_property
    def new(self) -> list[str]:
        return telling(self.worked.words)

    @cached_property
    def added(self) -> list[str]:
        return [word for word in self.new if word not in self.old]

    @cached_property
    def settings(self) -> list[str]:
        """The settings that only the working call has."""
        new = [one for one in self.worked.settings if one not in self.failed.settings]
        return [setting for setting in new if not _FOR_DISPLAY.search(name_of(setting))]

    @cached_property
    def preparations(self) -> list[str]:
        return [one for one in self.worked.preparations if one not in self.failed.preparations]

    @property
    def moved(self) -> bool:
        return self.failed.folder != self.worked.folder

    def refuses(self, word: str) -> bool:
        """Whether the program has named this word as one that it does not know."""
        refusal = "\n".join(causes.said(causes.REFUSED, self.output))
        spellings = (name_of(word), f"'{word.lstrip('-')}'")  # getopt says: invalid option -- 'P'
        return self.cause == "refused" and any(causes.names(refusal, one) for one in spellings)


def replacement_of(pair: Pair) -> Replacement | None:
    if not _may_teach(pair):
        return None
    if pair.old[0] == pair.new[0]:
        change = _other_option(pair) or _other_verb(pair) or _same_words(pair)
    else:
        change = _wrapped(pair) or _namesake(pair) or _other_tool(pair)
    if not change:
        return None
    fails = shlex.join([*(change.old_start or change.start), *change.having])
    replacement = Replacement(_form(pair, change), fails, _typed(pair, change))
    still_matches = replacement.form.matches(pair.worked)
    return None if still_matches else replacement


def _may_teach(pair: Pair) -> bool:
    failed, worked = pair.failed, pair.worked
    tool = family_name(anatomy.tool_of(pair.new)[-1])
    if pair.cause == "passing" or is_shortcut(tool, pair.added, pair.settings):
        return False
    if anatomy.only_looks(worked) and not anatomy.only_looks(failed):
        return False
    if pair.cause in ("missing", "refused"):
        return not (pair.moved and anatomy.works_on_passing_state(failed))
    if anatomy.works_on_passing_state(failed) or anatomy.works_on_passing_state(worked):
        return False
    return not (pair.cause == "code" and pair.moved)


def _other_option(pair: Pair) -> _Change | None:
    """The program has refused an option, and works without it."""
    gone = [word for word in pair.old if is_option(word) and word not in pair.new]
    refused = [word for word in gone if pair.refuses(word)]
    head = head_of(pair.old)
    if anatomy.works_on_passing_state(pair.failed) and pair.failed.program not in ("git", "gh"):
        head = head[:1]  # what follows `grep` is no verb
    if not refused or pair.new[: len(head)] != head:
        return None
    kept_names = {name_of(word) for word in pair.new}
    having = tuple(word if name_of(word) in kept_names else name_of(word) for word in refused)
    return _Change(head, head, having, tuple(filter(is_option, pair.added)))


def _other_verb(pair: Pair) -> _Change | None:
    """The program has no such task, and another one does the same job."""
    old, new = head_of(pair.old), head_of(pair.new)
    if old == new or pair.moved or len(new) == 1:
        return None
    if _as_module(old[-1]) == new[-1] != old[-1] and pair.cause == "other":
        return _Change(old, new)
    is_variant = pair.cause == "refused" and old[-1] in new[-1]
    if not (is_variant or pair.refuses(old[-1])) or _purposes_differ(pair):
        return None
    having = tuple(name_of(word) for word in pair.old if is_option(word) and pair.refuses(word))
    return _Change(old, new, having, having)


def _as_module(script: str) -> str:
    return script.removesuffix(".py").replace("/", ".")


def _purposes_differ(pair: Pair) -> bool:
    old, new = anatomy.purpose_of(pair.old), anatomy.purpose_of(pair.new)
    return old != new and bool(new) and (bool(old) or new == "install")


def _same_words(pair: Pair) -> _Change | None:
    """It works with more options, in other surroundings or in another folder."""
    old = pair.old
    if pair.moved and head_of(old) == head_of(pair.new):
        names_the_job = any(causes.names(pair.output, word) for word in old[1:] if word != "run")
        start = head_of(old) if names_the_job else anatomy.tool_of(old)
        return _Change(start, start)
    if not _only_adds_options(pair):
        return None
    if pair.added:
        asked_for = any(_is_asked_for(word, pair.output) for word in pair.added)
        if pair.cause == "code" and not asked_for:
            return None
        return _Change(head_of(old), head_of(old), added=tuple(pair.added))
    other_tools = set(pair.worked.surroundings) - set(pair.failed.surroundings)
    if other_tools or (pair.settings and pair.cause == "missing"):
        return _Change(old[:1], old[:1])
    return _Change(anatomy.job_of(old), anatomy.job_of(old)) if pair.settings else None


def _only_adds_options(pair: Pair) -> bool:
    if any(word not in pair.new for word in pair.old):
        return False
    for before, word in zip(pair.new, pair.new[1:], strict=False):
        is_a_value = before in pair.added and is_option(before) and before != "--"
        if word in pair.added and not (is_option(word) or is_a_value):
            return False
    return True


def _is_asked_for(word: str, output: str) -> bool:
    return is_option(word) and word != "--" and causes.names(output, name_of(word))


def _wrapped(pair: Pair) -> _Change | None:
    """The same tool works behind a launcher, behind another one, or behind none."""
    old_tool = anatomy.tool_of(pair.old)
    shared = [word for word in old_tool if not is_option(word) and word != "run"]
    places = [
        (pair.old.index(word), at)
        for word in shared
        for at, other in enumerate(pair.new)
        if family_name(other) == family_name(word) and (at or word != pair.old[0])
    ]
    if not places:
        return None
    old_at, new_at = places[0]
    launcher = pair.new[:new_at]
    is_known = len(launched(pair.new)) <= len(pair.new) - new_at
    same_work = pair.old[old_at + 1 :] == pair.new[new_at + 1 :]
    if any(word in _MANAGES_TOOLS for word in launcher):
        return None
    if not (same_work or (is_known and pair.cause != "code" and not _purposes_differ(pair))):
        return None
    if old_at and family_name(pair.old[0]) == family_name(pair.new[0]):
        return None  # `python x.py` and `python3 x.py` are namesakes
    for_all_jobs = pair.cause == "missing" or (is_known and pair.new[0] not in _ONE_JOB_LAUNCHERS)
    old_start = pair.old[: old_at + 1] if for_all_jobs else anatomy.job_of(pair.old)
    new_start = pair.new[: new_at + len(old_start) - old_at]
    start = pair.old[:1] if pair.cause == "missing" else old_start
    return _Change(start, new_start, old_start=tuple(old_start))


def _namesake(pair: Pair) -> _Change | None:
    """Another build of the same program works: `python3`, `./gradlew` or `docker compose`."""
    for old_count, new_count in ((1, 1), (1, 2), (2, 1)):
        old, new = pair.old[:old_count], pair.new[:new_count]
        if family_name("-".join(old)) == family_name("-".join(new)):
            same_work = pair.old[old_count:] == pair.new[new_count:]
            return _Change(old, new) if same_work or pair.cause in ("missing", "refused") else None
    return None


def _other_tool(pair: Pair) -> _Change | None:
    """Another tool does the same job."""
    old, new = head_of(pair.old), head_of(pair.new)
    cannot_do_it = pair.cause in ("missing", "refused")
    purpose = anatomy.purpose_of(pair.old)
    same_purpose = bool(purpose) and purpose == anatomy.purpose_of(pair.new)
    same_verb = len(old) > 1 and old[-1] == new[-1] and old != anatomy.tool_of(pair.old)
    if pair.cause == "code" or not (same_purpose or same_verb):
        return None
    if not cannot_do_it:
        ecosystems = {anatomy.ecosystem_of(pair.old), anatomy.ecosystem_of(pair.new)} - {""}
        narrows = set(anatomy.operands(pair.new)) - set(pair.old)
        if len(ecosystems) > 1 or narrows or pair.moved:
            return None
    if anatomy.works_on_passing_state(pair.worked):  # such programs take no verb
        old, new = old[:1], new[:1]
    is_told_to = pair.cause == "refused" and causes.names(pair.output, f"use {pair.worked.program}")
    start = old[:1] if pair.cause == "missing" or is_told_to else old
    return _Change(start, new, old_start=tuple(old))


def _form(pair: Pair, change: _Change) -> Form:
    failed = pair.failed
    having = [*change.having, *failed.surroundings]
    lacking = [name_of(word) for word in [*filter(is_option, change.added), *pair.settings]]
    if pair.moved:
        lacking.append(lacking_folder(failed.folder, pair.worked.folder))
    lacking = [mark for mark in lacking if mark not in map(name_of, having)]
    is_not_installed = pair.cause == "missing" and "/" not in failed.words[0]
    return Form(change.start, having, lacking, "" if is_not_installed else failed.folder)


def _typed(pair: Pair, change: _Change) -> str:
    """Return the working form as a person would type it where the other one failed."""
    before = list(pair.preparations)
    if pair.moved:
        way = os.path.relpath(pair.worked.folder, pair.failed.folder)
        before.insert(0, f"cd {shlex.quote(way)}")
    call = " ".join([*pair.settings, shlex.join([*change.new_start, *change.added])])
    return " && ".join([*before, call])
