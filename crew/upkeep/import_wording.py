"""Has a model pick and word the rules among an import's passages. A person then decides."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from crew.learning.rule_checks import says_none
from crew.models.batches import batches
from crew.models.replies import Fields, sentence
from crew.models.roles import Roles
from crew.quotes import plain, stands_in
from memory_store.errors import Unavailable
from memory_store.notation.code_spans import code_spans
from memory_store.storage.importing.plan import Proposed
from memory_store.storage.inbox import Inbox, Proposal

TASK = "word_imported"
MAX_QUOTE_CHARS = 300
MAX_RULE_CHARS = 900
MAX_BATCH_BYTES = 40_000  # in a longer one, even a strong model overlooks things
MAX_BATCH = 40
TOKENS_FOR_A_PASSAGE = 400  # in a reply


class WordedPassage(Fields):
    passage: int = 1
    quote: str = sentence("", MAX_QUOTE_CHARS)
    rule: str = sentence("", MAX_RULE_CHARS)


class WordedPassages(Fields):
    rules: list[WordedPassage]


def worded(passages: Sequence[Proposed], roles: Roles, inbox: Inbox) -> Iterator[Proposed]:
    """Yield what becomes of each passage in the inbox: its rules, or itself as declined."""
    if roles.profile(TASK).is_small:
        raise Unavailable(f"{roles.model(TASK).name} is too small to tell what is a rule.")
    room = roles.max_chars(TASK) - len(roles.prompts.render(TASK, passages=[""] * MAX_BATCH))
    for batch in batches(
        passages, lambda one: one.proposal.rule, min(room, MAX_BATCH_BYTES), MAX_BATCH
    ):
        values = {"passages": [proposal.rule for _, proposal in batch]}
        max_tokens = TOKENS_FOR_A_PASSAGE * (len(batch) + 1)
        reply = roles.fields(TASK, WordedPassages, values, max_tokens=max_tokens)
        if not reply:
            raise Unavailable(f"{roles.model(TASK).name} gave no usable reply.")
        stated = [one for one in reply.rules if not says_none(one.rule)]
        for number, (line, proposal) in enumerate(batch, 1):
            # A model may miscount, so a passage is declined only if nothing quotes it.
            quoting = [one for one in stated if stands_in(_bare(one.quote), _bare(proposal.rule))]
            own = [one for one in stated if one.passage == number]
            if not own and not quoting:
                yield Proposed(line, inbox.change(proposal.id, state="declined"))
            elif own and all(one in quoting and _adds_no_code(one, proposal) for one in own):
                yield from (Proposed(line, one) for one in _filed(proposal, own, inbox))
            else:
                yield Proposed(line, proposal)


def _adds_no_code(stated: WordedPassage, passage: Proposal) -> bool:
    return all(plain(code) in plain(passage.rule) for code in code_spans(stated.rule))


def _bare(text: str) -> str:
    return text.replace("**", "").replace("`", "")


def _filed(passage: Proposal, rules: list[WordedPassage], inbox: Inbox) -> list[Proposal]:
    first, *others = rules
    further = [
        replace(passage, rule=one.rule, key=f"{passage.key} rule {number}", title="", replaces=())
        for number, one in enumerate(others, 2)
    ]
    filed = inbox.propose(further)  # first, so that an interruption loses none of them
    return [inbox.change(passage.id, rule=first.rule), *filed]
