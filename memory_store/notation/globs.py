"""The one glob dialect: as in .gitignore, plus `{a,b}`.

Brackets are literal, for routes such as `app/[id]/`, and nothing is negated.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice, product
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

MAX_EXPANSIONS = 256  # of the braces in one glob

_BRACES = re.compile(r"\{([^{}]*)\}")
_SPECIAL_ONLY_TO_GIT = re.compile(r"[\\\[\]!#]")


def matches(glob: str, path: str) -> bool:
    """Whether `path`, from the project's folder, is the glob's file or lies in its folder."""
    return _spec(glob).match_file(path)


def matches_anywhere(glob: str, path: str) -> bool:
    """As `matches`, for a path that may start above the project, as those in logs do."""
    return matches(f"**/{_trimmed(glob)}", path)


def matching(globs: Iterable[str], paths: Iterable[str]) -> list[str]:
    """Return the paths that any of the globs matches, in their order."""
    specs = [_spec(glob) for glob in globs]
    return [path for path in paths if any(spec.match_file(path) for spec in specs)]


def patterns(glob: str) -> list[str]:
    """Return the glob as regular expressions, for a hook that has no time to import this."""
    return [one.regex.pattern for one in _spec(glob).patterns if one.regex]


@lru_cache(maxsize=1024)
def _spec(glob: str) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec  # it takes as long to import as Python takes to start

    lines = [_as_gitignore(choice) for choice in expanded(glob)]
    return GitIgnoreSpec.from_lines(lines, backend="re2")


def expanded(glob: str) -> Iterator[str]:
    """Yield the glob once for each choice in its braces."""
    parts = _BRACES.split(glob)  # plain text and the insides of braces, in turn
    choices = [[part] for part in parts]
    for at in range(1, len(parts), 2):
        choices[at] = [choice.strip() for choice in parts[at].split(",")]
    return islice(map("".join, product(*choices)), MAX_EXPANSIONS)


def _as_gitignore(glob: str) -> str:
    name = _SPECIAL_ONLY_TO_GIT.sub(r"\\\g<0>", _trimmed(glob))
    if name in ("", "."):
        return "**"
    if "/" in glob.rstrip("/"):
        return f"/{name}"
    return name


def _trimmed(glob: str) -> str:
    return glob.strip().removeprefix("./").strip("/")
