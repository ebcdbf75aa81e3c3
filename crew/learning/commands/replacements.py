"""What a failed call and a like one that worked teach, if anything. In doubt they teach nothing."""

import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

from crew.learning.commands import anatomy, causes
from crew.learning.commands.anatomy import family_name, head_of, is_option
from crew.learning.commands.calls import name_of
from crew.learning.commands.forms import EMPTY, Form, kind_of_file, lacking_folder
from crew.learning.commands.pairs import Pair
from memory_store.logs.builds import selects_files
from memory_store.logs.shell_words import launched

MIN_SHARED_NAME = 3
_ONE_JOB_LAUNCHERS = ("xvfb-run",)
_MANAGES_TOOLS = frozenset(["install", "add", "i", "get", "uninstall", "remove"])


@dataclass(frozen=True)
class Replacement:
    form: Form
    fails: str  # the start of the failed command, as a person would type it
    works: str  # and what takes its place


@dataclass(frozen=True)
class _Change:
    """How the two calls differ. `start`, `having` and `lacking` are those of the failing form."""

    start: list[str]
    fails: list[str]  # the words that show the difference
    works: list[str]
    having: Sequence[str] = ()
    lacking: Sequence[str] = ()


def replacement_of(pair: Pair) -> Replacement | None:
    if not _may_teach(pair):
        return None
    if pair.old[0] == pair.new[0]:
        change = _other_verb(pair) or _other_argument(pair) or _same_words(pair)
        launches_another = anatomy.tool_of(pair.old) != anatomy.tool_of(pair.new)
        if not change and launches_another and pair.cannot_do_it:
            change = _other_tool(pair)
    else:
        change = _namesake(pair) or _wrapped(pair) or _other_tool(pair)
    if not change:
        return None
    form = _form(pair, change)
    if form.matches(pair.worked):
        return None
    return Replacement(form, shlex.join(change.fails), _typed(pair, change.works))


def _may_teach(pair: Pair) -> bool:
    failed, worked = pair.failed, pair.worked
    if pair.cause == "passing" or pair.takes_a_shortcut:
        return False
    if anatomy.only_looks(worked) and not anatomy.only_looks(failed):
        return False
    if anatomy.works_on_passing_state(worked) and failed.words[0] in worked.words[1:]:
        return False  # it is done to the program, as by `rm`, and does not start it
    if pair.cannot_do_it:
        return not (pair.moved and anatomy.works_on_passing_state(failed))
    if anatomy.works_on_passing_state(failed) or anatomy.works_on_passing_state(worked):
        return False
    return not (pair.cause == "code" and pair.moved)


def _other_verb(pair: Pair) -> _Change | None:
    """The program has no such task, and another one does the same job."""
    old, new = head_of(pair.old), head_of(pair.new)
    if old == new or pair.moved or len(new) == 1:
        return None
    if _as_module(old[-1]) == new[-1] != old[-1] and pair.cause == "other":
        return _Change(old, old, new)
    has_no_verb = len(old) == 1
    is_variant = pair.cause == "refused" and old[-1] in new[-1]
    if has_no_verb or not (is_variant or pair.refuses(old[-1])) or pair.purposes_differ:
        return None
    return _Change(old, [*old, *pair.blamed], [*new, *pair.blamed], pair.blamed)


def _as_module(script: str) -> str:
    return script.removesuffix(".py").replace("/", ".")


def _other_argument(pair: Pair) -> _Change | None:
    """The program has refused a word, and works without it or with it in another place."""
    head = head_of(pair.old)
    if pair.moved or any(word not in pair.new for word in head):
        return None
    arguments = pair.old[len(head) :]
    if head_of(pair.new) == head:  # so no word has changed its place
        arguments = [word for word in arguments if word not in pair.new]
    refused = [mark for word in arguments for mark in pair.refused_in(word)]
    if not refused or _names_another_file(pair):
        return None
    fails = [*head, *takewhile(str.isalpha, _shared_start(pair)[len(head) :])]
    for before, word in pairwise(pair.old):
        if word in arguments and pair.refused_in(word):
            is_a_value = is_option(before) and not is_option(word)
            fails += [before, word] if is_a_value else [word]
    works = [word for word in pair.new if word in (*fails, *pair.added)]
    # A wrong value, such as a package's name, is wrong with every verb.
    start = anatomy.tool_of(pair.old) if any(map(pair.is_a_refused_value, arguments)) else head
    return _Change(start, fails, works, refused, head_of(pair.new)[len(head) :])


