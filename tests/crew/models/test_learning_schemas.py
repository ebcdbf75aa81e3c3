"""Each provider accepts the schemas by which a run asks for a lesson, and for a person's rules."""

import json

import pytest
from support.providers import HOSTED, Turn
from support.providers.turns import CHECK, DONE, change

from crew import continue_run
from memory_store.storage.inbox import Inbox

RULE = "Write the operands in the order of the arguments."
QUOTE = "we always keep the order of the arguments"


@pytest.mark.slow
@pytest.mark.parametrize("kind", HOSTED)
def test_a_fix_is_asked_about_and_a_stated_rule_is_heard(calc, serve, run_on, kind):
    provider = serve(kind, change("a - b", "a * b"), CHECK, change("a * b", "b + a"), DONE)
    assert run_on(provider).status == "green"
    titles = [provider.schema(request)["title"] for request in provider.requests[-3:]]
    assert titles == ["Distilled", "FixJudged", "Wording"]

    provider.script = [change("b + a", "a + b"), DONE]
    provider.shaped = [Turn(json.dumps({"rules": [{"quote": QUOTE, "rule": RULE}]}))]
    end = continue_run(calc, f"Swap them, {QUOTE}.")
    assert [Inbox(calc).get(id).rule for id in end.learned] == [RULE]
    assert provider.refused == []
