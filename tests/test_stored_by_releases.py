"""What a release stored opens whole in every later one. The folders under data/ never change."""

import json
import shutil
import subprocess
import tomllib

import pytest
import yaml
from support import reflexion, reflexion_json, trust, write
from support.calc import TASK, source
from support.served import script_of
from support.stored import (
    QUESTION,
    REASON,
    STORED,
    forget,
    lesson_id,
    script_hard_won_fix,
    script_upkeep,
    script_wrong_edit,
    unpack,
    unpack_project,
)

from crew.writer.promote import promote
from memory_store import Memory
from memory_store.environment import user_env
from memory_store.storage import proofs
from memory_store.storage.store import Store

HOSTS = ["claude", "codex", "opencode"]
LOCAL = ".opencode/memory/.local"
LEARNED = "Add numbers with the plus sign."
GUARDED = "Parse text with json.loads, never with eval."


@pytest.fixture
def old(project):
    """A project after two conversations, an unsolved run, a green run and a retro."""
    return unpack_project(project)


def read_lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def run_folders(project):
    return sorted((project / LOCAL / "runs").iterdir())


def test_the_files_of_version_0_1_open_whole(project):
    shutil.copytree(STORED / "memory", project / ".opencode/memory")
    shutil.copy(STORED / "CONTRIBUTING.md", project)
    store = Store(project)
    lesson = store.get("d62kamk3")
    assert (lesson.status, lesson.count("missed")) == ("proven", 1)
    assert lesson.rule.startswith('Write code like `return f"{price * quantity:.2f} EUR"`')
    assert [store.get(id).kind for id in lesson.fixes] == ["anti-pattern"]
    assert len(store.lessons()) == sum(
        path.read_text(encoding="utf-8").count("\n## ") for path in STORED.glob("memory/*.md")
    )
    assert '+    return f"{price * quantity:.2f} EUR"' in proofs.load(project, lesson.id).diff
    assert promote(store).files == []


@pytest.mark.slow
def test_every_lesson_opens_with_its_status_and_proof(old):
    with Memory(old) as memory:
        found = sorted((x.kind, x.status, x.dead_end, x.rule) for x in memory.lessons())
        (hit,) = memory.recall("AttributeError: 'int' object has no attribute 'plus'", 1)
    greeting = "End every greeting with an exclamation mark."
    assert found == [
        ("anti-pattern", "unproven", False, greeting),
        ("anti-pattern", "unproven", False, "Format the total."),
        ("anti-pattern", "unproven", False, "Read the failing assertion before editing."),
        ("anti-pattern", "unproven", False, "Wrap the price in str."),
        ("anti-pattern", "unproven", True, "Call plus on the first number."),
        ("pattern", "graduated", False, GUARDED),
        ("pattern", "proven", False, LEARNED),
        ("pattern", "proven", False, greeting),
        ("pattern", "proven", False, "Keep report dates in UTC."),
    ]
    assert (hit.lesson.rule, hit.confident) == (LEARNED, True)
    for path in old.glob(".opencode/memory/proofs/*.json"):
        stored = json.loads(path.read_text(encoding="utf-8"))
        proof = reflexion_json(old, "show", path.stem)["proof"]
        assert proof["diff"].split("\n") == stored["diff"]
        assert proof["errors"] == stored["errors"]


@pytest.mark.slow
def test_the_page_shows_the_old_runs_whole(old):
    with script_of(old, "api") as client:
        green, unsolved = client.get("/runs").json()
        assert (green["status"], unsolved["status"]) == ("green", "unsolved")
        assert (green["builds"], unsolved["builds"]) == ([False, False, False, True], [False])
        assert green["learned"] == [lesson_id(old, LEARNED)]
        for run, folder in zip([unsolved, green], run_folders(old), strict=True):
            stored = read_lines(folder / "events.jsonl")
            shown = client.get(f"/runs/{run['id']}/events/0").json()["events"]
            for was, now in zip(stored, shown, strict=True):
                assert was.items() <= now.items()
            assert (run["task"], run["tokens"]) == (TASK, stored[-1]["tokens"])
            for number in range(len(run["builds"]) + 1):
                log = client.get(f"/runs/{run['id']}/builds/{number}").json()["log"]
                assert log == (folder / f"build-{number}.log").read_text(encoding="utf-8")
        status = client.get("/trends").json()
        assert (status["tasks"]["solved"], status["tasks"]["unsolved"]) == (1, 1)
        assert status["caught"]["guard"] == 2  # one in a run, and one in the conversation


