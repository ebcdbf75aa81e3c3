"""Removes secrets from text, in linear time and without changing the number of lines."""

import os
import re
from collections.abc import Callable
from functools import cache

MARKER = "[REDACTED]"
SHORTEST_SECRET = 8  # a shorter value from the environment would also match ordinary words

_SECRET_NAME = (
    r"(?i)(?:^|_)(?:key|pass|pat|auth|dsn|cookie)(?:_\d+)?$|_pwd$|(?:api|access|private)_?key"
    r"|token(?!s|i[sz])|secret|passw(?:or)?d|passphrase|credential"
)
_SETTING_NAME = r"(?i)_(?:file|path|dir|name|user|username|limit|ttl|type|backend)$"
_KEY_LINE = r"-----(?:BEGIN|END) [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
_PRIVATE_KEY = (
    rf"{_KEY_LINE}(?:(?:[^-]|-(?!----)){{1,20000}}+{_KEY_LINE}"
    r"|(?:(?:\s|\\n)*+[A-Za-z0-9+/=]{20,}+)++)"  # a log may cut the block short
)
_PREFIXES = {
    r"sk-": r"(?=[\w-]{0,80}[A-Z0-9])[\w-]{20,}",
    r"sk_live_ sk_test_ rk_live_ rk_test_ whsec_": r"\w{16,}",
    r"ghp_ gho_ ghu_ ghs_ ghr_ github_pat_": r"\w{20,}",
    r"glpat- tvly- xoxa- xoxb- xoxp- xoxr- xoxs- xapp-": r"(?=[\w-]{0,80}[A-Z0-9])[\w-]{10,}",
    r"hf_ npm_ gsk_ xai- dop_v1_ shpat_": r"[A-Za-z0-9]{30,}",
    r"pypi-Ag AIza ya29.": r"[\w-]{30,}",
    r"AKIA ASIA": r"[A-Z0-9]{16}\b",
    r"SG.": r"[\w-]{16,}+\.[\w-]{16,}",
    r"eyJ": r"[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*",
}
_TOKENS = [(prefix, rest) for prefixes, rest in _PREFIXES.items() for prefix in prefixes.split()]
_URL_PASSWORD = r"(://[^\s/:@]*+:)(?![$<{\[])[^\s/]{1,500}(?=@)"
_URL_TOKEN = r"(://)(?=[\w-]{0,80}\d)[\w-]{20,}+(?=@)"
_FLAG = r"(--(?:token|password|secret|api-?key) ++)(?=[^\s`]{0,80}\d)(?![$<{\[-])[^\s`'\"]{6,}"
_COOKIE = r"(?i)(\bcookie: ++)[\w.-]++=[^\r\n`'\"]{16,}"
_WEBHOOK = r"(hooks\.slack\.com/services/|discord\.com/api/webhooks/)[\w/-]{20,}"
_HEADER = (
    r"(?i)(authorization[\"']?\]?[ \t]*+[:=][ \t]*+[\"']?(?:basic|bearer|token)[ \t]++"
    r"(?![a-z]{1,10}(?![\w.~+/=-]))"
    r"|(?:authorization[\"']?:[ \t]*+[\"']?|\bbearer[ \t]++)(?=[\w.~+/=-]{16})"
    r"(?=[\w.~+/=-]{0,80}\d))[\w.~+/=-]++"
)
_AFTER_A_LEAD = [
    ("://", _URL_PASSWORD),
    ("://", _URL_TOKEN),
    ("hooks", _WEBHOOK),
    (" --", _FLAG),
    ("cookie:", _COOKIE),
    ("authorization", _HEADER),
    ("bearer", _HEADER),
]
_WORD = (
    r"passw(?:or)?d|passphrase|_pass|_pwd|secret|token|credentials?|_auth|key_base"
    r"|(?:api|access|account|auth|encryption|master|private|secret|signing)[_-]?key|(?-i:_KEY)"
)
_ASSIGNMENT = (
    rf"(?i)(?P<name>{_WORD})(?:\\?[\"']\]?)?(?P<sign>[ \t]*+(?::=|=>|=(?!=)|:(?!:))[ \t]*+)"
    r"(?:\\?(?P<quote>[\"'])(?P<quoted>(?:(?!\\?(?P=quote))[^\r\n]){1,4000}+)(?=\\?(?P=quote))"
    r"|[\"']?(?P<bare>[^\s\"'`,;&()\[\]{}<>]++))"
)
_PLACEHOLDER = (
    r"(?i)[$<{\[(\\]|%[(s]|[.~]*/[a-z]+[/.]|\.[*+]|[x*.]+$|(?:none|null|true|false|undefined)$"
)


