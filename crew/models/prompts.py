"""agents.yaml and tasks.yaml, with a project's overrides, validated and rendered."""

import re
from pathlib import Path

from jinja2 import StrictUndefined, TemplateError, meta
from jinja2.sandbox import ImmutableSandboxedEnvironment
from pydantic import BaseModel, ConfigDict

from crew.settings import PROMPT_FILES, Shape, prompts_request, validated
from memory_store.config import read_mapping, setting_name
from memory_store.errors import ReflexionError
from memory_store.migrations import RETIRED_VARIABLES
from memory_store.migrations.prompts import GONE
from memory_store.redact import redact

MIN_FENCE_LENGTH = 3
_BACKTICKS = re.compile("`+")


class AgentConfig(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True, str_min_length=1)
    role: str
    goal: str
    backstory: str


class TaskConfig(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True, str_min_length=1)
    agent: str
    description: str
    expected_output: str


def quote(text: str, language: str = "") -> str:
    """Return `text` in a Markdown fence that nothing inside it can close."""
    longest_run = max((len(run) for run in _BACKTICKS.findall(text)), default=0)
    fence = "`" * max(MIN_FENCE_LENGTH, longest_run + 1)
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


# Sandboxed, because a cloned project's overrides are someone else's text.
_jinja = ImmutableSandboxedEnvironment(
    undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
)
_jinja.filters["quote"] = quote
_jinja.globals.update(RETIRED_VARIABLES)


class Prompts:
    """The roles and tasks, with those of the project's overrides that the user has agreed to."""

    def __init__(self, project: Path) -> None:
        agents_file, tasks_file = PROMPT_FILES
        self.agents = _load(project, agents_file, AgentConfig)
        self.tasks = _load(project, tasks_file, TaskConfig)
        for name, task in self.tasks.items():
            if setting_name(task.agent) not in self.agents:
                raise ReflexionError(f"tasks.yaml: {name} names no known agent: {task.agent!r}.")

    def agent(self, name: str) -> AgentConfig:
        return self.agents[setting_name(name)]

    def render(self, name: str, /, **values: object) -> str:
        """Return the task's description, filled in with `values` and redacted."""
        try:
            text = _jinja.from_string(self.tasks[name].description).render(values)
        except (TemplateError, TypeError, ValueError, ArithmeticError) as error:
            raise ReflexionError(f"tasks.yaml: {name} cannot be rendered: {error}.") from None
        return redact(text.strip())


def _load(project: Path, file: str, shape: type[Shape]) -> dict[str, Shape]:
    """Return the entries of a shipped file, under the project's overrides if those count."""
    request = prompts_request(project, file)
    path = request.path
    shipped = read_mapping(_shipped_path(path.name))
    entries = dict(shipped)
    for key, text in request.values.items():
        name, _, field = key.partition(".")
        if name in GONE:
            continue
        if name not in entries:
            raise ReflexionError(f"{path}: unknown entry {name!r}. Known: {', '.join(entries)}.")
        if field == "description" and field in shipped[name]:
            _check_template(str(text), shipped[name][field], f"{path}: {name}")
        entries[name] = entries[name] | {field: text}
    overridden = {name: validated(shape, one, f"{path}: {name}") for name, one in entries.items()}
    if request.counts():
        return overridden
    return {name: shape.model_validate(entry) for name, entry in shipped.items()}


def _shipped_path(file: str) -> Path:
    package = Path(__file__).parent.parent
    in_wheel = package / file
    in_checkout = package.parent / file
    return in_wheel if in_wheel.exists() else in_checkout


def _check_template(override: str, shipped: str, where: str) -> None:
    """Refuse an override that is no template, or that uses a variable the shipped one does not."""
    try:
        used = _variables(override)
    except TemplateError as error:
        raise ReflexionError(f"{where} is not a valid template: {error}.") from None
    known = _variables(shipped)
    unknown = used - known
    if unknown:
        raise ReflexionError(
            f"{where} uses the unknown variable {min(unknown)!r}. "
            f"Known: {', '.join(sorted(known))}."
        )


def _variables(template: str) -> set[str]:
    return meta.find_undeclared_variables(_jinja.parse(template))
