"""Which programming languages a text is about, from their names, tools, files and error formats."""

import re
from functools import lru_cache

_SIGNS = {
    "python": r"(?i:\b(?:python|pytest|mypy|ruff|pip|django|flask|pandas)\b)|\.pyi?\b|^E {2,}"
    r"|^(?:\w+\.)*(?!Type|Syntax|Reference|Range|Assertion)[A-Z]\w+Error: ",
    "javascript": r"(?i:\b(?:javascript|typescript|npm|tsc|esm|es modules?)\b)|\b(?:Node|React)\b"
    r"|\.[cm]?[jt]sx?\b|\bERR_[A-Z]|\bTS\d{4}|^(?:Reference|Range)Error: |\bnode:",
    "rust": r"(?i:\b(?:rust|rustc|cargo|crate)\b)|\.rs\b|\berror\[E\d{4}\]",
    "java": r"(?i:\b(?:java|javac|maven|gradle|junit)\b)",
    "c": r"\b(?:gcc|clang|libc)\b|(?<![\w-])C(?:\+\+)?(?![\w#:-])|\w\.(?:[ch]|cc|cpp)\b",
    "go": r"(?i:\bgolang\b)|\b(?:in|the|our) Go\b|\.go\b|\bgoroutine",
    "shell": r"(?i:\b(?:bash|shell|zsh)\b)|\.sh\b",
}


@lru_cache(maxsize=1024)
def languages(text: str) -> frozenset[str]:
    return frozenset(name for name, signs in _SIGNS.items() if re.search(signs, text, re.M))
