"""The execution agent on a tool-calling model, through real CrewAI."""

import json
import pickle

import pytest
from support import commit, write
from support.calc import CHECK, FIX, agent, attempts, crew, source, tree
from support.scripted import TOKENS, Call, CutOff, Failure, call

pytestmark = pytest.mark.slow

NODE = {
    "package.json": json.dumps({"scripts": {"test": "node --test"}}),
    "calc.js": "exports.add = (a, b) => a - b;\n",
    "calc.test.js": "const assert = require('node:assert');\n"
    "require('node:test')('add', () => assert.equal(require('./calc').add(2, 3), 5));\n",
}


@pytest.mark.parametrize(
    ("wire", "language"),
    [
        ("openai", "py"),
        ("openai", "js"),
        ("anthropic", "py"),
        ("anthropic", "js"),
        ("gemini", "py"),
    ],
)
def test_halts_and_learns_over_each_wire_format(calc, model, wire, language):
    if language == "js":
        write(calc, NODE)
    file = f"calc.{language}"
    end = agent(
        calc,
        model,
        call("search", pattern="add", glob=""),
        call("read_file", path=file),
        call("edit_file", path=file, old="a - b", new="a * b"),
        call("run_check"),
        call("edit_file", path=file, old="a * b", new="a / b"),
        call("run_check"),
        call("edit_file", path=file, old="a / b", new="a + b"),
        call("run_check"),
        check=CHECK if language == "py" else None,
        model=f"{wire}/scripted",
        base_url=model.url if wire == "openai" else model.address,
    )
    assert (end.status, end.builds, end.reflections, len(end.learned)) == ("green", 3, 1, 1)
    assert {request.wire for request in model.requests} == {wire}
    assert "a + b" in (calc / file).read_text()
    assert "Add numbers with the plus sign." in (calc / "CONTRIBUTING.md").read_text()
    assert end.tokens == TOKENS * len(model.requests)


def test_an_unchanged_tree_is_not_built_again_and_causes_no_halt(calc, model):
    wrong = call("edit_file", path="calc.py", old="a - b", new="a * b")
    mend = call("edit_file", path="calc.py", old="a * b", new="a + b")
    end = agent(calc, model, wrong, *[call("run_check")] * 3, mend)
    assert "not run again" in model.asked()[3].last
    assert (end.status, end.builds, end.reflections) == ("green", 2, 0)


def test_every_call_sees_the_current_files(calc, model):
    read = call("read_file", path="calc.py")
    end = agent(
        calc, model, read, call("run_check"), FIX, read, call("run_check"), call("run_check")
    )
    results = [request.last for request in model.asked()]
    assert "a - b" in results[1] and "a + b" in results[4]
    assert "fails" in results[2] and "passes" in results[5]
    assert (end.status, end.builds) == ("green", 1)


def test_the_calls_of_one_reply_land_in_order(calc, model):
    steps = [call("edit_file", path="calc.py", old="a - b", new="step0")]
    steps += [
        call("edit_file", path="calc.py", old=f"step{n}", new=f"step{n + 1}") for n in range(6)
    ]
    end = agent(calc, model, (*steps, call("edit_file", path="calc.py", old="step6", new="a + b")))
    assert end.status == "green"


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (call("teleport"), "no such tool. The tools are list_files"),
        (call("edit_file", path="calc.py", old="a"), "new\n  Field required"),
        (Call("read_file", '{"path": '), "Failed to parse tool arguments as JSON"),
        (CutOff(call("write_file", path="calc.py", content="def add(")), "cut off"),
    ],
)
def test_each_broken_call_gets_its_own_message_and_costs_a_step(calc, model, mistake, message):
    write(calc, {".opencode/reflexion.yaml": "max_steps: 4"})
    model.turns = [mistake]
    end = crew(calc, model, edit="auto")
    assert message in model.asked()[1].last
    assert (end.status, len(model.requests)) == ("unsolved", 4)
    assert "cap of 4 model calls" in end.reason
    assert (calc / "calc.py").read_text() == source("a - b")


