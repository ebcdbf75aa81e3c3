"""A project's own settings: the check, budgets and doc targets. Never a model or an executor."""

from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    PositiveInt,
    ValidationError,
    field_validator,
    model_validator,
)

from crew.consent import Request
from memory_store.config import UserConfig, read_mapping, setting_name
from memory_store.errors import ReflexionError

SETTINGS_FILE = ".opencode/reflexion.yaml"
PROMPT_FILES = (".opencode/agents.yaml", ".opencode/tasks.yaml")
MAX_CHECKS = 50
Shape = TypeVar("Shape", bound=BaseModel)

# Any setting that is not named here needs the user's consent to differ from its default.
_HARMLESS = {"halt_after", "max_cost", "docs", "docs_budget", "rules_file", "rules_budget"}
_CAPS = {"timeout", "max_attempts", "max_steps", "max_tokens", "max_minutes"}


class Check(BaseModel):
    """A command that must pass before work is handed back."""

    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)

    run: str = Field(min_length=1)
    when: list[str] = []  # the globs of the files that call for it. Without any, all do

    @model_validator(mode="before")
    @classmethod
    def _as_people_type_it(cls, written: object) -> object:
        if not isinstance(written, dict):
            return {"run": written}
        values = {setting_name(name): value for name, value in written.items() if value != ""}
        if isinstance(values.get("when"), str):
            values["when"] = [values["when"]]
        return values


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)

    check: str = ""
    checks: list[Check] = Field([], max_length=MAX_CHECKS)
    timeout: float = Field(600, gt=0, allow_inf_nan=False)
    max_attempts: PositiveInt = 5
    halt_after: PositiveInt = 2
    allow_test_changes: bool = False
    allow_known_failures: bool = False
    max_steps: PositiveInt = 120
    max_tokens: PositiveInt = 2_000_000
    max_cost: float | None = Field(None, gt=0, allow_inf_nan=False)  # in dollars
    max_minutes: float = Field(60, gt=0, allow_inf_nan=False)
    docs: list[str] = ["CONTRIBUTING.md"]
    docs_budget: PositiveInt = 30
    rules_file: str = ""
    rules_budget: PositiveInt = 15
    review: bool = True

    @field_validator("docs", mode="before")
    @classmethod
    def _one_or_many(cls, value: object) -> object:
        return value.replace(",", " ").split() if isinstance(value, str) else value


def load_settings(project: Path, flags: Mapping[str, object] | None = None) -> Settings:
    """What counts of the project's file, with any `flags` that were given on top."""
    values = _written(project)
    if not _request(project, values).counts():
        values = {name: _without_consent(name, value) for name, value in values.items()}
    given = {name: value for name, value in (flags or {}).items() if value is not None}
    return validated(Settings, values | given, "Command line")


def settings_request(project: Path) -> Request:
    """Return the settings in the project's file that widen anything."""
    return _request(project, _written(project))


def written_checks(project: Path) -> list[Check]:
    """Return the checks in the project's file, agreed or not."""
    return [Check(**check) for check in _written(project)["checks"]]


def prompts_request(project: Path, file: str) -> Request:
    """Return the overrides in one of the `PROMPT_FILES`, field by field."""
    values = {}
    for name, entry in read_mapping(project / file).items():
        if not isinstance(entry, dict):
            raise ReflexionError(
                f"{project / file}: {name} must hold indented `field: text` lines."
            )
        for field, text in entry.items():
            key = f"{name}.{setting_name(field)}"
            values[key] = text.strip() if isinstance(text, str) else text
    return Request(project, file, values)


def left_out(project: Path) -> set[str]:
    """Return the names of the project's settings that await the user's consent."""
    request = settings_request(project)
    return set() if request.is_agreed() else set(request.values)


def _request(project: Path, values: Mapping[str, Any]) -> Request:
    wider = {name: one for name, one in values.items() if one != _without_consent(name, one)}
    return Request(project, SETTINGS_FILE, wider)


def _without_consent(name: str, value: Any) -> object:
    """Return as much of a setting as widens nothing."""
    default = Settings.model_construct().model_dump()[name]
    if name in _HARMLESS:
        return value
    return min(value, default) if name in _CAPS else default


def _written(project: Path) -> dict[str, Any]:
    """Return every setting as the project's file has it, agreed or not."""
    path = project / SETTINGS_FILE
    written = {name: value for name, value in read_mapping(path).items() if value != ""}
    for name in written.keys() & {setting.name for setting in fields(UserConfig)}:
        raise ReflexionError(
            f"{path}: a project cannot choose {name}. Remove it there, and use a flag, "
            f"REFLEXION_{name.upper()} or your own config file."
        )
    return validated(Settings, written, str(path)).model_dump()


def validated(shape: type[Shape], values: Any, source: str) -> Shape:
    try:
        return shape.model_validate(values)
    except ValidationError as error:
        raise ReflexionError(f"{source}: {problems(error, shape)}") from None


def problems(error: ValidationError, shape: type[BaseModel]) -> str:
    unknown = f"unknown name (known: {', '.join(shape.model_fields)})"
    return "; ".join(
        f"{'.'.join(map(str, problem['loc'])) or 'value'}: "
        + (unknown if problem["type"] == "extra_forbidden" else problem["msg"])
        for problem in error.errors()
    )