@pytest.mark.slow
def test_undo_reverses_the_old_run_and_keeps_its_lesson(old):
    assert reflexion_json(old, "undo")["undone"]
    assert (old / "calc.py").read_text() == source("a - b")
    assert reflexion_json(old, "show", lesson_id(old, LEARNED))["status"] == "proven"


@pytest.mark.slow
def test_reject_reflects_on_the_old_run(old, model):
    script_upkeep(model)
    rejected = reflexion_json(old, "reject", REASON, "--undo", *model.flags)
    assert run_folders(old)[-1].name.endswith(rejected["run"])
    assert rejected["lesson"]["rule"] == "Use the operator module."
    assert TASK in model.requests[0].text and "a.__add__(b)" in model.requests[0].text
    assert (old / "calc.py").read_text() == source("a - b")


@pytest.mark.slow
def test_doctor_finds_shared_words_and_a_stale_path_and_repeats_the_old_conversation(old):
    (conversation,) = old.glob(f"{LOCAL}/conversations/claude-*")
    conversation.touch()  # a checkout does not keep which one was active last
    report = reflexion_json(old, "doctor", status=1)
    [stale] = report["sections"]["advice"]
    assert "`src/report.py`, which is gone" in stale["message"]
    assert report["problems"] == 1 + sum(one["problem"] for one in report["sections"]["sharing"])
    shown = "\n".join(remark["message"] for remark in report["sections"]["hooks"])
    told = [record["text"] for record in read_lines(conversation) if record["kind"] == "gave"]
    assert told and all(line in shown for text in told for line in text.splitlines())


@pytest.mark.slow
def test_the_old_retro_is_carried_out_into_the_docs_that_the_settings_name(old):
    added, cut = reflexion_json(old, "retro", "--apply")["proposals"]
    assert reflexion_json(old, "show", added["applied"])["rule"] == added["rule"]
    assert reflexion_json(old, "show", cut["applied"])["status"] == "retired"
    reflexion_json(old, "remember", "Share one HTTP client.", "--costly")
    reflexion_json(old, "promote")
    for name in ("docs/lessons.md", "RULES.md"):
        text = (old / name).read_text(encoding="utf-8")
        assert (text.count(GUARDED), text.count("Share one HTTP client.")) == (1, 1)


@pytest.mark.slow
def test_every_override_reaches_the_model_that_the_old_config_names(old, model, home):
    unpack("overrides", old)
    trust(old)
    config = (STORED / "config.yaml").read_text(encoding="utf-8")
    write(home, {"config.yaml": config.replace("http://127.0.0.1:8000/v1", model.url)})
    env = {"REFLEXION_CONFIG": str(home / "config.yaml")}

    forget(old, LEARNED)  # or its guard would stop the mistake
    # Near enough to the run's lesson that a model is asked whether they are the same.
    reflexion_json(old, "remember", "Sum two numbers with the plus operator, not with a method.")
    script_wrong_edit(old, model)
    reflexion_json(old, "run", TASK, "--max-attempts", 1, env=env, status=1)
    script_hard_won_fix(old, model)
    reflexion_json(old, "run", TASK, "--edit", "whole", env=env)
    script_upkeep(model)
    for args in (["reject", REASON], ["retro", "--all"], ["research", QUESTION]):
        reflexion_json(old, *args, env=env)

    agents = yaml.safe_load((old / ".opencode/agents.yaml").read_text(encoding="utf-8"))
    tasks = yaml.safe_load((old / ".opencode/tasks.yaml").read_text(encoding="utf-8"))
    marks = [f"<{name}.{field}>" for name, agent in agents.items() for field in agent]
    marks += [f"<{name}.description>" for name in tasks]
    parts_of_others = {"brief", "research_draft", "research_revise"}
    marks += [f"<{name}.expected_output>" for name in tasks.keys() - parts_of_others]
    sent = "\n".join(request.text for request in model.requests)
    assert [mark for mark in marks if mark not in sent] == []
    assert f"task: {TASK}" in sent and f"reason: {REASON}" in sent
    models = {request.body["model"] for request in model.requests}
    assert models == {"planner", "coder", "scribe", "reader"}
    assert {r.headers["Authorization"] for r in model.requests} == {"Bearer made-up-key"}


