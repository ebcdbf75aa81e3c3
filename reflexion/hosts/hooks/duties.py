"""What the gate has to do in this project. Working it out is slow, so the result is kept."""

from __future__ import annotations

import json
import os
import re

from memory_store.logs.digest import digest
from memory_store.root import (
    clone_folder,
    config_file,
    data_folder,
    has_own_lessons,
    lesson_paths,
)
from memory_store.storage.instruction_files import text_of
from memory_store.storage.local_state import LocalState

TYPE_CHECKING = False
if TYPE_CHECKING:
    from reflexion.hosts.hooks.conversation import Record

SETTINGS_FILE = ".opencode/reflexion.yaml"
DEFAULT_SECONDS = 30
MAX_SECONDS = 200  # a red check runs twice, and the reviewer follows, within the hook's timeout


def may_have_duties(project: str) -> bool:
    has_settings = os.path.exists(f"{project}/{SETTINGS_FILE}")
    return bool(clone_folder(project)[0]) and (has_settings or has_own_lessons(project))


def duties(project: str) -> Record:
    """Return "checks" (globs by command), "seconds", "guards", "reviews", "files" and "notes"."""
    path, stamp = f"{clone_folder(project)[0]}/duties-{digest(project)}.json", _stamp(project)
    kept: Record = json.loads(text_of(path) or "{}")
    if kept.get("stamp") != stamp:
        from contextlib import suppress
        from pathlib import Path

        from memory_store.errors import ReflexionError
        from memory_store.files import write_atomic

        kept = _worked_out(project) | {"stamp": stamp}
        with suppress(ReflexionError):  # a checkout that is read-only is only slower
            write_atomic(Path(path), json.dumps(kept))
    return kept


def concern(found: Record, files: list[str]) -> bool:
    return any(re.match(pattern, file) for pattern in found["files"] for file in files)


def _stamp(project: str) -> str:
    paths = lesson_paths(project)
    paths += [f"{project}/{SETTINGS_FILE}", config_file(), f"{data_folder()}/consent"]
    stats = [os.stat(path) for path in paths if os.path.exists(path)]
    chosen = sorted(item for item in os.environ.items() if item[0].startswith("REFLEXION_"))
    facts = [(one.st_ino, one.st_size, one.st_ctime_ns) for one in stats]
    return digest(f"{facts} {chosen} {LocalState(project).stamp()}")


def _worked_out(folder: str) -> Record:
    from pathlib import Path

    from crew.consent import left_out_note
    from crew.gate.repeated import repeated_rules
    from crew.settings import load_settings, settings_request
    from memory_store.config import load_config
    from memory_store.guards.checking import guarded_lessons
    from memory_store.notation import globs
    from memory_store.storage.in_use import InUse
    from memory_store.storage.store import Store

    project, config = Path(folder), load_config()
    request = settings_request(project)
    request.mark_mentioned()
    settings = load_settings(project)
    guards = guarded_lessons(InUse(project).follow(Store(project).lessons()), lambda _: None)
    may_review = settings.review and (config.model or config.pm_model)
    reviews = bool(may_review and repeated_rules(project)[0])
    waits = "checks" in request.values and not request.is_agreed()
    wanted = {glob for check in settings.checks for glob in check.when or ["**"]}
    wanted |= {glob for _, guard in guards for glob in guard.globs}
    return {
        "checks": {check.run: check.when for check in settings.checks},
        "seconds": min(config.number("stop_seconds", DEFAULT_SECONDS), MAX_SECONDS),
        "guards": bool(guards),
        "reviews": reviews,
        "files": [""] if reviews or waits else [x for glob in wanted for x in globs.patterns(glob)],
        "notes": [left_out_note([request])] if waits else [],
    }
