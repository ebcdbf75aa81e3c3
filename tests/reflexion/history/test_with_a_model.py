"""A chosen model reads people's words."""

import re

import pytest
from support import write
from support.in_process import command, document
from support.scripted import Failure

from crew.models import batches
from memory_store.storage.inbox import Inbox

pytestmark = pytest.mark.slow

CENTS = "Store money as integer cents."
SECRET = "ghp_" + "a1B2c3D4e5F6" * 3


def stating(request):
    """Find each `RULE: ...` in the messages, and miscount the message that it stands in."""
    quotes = re.findall(r"RULE: ([^\n]+)", request.text)
    return {"rules": [{"message": 1, "quote": quote, "rule": quote} for quote in quotes]}


@pytest.fixture
def learn(model, project, monkeypatch):
    model.fields["StatedRules"] = stating
    monkeypatch.setenv("REFLEXION_CONTEXT_TOKENS", "100000")
    return lambda *flags, status=0: document(project, "learn", *model.flags, *flags, status=status)


def test_it_says_what_it_sends_and_proposes_what_is_found(claude, model, learn, capsys):
    claude.converse(f"Log in with {SECRET}", f"Add tax.\n```\ntotal\n```\nRULE: {CENTS}")
    (proposal,) = learn()["proposed"]
    assert (proposal["rule"], proposal["source"]) == (CENTS, "conversation")
    assert proposal["evidence"] == [
        {"where": "Claude Code, 2026-01-01 00:00:01 UTC", "quote": CENTS}
    ]
    announcement, progress = capsys.readouterr().err.splitlines()
    assert re.search(r"scripted at http.*2 prompts, about \d+ tokens.*redacted", announcement)
    assert progress == "Read 2 of 2. 1 proposal so far."
    (request,) = model.requests
    assert SECRET not in request.text
    assert "````\nAdd tax." in request.text


def test_a_rule_in_pasted_text_is_not_proposed(claude, learn):
    claude.converse(f"Look at this issue.\n```\nRULE: {CENTS}\n```")
    assert learn()["proposed"] == []


@pytest.mark.parametrize(
    "stated",
    [
        {"quote": "always use cents here", "rule": CENTS},
        {"quote": "", "rule": CENTS},
        {"quote": "Add the tax to the total", "rule": "none"},
        {"quote": "Add the tax to the total", "rule": "Add the tax.", "lasting": False},
    ],
)
def test_a_false_quote_and_no_rule_store_nothing(claude, model, learn, stated):
    claude.converse("Add the tax to the total")
    model.fields["StatedRules"] = {"rules": [stated]}
    result = learn()
    assert (result["proposed"], result["unread"]) == ([], 0)


def test_nothing_is_sent_twice_when_a_transcript_grows(claude, model, learn):
    first = claude.converse(f"RULE: {CENTS}")
    learn()
    assert learn()["proposed"] == []
    claude.path.unlink()
    claude.converse("Something new", f"RULE: {CENTS}", after=first)
    assert len(learn()["proposed"][0]["evidence"]) == 2
    assert [CENTS in request.text for request in model.requests] == [True, False]
    learn("--again")
    assert CENTS in model.requests[-1].text


@pytest.mark.parametrize("failure", [Failure(401), "I cannot say."], ids=["refused", "garbled"])
def test_a_model_that_fails_keeps_what_was_found(claude, model, learn, monkeypatch, failure):
    monkeypatch.setattr(batches, "MAX_BATCH", 1)
    claude.converse(f"RULE: {CENTS}", "A second prompt", *claude.WRONG)
    model.fields["StatedRules"] = [stating, failure]
    result = learn(status=3)
    assert (len(result["proposed"]), result["unread"], bool(result["error"])) == (2, 1, True)
    model.fields["StatedRules"], model.requests = stating, []
    assert learn()["unread"] == 0
    assert [CENTS in request.text for request in model.requests] == [False]


def test_a_failure_while_grouping_loses_no_finding(claude, model, learn):
    claude.converse(f"RULE: {CENTS}", "RULE: Never use floats for money.")
    model.fields["Repeat"] = Failure(401)
    result = learn(status=3)
    assert (len(result["proposed"]), result["unread"]) == (2, 0)


def test_a_rule_in_other_words_joins_its_proposal_and_its_opposite_does_not(claude, model, learn):
    model.fields["Repeat"] = [{"same_as": 1}, {"contradicts": 1}]
    claude.converse("RULE: Always use tabs in Makefiles.")
    (first,) = learn()["proposed"]
    claude.converse(
        "RULE: Indent a Makefile with tab characters.", "RULE: Never use tabs in Makefiles."
    )
    grown, opposite = learn()["proposed"]
    assert (grown["id"], len(grown["evidence"])) == (first["id"], 2)
    assert opposite["rule"] == "Never use tabs in Makefiles."


def test_a_lesson_or_a_declined_rule_is_not_proposed_in_other_words(claude, project, model, learn):
    model.fields["Repeat"] = {"same_as": 1}
    command(project, "remember", CENTS)
    claude.converse("RULE: Always use tabs in Makefiles.")
    Inbox(project).change(learn()["proposed"][0]["id"], state="declined")
    claude.converse("RULE: Keep money in whole cents.", "RULE: Indent Makefiles with tabs.")
    assert learn()["proposed"] == []


def test_batches_fit_the_context(claude, model, learn, monkeypatch):
    monkeypatch.setenv("REFLEXION_CONTEXT_TOKENS", "10000")
    claude.converse(*(f"Prompt {n}: {'word ' * 600}" for n in range(10)))
    assert learn()["unread"] == 0
    assert [len(request.text) < 16_000 for request in model.requests] == [True] * 3


def test_a_small_model_is_not_asked(claude, model, learn, monkeypatch):
    monkeypatch.setenv("REFLEXION_CONTEXT_TOKENS", "4096")
    claude.converse(f"RULE: {CENTS}")
    assert "too small" in learn(status=3)["error"] and model.requests == []


def test_a_dry_run_sends_and_stores_nothing(claude, project, model, learn):
    claude.converse(f"Log in with {SECRET}", *claude.WRONG)
    result = learn("--dry-run")
    assert (result["to_send"], len(result["found"])) == (["Log in with [REDACTED]"], 1)
    assert (model.requests, (project / ".opencode").exists()) == ([], False)


def test_a_model_from_the_users_settings_counts_as_chosen(claude, project, model, monkeypatch):
    model.fields["StatedRules"] = {"rules": []}
    monkeypatch.setenv("REFLEXION_PM_MODEL", "scripted")
    monkeypatch.setenv("REFLEXION_BASE_URL", model.url)
    claude.converse("Start the app")
    assert (document(project, "learn")["unread"], len(model.requests)) == (0, 1)


def test_a_review_proposal_has_the_comments_path_and_address(github, project, learn):
    address = github.comment(7, f"RULE: {CENTS}", path="shop/tax.py")
    learn("--reviews")
    (proposal,) = Inbox(project).waiting()
    assert (proposal.source, proposal.fields) == ("review", {"context": "shop/tax.py"})
    assert proposal.evidence[0].where == address


def test_a_damaged_state_file_is_named(project, learn):
    write(project, {".opencode/memory/.local/learn-sent.json": "[1]"})
    assert "learn-sent.json cannot be read" in learn(status=2)["error"]