def _names_another_file(pair: Pair) -> bool:
    """Whether the call that worked was given a file of its own, and so did another job."""
    return any(
        word in pair.added and selects_files(word) and (before == "--" or not is_option(before))
        for before, word in pairwise(pair.new)
    )


def _shared_start(pair: Pair) -> list[str]:
    pairs = zip(pair.old, pair.new, strict=False)
    return [old for old, _ in takewhile(lambda words: words[0] == words[1], pairs)]


def _same_words(pair: Pair) -> _Change | None:
    """It works with more options, in other surroundings or in another folder."""
    head = head_of(pair.old)
    if pair.moved and head == head_of(pair.new):
        start = head if causes.names(pair.output, head[-1]) else anatomy.tool_of(pair.old)
        return _Change(start, head, head)
    if not _only_adds_options(pair):
        return None
    return _more_options(pair) if pair.added else _other_surroundings(pair)


def _other_surroundings(pair: Pair) -> _Change | None:
    old, head, tool = pair.old, head_of(pair.old), anatomy.tool_of(pair.old)
    if not (pair.preparations or pair.settings):
        return None
    if pair.preparations or pair.cause == "missing":
        return _Change(old[:1], head, head)
    if set(pair.worked.surroundings) - set(pair.failed.surroundings):
        return _Change(tool if "-m" in tool else old[:1], head, head)
    shown = [*head, *pair.blamed]
    return _Change(anatomy.job_of(old), shown, shown, pair.blamed)


def _only_adds_options(pair: Pair) -> bool:
    """Whether all else is the same. An operand more narrows the work, unless it is asked for."""
    if any(word not in pair.new for word in pair.old):
        return False
    for before, word in zip(pair.new, pair.new[1:], strict=False):
        is_a_value = is_option(before) and before != "--" and (before in pair.added or not word)
        if word in pair.added and not (is_option(word) or is_a_value or pair.asks_which):
            return False
    return True


def _more_options(pair: Pair) -> _Change | None:
    options = [name_of(word) for word in pair.added if is_option(word)]
    is_asked_for = any(causes.names(pair.output, name) for name in options if name != "--")
    if pair.cause == "code" and not is_asked_for:
        return None
    head = head_of(pair.old)
    start = head[: max(pair.new.index(pair.added[0]), 1)]  # an option before a verb is for all
    if causes.said(causes.NO_PROJECT, pair.output):
        start = anatomy.tool_of(pair.old)
    given_a_value = [option for option, word in pairwise(pair.new) if word == ""]
    having = [*pair.blamed, *given_a_value]
    works = [word for word in pair.new if word in (*head, *having, *pair.added)]
    lacking = options or [word or EMPTY for word in pair.added]
    return _Change(start, [*head, *having], works, having, lacking)


def _namesake(pair: Pair) -> _Change | None:
    """Another build of the same program works: `python3`, `./gradlew` or `docker compose`."""
    for old_count, new_count in ((1, 1), (1, 2), (2, 1)):
        old, new = pair.old[:old_count], pair.new[:new_count]
        same_name = family_name("-".join(old)) == family_name("-".join(new))
        same_work = pair.old[old_count:] == pair.new[new_count:]
        if same_name and (same_work or pair.cannot_do_it):
            return _Change(old, old, new)
    arguments = pair.old[1:]
    new_start = pair.new[: len(pair.new) - len(arguments)]
    if pair.cause == "code" or not new_start or pair.new[len(new_start) :] != arguments:
        return None
    # Such as `mongosh`, or for a missing program `shasum -a 256` and `php composer.phar`.
    shorter, longer = sorted([pair.failed.program, pair.worked.program], key=len)
    is_kin = len(shorter) >= MIN_SHARED_NAME and shorter in longer and len(new_start) == 1
    if pair.cause == "missing" and arguments:
        prefix = pair.failed.program[:MIN_SHARED_NAME]
        is_kin = is_kin or any(os.path.basename(word).startswith(prefix) for word in new_start)
    return _Change(pair.old[:1], pair.old[:1], new_start) if is_kin else None


