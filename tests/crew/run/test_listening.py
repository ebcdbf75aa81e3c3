"""Standing rules in a message to `continue`, and in the answer to a decision."""

import pytest
from support import reflexion, reflexion_json
from support.calc import CHECK, FIX, TASK, agent, attempts, create, crew, edit, tree
from support.scripted import Failure, call

from crew import continue_run, run_task
from memory_store.storage.inbox import Inbox
from memory_store.storage.store import Store

pytestmark = pytest.mark.slow

QUOTE = "Geld rechnen wir hier immer mit Decimal"
MESSAGE = f"Nicht runden. {QUOTE}, nie mit float!"
RULE = "Calculate money with Decimal, never with float."
ASK = call("ask_person", message="Should add round its result?")


def heard(*quotes, rule=RULE):
    return {"rules": [{"quote": quote, "rule": rule} for quote in quotes]}


@pytest.fixture
def asked(calc, model):
    """A run that has ended on a question. The next one will fix the bug."""
    agent(calc, model, ASK)
    model.turns = [FIX, "Done."]
    model.fields["Heard"] = heard(QUOTE)
    return calc


def test_a_rule_is_kept_locally_and_the_person_is_told_how_to_share_or_drop_it(asked, model):
    done = reflexion(asked, "continue", MESSAGE, "--json")
    (lesson,) = Inbox(asked).waiting()
    assert (lesson.rule, lesson.said) == (RULE, f"{QUOTE}, nie mit float!")
    assert Store(asked).lessons() == []
    (line,) = [line for line in done.stderr.splitlines() if RULE in line and "Recalled" not in line]
    assert f"reflexion approve {lesson.id}" in line and f"reflexion retire {lesson.id}" in line
    assert f'"{lesson.id}"' in done.stdout.partition('"learned"')[2].partition("]")[0]
    (request,) = model.asked("Heard")
    assert all(part in request.last for part in (MESSAGE, "round its result?"))


def test_it_is_kept_though_the_run_ends_unsolved_and_is_taken_back(asked, model):
    before = tree(asked)
    model.turns = [edit("calc.py", "a - b", "a * b"), ASK]
    end = continue_run(asked, MESSAGE)
    assert (end.status, tree(asked)) == ("unsolved", before)
    assert end.learned == [lesson.id for lesson in Inbox(asked).waiting()] != []


def test_an_answer_within_the_run_is_heard_too(calc, model):
    model.turns = [ASK, FIX, "Done."]
    model.fields["Heard"] = heard(QUOTE)
    options = {"check": CHECK, "model": "scripted", "base_url": model.url}
    end = run_task(calc, TASK, decide=lambda *_: MESSAGE, **options)
    assert end.status == "green"
    assert [Inbox(calc).get(id).rule for id in end.learned] == [RULE]


def test_of_several_rules_only_those_with_a_true_quote_are_kept(asked, model):
    second = {"quote": "Commits bitte auf Englisch", "rule": "Write commit messages in English."}
    made_up = heard("We always indent with tabs", rule="Indent with tabs.")
    model.fields["Heard"] = {"rules": [*heard(QUOTE)["rules"], *made_up["rules"], second]}
    end = continue_run(asked, f"{MESSAGE} Commits bitte auf Englisch.")
    assert [Inbox(asked).get(id).rule for id in end.learned] == [RULE, second["rule"]]


def test_a_translated_quote_gets_one_more_try(asked, model):
    model.fields["Heard"] = [heard("We always use Decimal for money"), heard(QUOTE)]
    assert len(continue_run(asked, MESSAGE).learned) == 1
    assert "Copy their words exactly" in model.asked("Heard")[1].last


UNUSABLE = {
    "no rule": heard(),
    "none": heard(QUOTE, rule="None."),
    "the agent's words": heard("Should add round its result?"),
    "the task's words": heard(TASK),
    "no quote": heard(""),
    "prose": "I think so.",
    "another shape": {"rules": [RULE]},
    "an error": Failure(401),
}


@pytest.mark.parametrize("reply", UNUSABLE.values(), ids=UNUSABLE)
def test_an_unusable_reply_stores_nothing_and_the_run_goes_on(asked, model, reply):
    model.fields["Heard"] = reply
    end = continue_run(asked, MESSAGE)
    assert (end.status, end.learned, Inbox(asked).waiting()) == ("green", [], [])


@pytest.mark.parametrize(
    ("message", "options"), [("", {}), ("Yes.", {}), (MESSAGE, {"memory": False})]
)
def test_no_call_is_made_for_no_words_or_without_memory(asked, model, message, options):
    assert continue_run(asked, message, **options).status == "green"
    assert model.asked("Heard") == []


def test_a_small_model_is_not_asked(calc, model):
    model.turns = attempts("a + b", "b + a")
    crew(calc, model, context_tokens=8192)
    assert continue_run(calc, MESSAGE).status == "green"
    assert model.asked("Heard") == []


def test_a_secret_in_the_quote_reaches_neither_the_model_nor_the_lesson(asked, model):
    token = "ghp_" + "a1B2" * 9
    model.fields["Heard"] = heard("Never log [REDACTED] anywhere", rule="Never log the token.")
    (id,) = continue_run(asked, f"Never log {token} anywhere.").learned
    assert token not in model.asked("Heard")[0].text + str(Inbox(asked).get(id))


def test_after_a_rejection_only_the_reason_counts_as_the_persons_words(calc, model):
    agent(calc, model, FIX)
    model.turns = [create("money.py", "import decimal\n"), "Done."]
    model.fields["Rejection"] = {"heuristic": "none"}
    ours = heard("They rejected that work", rule="Redo rejected work.")
    model.fields["Heard"] = {"rules": [*ours["rules"], *heard(QUOTE)["rules"]]}
    result = reflexion_json(calc, "reject", MESSAGE, "--redo", *model.flags)
    assert [Inbox(calc).get(id).rule for id in result["redone"]["learned"]] == [RULE]
    assert f"redo it. Their reason: {MESSAGE}" in model.asked()[-1].text
