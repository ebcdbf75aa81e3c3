"""The first wording of a record's rule, which its id is made from. It must not change."""

import re
from dataclasses import replace

from memory_store.migrations.own_shape.conversion import is_unfit, to_entry
from memory_store.migrations.own_shape.labels import role
from memory_store.migrations.own_shape.record import (
    Field,
    Record,
    bare_title,
    sentences,
    word_count,
)
from memory_store.storage.markdown import Section

MIN_ORDER_WORDS = 3
LEAD_AS_TITLE_CHARS = 120  # opening text that is shorter stands in for a missing title

ADVICE = re.compile(
    r"(?i)(?:^\W{0,9}|[.,;:] )(?:always|never|don'?t|do not|avoid|use|prefer|keep|run|check"
    r"|make sure|ensure|remember|when|before|after|if)\b|\b(?:must|should|instead|always|never)\b"
)
_FORBIDDING = re.compile(r"(?i)\W*(?:don['\u2019]?ts?|(?:\w+ )?(?:to avoid|not to do))\W*$")
_FAULTS = re.compile(r"(?i)anti.?pattern|mistake|pitfall|gotcha")
_NEGATIVE = re.compile(r"(?i)\W*(?:never|don['\u2019]?t|do not|avoid|no|stop)\b")
_STARTS_WITH_GERUND = re.compile(r"\W*[A-Z][a-z]+ing\b")  # "Using floats for money"


def is_order(text: str) -> bool:
    """Whether the text opens with an instruction, as in "Never log a token"."""
    return bool(ADVICE.match(text)) and word_count(text) >= MIN_ORDER_WORDS


def first_entry(record: Record) -> Section | None:
    """Return the record as an entry in its first wording, or None if that finds no rule."""
    rule_field = _rule_field(record)
    if rule_field:
        record = replace(record, title=record.title or lead_as_title(record))
        rule = _from_field(rule_field)
    elif not record.labels_only or any(_FAULTS.match(item.label) for item in record.having("halt")):
        rule = _from_prose(record)
    else:
        rule = ""
    if not rule or is_unfit(record, rule, rule_field):
        return None
    return to_entry(record, rule, rule_field)


def _rule_field(record: Record) -> Field | None:
    """Return the field that holds the rule, or None if the rule must come from prose."""
    advice = record.having("rule", "avoid")
    if not advice:
        return last_unknown_field(record)
    best = advice[0]
    if not best.text and not record.labels_only and is_order(record.prose):
        return None  # a sentence outranks bare code
    return best


def last_unknown_field(record: Record) -> Field | None:
    """Guess the rule among labels in a language that is not known: notes end with what to do."""
    unknown = [item for item in record.having("") if word_count(item.text) > 1]
    if record.prose or not unknown:
        return None
    if len(unknown) == 1 and not record.having("halt"):
        return None
    if record.tabular and not record.having("date", "halt"):
        return None
    return unknown[-1]


def lead_as_title(record: Record) -> str:
    lead = record.fields[0]
    if not lead.label and len(lead.text) < LEAD_AS_TITLE_CHARS:
        return lead.text
    return ""


def _from_field(item: Field) -> str:
    # "Never: x" loses its sense without its label.
    if role(item.label) == "avoid" or item.label.lower() in ("always", "prefer"):
        return item.with_label(item.value)
    return item.value


def _from_prose(record: Record) -> str:
    without_role = [item for item in record.fields if not role(item.label)]
    prose = sentences(item.with_label(item.text) for item in without_role)
    if title := bare_title(record.title):
        return _from_title(title, prose, record)
    faults = record.having("halt")
    if faults and (record.tabular or not prose):
        fault = faults[0]
        return f"{fault.label.capitalize()}: {fault.value}"
    # Some scripts put no spaces between words.
    if word_count(prose) > 1 or not prose.isascii():
        return _with_sense_of_heading(prose, record)
    return ""


def _from_title(title: str, prose: str, record: Record) -> str:
    """Return the title and its explanation as one rule. Only an order needs no explanation."""
    if not prose and not is_order(title):
        prose = _fault_or_description(record)
        if not prose:
            return ""
    return f"{title.rstrip('.')}. {prose}".strip()


def _fault_or_description(record: Record) -> str:
    if faults := record.having("halt"):
        return faults[0].value
    return sentences(item.text for item in record.fields if item.label.lower() == "description")


def _with_sense_of_heading(text: str, record: Record) -> str:
    """Put "Avoid:" or "Never:" before an item that would say the opposite when read alone."""
    if _NEGATIVE.match(text):
        return text
    heading = bare_title(record.headings[-1]) if record.headings else ""
    if heading.lower() == "never":
        return f"Never: {text}"
    describes_a_fault = _FAULTS.search(heading) and _STARTS_WITH_GERUND.match(text)
    forbids = role(heading) == "avoid" or _FORBIDDING.match(heading)
    return f"Avoid: {text}" if forbids or describes_a_fault else text
