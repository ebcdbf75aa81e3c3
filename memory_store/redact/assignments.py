"""Secrets that are known by the name they are given, in code, settings, markup or a command."""

import re
import string
from collections import namedtuple
from collections.abc import Iterator
from functools import cache

from memory_store.redact import names, values
from memory_store.redact.names import CREDENTIAL, MAYBE, NOTHING, PASSWORD
from memory_store.redact.shapes import Span

MAX_LEAD = 120  # how much of the line before a name is read
_NAME_CHARS = string.ascii_letters + string.digits + "_-."
_MENTION = rf"(?:{names.CUE})[\w-]{{0,40}}+(?:\.(?:key|value|secret|token|password)\b)?"

_SPACE = r"[ \t]{0,40}+"
_CLOSE = r"""(?:\\?["'`])?\]?"""  # of a name that is itself quoted
_TYPE = r"(?:\??: ?[\w&'.\[\]<>|?, ]{1,40}?| (?:string|\[\]byte)|\[\d{0,4}\])"
_CONSTRUCTOR = r"[\w.:]{0,20}(?:Secret\w{0,6}|Str|String|Some|from|Field)|\[\]byte"
_WRAPPER = rf"(?:(?:new )?(?:{_CONSTRUCTOR})\((?:default=)?)"
# What a tool puts before each line of a file that it prints.
_GUTTERS = [
    r" {0,8}\d{1,7}(?:[\t:-]| ?\|)",  # cat -n, grep -n, a compiler's excerpt
    r"[\w./-]{0,100}[./][\w-]{1,40}[:-](?:\d{1,7}[:-])?",  # grep in several files
    r"[\w.-]{1,60}+ {1,20}+\|",  # docker compose
    r"\[?[\d:.TZ -]{7,30}\d[Z\]]{0,2} ",  # a time
    r"[E>] ",  # pytest, a quotation
]
_GUTTER = f"(?:{'|'.join(_GUTTERS)})?"
_NEXT_LINE = rf"\r?\n{_GUTTER}[ \t+-]{{1,40}}+"
_OPENS = r"""(?=[bru@L]?\\?["'`])"""
# How a name leads to its value. The first that matches is taken.
_LINKS = {
    "shell_default": r":[-=](?=[^\s}]{1,200}\})",
    "pair": (
        rf"""["']?,?(?:{_SPACE}|{_NEXT_LINE})["']?[Vv]alue["']?{_SPACE}[:=]{_SPACE}"""
        rf"""|" \{{(?:{_SPACE}|{_NEXT_LINE})default{_SPACE}= """
        rf"|</key>(?:\r?\n{_GUTTER})?[ \t+-]{{0,40}}<string>"
    ),
    "block": rf": [|>]-?{_NEXT_LINE}",
    "element": r"""["']?>(?:<!\[CDATA\[)?(?=[^<\r\n]{1,4000}+</)""",
    "fallback": (
        rf"{_CLOSE}\)?{_SPACE}(?:\|\||\?\?|\?:|or |\{{|\.unwrap_or\(|\.orElse\(){_SPACE}{_OPENS}"
    ),
    "argument": rf"""["'],\s{{0,40}}+(?:default(?:Value)?[=:] ?)?{_OPENS}""",
    "comparison": rf"{_CLOSE}{_SPACE}(?:[=!]==?|\.equals\(){_SPACE}{_OPENS}",
    "declaration": (
        rf"{_CLOSE}{_TYPE}?{_SPACE}(?:[:?]?=|=>|<-|\|\|=)"
        rf"(?:{_SPACE}|\(?{_NEXT_LINE}| \({_NEXT_LINE}){_WRAPPER}?{_OPENS}"
    ),
    # In `name :word`, the colon starts a symbol or an attribute.
    "sign": rf"{_CLOSE}(?! :[a-z]){_SPACE}(?:[:?]=|=>|=(?!=)|:(?!:)){_SPACE}",
    "call": rf"\({_OPENS}",
    "space": r"[ \t]{1,40}+(?!`)",
}
_QUOTED = (
    r"""[bru@L]?(?:\\"(?P<escaped>(?:[^\\\r\n]|\\[^"\r\n])*+)"""
    r"""|(?P<quote>["'`])(?:(?P=quote){2})?(?P<plain>(?:\\[^\r\n]|(?!(?P=quote))[^\r\n])*+))"""
)
# What follows a quote that ends a string and opens none, as in `"password=" + given + "&"`.
_AFTER_A_STRING = r" |[,)\]};](?:[\s,)\]};]|$)|[+.%][ $]|\+\w+\+|\.\w+\("
_BARE = r"""[^\s"'`,;&()\[\]{}<>\\]"""
_UNBROKEN = r"""[^\s"'`\\]"""
_LINE_END = r"[ \t]{0,80}+(?:[\r\n]|\Z|(?<=\s)#)"
# What may stand before a setting's name: an indent, a diff's sign, a list's dash, a keyword.
_SETTING_LEAD = rf"{_GUTTER}(?P<indent>[ \t+#-]*(?:(?:export|set|ENV|ARG) )?)"
_EXPRESSION = r"[&*@$]?[\w.:!?>$-]*[(\[{<].*[)\]}>(\[{?!]$|.*[,;(\[{]$|[\w.]+[)\]}]+:?$"
_REFERENCE = r"[&*@:$]{0,2}[A-Za-z_]\w*(?:(?:\??\.|::|->)[A-Za-z_]\w*)+[!?]?|[&*@:$][A-Za-z_]+"
_VARIABLE = r"[a-z]+\d?(?:_[a-z\d]+)+|_\w+|[a-z]{1,3}\d{1,2}|[a-z]+\d*(?:[A-Z][a-z]+\d*)+|u?int\d+"