@cache
def is_secret_name(name: str) -> bool:
    """Whether an environment variable of this name is likely to hold a secret."""
    return bool(re.search(_SECRET_NAME, name)) and not re.search(_SETTING_NAME, name)


def redact(text: str) -> str:
    return redactor()(text)


def redactor() -> Callable[[str], str]:
    """`redact` for many texts: it reads the environment once."""
    values = {
        line.strip()
        for name in os.environ
        if is_secret_name(name) and not os.path.exists(os.environ[name])
        for line in os.environ[name].splitlines()
    }
    known = sorted((v for v in values if len(v) >= SHORTEST_SECRET), key=len, reverse=True)

    def clean(text: str) -> str:
        text = _without_patterns(text)
        for value in known:
            if value not in MARKER:
                text = text.replace(value, MARKER)
        return text

    return clean


def _without_patterns(text: str) -> str:
    # Each pattern is compiled and run only if a plain search finds its cue: most text has none.
    lower = text.lower()
    if "private key" in lower:
        text = re.sub(_PRIVATE_KEY, lambda block: re.sub(r"[^\r\n]+", MARKER, block[0]), text)
    for prefix, rest in _TOKENS:
        if prefix in text:
            text = re.sub(rf"(?:(?<![\w-])|(?<=\\n)){re.escape(prefix)}{rest}", MARKER, text)
    for cue, pattern in _AFTER_A_LEAD:
        if cue in lower:
            text = re.sub(pattern, rf"\1{MARKER}", text)
    if any(cue in lower for cue in ("pass", "pwd", "secret", "token", "credential", "key", "auth")):
        text = re.sub(_ASSIGNMENT, _without_value, text)
    return text


def _without_value(found: re.Match[str]) -> str:
    group = "quoted" if found["quote"] else "bare"
    if not _is_secret(found, found[group]):
        return found[0]
    return found.string[found.start() : found.start(group)] + MARKER


def _is_secret(found: re.Match[str], value: str) -> bool:
    """Tells a literal from code, a type, a placeholder or the rest of a sentence."""
    password = bool(re.match(r"(?i)_?p", found["name"]))
    if len(value) < (4 if password else 6) or re.match(_PLACEHOLDER, value):
        return False
    if re.search(r"^[\w.]*\\[.bsdw]", value):  # a guard's regular expression
        return False
    if found["quote"]:
        parser_error = found["name"] == "token" and ":" in found["sign"] and value.isalpha()
        return (password or " " not in value) and value[0] not in " ,)" and not parser_error
    after = found.string[found.end() : found.end() + 1]
    if after in ("(", "[") or re.fullmatch(r"[A-Za-z_]\w{0,15}(?:\.[A-Za-z_]\w{0,24})+", value):
        return False
    if found["sign"] == "=" and found["name"].isupper():
        return True
    if re.search(r"\d", value):
        return not re.fullmatch(r"[a-z]+(?:_[a-z]+)+_?\d{1,3}|[\d:]{1,7}", value)
    return found["sign"] == "=" and after not in (",", ")") and not re.search(_WORD, value.lower())
