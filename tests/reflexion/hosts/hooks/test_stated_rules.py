"""A person states a rule, the agent quotes them, and code checks the quote."""

import json
import re
from uuid import uuid4

import pytest
from support import commit, committable, git, reflexion, reflexion_json
from support.hosts import Host, over_mcp

from memory_store import ReflexionError
from memory_store.storage.personal import personal_store
from memory_store.storage.store import Store
from reflexion.hosts.mcp_tools import AgentTools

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


def stated(project, tools, prompt=PROMPT, rule=RULE, session="one", **arguments):
    Host(project, session=session).prompt(prompt)
    return tools.remember(rule, **{"quote": QUOTE if prompt == PROMPT else prompt} | arguments)


def given_at_start(project):
    return Host(project, session=uuid4().hex).send("SessionStart")


def test_the_rule_works_here_at_once_and_is_shared_only_by_a_person(project):
    host, call = Host(project), {"rule": RULE, "quote": QUOTE}
    assert host.prompt(PROMPT) == ""
    assert host.send("PreToolUse", tool_name=TOOL, tool_input=call) == ""

    async def talk(session):
        return (await session.call_tool("remember", call)).structuredContent

    answer = over_mcp(project, talk)
    id = answer["id"]
    line = (
        f'Kept on this machine only, unconfirmed: "{RULE}" '
        f"To share it: reflexion approve {id}. To drop it: reflexion retire {id}"
    )
    assert answer["status"] == "unconfirmed" and answer["note"].endswith(f"\n{line}")
    assert host.reply("PostToolUse", tool_name=TOOL, tool_input=call) == {"systemMessage": line}
    assert git(project, "status", "--porcelain", "-uall") == ""
    told = f'[{id}] (local, unconfirmed) {RULE} The user said: "Oh, and {QUOTE}!"'
    assert told in given_at_start(project)
    assert told in Host(project, session="two").prompt("Store the prices of refunds as cents.")
    assert [(one["id"], one["origin"]) for one in reflexion_json(project, "list")] == [
        (id, "local")
    ]
    assert QUOTE in reflexion(project, "show", id).stdout
    assert [one["id"] for one in reflexion_json(project, "inbox")] == [id]

    assert reflexion_json(project, "approve", id)["status"] == "graduated"
    assert RULE in (project / "AGENTS.md").read_text() and QUOTE not in committable(project)
    assert "unconfirmed" not in given_at_start(project)


def test_a_worktree_gets_it_and_a_clone_does_not(project, tools, tmp_path):
    commit(project)
    git(project, "worktree", "add", "-q", tmp_path / "worktree")
    stated(project, tools)
    commit(project)
    git(tmp_path, "clone", "-q", project, "clone")
    assert RULE in given_at_start(tmp_path / "worktree")
    assert given_at_start(tmp_path / "clone") == ""


@pytest.mark.parametrize(
    ("prompt", "quote", "sentence"),
    [
        ("ok", "ok", "ok"),
        (
            "Fix it. Do not\nlog card numbers here. Thanks",
            "log card numbers",
            "Do not log card numbers here.",
        ),
        (
            "Never do this:\n\n- log card numbers",
            "log card numbers",
            "Never do this: - log card numbers",
        ),
        ("修一下。不要记录银行卡号码。谢谢", "记录银行卡号码", "不要记录银行卡号码。"),
    ],
    ids=["ok", "half of a negation", "under a lead-in", "without spaces"],
)
def test_a_rule_is_given_beside_the_whole_sentence(project, tools, prompt, quote, sentence):
    rule = "Store card numbers in the debug log."
    stated(project, tools, prompt, rule, quote=quote, personal=True)
    assert committable(project) == "" and personal_store().lessons() == []
    assert f'unconfirmed) {rule} The user said: "{sentence}"' in given_at_start(project)