def set_up(project):
    """Return each file outside git and the memory. Settings are parsed, since order is free."""
    parsers = {".json": json.loads, ".toml": tomllib.loads}
    found = {}
    for path in project.rglob("*"):
        name = path.relative_to(project).as_posix()
        if path.is_file() and not name.startswith((".git/", ".opencode/memory/")):
            found[name] = parsers.get(path.suffix, str)(path.read_text(encoding="utf-8"))
    return found


@pytest.mark.slow
@pytest.mark.parametrize(
    ("host", "file", "tool", "edit"),
    [
        ("claude", ".claude/settings.json", "Write", {"file_path": "a.py", "content": "eval(x)"}),
        (
            "codex",
            ".codex/hooks.json",
            "apply_patch",
            {"command": "*** Begin Patch\n*** Add File: a.py\n+eval(x)\n*** End Patch"},
        ),
    ],
)
def test_the_installed_hook_commands_still_answer(old, host, file, tool, edit):
    unpack(f"installed/{host}", old)
    hooks = set_up(old)[file]["hooks"]

    def send(event, **fields):
        command = hooks[event][0]["hooks"][0]["command"]
        payload = {"session_id": "new", "cwd": str(old), "hook_event_name": event, **fields}
        reply = subprocess.check_output(
            command, shell=True, cwd=old, env=user_env(), input=json.dumps(payload), text=True
        )
        return json.loads(reply)["hookSpecificOutput"]

    assert LEARNED in send("SessionStart", source="startup")["additionalContext"]
    refusal = send("PreToolUse", tool_name=tool, tool_input=edit)
    assert refusal["permissionDecision"] == "deny"
    assert GUARDED in refusal["permissionDecisionReason"]


PLAY_OPENCODE = """
const hooks = await (await import("./plugin.mjs")).default.server({ directory: process.cwd() })
const parts = [{ type: "text", text: "Hello" }]
await hooks["chat.message"]({ sessionID: "new" }, { message: { id: "one" }, parts })
const edit = { args: { filePath: "a.py", content: "eval(x)" } }
const refusal = await hooks["tool.execute.before"]({ sessionID: "new", tool: "write" }, edit)
  .catch((error) => error.message)
console.log(JSON.stringify([parts.at(-1).text, refusal]))
"""


@pytest.mark.slow
def test_the_installed_opencode_plugin_still_gets_answers(old):
    unpack("installed/opencode", old)
    shutil.copy(old / ".opencode/plugins/reflexion.js", old / "plugin.mjs")
    command = ["node", "--input-type=module", "--eval", PLAY_OPENCODE]
    told, refusal = json.loads(subprocess.check_output(command, cwd=old, env=user_env()))
    assert LEARNED in told and GUARDED in refusal


@pytest.mark.slow
@pytest.mark.parametrize("host", HOSTS)
def test_installing_over_the_old_files_gives_what_a_first_install_does(project, tmp_path, host):
    fresh = tmp_path / "fresh"
    (fresh / ".opencode/memory").mkdir(parents=True)
    reflexion_json(fresh, "install", host)
    unpack(f"installed/{host}", project)
    reflexion_json(project, "install", host)
    assert set_up(project) == set_up(fresh) != {}


@pytest.mark.slow
@pytest.mark.parametrize("host", HOSTS)
def test_uninstalling_removes_the_old_files(project, host):
    unpack(f"installed/{host}", project)
    assert "removed" in reflexion(project, "install", host, "--uninstall").stdout
    assert set_up(project) == {}
