"""Which words a person wrote, and whether a quote stands in them. A model judges what they mean."""

from __future__ import annotations

import re

MIN_QUOTE_BYTES = 10  # two words, or four Chinese characters. A shorter quote is a whole line

# Hosts send their own news as prompts, inside tags such as <task-notification>. An HTML tag that a
# person pastes has no hyphen or underscore in its name.
_HOSTS_TAG = r"(?ms)^\s*<([a-z]+[-_][\w-]+)(?: [^>\n]*)?>.*?(?:</\1>|\Z)"
_HOSTS_NOTICE = r"\[Request \w+ by user[^\]\n]*\]"
_SUMMARY = r"\s*This session is being (?:continued|resumed)\b"
# What our own hooks add to a prompt, which OpenCode then stores as a part of it.
_OUR_LESSONS = r"(?m)^.*\(quoted; `reflexion show ID` prints one in full\):(?:\n> .*)*"
_TYPOGRAPHY = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")


def persons_words(prompt: str) -> str:
    """Return the prompt without what a host or a hook wrote. That may leave nothing."""
    if prompt.lstrip().startswith("This session") and re.match(_SUMMARY, prompt):
        return ""
    # Each pattern is compiled only if it could match, since the prompt's hook waits for this.
    for sign, pattern in (
        ("<", _HOSTS_TAG),
        ("[Request", _HOSTS_NOTICE),
        ("(quoted", _OUR_LESSONS),
    ):
        if sign in prompt:
            prompt = re.sub(pattern, "", prompt)
    return prompt.strip()


def stands_in(quote: str, words: str) -> bool:
    """Whether the quote is a piece of the person's words, but for spacing, case and typography."""
    piece = _plain(quote).strip("\"'")
    if len(piece.encode()) >= MIN_QUOTE_BYTES:
        return piece in _plain(words)
    return bool(piece) and any(piece == _plain(line) for line in words.splitlines())


def _plain(text: str) -> str:
    from unicodedata import normalize

    return " ".join(normalize("NFKC", text).translate(_TYPOGRAPHY).casefold().split())
