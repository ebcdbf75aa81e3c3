"""A run's tokens and cost, added up from its log."""

from crew.status.runs import summarise_run

OLD_CALL = {"event": "answered", "tokens": 12}
CALL = OLD_CALL | {"input_tokens": 10, "cached_tokens": 4, "output_tokens": 2, "cost": 0.25}


def test_the_calls_are_added_up():
    run = summarise_run("id", [CALL, CALL])
    assert (run.input_tokens, run.cached_tokens, run.output_tokens, run.cost) == (20, 8, 4, 0.5)


def test_one_call_without_a_price_makes_the_cost_unknown():
    assert summarise_run("id", [CALL, CALL | {"cost": None}, CALL]).cost is None


def test_an_older_log_has_a_total_and_no_cost():
    run = summarise_run("id", [OLD_CALL])
    assert (run.tokens, run.input_tokens, run.cost) == (12, 0, None)
