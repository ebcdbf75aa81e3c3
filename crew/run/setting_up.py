"""Turns a run's options into its settings, its check, its models and its executor."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

from crew.execution.commands import AgentShell
from crew.execution.executor import Executor
from crew.execution.file_tools import FileTools
from crew.execution.outside import OutsideExecutor
from crew.execution.whole_files import WholeFileExecutor
from crew.models.choose import Models
from crew.run.options import RunOptions
from crew.run.state import Run
from crew.settings import Settings, load_settings
from crew.workspace.checks import ProjectCheck, choose_check, detect_check
from memory_store.errors import ReflexionError
from memory_store.project import inside

MAX_RESULT_CHARS = 40_000  # of one tool call
RESULT_SHARE = 4  # and at most a quarter of the prompt


def settings_for(project: Path, options: RunOptions) -> Settings:
    """Return the project's settings, with the options of the same names on top."""
    flags = {
        name: value for name, value in asdict(options).items() if name in Settings.model_fields
    }
    del flags["check"]  # whose origin is shown
    return load_settings(project, flags)


def check_for(project: Path, options: RunOptions, settings: Settings) -> tuple[ProjectCheck, str]:
    """Return the check and where it came from. A package's own check outranks the project's."""
    package = inside(project, options.folder)
    if not package.is_dir():
        raise ReflexionError(f"{package} is not a folder. Name the package's folder with -C.")
    own_setting = load_settings(package).check if options.folder else ""
    if options.folder and (options.check or own_setting or detect_check(package)):
        command, source = choose_check(package, options.check, own_setting)
        return ProjectCheck(command, project, options.folder), source
    command, source = choose_check(project, options.check, settings.check)
    return ProjectCheck(command, project), source


def models_for(options: RunOptions, say: Callable[[str], None]) -> Models:
    return Models(
        say,
        model=options.model,
        base_url=options.base_url,
        executor=options.executor,
        context_tokens=options.context_tokens,
    )


def cast_of(models: Models, settings: Settings) -> dict[str, str]:
    """Return each role's model. Raises if one cannot be used."""
    if _outside_executor(models) and settings.max_cost is not None:
        raise ReflexionError(
            "max_cost cannot count what an outside executor spends. "
            "Remove that setting, or let a model with a price do the work."
        )
    return {role: models.of(role).name for role in ("pm-agent", "execution", "writer")}


def _outside_executor(models: Models) -> str:
    model = models.chosen("execution")
    return models.config.executor or (
        model.removeprefix("cli:") if model.startswith("cli:") else ""
    )


def executor_for(run: Run) -> Executor:
    roles = run.roles
    if command := _outside_executor(roles.models):
        return OutsideExecutor(command, run.work, run.check.cwd, roles)
    if run.options.edit == "whole" or not roles.profile("execute_with_tools").calls_tools:
        return WholeFileExecutor(run.work, roles)
    from crew.execution.with_tools import ToolExecutor  # which loads CrewAI

    max_chars = min(MAX_RESULT_CHARS, roles.max_chars("execute_with_tools") // RESULT_SHARE)
    files = FileTools(run.work, run.instructions, run.check.folder, max_chars)
    shell = AgentShell(
        run.work,
        run.sandbox,
        run.check,
        roles.budget,
        run.settings.timeout,
        run.person.allow,
        max_chars // 2,
        run.commands,
    )
    return ToolExecutor(files, shell, roles, tests_may_change=run.settings.allow_test_changes)
