"""For `doctor`: the hosts whose set-up lacks hooks that `reflexion install` writes today."""

from collections.abc import Iterator
from pathlib import Path

from memory_store.files import read_text
from memory_store.storage.audit import Remark
from reflexion.hosts import HOST_NAMES
from reflexion.hosts.install.edits import Edit
from reflexion.hosts.install.json_edits import JsonHooks
from reflexion.hosts.install.parts import OPENCODE_PLUGIN, edits_for

_PLUGIN_EVENTS = ("SubagentStart", "Stop", "SubagentStop")  # which the first plugin did not send


def outdated_hooks(project: Path) -> Iterator[Remark]:
    """Yield a remark on each such file. It is no problem, since the old hooks keep working."""
    for host, title in HOST_NAMES.items():
        for name, edit in edits_for(host, project, ["reflexion"]).items():
            if events := _lacking(project, name, edit):
                yield Remark(
                    f"{name} lacks today's hooks for {', '.join(events)}, so {title} misses some "
                    f"rules. Run: reflexion install {host}",
                    problem=False,
                )


def _lacking(project: Path, name: str, edit: Edit) -> list[str]:
    if not (project / name).is_file():
        return []
    if name == OPENCODE_PLUGIN:
        text = read_text(project / name)
        return [event for event in _PLUGIN_EVENTS if f'"{event}"' not in text]
    if not isinstance(edit, JsonHooks):
        return []
    try:
        return edit.lacking(read_text(project / name))
    except ValueError:  # the host itself reports a file that cannot be parsed
        return []
