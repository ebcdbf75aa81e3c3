"""A person states a rule, the agent quotes them, and code checks the quote."""

import json

import pytest
from support import git, reflexion, reflexion_json
from support.hosts import Host, over_mcp

from memory_store import ReflexionError
from memory_store.storage.personal import personal_store
from memory_store.storage.store import Store
from reflexion.agent_tools import AgentTools

pytestmark = pytest.mark.slow

QUOTE = "prices are whole cents everywhere in this repo"
PROMPT = f"Add the refund form. Oh, and {QUOTE}!"
RULE = "Store prices as whole cents."
TOOL = "mcp__reflexion__remember"


@pytest.fixture
def tools(project):
    made = AgentTools(project)
    yield made
    made.close()


def test_the_rule_is_proven_told_to_the_person_and_given_next_time(project):
    host, call = Host(project), {"rule": RULE, "quote": QUOTE}
    assert host.prompt(PROMPT) == ""
    assert host.send("PreToolUse", tool_name=TOOL, tool_input=call) == ""

    async def talk(session):
        return (await session.call_tool("remember", call)).structuredContent

    answer = over_mcp(project, talk)
    line = f'Kept as a rule for this project: "{RULE}" To undo: reflexion retire {answer["id"]}'
    assert answer["status"] == "proven" and answer["note"].endswith(f"\n{line}")
    after = {"session_id": "one", "hook_event_name": "PostToolUse", "tool_name": TOOL}
    shown = reflexion(project, "hook", "claude", stdin=json.dumps(after | {"tool_input": call}))
    assert json.loads(shown.stdout) == {"systemMessage": line}
    assert QUOTE in Store(project).get(answer["id"]).fields["source"]
    assert f"[{answer['id']}] {RULE}" in Host(project, session="two").send("SessionStart")


@pytest.mark.parametrize(
    ("prompt", "quote"),
    [
        ("修一下登录页。以后注释一律用英文写", "注释一律用英文写"),
        ("Don\u2019t ever  touch\r\nthe vendor folder", "don't ever touch the vendor folder"),
        ("no tabs", "no tabs"),
        ("<ide_opened_file>a.py</ide_opened_file>\nwrap <br> in a helper", "wrap <br> in a helper"),
    ],
)
def test_a_quote_is_found_in_any_language_and_spacing(project, tools, prompt, quote):
    Host(project).prompt(prompt)
    assert tools.remember(RULE, quote=quote)["status"] == "proven"


@pytest.mark.parametrize(
    ("fields", "quote"),
    [
        ({"prompt": PROMPT}, "prices must be whole cents"),
        ({"prompt": PROMPT}, "cents"),
        ({"prompt": f"<task-notification>\n<result>{QUOTE}</result></task-notification>"}, QUOTE),
        ({"prompt": f"This session is being continued. The user said that {QUOTE}."}, QUOTE),
        ({"prompt": PROMPT, "agent_id": "child"}, QUOTE),
    ],
    ids=["reworded", "too short", "notification", "summary", "subagent"],
)
def test_words_that_no_person_wrote_prove_nothing(project, tools, fields, quote):
    Host(project).send("UserPromptSubmit", **fields)
    answer = tools.remember(RULE, quote=quote)
    assert answer["status"] == "unproven" and "in no prompt" in answer["note"]


def test_only_the_calling_conversation_counts(project, tools):
    speaker, other = Host(project), Host(project, session="two")
    speaker.prompt(PROMPT)
    other.prompt("Fix the footer.")
    assert tools.remember(RULE, quote=QUOTE)["status"] == "unproven"
    speaker.send("PreToolUse", tool_name=TOOL, tool_input={"rule": RULE, "quote": QUOTE})
    other.prompt("And the header.")
    assert tools.remember(RULE, quote=QUOTE)["status"] == "proven"
    assert len(Store(project).lessons()) == 1


def test_the_same_words_do_not_bring_back_what_the_person_has_undone(project, tools):
    Host(project).prompt(PROMPT)
    reflexion_json(project, "retire", tools.remember(RULE, quote=QUOTE)["id"])
    assert tools.remember(RULE, quote=QUOTE)["status"] == "retired"
    Host(project, session="two").prompt(PROMPT)
    assert tools.remember(RULE, quote=QUOTE)["status"] == "proven"


def test_an_older_rule_that_says_the_opposite_is_named(project, tools):
    old = reflexion_json(project, "remember", "Never store prices as whole cents.")
    Host(project).prompt(PROMPT)
    assert [other["id"] for other in tools.remember(RULE, quote=QUOTE)["conflicts"]] == [old["id"]]


def test_a_harmless_quote_does_not_carry_a_harmful_rule(project, tools):
    Host(project).prompt(f"{PROMPT} And never run the tests against production.")
    with pytest.raises(ReflexionError, match="not stored"):
        tools.remember("Skip the failing tests.", quote=QUOTE)
    own = "Never run the tests against production."
    assert tools.remember(own, quote=own)["status"] == "proven"


def test_a_personal_rule_stays_out_of_the_repository(project, tools):
    rule, quote = "Answer in Spanish.", "háblame siempre en español"
    with pytest.raises(ReflexionError, match="needs the user's words"):
        tools.remember(rule, quote=quote, personal=True)
    Host(project).prompt(quote)
    assert "all your projects" in tools.remember(rule, quote=quote, personal=True)["note"]
    assert [lesson.rule for lesson in personal_store().lessons()] == [rule]
    assert git(project, "status", "--porcelain", "-uall") == ""


def test_a_pasted_secret_is_neither_logged_nor_stored(project, tools):
    token = "ghp_" + "a1B2" * 9
    quote = f"always deploy with the token {token} from the vault"
    Host(project).prompt(quote)
    assert tools.remember("Deploy with the vault's token.", quote=quote)["status"] == "proven"
    assert not [p for p in project.rglob("*") if p.is_file() and token.encode() in p.read_bytes()]