# `lead` is the line before the name, and `link` the text from the name to its value.
Mention = namedtuple("Mention", "name promise lead way link")


@cache
def _link_pattern() -> re.Pattern[str]:
    return re.compile("|".join(f"(?P<{way}>{pattern})" for way, pattern in _LINKS.items()))


def spans(text: str, lower: str) -> Iterator[Span]:
    """Where a literal follows a name that promises a secret."""
    masked_to = 0
    for cue in re.finditer(_MENTION, lower):
        if cue.start() < masked_to:
            continue
        before = text[max(0, cue.start() - MAX_LEAD) : cue.start()].rpartition("\n")[-1]
        before = before.rpartition("\\n")[-1]
        lead = before.rstrip(_NAME_CHARS)
        name = before[len(lead) :] + text[cue.start() : cue.end()]
        promise = names.promise(name)
        if promise == NOTHING:
            continue
        link = _link_pattern().match(text, cue.end())
        if not link:
            continue
        mention = Mention(name, promise, lead, link.lastgroup, link[0])
        span = _secret_at(text, link.end(), mention)
        if span:
            _, masked_to = span
            yield span


def _secret_at(text: str, start: int, mention: Mention) -> Span | None:
    if mention.way == "element" or mention.link.endswith("<string>"):
        return _in_markup(text, start, mention)
    quoted = re.compile(_QUOTED).match(text, start)
    if not quoted:
        return _unquoted(text, start, mention)
    group = "plain" if quoted["quote"] else "escaped"
    if re.match(_AFTER_A_STRING, quoted[group]):
        return None
    if mention.way == "space" and not _is_keyword(mention):
        return None
    is_secret = values.is_secret(quoted[group], _promise_for_literal(mention, quoted[group]))
    return quoted.span(group) if is_secret else None


def _in_markup(text: str, start: int, mention: Mention) -> Span | None:
    content = re.compile(r"[^<\]\r\n]{1,4000}").match(text, start)
    is_tag = mention.way == "pair" or mention.lead.endswith(("<", ":", 'name="', 'key="'))
    if content and is_tag and values.is_secret(content[0], mention.promise):
        return content.span()
    return None


def _is_keyword(mention: Mention) -> bool:
    """Whether a name that only a space parts from a literal is code, and not part of a sentence."""
    if mention.name.isupper() or mention.name.startswith("-") or not mention.lead.strip():
        return bool(mention.name != "Pass")
    return len(names.words(mention.name)) > 1 or bool(mention.lead.endswith(" with "))


def _promise_for_literal(mention: Mention, value: str) -> int:
    """The name's promise, lowered where words are more likely another name than a secret."""
    name = mention.name
    is_first = bool(re.search(r"""\(["'].?$""", mention.lead))
    if mention.way == "argument" and not is_first and not name.isupper():
        return MAYBE  # one item of a list, and the next
    if not values.is_name(value) and " " not in value:
        return int(mention.promise)
    last_part = name.rpartition(".")[-1]
    repeats_name = set(names.words(last_part)) <= set(names.words(value))
    if mention.way == "argument":
        is_likely = is_first and (name.isupper() or "." in name) and not value.isupper()
    elif mention.way == "call":
        is_likely = bool(re.match(r"set|with|password$", last_part))
    elif mention.way == "comparison":
        is_likely = mention.promise == PASSWORD
    else:
        is_likely = mention.promise == PASSWORD or not name.endswith(("_pass", "Pass"))
    is_own_name = repeats_name and len(names.words(last_part)) > 1
    return int(mention.promise) if is_likely and not is_own_name else MAYBE