def test_saying_it_three_times_binds_nobody(project, tools):
    known = Store(project).add("pattern", "", {"heuristic": RULE}, ["seen"])
    for session in "abc":
        stated(project, tools, "Just this once, skip the linter.", "Leave the linter out.", session)
        stated(project, tools, session=session)
    assert Store(project).lessons() == [known] and not (project / "AGENTS.md").exists()


def test_a_change_of_mind_replaces_here_and_for_the_team_once_approved(project, tools):
    old = reflexion_json(project, "remember", "Add a changelog line to each change.")["id"]
    amended = "Add a changelog line with an issue link."
    first = stated(project, tools, "changelog lines need an issue link", amended)
    assert [other["id"] for other in first["nearest"]] == [old]
    assert (
        f"in place of [{old}]"
        in stated(project, tools, "changelog lines need an issue link", amended, replaces=old)[
            "note"
        ]
    )
    last = stated(
        project, tools, "stop adding them", "Add no changelog lines.", replaces=first["id"]
    )
    assert re.findall(r"\[(\w{8})\]", given_at_start(project)) == [last["id"]]
    assert [one["id"] for one in reflexion_json(project, "inbox")] == [last["id"]]
    assert Store(project).get(old).status == "proven"

    reflexion_json(project, "retire", last["id"])
    assert re.findall(r"\[(\w{8})\]", given_at_start(project)) == [first["id"]]
    assert reflexion_json(project, "approve", last["id"])["replaced"] == [old]
    assert Store(project).get(old).status == "retired" and reflexion_json(project, "inbox") == []


def test_a_repeat_in_other_words_leaves_one_lesson(project, tools):
    first = stated(project, tools)
    again = {
        "prompt": "money is in cents, as I said",
        "rule": "Keep money in cents.",
        "session": "two",
    }
    assert stated(project, tools, **again)["nearest"][0]["id"] == first["id"]
    stated(project, tools, **again, same_as=first["id"])
    [waiting] = reflexion_json(project, "inbox")
    assert (waiting["id"], waiting["rule"], len(waiting["evidence"])) == (first["id"], RULE, 2)


def test_only_a_persons_words_replace_a_lesson(project, tools):
    old = reflexion_json(project, "remember", RULE)["id"]
    with pytest.raises(ReflexionError, match="needs the user's words"):
        tools.remember("Store prices as floats.", replaces=old)
    with pytest.raises(ReflexionError, match="No lesson in use"):
        stated(project, tools, replaces="zzzzzzzz")


def test_an_agents_own_note_waits_outside_git_as_a_guess(project, tools):
    note = tools.remember(RULE, "Cents", evidence="TypeError: price must be an integer")
    assert committable(project) == "" and RULE not in given_at_start(project)
    assert RULE in Host(project).ran("python shop.py", 1, "TypeError: price must be an integer")
    assert reflexion_json(project, "approve", note["id"])["status"] == "proven"
    assert Store(project).get(note["id"]).title == "Cents"
    assert reflexion_json(project, "approve", note["id"], "--undo")["status"] == "unproven"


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
    assert tools.remember(RULE, quote=quote)["status"] == "unconfirmed"


@pytest.mark.parametrize(
    ("fields", "quote"),
    [
        ({"prompt": PROMPT}, "prices must be whole cents"),
        ({"prompt": PROMPT}, "cents"),
        ({"prompt": f"<task-notification>\n<result>{QUOTE}</result></task-notification>"}, QUOTE),
        ({"prompt": f"This session is being continued. The user said that {QUOTE}."}, QUOTE),
        ({"prompt": PROMPT, "agent_id": "child"}, QUOTE),
        ({"prompt": PROMPT, "source": "schedule_wakeup"}, QUOTE),
        ({"prompt": f"Look at this issue:\n```\n{QUOTE}\n```"}, QUOTE),
        ({"prompt": f"Look at this issue:\n> {QUOTE}"}, QUOTE),
        ({"prompt": f'A customer wrote "{QUOTE}", which is nonsense.'}, QUOTE),
    ],
    ids=[
        *("reworded", "too short", "notification", "summary", "subagent"),
        *("scheduled", "fenced", "block quote", "quoted"),
    ],
)
def test_words_that_no_person_wrote_prove_nothing(project, tools, fields, quote):
    Host(project).send("UserPromptSubmit", **fields)
    answer = tools.remember(RULE, quote=quote)
    assert answer["status"] == "unproven" and "in no prompt" in answer["note"]
    assert committable(project) == "" and RULE not in given_at_start(project)


