"""A lesson, and everything that follows from its fields and event lines. Pure."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from memory_store import STATUS_WORDS as STATUS_WORDS
from memory_store.notation.code_spans import code_spans

Kind = Literal["pattern", "anti-pattern"]
Status = Literal["unproven", "unconfirmed", "proven", "graduated", "retired"]
EventName = Literal[
    "seen",  # the mistake was met
    "guessed",  # written by a model, with no build behind it
    "proved",  # a build went from red to green with the tests intact
    "unconfirmed",  # nobody has tried that proof in a copy, so it keeps out of the docs
    "confirmed",  # in a copy, the failure came back without the fix and went again with it
    "approved",  # by a person; also brings a retired lesson back
    "costly",
    "graduated",  # by a person's decision
    "helped",
    "missed",
    "reported",  # an agent's own word on an outcome; it moves no status
    "refuted",  # a later build contradicted this reflection: a dead end
    "retired",
    # A person takes a decision back. The lesson is then what its other events make it.
    "unapproved",
    "restored",  # no longer retired, and not vouched for either
    "demoted",  # not binding, whatever the counts, until it is made binding again
    "compatible",  # it is in no conflict with the lesson that the note names
    "incompatible",  # it contradicts that lesson
]

LOCAL = "local"
PERSONAL = "personal"
TEAM = "team"
OWN_LESSONS_WIN = "In a conflict, the project's own lessons win over personal and team ones."
SAID = "said"  # the field of a local lesson that holds the sentence from which it was heard
ALREADY_IN = "documented"  # the field that names an instruction file which says it in other words
GRADUATES_AT = 3
UNPROVEN_KEPT = 10
MISSES_ALLOWED = 3
ID = r"[a-z0-9]{8}"
_RUN_NOTE = re.compile(r"run (?P<run>\w+)")
# "run 7c1e04d2" or "ref 5d41402a" opens a note. A ref that makes the line unique may close it.
_NOTE_ORIGIN = re.compile(r"(?:run|ref) [\w.-]+ ?")
_CLOSING_REF = re.compile(r"(?:^| )ref [0-9a-f]{8}$")
_OTHER_LESSON = re.compile(rf"with ({ID})\b")
_CITED_ID = re.compile(rf"\[({ID})\]")
_LIST_SEPARATOR = re.compile(r"[,\s]+")
_PATH = re.compile(r"\S*(/\S*|[\w*]\.[a-z]{1,4})")  # has a slash, or ends in an extension
# src/**, *.{ts,tsx} and migrations/ name a set of files. `test_*`, `*args` and a URL do not.
_GLOB = re.compile(r"(?![~$@]|.*://)(?:\S+/|(?=.*[*{])(?=.*(?:/|\.[\w{]))\S+)")
_PROSE_WORD = re.compile(r"(?:\{[^{}\s]*\}|[^\s,;()])+")


@dataclass(frozen=True)
class Event:
    at: str  # UTC, as in 2026-12-25T10:00Z
    name: str
    note: str  # what follows the lesson's id, such as "run 7c1e04d2"

    @property
    def run(self) -> str:
        """The id of the run that wrote this event, or ""."""
        found = _RUN_NOTE.match(self.note)
        return found["run"] if found else ""

    @property
    def remark(self) -> str:
        """The note without the words that only tie it to a run or make its line unique."""
        origin = _NOTE_ORIGIN.match(self.note)
        said = self.note[origin.end() :] if origin else self.note
        bare = _CLOSING_REF.sub("", said)
        return bare if self.run or bare.endswith("-->") else said


@dataclass(frozen=True)
class Lesson:
    id: str
    kind: Kind
    title: str
    fields: Mapping[str, str]  # by lower-case label; the rule is always under "heuristic"
    events: tuple[Event, ...] = ()  # oldest first
    origin: str = ""  # "local", "personal" or "team: owner/repository"; "" for the project's files

    @property
    def rule(self) -> str:
        return self.fields.get("heuristic", "")

    @property
    def context(self) -> str:
        return self.fields.get("context", "")

    @property
    def said(self) -> str:
        return self.fields.get(SAID, "") if self.origin == LOCAL else ""

    @property
    def is_from_elsewhere(self) -> bool:
        """Whether it is a personal or a team lesson, over which the project's own win."""
        return self.origin not in ("", LOCAL)

    @cached_property
    def digest(self) -> int:
        """A number for its id and for all of its text that is searched. It fits SQLite's row id."""
        from hashlib import blake2b

        searched = (self.id, self.title, self.context, self.rule, self.fields.get("evidence"))
        return int.from_bytes(blake2b(ascii(searched).encode(), digest_size=8).digest()) >> 1

    @cached_property
    def plain_rule(self) -> str:
        return plain_rule(self.rule)

    @cached_property
    def failure(self) -> str:
        """The error lines quoted in Evidence."""
        evidence = self.fields.get("evidence", "")
        return "\n".join(code_spans(evidence)) if evidence.startswith("`") else evidence

    @cached_property
    def paths(self) -> tuple[str, ...]:
        """The files and globs that Context names."""
        words = code_spans(self.context) or _LIST_SEPARATOR.split(self.context)
        return tuple(word for word in words if _PATH.fullmatch(word))

    @cached_property
    def globs(self) -> tuple[str, ...]:
        """The globs and folders that Context limits the rule to. A single file is no limit."""
        prose = (word.rstrip(".:") for word in _PROSE_WORD.findall(self.context))
        return tuple(word for word in code_spans(self.context) or prose if _GLOB.fullmatch(word))

    @property
    def scope(self) -> tuple[str, ...]:
        """All that the rule is limited to: its globs, and the files named beside them."""
        return tuple(dict.fromkeys(self.globs + self.paths)) if self.globs else ()

    @property
    def forbidden_command(self) -> str:
        return forbidden_command(self.fields.get("guard", ""))

    @property
    def fixes(self) -> tuple[str, ...]:
        """The ids of the anti-patterns that this pattern answers."""
        return tuple(_CITED_ID.findall(self.fields.get("fixes", "")))

    def count(self, name: EventName) -> int:
        return self._event_names.count(name)

    @property
    def recurrence(self) -> int:
        return max(1, self.count("seen"))

    @property
    def created(self) -> str:
        return self.events[0].at if self.events else ""

    @cached_property
    def last_met(self) -> str:
        return max((event.at for event in self.events if event.name == "seen"), default="")

    @cached_property
    def status(self) -> Status:
        if self.said:
            return "unconfirmed"
        if self._latest("approved", "restored", "retired") == "retired":
            return "retired"
        if self.is_guess and not self.is_approved:
            return "unproven"
        if decision := self.binding_decision:
            return "proven" if decision == "demoted" else "graduated"
        often = max(self.recurrence, self.count("helped")) >= GRADUATES_AT
        return "graduated" if often and not self.rests_on_an_agent else "proven"

    @property
    def status_word(self) -> str:
        return "dead end" if self.dead_end else STATUS_WORDS.get(self.status, self.status)

    @property
    def is_approved(self) -> bool:
        return self._latest("approved", "unapproved") == "approved"

    @property
    def rests_on_an_agent(self) -> bool:
        """Whether only an agent's own builds speak for it. It then binds nobody else.

        That ends with a person's word, or once its proof is confirmed and it has held again.
        """
        if not self.count("unconfirmed") or self.is_approved or self.binding_decision:
            return False
        has_held_again = self.count("helped") or self.count("proved") > 1
        return not (self.count("confirmed") and has_held_again)

    @property
    def is_guess(self) -> bool:
        """Whether a model wrote it and no build has proved it. A person may have approved it."""
        return bool(self.count("guessed")) and not self.count("proved")

    @cached_property
    def binding_decision(self) -> str:
        """A person's last word on whether it binds: "costly", "graduated", "demoted", or ""."""
        return self._latest("costly", "graduated", "demoted")

    @cached_property
    def conflicts(self) -> frozenset[str]:
        """The ids of the lessons that a model or a person has marked as contradicting it."""
        return self._last_marked("incompatible")

    @property
    def compatible(self) -> frozenset[str]:
        """The ids of the lessons that a person has found to be in no conflict with it."""
        return self._last_marked("compatible")

    @cached_property
    def trusted(self) -> bool:
        return self.status in ("proven", "graduated")

    @cached_property
    def active(self) -> bool:
        """Whether agents get it without asking: it is trusted, or was heard from a person here."""
        return self.trusted or self.status == "unconfirmed"

    @property
    def dead_end(self) -> bool:
        return self.status == "unproven" and bool(self.count("refuted"))

    @cached_property
    def keeps_missing(self) -> bool:
        """Whether its last few outcomes were all misses, with no approval since."""
        latest = self._history("helped", "missed", "approved")[-MISSES_ALLOWED:]
        return latest.count("missed") == MISSES_ALLOWED

    @cached_property
    def weight(self) -> int:
        """Its claim to a place in a doc block. The highest weight comes first."""
        weight = self.recurrence + self.count("helped") - self.count("missed")
        if self.count("costly"):
            weight += GRADUATES_AT
        return weight

    def summary(self) -> dict[str, object]:
        names = ("id", "title", "rule", "kind", "status", "recurrence", "dead_end")
        summary = {name: getattr(self, name) for name in names}
        if self.origin:
            summary["origin"] = self.origin
        if self.said:
            summary["said"] = self.said
        return summary

    @cached_property
    def _event_names(self) -> tuple[str, ...]:
        return tuple([event.name for event in self.events])

    def _last_marked(self, mark: EventName) -> frozenset[str]:
        latest = {}
        for event in self.events:
            if event.name in ("compatible", "incompatible"):
                latest.update(dict.fromkeys(_OTHER_LESSON.findall(event.remark), event.name))
        return frozenset(id for id, name in latest.items() if name == mark)

    def _history(self, *names: EventName) -> list[str]:
        """Return the names of its events of these kinds, oldest first."""
        return [name for name in self._event_names if name in names]

    def _latest(self, *names: EventName) -> str:
        """Return the name of its last event of these kinds, or ""."""
        history = self._history(*names)
        return history[-1] if history else ""


