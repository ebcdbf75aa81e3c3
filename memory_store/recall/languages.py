"""Which programming languages a text is about, from their names, tools, files and error formats."""

import re
from functools import lru_cache
from os.path import splitext

from memory_store.lesson import Lesson

_WORDS = {
    "python": "python pytest mypy ruff pip django flask pandas .py .pyi",
    "javascript": "javascript typescript npm tsc esm .js .mjs .cjs .jsx .ts .tsx",
    "rust": "rust rustc cargo crate .rs",
    "java": "java javac maven gradle junit .java",
    "c": "gcc clang libc .c .h .cc .cpp",
    "go": "golang goroutine .go",
    "shell": "bash shell zsh .sh",
}
_LANGUAGE_OF = {word: name for name, words in _WORDS.items() for word in words.split()}
# Python's own. Not TypeError and its like, which JavaScript also has.
_PYTHON_ERRORS = (
    "Attribute|FileExists|FileNotFound|Import|Indentation|Index|IsADirectory|JSONDecode|Key|Lookup"
    "|ModuleNotFound|Name|OS|Overflow|Permission|Recursion|Runtime|UnboundLocal"
    r"|Unicode\w*|Value|ZeroDivision"
)
_JVM_PACKAGE = r"(?:javax?|jdk|kotlinx?|scala|org|com|net|io|android)\."
# A wrong language keeps a rule out of a review, and none does no harm, so a sign that could mean
# something else is left out.
_SIGNS = {
    "javascript": r"^(?:Reference|Range)Error|^\w*Error \[ERR_"
    r"|\b(?:Node|React)\b(?! (?:to|on|when|with)\b)",
    "rust": r"^error\[E\d{4}",
    "python": rf"^E  |^Traceback \(most|^(?:{_PYTHON_ERRORS})Error: "
    rf"|^(?!{_JVM_PACKAGE})(?:[a-z_]\w*\.)+[A-Z]\w+Error: ",
    "c": r"\bC(?:\+\+|89\b|99\b|11\b)|\b(?:[Ii]n|ANSI|ISO|plain) C(?![\w#:-])"
    r"|(?<![\w=+^-])C (?:code|compiler|file|function|header|library|program|source|string)",
}
_ENDING = r"\.\w+(?![\w(]|\.\w)"  # not a call or an attribute, as in history.go() or table.c.id
_WORD = re.compile(r"\w+")


@lru_cache(maxsize=2048)
def languages(text: str) -> frozenset[str]:
    words = {*re.findall(_ENDING, text), *_WORD.findall(text.lower())}
    by_words = {_LANGUAGE_OF[word] for word in words.intersection(_LANGUAGE_OF)}
    by_signs = {name for name, sign in _SIGNS.items() if re.search(sign, text, re.MULTILINE)}
    return frozenset(by_words | by_signs)


def languages_of(lesson: Lesson) -> frozenset[str]:
    return languages(f"{lesson.title}. {lesson.context}. {lesson.rule}\n{lesson.failure}")


def file_language(path: str) -> str:
    """Return the programming language of a file, by its ending, or "" if that tells none."""
    _, ending = splitext(path)
    return _LANGUAGE_OF.get(ending.lower(), "")
