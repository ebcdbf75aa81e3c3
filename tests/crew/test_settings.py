"""Settings, prompt overrides and the choice of model."""

import pytest
from support import configure, write
from support.calc import attempts, crew

from crew.models.choose import Models
from crew.models.prompts import Prompts
from crew.settings import load_settings
from memory_store import ReflexionError
from reflexion.cli import main


def test_settings_read_the_same_however_they_were_saved(project):
    typed = "\ufeff# Ours\r\n\r\nCheck:\u00a0true\r\nMax-Attempts: '3'\r\ntimeout:\r\n"
    configure(project, {".opencode/reflexion.yaml": typed})
    settings = load_settings(project, {"timeout": None, "halt_after": 1})
    assert (settings.check, settings.max_attempts, settings.timeout, settings.halt_after) == (
        "true",
        3,
        600,
        1,
    )


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("reflexion", "model: openai/x", "a project cannot choose model"),
        ("reflexion", "executor: evil", "a project cannot choose executor"),
        ("reflexion", "max_atempts: 3", "max_atempts: unknown name"),
        ("reflexion", "max_attempts: 0", "greater than 0"),
        ("reflexion", "check: [", "not valid YAML"),
        ("agents", "writer:\n  llm: openai/x", "llm: unknown name"),
        ("agents", "poet:\n  role: x", "unknown entry"),
        ("agents", "writer: text", "indented"),
        ("tasks", "plan:\n  description: '{{ nope }}'", "unknown variable 'nope'"),
        ("tasks", "plan:\n  description: '{% if %}'", "not a valid template"),
        ("tasks", "plan:\n  agent: poet", "no known agent"),
        ("tasks", "plan:\n  description: '{{ task.__class__.__mro__ }}'", "unsafe"),
    ],
)
def test_a_bad_file_names_its_cause(project, file, text, message):
    write(project, {f".opencode/{file}.yaml": text})
    main(["-C", str(project), "trust", "--yes"])  # which refuses what it cannot read
    with pytest.raises(ReflexionError, match=message):
        load_settings(project)
        Prompts(project).render("plan", task="x")


@pytest.mark.slow
def test_a_project_overrides_agents_and_tasks(calc, model):
    agents = "PM-Agent:\n  backstory: You plan like a {pirate}."
    configure(
        calc,
        {
            ".opencode/agents.yaml": agents,
            ".opencode/tasks.yaml": "plan:\n  description: Chart {{ task }}",
        },
    )
    model.turns = attempts("a + b")
    crew(calc, model)
    assert (
        "like a {pirate}." in model.requests[0].text and "Chart Fix add" in model.requests[0].text
    )


@pytest.mark.slow
def test_each_role_can_have_its_own_model(calc, model, home):
    config = f"model: general\npm_model: planner\nbase_url: {model.url}\napi_key: own-key\n"
    write(home, {".config/reflexion/config.yaml": config})
    model.turns = attempts("a + b")
    crew(calc, model, model=None, base_url=None)
    assert [request.body["model"] for request in model.requests] == ["planner", "general"]
    assert model.requests[0].headers["Authorization"] == "Bearer own-key"


@pytest.mark.parametrize("name", ["ollama/qwen3:8b", "openrouter/vendor/model"])
@pytest.mark.slow
def test_ollama_and_openrouter_get_their_own_model_names(calc, model, name):
    model.turns = attempts("a + b")
    assert crew(calc, model, model=name).status == "green"
    assert model.requests[0].body["model"] == name.partition("/")[2]


def test_a_key_that_happens_to_be_set_is_no_choice(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up")
    assert Models(print).chosen("execution") == ""


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"model": "anthropic/x"}, "ANTHROPIC_API_KEY"),
        ({"model": "mystery"}, "Unknown model"),
        ({"model": "missing.gguf"}, "missing.gguf"),
        ({"base_url": "http://127.0.0.1:1"}, "needs --model"),
        ({"model": "x", "base_url": "localhost"}, "must start with http"),
    ],
)
def test_a_bad_choice_of_model_names_the_next_step(flags, message):
    with pytest.raises(ReflexionError, match=message):
        Models(print, **flags).of("execution")