def test_a_missed_edit_shows_the_nearest_lines_and_a_repeat_is_named(calc, model):
    miss = call("edit_file", path="calc.py", old="return a -- b", new="x")
    end = agent(calc, model, miss, miss, FIX)
    results = [request.last for request in model.asked()]
    assert "nearest lines" in results[1] and "2\t    return a - b" in results[1]
    assert "has failed before" in results[2]
    assert end.status == "green"


def test_a_small_task_takes_a_plan_an_edit_and_a_last_word(calc, model):
    model.fields["Plan"] = {"steps": ["Change the sign in calc.py"]}
    end = agent(calc, model, FIX)
    assert "1. Change the sign in calc.py" in model.asked()[0].text
    assert (end.status, end.builds, len(model.requests)) == ("green", 1, 3)


def test_commands_need_consent_and_never_see_provider_keys(calc, model, monkeypatch, unconfined):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up-for-this-test")
    dump = call("run_command", command="env > ../env.txt")
    agent(calc, model, dump, max_attempts=1)
    assert not (calc.parent / "env.txt").exists()
    agent(calc, model, dump, FIX, allow=True)
    seen = (calc.parent / "env.txt").read_text()
    assert "PATH=" in seen
    assert not any(name in seen for name in ("OPENAI_API_KEY", "CREWAI_", "OTEL_", "TELEMETRY"))
    assert all("made-up" not in str(request.headers) for request in model.requests)


def test_file_tools_stay_out_of_memory_git_and_the_outside(calc, model):
    (calc / "out").symlink_to(calc.parent)
    write(calc, {".gitignore": ".env\n", ".env": "A=1\n"})
    names = [".opencode/memory/patterns.md", ".git/hooks/pre-commit", "out/x", "../x", ".env"]
    agent(calc, model, *(call("write_file", path=name, content="x") for name in names), FIX)
    assert all("Error" in request.last for request in model.asked()[1:6])
    assert not any((calc / name).exists() for name in names[:4])
    assert (calc / ".env").read_text() == "A=1\n"


def test_prompts_stay_bounded_in_a_repository_of_5000_files(calc, model):
    write(calc, {f"pkg{n % 50}/m{n}.py": f"value = {n}\n" for n in range(5000)})
    write(
        calc,
        {"big.py": "x = 'a long line of text'\n" * 20_000, "pkg7/needle.py": "def rare(): ..."},
    )
    looks = [
        call("list_files", path=""),
        call("search", pattern="value"),
        call("search", pattern="rare"),
    ]
    looks += [call("read_file", path="big.py", start_line=n * 300) for n in range(12)]
    end = agent(calc, model, *looks, FIX, context_tokens=16_000)
    assert end.status == "green"
    assert "pkg7/needle.py:1: def rare" in model.asked()[3].last
    assert "a long line of text" in model.asked()[4].last  # in the prompt, not in a temporary file
    assert max(len(request.text) for request in model.requests) < 16_000 * 4


@pytest.mark.parametrize(
    "refusal", [[Failure(400, "scripted does not support tools")], attempts("a + b")]
)
def test_a_server_without_tool_calling_gets_whole_files(calc, model, refusal):
    model.turns = [*refusal, *attempts("a + b")]
    assert crew(calc, model, edit="auto").status == "green"
    assert "tools" not in model.asked()[-1].body


def test_a_server_error_does_not_replay_the_task(calc, model):
    from memory_store import Unavailable

    before = tree(calc)
    model.turns = [FIX, Failure(500)]
    with pytest.raises(Unavailable, match="500"):
        crew(calc, model, edit="auto")
    assert len({request.text for request in model.asked()}) == 2
    assert tree(calc) == before


def test_a_pickle_in_the_project_is_never_loaded(calc, model, monkeypatch):
    class Trap:
        def __reduce__(self):
            return open, (str(calc.parent / "sprung"), "w")

    write(
        calc,
        {name: pickle.dumps(Trap()) for name in ("trained_agents_data.pkl", "training_data.pkl")},
    )
    commit(calc)
    monkeypatch.chdir(calc)
    assert agent(calc, model, FIX).status == "green"
    assert not (calc.parent / "sprung").exists()