def _wrapped(pair: Pair) -> _Change | None:
    """The same tool works behind a launcher, behind another one, or behind none."""
    places = [
        (pair.old.index(word), at)
        for word in anatomy.tool_of(pair.old)
        if not is_option(word) and word != "run"
        for at, other in enumerate(pair.new)
        if family_name(other) == family_name(word) != ""
    ]
    if not places:
        return None
    old_at, new_at = places[0]
    is_known = len(launched(pair.new)) <= len(pair.new) - new_at
    same_work = pair.old[old_at + 1 :] == pair.new[new_at + 1 :]
    like_work = is_known and pair.cause != "code" and not pair.purposes_differ
    if not (same_work or like_work) or set(pair.new[:new_at]) & _MANAGES_TOOLS:
        return None
    for_all_jobs = pair.cause == "missing" or (is_known and pair.new[0] not in _ONE_JOB_LAUNCHERS)
    fails = pair.old[: old_at + 1] if for_all_jobs else anatomy.job_of(pair.old)
    works = pair.new[: new_at + len(fails) - old_at]
    return _scope_of_launcher(pair, fails, works)


def _scope_of_launcher(pair: Pair, fails: list[str], works: list[str]) -> _Change:
    if pair.cause == "missing":
        return _Change(pair.old[:1], fails, works)
    if pair.old[1:2] == ["-m"]:  # it lacks this module, and may have others
        return _Change(
            anatomy.tool_of(pair.old), anatomy.tool_of(pair.old), anatomy.tool_of(pair.new)
        )
    is_a_script = bool(fails[1:]) and kind_of_file(fails[-1]) != "*"
    if is_a_script and fails[0] not in works:  # another program runs such scripts
        return _Change(fails[:1], fails, works, [kind_of_file(fails[-1])])
    return _Change(fails, fails, works)


def _other_tool(pair: Pair) -> _Change | None:
    """Another tool does the same job."""
    old, new = head_of(pair.old), head_of(pair.new)
    purpose = anatomy.purpose_of(pair.old)
    same_purpose = bool(purpose) and purpose == anatomy.purpose_of(pair.new)
    same_verb = old[-1] == new[-1] and old != anatomy.tool_of(pair.old)
    same_options = pair.old[1:] == pair.new[1:] and any(map(is_option, pair.old))
    stands_in = same_options and pair.cannot_do_it and not pair.purposes_differ
    if pair.cause == "code" or not (same_purpose or same_verb or stands_in):
        return None
    if not pair.cannot_do_it:
        ecosystems = {anatomy.ecosystem_of(pair.old), anatomy.ecosystem_of(pair.new)} - {""}
        narrows = set(anatomy.operands(pair.new)) - set(pair.old)
        if len(ecosystems) > 1 or narrows or pair.moved:
            return None
    is_told_to = same_verb and pair.old[0] != pair.new[0] and causes.names(pair.output, pair.new[0])
    return _Change(old[:1] if pair.cause == "missing" or is_told_to else old, old, new)


def _form(pair: Pair, change: _Change) -> Form:
    failed = pair.failed
    having = [*change.having, *failed.surroundings]
    lacking = [*change.lacking, *map(name_of, pair.settings)]
    if pair.moved:
        lacking.append(lacking_folder(failed.folder, pair.worked.folder))
    lacking = [mark for mark in lacking if mark not in having]
    is_not_installed = pair.cause == "missing" and "/" not in failed.words[0]
    start, tool = change.start, anatomy.tool_of(pair.old)
    is_a_script = len(tool) > 1 and selects_files(tool[-1])
    if is_a_script and not (pair.cannot_do_it or change.having):
        start = max(start, tool, key=len)  # what one script lacks, another may not need
    return Form(start, having, lacking, "" if is_not_installed else failed.folder)


def _typed(pair: Pair, words: list[str]) -> str:
    """Return the working form as a person would type it where the other one failed."""
    before = list(pair.preparations)
    if pair.moved:
        way = os.path.relpath(pair.worked.folder, pair.failed.folder)
        before.insert(0, f"cd {shlex.quote(way)}")
    return " && ".join([*before, " ".join([*pair.settings, shlex.join(words)])])