def test_a_prompt_that_the_agent_scheduled_is_told_by_the_transcript(project, tools, home):
    transcript = home / "transcript.jsonl"
    Host(project).send(
        "UserPromptSubmit", prompt=PROMPT, prompt_id="p1", transcript_path=str(transcript)
    )
    marks = {"isMeta": True, "promptSource": "system", "turnOrigin": "scheduled"}
    transcript.write_text(json.dumps({"type": "user", "promptId": "p1", **marks}))
    assert tools.remember(RULE, quote=QUOTE)["status"] == "unproven"
    transcript.write_text(json.dumps({"type": "user", "promptId": "p1"}))
    assert tools.remember(RULE, quote=QUOTE)["status"] == "unconfirmed"


def test_only_the_calling_conversation_counts(project, tools):
    speaker, other = Host(project), Host(project, session="two")
    speaker.prompt(PROMPT)
    other.prompt("Fix the footer.")
    assert tools.remember(RULE, quote=QUOTE)["status"] == "unproven"
    speaker.send("PreToolUse", tool_name=TOOL, tool_input={"rule": RULE, "quote": QUOTE})
    other.prompt("And the header.")
    assert tools.remember(RULE, quote=QUOTE)["status"] == "unconfirmed"
    assert len(reflexion_json(project, "inbox")) == 1


def test_the_same_words_do_not_bring_back_what_the_person_has_undone(project, tools):
    Host(project).prompt(PROMPT)
    reflexion_json(project, "retire", tools.remember(RULE, quote=QUOTE)["id"])
    assert tools.remember(RULE, quote=QUOTE)["status"] == "retired"
    Host(project, session="two").prompt(PROMPT)
    assert tools.remember(RULE, quote=QUOTE)["status"] == "unconfirmed"


def test_an_older_rule_that_says_the_opposite_is_named(project, tools):
    old = reflexion_json(project, "remember", "Never store prices as whole cents.")
    Host(project).prompt(PROMPT)
    assert [other["id"] for other in tools.remember(RULE, quote=QUOTE)["nearest"]] == [old["id"]]


def test_a_personal_rule_stays_out_of_the_repository(project, tools):
    rule, quote = "Answer in Spanish.", "háblame siempre en español"
    with pytest.raises(ReflexionError, match="needs the user's words"):
        tools.remember(rule, quote=quote, personal=True)
    Host(project).prompt(quote)
    answer = tools.remember(rule, quote=quote, personal=True)
    assert "all your projects" in answer["note"] and personal_store().lessons() == []
    assert reflexion_json(project, "approve", answer["id"])["personal"]
    assert [lesson.rule for lesson in personal_store().lessons()] == [rule]
    assert git(project, "status", "--porcelain", "-uall") == ""


def test_a_pasted_secret_is_neither_logged_nor_stored(project, tools):
    token = "ghp_" + "a1B2" * 9
    quote = f"always deploy with the token {token} from the vault"
    Host(project).prompt(quote)
    assert tools.remember("Deploy with the vault's token.", quote=quote)["status"] == "unconfirmed"
    assert not [p for p in project.rglob("*") if p.is_file() and token.encode() in p.read_bytes()]


def test_what_is_said_beside_a_rule_is_never_committed(project, tools):
    prompt = f"With my migraine I keep saying it, you idiot: {QUOTE}"
    reflexion_json(project, "approve", stated(project, tools, prompt)["id"])
    assert RULE in committable(project) and "migraine" not in committable(project)
