"""What one error line says, apart from the names, paths and numbers that it says it about."""

from functools import lru_cache

from memory_store.logs.tables import Lazy
from memory_store.logs.wrappers import is_wrapper, own_words
from memory_store.redact import without_random_tokens

LINES_FINGERPRINTED = 3
MIN_WORD_CHARS = 3
# How many words of substance let a message tell its cause without the names in it. A project
# writes its own assertion messages, so fewer words do there.
TELLING_WORDS = 6
TELLING_WORDS_IN_ASSERTION = 3

_QUOTES = ("'", '"', "`", "\u2018", "«", "»", "„")
_QUOTED = r"(?<!\w)(?:'[^']*'|\"[^\"]*\"|`[^`']*[`']|\u2018[^\u2019]*\u2019|[«»„][^«»„“]*[«»“])"
_PLACE = Lazy(
    r"^(?:E\s+|Uncaught |Caused by: |Exception in thread \S+ )?"
    r"(?:e: \S+?(?::\d+:\d+|: \(\d+, \d+\):) "  # Kotlin's e: file:///a.kt:14:9
    r"|\S+:\[\d+,\d+\] "  # Maven's A.java:[9,17]
    r"|[^\s:]*[./][^\s:]*(?::\d+|\(\d+,\d+\)|:\(\S+\))+(?::| -)? "  # a.py:3: or a.ts(2,47):
    r"|\S+:\d+: "  # Makefile:2:
    r"|\S+: (?:line )?\d+: )?"  # run.sh: line 2:
    r"(?:(?:[\w$]+\.)+(?=[A-Z]))?"  # the module before an exception's name
)
_PARTICULAR = Lazy(
    rf"{_QUOTED}|<[^<>]*>"
    r"|\S*[/\\]\S*"  # a path
    r"|(?<=: )(?<!Error: )(?<!error: )[\w.]+$"  # the name at the end of "undefined: fmt"
    r"|\b(?!ERR_)\w+(?:[._]\w+)+(?:\(\))?"  # os.path or max_size, but not Node's error codes
    r"|\b\w+\(\)"  # a call
    r"|\b\d\w*"  # a number
)
_NAMES_A_TEST = Lazy(r"(?:FAILED|FAIL:|--- FAIL:|not ok|✖|●) +(?!\(|failing)\S|test .*FAILED")
_QUOTED_BY_NODE_TEST = Lazy(r"^error: '(.{12,})'$")
_PLAIN_ASSERT = Lazy(
    r"(?:AssertionError: )?assert "
    r"|expect\(\S+\)\."  # jest
    r"|assertion `left \S+ right` failed$"  # Rust
    r"|Error:\s+\t(?:Should be (?:true|false)|Not equal:)"  # testify
)
_WORD = Lazy(r"[^\W\d]\w*")
_BOILERPLATE = Lazy(
    # Only a long name, as ConcurrentModificationException, says something by itself.
    r"(?i)\b(?:\w*assert\w*|\w{0,12}(?:error|exception)|errno|syntax|invalid|fail\w*|expected"
    r"|values?|strictly|deep|equal|true|false|none|differ|lists|want|but|was|the|not|and|for|has"
    r"|where|from|with|actual|got|exit|status|code|make)\b"
)


def message(line: str) -> str:
    """Return an error line without the place that it points to."""
    text = _PLACE.compiled.sub("", own_words(line), count=1)
    return _QUOTED_BY_NODE_TEST.compiled.sub(r"\1", text)


@lru_cache(maxsize=1024)
def shape(line: str) -> str:
    """Return the words of an error line in lower case, without names, paths and numbers."""
    text = _as_stored(line)
    if _PLAIN_ASSERT.match(text):
        return "assert"
    words = _WORD.compiled.findall(_PARTICULAR.compiled.sub(" ", text))
    return " ".join(words).lower()


@lru_cache(maxsize=1024)
def shapes(lines: str) -> frozenset[str]:
    """Return the shapes of the first few error lines, without bare ones, tests and wrappers."""
    first = lines.splitlines()[:LINES_FINGERPRINTED]
    telling = [line for line in first if not (is_bare(line) or is_wrapper(line))]
    return frozenset(shape(line) for line in telling if not names_a_test(line))


def is_bare(line: str) -> bool:
    """Whether the line says no more than that something failed, as a plain assertion does."""
    return _substance(line) == 0


def names_a_test(line: str) -> bool:
    return bool(_NAMES_A_TEST.match(line))


def same_line(one: str, other: str) -> bool:
    """Whether two error lines surely report the same mistake."""
    common_shape = shape(one)
    if common_shape != shape(other) or common_shape == "assert":
        return False
    ours = _names(one)
    theirs = _names(other)
    most_names_shared = len(ours & theirs) > len(ours | theirs) / 2
    if most_names_shared:
        return True
    if not ours and not theirs:
        return not is_bare(one)
    # A stock message such as "name 'x' is not defined" tells its cause only with its names.
    if common_shape.startswith("assertionerror"):
        return _substance(one) >= TELLING_WORDS_IN_ASSERTION
    return _substance(one) >= TELLING_WORDS


def is_stock(line: str) -> bool:
    """Whether the line names nothing, as "cannot find symbol" does."""
    return not _names(line)


def _as_stored(line: str) -> str:
    """Return the message as a lesson's Evidence holds it, so that a log still matches that."""
    return without_random_tokens(message(line))


def _substance(line: str) -> int:
    """Count the words that are not in every other error line too."""
    words = _BOILERPLATE.compiled.sub("", shape(line)).split()
    return sum(len(word) >= MIN_WORD_CHARS for word in words)


def _names(line: str) -> set[str]:
    """Return the quoted texts and identifiers that the line is about."""
    particulars = _PARTICULAR.compiled.findall(_as_stored(line))
    return {text for text in particulars if text.startswith(_QUOTES) or text.isidentifier()}
