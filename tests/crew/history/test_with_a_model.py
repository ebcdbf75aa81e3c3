"""A chosen model names what recurs, and code checks its quotes and counts."""

import json
import re

import pytest
from support import write
from support.in_process import command, document
from support.scripted import Failure

from crew.learning.commands.known import known_for
from crew.upkeep import recurrence
from memory_store.storage.inbox import Inbox
from memory_store.storage.store import Store

pytestmark = pytest.mark.slow

RULE = "Add tests with every change."
ASKS = ("does this have tests?", "und wo sind die tests dazu?", "no tests again, please add some")
SECRET = "ghp_" + "a1B2c3D4e5F6" * 3


def grouping(**group):
    """Group every message that speaks of tests, and miscount them all."""

    def reply(request):
        texts = re.findall(r"(?m)^\d+\. (?:\(.*?\) )?(.*)", request.text.partition("Messages")[2])
        quotes = [{"message": 1, "quote": text} for text in texts if "tests" in text]
        return {"groups": [{"rule": RULE, "quotes": quotes, **group}]}

    return reply


@pytest.fixture
def learn(model, project, monkeypatch):
    model.fields["Repeats"] = grouping()
    monkeypatch.setenv("REFLEXION_CONTEXT_TOKENS", "100000")
    return lambda *flags, status=0: document(project, "learn", *model.flags, *flags, status=status)


@pytest.fixture
def asked_twice(claude):
    for words in ASKS[:2]:
        claude.converse(f"Log in with {SECRET}", words)


def test_what_two_conversations_say_is_proposed_with_its_count(asked_twice, model, learn, capsys):
    (proposal,) = learn()["proposed"]
    assert (proposal["rule"], proposal["source"], proposal["count"]) == (RULE, "conversation", 2)
    assert [one["quote"] for one in proposal["evidence"]] == list(ASKS[:2])
    assert re.search(r"scripted at http.*3 prompts, about \d+ tokens", capsys.readouterr().err)
    (request,) = model.requests
    assert "(2 times) Log in with [REDACTED]" in request.text


def test_an_accepted_rule_keeps_its_count_and_none_of_the_words(asked_twice, project, learn):
    id = learn()["proposed"][0]["id"]
    command(project, "approve", id)
    assert Store(project).get(id).recurrence == 2
    shared = [project / "AGENTS.md", project / ".opencode/memory/patterns.md"]
    assert [(RULE in x.read_text(), ASKS[0] in x.read_text()) for x in shared] == [
        (True, False)
    ] * 2


def test_one_conversation_is_too_few_until_a_later_call_adds_to_it(claude, model, learn):
    claude.converse(*ASKS[:2])
    assert learn()["proposed"] == []
    claude.converse(ASKS[2])
    model.fields["Repeats"] = grouping(known=1, rule="")
    (proposal,) = learn()["proposed"]
    assert (proposal["rule"], proposal["count"], len(proposal["evidence"])) == (RULE, 2, 3)
    assert f"1. {RULE}" in model.requests[1].text and ASKS[0] not in model.requests[1].text
    assert (learn()["proposed"], len(model.requests)) == ([], 2)
    assert learn("--again")["proposed"] == [] and ASKS[0] in model.requests[2].text


def test_a_lesson_or_a_declined_rule_is_only_counted(asked_twice, project, model, learn):
    id = document(project, "remember", "Cover new code with a test.")["id"]
    before = Store(project).lessons()
    model.fields["Repeats"] = grouping(known=1)
    assert learn()["proposed"] == []
    assert (Inbox(project).get(id).count, Store(project).lessons()) == (2, before)


@pytest.mark.parametrize(
    "group",
    [
        {"quotes": [{"message": n, "quote": "always write tests"} for n in (1, 2, 3)]},
        {"rule": "none"},
    ],
)
def test_false_quotes_and_no_rule_store_nothing(asked_twice, project, model, learn, group):
    model.fields["Repeats"] = grouping(**group)
    assert (learn()["unread"], Inbox(project).proposals()) == (0, [])


def test_pasted_text_is_nobodys_rule_but_may_call_for_a_check(claude, model, learn):
    for number in (1, 2):
        red = ("just lint", 0, "") if number == 1 else ("just lint", 1, "failed")
        claude.converse(
            f"Look:\n```\n{number} tests are red\n```", red, "edit", ("just lint", 0, "")
        )
    model.fields["Repeats"] = grouping(
        quotes=[{"message": n, "quote": "tests are red"} for n in (1, 2)]
    )
    assert learn()["proposed"] == []
    model.fields["Repeats"] = grouping(cure="check", check=1)
    (check,) = learn("--again")["proposed"]
    assert (check["source"], check["count"]) == ("check", 2) and "`just lint`" in check["rule"]


def test_a_rule_that_the_instructions_have_is_not_copied(asked_twice, project, model, learn):
    write(project, {"AGENTS.md": "All new code needs tests.\n"})
    model.fields["Repeats"] = grouping(old="new code needs tests")
    (proposal,) = learn()["proposed"]
    command(project, "approve", proposal["id"])
    assert Store(project).get(proposal["id"]).fields["documented"] == "AGENTS.md"
    assert (project / "AGENTS.md").read_text() == "All new code needs tests.\n"


