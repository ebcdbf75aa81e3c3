"""What code tells of a model's rule without reading it."""

import pytest

from crew.learning.rule_checks import is_a_sentence, says_none


@pytest.mark.parametrize("answer", ["", " - ", "none", "None.", '"none"', "None: it was a slip."])
def test_no_rule(answer):
    assert says_none(answer)


@pytest.mark.parametrize(
    "rule",
    [
        "None of the handlers may block.",
        "Use `@ts-expect-error` rather than `@ts-ignore`.",
        "Close each `cursor`.",
        "金额一律用整数分表示。",
    ],
)
def test_a_rule(rule):
    assert is_a_sentence(rule) and not says_none(rule)


@pytest.mark.parametrize(
    "text", ["Use `return a + b`.", "raise NotFound(name) if name not in users"]
)
def test_bare_code_is_no_sentence(text):
    assert not is_a_sentence(text)