def _unquoted(text: str, start: int, mention: Mention) -> Span | None:
    """A setting's value runs to the end of its line. Elsewhere, punctuation ends a value."""
    whole = re.compile(rf"{_UNBROKEN}{{1,200}}+(?={_LINE_END})").match(text, start)
    if whole and _starts_line(mention) and not re.match(_EXPRESSION, whole[0]):
        return whole.span() if _is_bare_secret(whole[0], mention, "") else None
    head = re.compile(rf"{_BARE}{{1,200}}+(?=(?P<line_end>{_LINE_END})?)").match(text, start)
    if not head:
        return None
    following = text[head.end()] if head["line_end"] is None else ""
    if following in ("(", "[", "{") or not _is_bare_secret(head[0], mention, following):
        return None
    rest = re.compile(rf"{_BARE}*+").match(text, head.end())
    return start, (rest or head).end()


def _starts_line(mention: Mention) -> bool:
    return bool(re.fullmatch(_SETTING_LEAD, mention.lead))


def _is_unindented(mention: Mention) -> bool:
    """Whether at most a diff's sign stands between the start of the file's line and the name."""
    lead = re.fullmatch(_SETTING_LEAD, mention.lead)
    return bool(lead and lead["indent"] in ("", " ", "+", "-", "#"))


def _is_bare_secret(value: str, mention: Mention, following: str) -> bool:
    """Tells an unquoted literal from a variable, a type, or the next word of a sentence."""
    if not values.is_secret(value, mention.promise) or _is_reference(value, mention):
        return False
    if _takes_only_literals(mention, following):
        return not (value.isupper() and values.is_name(value))  # as in a usage line
    if mention.way == "space":
        return _is_secret_after_space(value, mention, following)
    if mention.link.strip() == ":" and not following and _starts_line(mention):
        return not _is_type_or_variable(value)
    return _is_secret_in_running_text(value, mention, following)


def _is_reference(value: str, mention: Mention) -> bool:
    """Whether the value is an attribute, a symbol, or a variable that is handed on by its name."""
    if value == mention.name:
        return True
    return bool(re.fullmatch(_REFERENCE, value)) and not _has_generated_part(value)


def _is_secret_in_running_text(value: str, mention: Mention, following: str) -> bool:
    """Judge a bare value where code or a sentence is as likely as a setting."""
    if _is_variable(value):
        return False
    if following == " " and ":" in mention.link and mention.promise != PASSWORD:
        return values.is_secret(value, MAYBE) and mention.name != "PASS"  # a sentence goes on
    if not values.is_name(value):
        return not value.isdigit() or mention.promise == PASSWORD
    return _is_unindented(mention) and not following and value.islower()


def _has_generated_part(value: str) -> bool:
    parts = re.findall(r"\w+", value)
    return any(values.is_generated(part) and not _is_variable(part) for part in parts)


def _takes_only_literals(mention: Mention, following: str) -> bool:
    """Whether this is a shell, an address or a connection string, where no variable is bare."""
    if mention.way in ("shell_default", "pair", "block"):
        return True
    if mention.link == ":":
        return bool(mention.lead.endswith("${"))
    if mention.link != "=" or following in (",", ")"):
        return False
    if mention.name.isupper() or mention.name.startswith("-"):
        return True
    if "." in mention.name and not mention.name.startswith(("self.", "this.")):
        return _starts_line(mention)
    return bool(re.search(r"[?&;]$|\w=[^\s,(]+ $", mention.lead))


def _is_secret_after_space(value: str, mention: Mention, following: str) -> bool:
    is_directive = not following and _starts_line(mention)
    if mention.lead.endswith("ENV ") or (is_directive and mention.name == "requirepass"):
        return True
    if mention.name.startswith("-"):
        is_last = not following and bool(re.search(r" --?\w", mention.lead))
        return not values.is_name(value) or (is_last and mention.promise == PASSWORD)
    if values.is_name(value) or _is_variable(value):
        return False
    if is_directive and mention.promise >= CREDENTIAL and re.search(r"[A-Za-z]\d", value):
        return True
    is_compound = len(names.words(mention.name)) > 1 or mention.promise >= CREDENTIAL
    return is_compound and len(value) >= values.LONG_VALUE and values.is_secret(value, MAYBE)


def _is_type_or_variable(value: str) -> bool:
    """Whether `name: value` is an annotation or an object's last field, and not YAML."""
    if not values.is_name(value.rstrip("?!")):
        return False
    is_type = re.search(r"(?:Str|String|Bytes|Type|Field|Input|Key|Token)[?!]?$", value)
    is_variable = value[0].islower() and values.names_a_secret(value) and "-" not in value
    return bool(is_type) or is_variable or values.is_stock(value.rstrip("?!"))


def _is_variable(value: str) -> bool:
    if len(value) >= values.LONG_VALUE and values.is_generated(value):
        return bool(re.fullmatch(r"_?[a-z]+\d*(?:_[a-z]+\d*)+", value))
    is_numbered = re.fullmatch(r"[A-Za-z_]+\d?", value) and values.names_a_secret(value)
    return bool(is_numbered or re.fullmatch(_VARIABLE, value))
