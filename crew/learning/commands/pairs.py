"""A failed call beside one that worked: how they differ, and what the error says of that."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from crew.learning.commands import anatomy, causes
from crew.learning.commands.calls import Call, name_of
from crew.learning.commands.causes import Cause
from crew.learning.commands.forms import single_options
from crew.learning.commands.shortcuts import PRIVILEGES, is_shortcut

_FOR_DISPLAY = ("DEBUG", "VERBOSE", "LOG", "TRACE", "COLOR", "UNBUFFERED")  # in a setting's name
_ABSENT = r"not ?found|no such|not (?:exist|match)"


@dataclass(frozen=True)
class Pair:
    failed: Call
    worked: Call
    cause: Cause
    output: str  # of the failure

    @cached_property
    def old(self) -> list[str]:
        return [x for x in self.failed.words if anatomy.is_telling(x) or self.refuses(x)]

    @cached_property
    def new(self) -> list[str]:
        return [x for x in self.worked.words if anatomy.is_telling(x) or x in self.old]

    @cached_property
    def added(self) -> list[str]:
        return [word for word in self.new if word not in self.old]

    @cached_property
    def settings(self) -> list[str]:
        """The settings that only the working call has."""
        new = [one for one in self.worked.settings if one not in self.failed.settings]
        return [one for one in new if not any(word in name_of(one) for word in _FOR_DISPLAY)]

    @cached_property
    def preparations(self) -> list[str]:
        return [one for one in self.worked.preparations if one not in self.failed.preparations]

    @property
    def moved(self) -> bool:
        return self.failed.folder != self.worked.folder

    @property
    def cannot_do_it(self) -> bool:
        """Whether the failed call never got to its work."""
        return self.cause in ("missing", "refused")

    @property
    def purposes_differ(self) -> bool:
        old, new = anatomy.purpose_of(self.old), anatomy.purpose_of(self.new)
        return old != new and bool(new) and (bool(old) or new == "install")

    @property
    def takes_a_shortcut(self) -> bool:
        if any(word in PRIVILEGES for word in self.added):
            return True
        gone = [word for word in self.old if anatomy.is_option(word) and word not in self.new]
        if any(map(self.refuses, gone)):  # so the new option is the same one, spelled anew
            return False
        arguments = self.new[len(anatomy.tool_of(self.new)) :]
        added = [word for word in arguments if word not in self.old]
        return is_shortcut(self._tool, added, self.settings)

    @property
    def asks_which(self) -> bool:
        return self.cause == "refused" and bool(causes.said(causes.ASKS_WHICH, self.output))

    def refuses(self, word: str) -> bool:
        """Whether the program has named this word as one that it does not know."""
        if word == "-t" and causes.said(causes.NO_TERMINAL, self.output):
            return True
        if word != self.failed.words[0] and causes.is_missing(word, None, self.output):
            return True  # a program that it was to start, as in a container
        name = name_of(word)
        bare = name.lstrip("-")  # as in: invalid option -- 'P'
        spellings = (name, f"'{bare}'", f'"{bare}"', f"-- {bare}")
        return bool(bare) and any(causes.names(self._refusal, one) for one in spellings)

    def refused_in(self, word: str) -> list[str]:
        """Return the marks of what was refused in a word: its value, its name, or its letters."""
        if self.is_a_refused_value(word):
            return [word]
        if self.refuses(word):
            return [name_of(word)]
        return list(filter(self.refuses, single_options(word)))

    def is_a_refused_value(self, word: str) -> bool:
        """Whether an option works with another value, and the error has named this one."""
        option, _, value = word.partition("=")
        if not anatomy.is_option(word):
            option, value = self.old[self.old.index(word) - 1], word
        has_another = anatomy.is_option(option) and option in map(name_of, self.new)
        is_a_path = "/" in value or "." in value
        if word in self.new or not has_another or is_a_path or self.cause == "code":
            return False
        if is_shortcut(self._tool, [option], []):  # such as another filter on the tests' names
            return self.refuses(value) or causes.names(self._absent, value)
        return bool(value) and causes.names(self.output, value)

    @property
    def _tool(self) -> str:
        return anatomy.family_name(anatomy.tool_of(self.new)[-1])

    @cached_property
    def blamed(self) -> list[str]:
        """The options that the error names, and the operands that it says are not there.

        It says nothing about a call without them.
        """
        complaint = self._refusal or self.output
        blamed = []
        for before, word in pairwise(self.old[len(anatomy.head_of(self.old)) - 1 :]):
            if anatomy.is_option(word):
                if word != "--" and causes.names(complaint, name_of(word)):
                    blamed.append(name_of(word))
            elif not anatomy.is_option(before) and causes.names(self._absent, word):
                blamed.append(word)
        return blamed

    @cached_property
    def _absent(self) -> str:
        return "\n".join(causes.said(_ABSENT, self.output))

    @cached_property
    def _refusal(self) -> str:
        """The lines that refuse, without a usage text, which names every option."""
        lines = causes.said(causes.REFUSED, self.output) if self.cause == "refused" else []
        return "\n".join(line for line in lines if not line.lower().lstrip().startswith("usage:"))
