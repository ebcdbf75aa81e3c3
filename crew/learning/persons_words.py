"""Which words of a prompt a person wrote. A model judges what they mean."""

from __future__ import annotations

import re

from crew.quotes import plain, stands_in, unquoted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

MAX_SENTENCE_CHARS = 500
# A shorter passage may be the same by chance, and one of fewer words may be a path.
MIN_COPY_CHARS = 30
MIN_COPY_WORDS = 6
LEFT_OUT = "[…]"
IN_OWN_WORDS = "it copies the person's words, which stay out of the repository. Use your own."

# Hosts send their own news as prompts, inside tags such as <task-notification>. An HTML tag that a
# person pastes has no hyphen or underscore in its name.
_HOSTS_TAG = r"(?ms)^\s*<([a-z]+[-_][\w-]+)(?: [^>\n]*)?>.*?(?:</\1>|\Z)"
_HOSTS_NOTICE = r"\[Request \w+ by user[^\]\n]*\]"
_SUMMARY = r"\s*This session is being (?:continued|resumed)\b"
# What our own hooks add to a prompt, which OpenCode then stores as a part of it.
_OUR_LESSONS = r"(?m)^.*\(quoted; `reflexion show ID` prints one in full\):(?:\n> .*)*"
# Marks by which a writer shows that words are someone else's.
_FENCED = r"(?ms)^[ \t]*(`{3,}|~{3,}|\"{3}).*?(?:\1|\Z)"
_BLOCK_QUOTE = r"(?m)^[ \t]*>.*"
_IN_QUOTATION_MARKS = r'"[^"]*"|“[^“”]*”|„[^„“”]*[“”]|«[^«»]*»|「[^「」]*」|`[^`]*`'
# A line break ends no sentence, and a colon hands its own on to the list below it.
_SENTENCE_END = r"(?<=[.!?])\s+|(?<=[。\uff01\uff1f])\s*|(?<![:\s])[ \t\r]*\n\s*\n\s*"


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


def sentence_with(quote: str, words: str) -> str:
    """Return the person's own whole sentence that holds the quote, or "" if none does.

    A reader needs it, since half of a sentence can say the opposite.
    """
    own = re.sub(_BLOCK_QUOTE, "\n", re.sub(_FENCED, "\n\n", words))
    if not stands_in(quote, own):
        return ""
    piece = unquoted(quote)
    if any(piece in plain(cited[1:-1]) for cited in re.findall(_IN_QUOTATION_MARKS, own)):
        return ""
    sentences = [" ".join(one.split()) for one in re.split(_SENTENCE_END, own)]
    wanted = _packed(piece)
    start = "".join(map(_packed, sentences)).find(wanted)
    holding, position = [], 0
    for sentence in sentences:
        end = position + len(_packed(sentence))
        if position < start + len(wanted) and end > start:
            holding.append(sentence)
        position = end
    return _around(piece, " ".join(holding))


def without_copies(text: str, prompts: Iterable[str]) -> str:
    """Return a model's text without the passages that it has copied from a person's prompts."""
    theirs = "\n".join(map(plain, prompts))
    text = " ".join(text.split())
    copied = [" "] * len(text)
    for start in range(len(text) - MIN_COPY_CHARS + 1):
        if plain(text[start : start + MIN_COPY_CHARS]) in theirs:
            copied[start : start + MIN_COPY_CHARS] = "x" * MIN_COPY_CHARS
    for start, end in reversed([run.span() for run in re.finditer("x+", "".join(copied))]):
        passage = text[start:end]
        is_unspaced_script = len(passage.encode()) > 2 * len(passage)
        if is_unspaced_script or len(passage.split()) >= MIN_COPY_WORDS:
            text = f"{text[:start].rstrip()} {LEFT_OUT} {text[end:].lstrip()}".strip()
    return text


def has_a_copy(text: str, prompts: Iterable[str]) -> bool:
    return without_copies(text, prompts) != " ".join(text.split())


def _around(piece: str, sentence: str) -> str:
    """Return the sentence or, of a very long one, the part that leads up to the piece."""
    if len(sentence) <= MAX_SENTENCE_CHARS:
        return sentence
    before_it = max(0, MAX_SENTENCE_CHARS - len(piece)) * 2 // 3
    start = max(0, plain(sentence).find(piece) - before_it)
    return f"…{sentence[start : start + MAX_SENTENCE_CHARS]}…"


def _packed(text: str) -> str:
    return plain(text).replace(" ", "")