def open_conflicts(lessons: Sequence[Lesson]) -> dict[str, list[Lesson]]:
    """Return, by id, the lessons that each is marked to contradict. Retiring one settles it."""
    live = {one.id: one for one in lessons if one.conflicts and one.status != "retired"}
    found = {id: [live[x] for x in sorted(one.conflicts) if x in live] for id, one in live.items()}
    return {id: others for id, others in found.items() if others}


def recallable(lessons: Sequence[Lesson]) -> list[Lesson]:
    """Return the lessons that recall may give: the active ones, and the newest open guesses.

    A guess is open until it is refuted, or a pattern answers it.
    """
    answered = {anti for lesson in lessons if "fixes" in lesson.fields for anti in lesson.fixes}
    guesses = [
        lesson
        for lesson in lessons
        if lesson.status == "unproven" and not lesson.dead_end and lesson.id not in answered
    ]
    guesses.sort(key=lambda guess: guess.last_met)
    newest = {guess.id for guess in guesses[-UNPROVEN_KEPT:]}
    return [lesson for lesson in lessons if lesson.active or lesson.id in newest]


def forbidden_command(guard: str) -> str:
    """Return the command that a guard names, in the syntax of Fails, or "" if it names none."""
    verb, _, command = guard.partition("`")
    return f"`{command}" if verb.lower().replace(":", "").split() == ["forbid", "command"] else ""


def plain_rule(rule: str) -> str:
    """Return a rule for comparing: without backticks, extra spaces or the final stop.

    Letter case counts in code and in flags, where `-d` is not `-D`, and not in plain words.
    """
    pieces = " ".join(rule.split()).split("`")
    pieces[::2] = [" ".join(map(_folded, prose.split(" "))) for prose in pieces[::2]]
    return "".join(pieces).rstrip(".。")


def _folded(word: str) -> str:
    letters = word.strip("(\"'").rstrip(").,;:!?\"'")
    is_a_word = letters[:1].isalpha() and letters.replace("'", "").replace("-", "").isalpha()
    is_plain = is_a_word and (letters[1:].islower() or letters.isupper())
    return word.casefold() if is_plain else word
