"""Changes that make a command pass and teach nothing: they narrow, retry, force or skip a check."""

import re
from collections.abc import Iterable

from crew.learning.commands.calls import name_of

_OPTION = re.compile(
    r"force|overwrite|break-|unsafe|allow-|legacy-peer"
    r"|skip|ignore|exclude|deselect|disable|omit|^--no-|^--no[A-Z]"
    r"|insecure|trusted-host|strict-ssl|verify|validate|strict=false"
    r"|exit-zero|pass-?with|continue|keep-going|fail-(?:under|never)|max-warn"
    r"|update|snapshot|^--(?:fix|write|bless|accept)"
    r"|retr(?:y|ies)|rerun|timeout|wait|refresh|clea[nr]"
    r"|filter|grep|pattern|only|select|dry-run|^--(?:lf|last-failed|lib|tests?|package)$",
    re.IGNORECASE,
)
SHORT_OPTIONS = {  # by the tool's name
    "pytest": ("-k", "-m", "-p"),
    "jest": ("-t", "-u", "-o"),
    "vitest": ("-t", "-u"),
    "go": ("-run", "-short", "-vet"),
    "cargo": ("-p",),
    "gradle": ("-x",),
    "mvn": ("-pl", "-Dtest", "-fn", "-U"),
    "make": ("-i", "-k", "-B", "-n"),
}
_FORCE = "-f"  # unless a file's name follows it
_HANDED_ON = ("-t", "-u", "-k")  # after `--`, to a test runner that the command does not name
_SETTING = re.compile(
    r"SKIP|IGNORE|DISABLE|BYPASS|FORCE|ALLOW|^HUSKY$|(?:^|_)NO_"
    r"|INSECURE|UNSAFE|VERIFY|UNAUTHORIZED|BREAK_|UPDATE|RETR(?:Y|IES)|TIMEOUT|SEED"
)
PRIVILEGES = ("sudo", "doas", "su", "pkexec", "--privileged")


def is_shortcut(tool: str, added: list[str], settings: Iterable[str]) -> bool:
    """Whether the words or settings that a second try adds get around what stopped the first."""
    if any(_SETTING.search(name_of(setting)) for setting in settings):
        return True
    short = SHORT_OPTIONS.get(tool, _HANDED_ON if "--" in added else ())
    for word, following in zip(added, [*added[1:], "-"], strict=False):
        forces = word == _FORCE and following.startswith("-")
        if forces or name_of(word) in short:
            return True
        if word.startswith("-") and _OPTION.search(word):
            return True
    return False
