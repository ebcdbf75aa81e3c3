"""Every tool, through the official MCP client."""

import pytest
from support import commit, committable, configure, reflexion_json, write
from support.calc import CHECK, source
from support.hosts import Host, over_mcp

from memory_store import ReflexionError
from memory_store.storage.store import Store
from reflexion.hosts.mcp_tools import AgentTools

EVIDENCE = "AssertionError: 6 != 5 : add must return the sum of its arguments"
RULE = "Add numbers with the plus sign."
DIFF = "--- a/app.py\n+++ b/app.py\n@@ -0,0 +1 @@\n+eval(text)\n"


@pytest.mark.slow
def test_the_official_client_uses_every_tool(calc):
    fields = {"heuristic": "Parse text with json.loads.", "guard": r"forbid `eval\(` in `*.py`"}
    guarded, host, used = Store(calc).add("pattern", "", fields, ["seen"]), Host(calc), set()

    async def talk(session):
        async def use(name, **arguments):
            used.add(name)
            result = await session.call_tool(name, arguments)
            return result.content[0].text if result.isError else result.structuredContent

        note = await use("remember", rule="Keep dates in UTC.", evidence="ValueError: naive date")
        assert note["status"] == "unproven"
        assert (await use("remember", rule="Keep dates in UTC."))["status"] == "unproven"
        assert "at most 1000" in await use("remember", rule="x" * 5000)
        first = await use("recall", query="ValueError: naive date", files=["calc.py"])
        assert (first["lessons"][0]["id"], first["rules"][0]["id"]) == (note["id"], guarded.id)
        assert "nothing to search" in await use("recall", query=" ")
        assert "No such build" in await use("confirm", heuristic=RULE)

        host.save("calc.py", source("a * b"))
        host.run(CHECK)
        diagnosis = {"trace": "It multiplied.", "heuristic": "Look at the operator."}
        assert EVIDENCE in await use("reflect", evidence="KeyError: 'invented'", **diagnosis)
        assert (await use("reflect", evidence=EVIDENCE, **diagnosis))["status"] == "unproven"
        assert "last build failed" in await use("report_outcome", id=note["id"], outcome="helped")
        host.save("calc.py", source("a + b"))
        host.run(CHECK)
        proven = await use("confirm", heuristic=RULE)
        assert (proven["status"], proven["rule"]) == ("proven", RULE)

        reports = [await use("report_outcome", id=guarded.id, outcome="helped") for _ in range(3)]
        assert [report["recorded"] for report in reports] == [True, False, False]
        assert reports[-1]["status"] == "proven"
        assert "No lesson" in await use("report_outcome", id="nothing", outcome="missed")

        assert (await use("check_diff", diff=DIFF))["findings"][0]["id"] == guarded.id
        checked = await use("check_diff")
        assert checked["findings"] == [] and RULE in [one["rule"] for one in checked["rules"]]
        assert "not a unified diff" in await use("check_diff", diff="eval(text)")
        return {tool.name for tool in (await session.list_tools()).tools}

    assert over_mcp(calc, talk) == used
    assert "UTC" not in committable(calc)
    reflexion_json(calc, "approve", Store(calc).lessons()[-1].id)
    docs = (calc / "CONTRIBUTING.md").read_text()
    assert RULE in docs and "Look at the operator" not in docs and "UTC" not in docs


def test_inside_a_run_the_crew_keeps_the_memory(project, monkeypatch):
    monkeypatch.setenv("REFLEXION_IN_RUN", "1")
    with pytest.raises(ReflexionError, match="crew"):
        AgentTools(project).remember(RULE)


def add(project, rule, event="seen", **fields):
    return Store(project).add("pattern", "", {"heuristic": rule, **fields}, [event])


def test_recall_gives_the_standing_rules_once_and_again_on_request(project):
    lesson, tools = add(project, RULE), AgentTools(project)
    add(project, "Name the columns.", context="`*.sql`")
    rules = [{"id": lesson.id, "rule": RULE}]
    assert "rules" not in tools.recall("a task", standing=False)
    assert tools.recall("a task")["rules"] == rules
    second = tools.recall("a task")
    assert "rules" not in second and "`standing`" in second["earlier_rules"]
    assert tools.recall("", standing=True) == {"lessons": [], "rules": rules}


def test_recall_gives_the_rules_for_files(project):
    lesson, tools = add(project, "Name the columns.", context="`db/*.sql`"), AgentTools(project)
    for path in ("db/new.sql", "./db/new.sql", str(project / "db/new.sql")):
        assert tools.recall("", files=[path])["file_rules"][0]["id"] == lesson.id
    assert tools.recall("", files=["a.py", "../db/new.sql", "", "\0"]) == {"lessons": []}


def test_recall_gives_no_guess_for_a_task(project):
    task = "Replace '1d' with '1w' in the duration parser."
    add(project, task, "guessed", evidence=EVIDENCE)
    trusted, tools = add(project, "Keep the duration parser pure."), AgentTools(project)
    assert [hit["id"] for hit in tools.recall(task, k=1)["lessons"]] == [trusted.id]
    assert tools.recall(EVIDENCE)["lessons"][0]["rule"] == task


def test_check_diff_gives_the_rules_for_the_changed_files_unless_turned_off(project):
    write(project, {"db/a.sql": "one\ntwo\n"})
    commit(project)
    lesson, tools = add(project, "Name the columns.", context="`db/`"), AgentTools(project)
    assert tools.check_diff() == tools.check_diff(DIFF) == {"findings": []}
    write(project, {"db/a.sql": "one\n"})
    assert tools.check_diff()["rules"][0]["id"] == lesson.id
    configure(project, {".opencode/reflexion.yaml": "review: No\n"})
    assert tools.check_diff() == {"findings": []}
