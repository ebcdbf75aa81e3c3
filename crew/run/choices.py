"""The flags of a project's latest run, kept for `continue`.

They lie in the user's own folder: a project's files never choose a model or an executor, and
grant nothing beyond the sandbox.
"""

from dataclasses import asdict, replace
from pathlib import Path

from platformdirs import user_state_path
from pydantic import TypeAdapter, ValidationError

from crew.run.options import RunOptions
from crew.workspace.sandbox.grants import existing_paths
from crew.workspace.snapshots import project_key
from memory_store.files import write_atomic

_OPTIONS = TypeAdapter(RunOptions)


def save_choices(project: Path, options: RunOptions) -> None:
    path = _path(project)
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    write_atomic(path, _OPTIONS.dump_json(for_later(options)))


def for_later(options: RunOptions) -> RunOptions:
    """Return them with absolute paths, since `continue` may be started in another folder."""
    writable = [str(granted) for granted in existing_paths(options.allow_write)]
    return replace(options, task="", allow_write=writable)


def with_saved_choices(project: Path, given: RunOptions) -> RunOptions:
    """Return the latest run's options, with those that were `given` now on top."""
    try:
        saved = _OPTIONS.validate_json(_path(project).read_bytes())
    except (OSError, ValidationError):
        return given
    return on_top_of(saved, given)


def on_top_of(saved: RunOptions, given: RunOptions) -> RunOptions:
    if given.model and given.model != saved.model:
        saved = replace(saved, base_url=None, context_tokens=None)
    given = replace(given, allow_write=[*saved.allow_write, *existing_paths(given.allow_write)])
    defaults = asdict(RunOptions(""))
    changes = {name: value for name, value in asdict(given).items() if value != defaults[name]}
    return replace(saved, **changes)


def _path(project: Path) -> Path:
    return user_state_path("reflexion") / "choices" / f"{project_key(project)}.json"
