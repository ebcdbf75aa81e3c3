"""Takes off what CI, Docker and task runners put before each line of another tool's output."""

from collections.abc import Sequence

from memory_store.logs.tables import Lazy, Table

MAX_STACKED = 6  # as in CI, then Docker, then turbo
MAX_PREFIX_CHARS = 240

_END = r"(?: |$)"  # one space only, since the line's own indentation has a meaning
_CLOCK = r"\d\d:\d\d:\d\d[.,\d]*"
_ZONE = r"(?:Z| ?[+-]\d\d:?\d\d)?(?: UTC)?"
_SECONDS = r"(?:\d\.\d{3}|\d\d\.\d\d|\d{3,5}\.\d)"  # BuildKit prints four digits
_NO_LEVEL = r"(?!(?i:err|fatal|warn|debug))"

PREFIXES = Table(
    r"[^\t]{1,120}\t[^\t]{1,120}\t\ufeff?(?=\d{4}-\d\d-\d\dT)",  # gh run view --log
    r"\w[\w ()/,.-]{1,120} (?=\d{4}-\d\d-\d\dT[\d:]{8}\.\d{7}Z)",  # the same, pasted
    rf"[\d-]{{10}}T{_CLOCK}Z [\da-f]{{2}}[OE](?:[ +]|$)",  # GitLab
    rf"\ufeff?\[?\d{{4}}[-/]\d\d[-/]\d\d[T ]{_CLOCK}{_ZONE}\]?:?{_END}",  # a date and time
    r"[\[(]?\d\d?:\d\d:\d\d[.\d]*(?: [AP]M)?(?:\][WEi ]?|\)|  ?\|)?:?(?:\s|$)",  # a time
    rf"#\d+ (?:\d+\.\d+{_END}|(?=ERROR))",  # BuildKit
    rf"{_SECONDS}{_END}",  # BuildKit's summary
    rf" *(?:[a-zA-Z][\w.-]+|\[[^]]{{1,140}}\]) +[|│]{_END}",  # compose, act
    rf"{_NO_LEVEL}[@a-z][\w@/-]*(?::[a-z][\w-]*){{1,3}}:{_END}",  # turbo
    rf"@[\w.-]+/[\w.-]+:{_END}",  # lerna, nx
    rf"\w[\w.-]*/[\w@./-]+ [a-z][\w:-]*:{_END}",  # pnpm -r
    rf" *\[{_NO_LEVEL}(?:[\w@/:.-]{{1,40}}| *\+?[\d.]*(?: ?m?s)?)\]:?{_END}",  # [web], [  212s]
    rf"(?:remote|Step #\d+(?: - \S+)?|app\[[\w.]+\]):{_END}",  # git push, Cloud Build, Heroku
    rf"(?:INTERNALERROR|[a-z][\w.+-]{{2,60}})>{_END}",  # pytest-xdist, nix
    r" *\d{1,3}>",  # MSBuild
    rf" *(?:│|▸|=> => #|➤ YN0000:){_END}",  # Terraform, fastlane, BuildKit's terminal, Yarn
)
_SIGNS_AFTER_A_CAPITAL = ("\t", "|", "│", "Z ", "Step #", "INTERNALERROR")

# A plain name before a colon may be a program that complains. It labels a task's lines only if it
# also stands before the echo of that task's command, as in "web: > tsc" or "web build$ tsc".
_ECHO = Lazy(r"([\w@./-]{1,80})(?:( [\w:-]{1,40})\$|: [>$]) \S")


def unprefixed(lines: Sequence[str]) -> list[str]:
    """Return each line as its own tool wrote it."""
    bare = [without_prefix(line) for line in lines]
    echoes = (_ECHO.match(line) for line in bare if "$ " in line or ": > " in line)
    labels = {echo[1] + (echo[2] or "") for echo in echoes if echo}
    return [_without_label(line, labels) for line in bare] if labels else bare


def without_prefix(line: str) -> str:
    """Return the line without the prefixes that can be told from it alone."""
    for _ in range(MAX_STACKED):
        start = line[:MAX_PREFIX_CHARS]
        found = _may_have_prefix(start) and PREFIXES.match(start)
        if not found:
            break
        line = line[found.end() :]
    return line


def _may_have_prefix(start: str) -> bool:
    """Whether the table is worth compiling. It is not for an exception, the commonest error."""
    return not start[:1].isupper() or any(sign in start for sign in _SIGNS_AFTER_A_CAPITAL)


def _without_label(line: str, labels: set[str]) -> str:
    label, _, rest = f"{line} ".partition(": ")
    return without_prefix(rest[:-1]) if label in labels else line
