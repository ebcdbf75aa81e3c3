"""Whether an English embedder can read a text, judged by how many of its words it has whole.

To such a model all Spanish sentences look alike. Pure.
"""

import re
from collections.abc import Callable

from memory_store.notation.code_spans import without_code
from memory_store.recall.query import STOP_WORDS

KnowsWord = Callable[[str], bool]

MULTILINGUAL_EMBEDDER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# English, however technical, has about nine words in ten known; Spanish and German have about one.
FLUENT = 0.6
PLAINLY_FLUENT = 0.85
FEWEST_WORDS = 3  # fewer say nothing about a language
SHORT_WORD = 3  # any vocabulary has most strings of so few letters

# A word in the Latin script that is no part of a name, a path or a call.
_PLAIN_WORD = re.compile(r"(?<![\w./-])[A-Za-zÀ-ÖØ-öø-ɏ][a-zß-öø-ɏ]+(?![\w(/]|\.\w)")


def fluency(text: str, knows: KnowsWord | None) -> float:
    """Return the share of the text's telling words that an English embedder knows.

    `knows` is None for an embedder of other languages, which is trusted with any text.
    """
    if not knows:
        return 1
    words = [word.lower() for word in _PLAIN_WORD.findall(without_code(text))]
    known = [_is_known(word, knows) for word in words if _tells(word)]
    if len(known) < FEWEST_WORDS:
        return 1
    return sum(known) / len(known)


def _tells(word: str) -> bool:
    return len(word) != SHORT_WORD or word in STOP_WORDS


def _is_known(word: str, knows: KnowsWord) -> bool:
    # English has few words of two letters, and nearly all of them are stop words.
    return word in STOP_WORDS or (len(word) > SHORT_WORD and knows(word))
