"""Finds, with no model, what people have had to say again and again.

Only where and how often a sentence was written counts, and never which words it has.
"""

import re
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence

from crew.learning.rule_checks import objection_to_rule
from memory_store.lesson import plain_rule
from memory_store.logs.failure import looks_like_log
from memory_store.recall.query import spaced
from memory_store.storage.inbox import Proposal
from reflexion.history.remarks import Remark, draft_of, sentences

MIN_THREADS = 3  # conversations or pull requests
MIN_COMMENT_WORDS = 5  # fewer make a reaction, such as "Same as above"
MIN_SENTENCE_WORDS = 6  # fewer make a step, such as "Then commit and push"
MAX_RULE_CHARS = 400
MAX_PROMPT_CHARS = 2_000  # a longer one holds something pasted
MAX_REPEATS_IN_A_PROMPT = 2  # with more, it comes from a template

_CODE_BLOCK = re.compile(r"(?s)```.*?(?:```|\Z)")
_PROSE = re.compile(
    r"[^\W\d_][^\t=|{}<>]*[^\t=|{}<>:;,?\uff1f]"
)  # not code, a heading or a question


def repeats(remarks: Sequence[Remark]) -> list[Proposal]:
    comments = [remark for remark in remarks if remark.source == "review"]
    prompts = [remark for remark in remarks if remark.source == "conversation"]
    drafts = [*_in_comments(comments), *_in_prompts(prompts)]
    return [draft for draft in drafts if not objection_to_rule(draft.rule)]


def _in_comments(comments: Sequence[Remark]) -> Iterator[Proposal]:
    """Yield each remark that has opened a thread on several pull requests."""
    groups: defaultdict[str, list[Remark]] = defaultdict(list)
    for comment in comments:
        if not comment.is_reply:
            groups[_key(_prose_of(comment))].append(comment)
    for group in groups.values():
        rule = _prose_of(group[0])
        if _threads(group) >= MIN_THREADS and _has_substance(rule, MIN_COMMENT_WORDS):
            yield draft_of(rule, rule, group)


def _in_prompts(prompts: Sequence[Remark]) -> Iterator[Proposal]:
    """Yield each sentence that was added to different requests, in several conversations.

    A prompt that is repeated as a whole is a request, however often it comes.
    """
    groups: defaultdict[str, list[Remark]] = defaultdict(list)
    wordings: dict[str, str] = {}
    for prompt in prompts:
        for key, sentence in _by_key(prompt.text).items():
            groups[key].append(prompt)
            wordings.setdefault(key, sentence)
    often = {key: group for key, group in groups.items() if _threads(group) >= MIN_THREADS}
    for key, group in often.items():
        sentence = wordings[key]
        if not (_PROSE.fullmatch(sentence) and _has_substance(sentence, MIN_SENTENCE_WORDS)):
            continue
        requests = [prompt for prompt in group if _is_a_request_besides(prompt.text, often)]
        is_varied = len({prompt.text for prompt in requests}) >= MIN_THREADS
        if is_varied and _threads(requests) >= MIN_THREADS and not looks_like_log(requests[0].text):
            yield draft_of(sentence, sentence, requests)


def _is_a_request_besides(prompt: str, repeated: Container[str]) -> bool:
    """Whether the prompt has words of its own beside the sentences that are repeated."""
    keys = _by_key(prompt)
    shared = sum(key in repeated for key in keys)
    return shared < len(keys) and shared <= MAX_REPEATS_IN_A_PROMPT


def _by_key(prompt: str) -> dict[str, str]:
    """Return the sentences by their keys. A prompt that is long or a single sentence has none."""
    if len(prompt) > MAX_PROMPT_CHARS:
        return {}
    found = sentences(_CODE_BLOCK.sub("", prompt))
    return {_key(sentence): sentence for sentence in found} if len(found) > 1 else {}


def _prose_of(comment: Remark) -> str:
    return " ".join(_CODE_BLOCK.sub("", comment.text).split())


def _key(text: str) -> str:
    return plain_rule(text).rstrip("!?")


def _threads(remarks: Sequence[Remark]) -> int:
    return len({remark.thread for remark in remarks})


def _has_substance(text: str, min_words: int) -> bool:
    return len(text) <= MAX_RULE_CHARS and len(spaced(text).split()) >= min_words