def test_a_correction_changes_only_its_words(asked_twice, project, model, learn):
    write(project, {"CLAUDE.md": "# Shop\r\nTests lie in\r\n`spec/`. Be brief.\r\n"})
    model.fields["Repeats"] = grouping(cure="correction", old="lie in `spec/`", new="lie in `t/`")
    (proposal,) = learn()["proposed"]
    assert "Corrected CLAUDE.md" in command(project, "approve", proposal["id"])
    assert (project / "CLAUDE.md").read_bytes() == b"# Shop\r\nTests lie in `t/`. Be brief.\r\n"
    assert Store(project).lessons() == []


@pytest.mark.parametrize(("status", "source"), [(1, "command"), (0, "conversation")])
def test_a_wrong_command_is_replayed(asked_twice, claude, project, model, learn, status, source):
    claude.converse(("rake spec", status, ""), "edit", ("bin/rspec", 0, ""))
    model.fields["Repeats"] = grouping(cure="command", old="rake spec", new="bin/rspec")
    assert [one["source"] for one in learn()["proposed"]] == [source]
    assert len(known_for("rake spec", str(project), str(project))) == status


def test_refusals_and_the_hosts_own_notes_are_read(claude, home, project, model, learn):
    claude.converse("Add tax", "edit")
    *earlier, last = claude.path.read_text().splitlines()
    record = json.loads(last)
    said = f"The tool use was rejected. To tell you how to proceed, the user said:\n{ASKS[0]}"
    record["message"]["content"][0] |= {"is_error": True, "content": said}
    claude.path.write_text("\n".join([*earlier, json.dumps(record)]))
    memory = f".claude/projects/{re.sub('[^A-Za-z0-9]', '-', str(project))}/memory"
    notes = {
        f"{memory}/MEMORY.md": "- [tests](tests.md)",
        f"{memory}/tests.md": "\ufeff---\r\ntype: feedback\r\n---\r\nWants tests first.",
        f"{memory}/me.md": "---\nmetadata:\n  type: user\n---\nIs bored by tests.",
        ".codex/memories/MEMORY.md": f"# Shop\ncwd={project}\n- Asks for unit tests.\n"
        f"# Other\ncwd={project}-old\n- Hates all tests.\n",
    }
    write(home, notes)
    model.fields["Repeats"] = lambda request: grouping()(request) | {"outdated_notes": [1, 4, 9]}
    result = learn()
    quotes = {one["quote"] for one in result["proposed"][0]["evidence"]}
    assert quotes == {ASKS[0], "Wants tests first.", "Asks for unit tests."}
    assert (result["conversations"], len(result["outdated_notes"])) == (1, 1)
    assert {name: (home / name).read_bytes().decode() for name in notes} == notes


@pytest.mark.parametrize("failure", [Failure(401), "I cannot say."], ids=["refused", "garbled"])
def test_a_model_that_fails_keeps_what_was_found(claude, model, learn, monkeypatch, failure):
    monkeypatch.setattr(recurrence, "MAX_DIGEST_BYTES", 70)
    for words in ("An older prompt, which is read later", *ASKS[:2]):
        claude.converse(words)
    model.fields["Repeats"] = [grouping(), failure]
    result = learn(status=3)
    assert (len(result["proposed"]), result["unread"], bool(result["error"])) == (1, 1, True)
    model.fields["Repeats"], model.requests = grouping(), []
    assert learn()["unread"] == 0
    assert [ASKS[0] in request.text for request in model.requests] == [False]


def test_calls_are_few_and_fit_the_context(claude, model, learn, monkeypatch):
    monkeypatch.setenv("REFLEXION_CONTEXT_TOKENS", "10000")
    claude.converse(*(f"Prompt {n}: {'word ' * 600}" for n in range(300)))
    assert 0 < learn()["unread"] < 200
    assert [len(request.text) < 16_000 for request in model.requests] == [True] * 5


def test_a_small_model_is_not_asked(asked_twice, model, learn, monkeypatch):
    monkeypatch.setenv("REFLEXION_CONTEXT_TOKENS", "4096")
    assert "too small" in learn(status=3)["error"] and model.requests == []


def test_a_dry_run_sends_and_stores_nothing(claude, project, model, learn):
    claude.converse(f"Log in with {SECRET}", *claude.WRONG)
    result = learn("--dry-run")
    assert (result["to_send"], len(result["found"])) == (["Log in with [REDACTED]"], 1)
    assert (model.requests, (project / ".opencode").exists()) == ([], False)


def test_a_model_from_the_users_settings_counts_as_chosen(claude, project, model, monkeypatch):
    model.fields["Repeats"] = {"groups": []}
    monkeypatch.setenv("REFLEXION_PM_MODEL", "scripted")
    monkeypatch.setenv("REFLEXION_BASE_URL", model.url)
    claude.converse("Start the app")
    assert (document(project, "learn")["unread"], len(model.requests)) == (0, 1)


def test_a_rule_from_reviews_has_their_addresses(github, project, learn):
    addresses = [github.comment(n, ASKS[n], path="shop/tax.py") for n in (0, 1)]
    learn("--reviews")
    (proposal,) = Inbox(project).waiting()
    assert (proposal.source, proposal.fields) == ("review", {"context": "`shop/tax.py`"})
    assert [one.where for one in proposal.evidence] == addresses
