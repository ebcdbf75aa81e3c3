"""The Claude Code plugin: what `reflexion install claude` writes, laid out as a plugin.

Run as a program in the repository's root, this module writes the plugin and its marketplace file.
"""

import json
import shutil
from dataclasses import replace
from importlib.metadata import metadata
from pathlib import Path

from reflexion.hosts.claude.install import edits
from reflexion.hosts.install.edits import WholeFile
from reflexion.hosts.install.json_edits import JsonHooks
from reflexion.hosts.install.starting import DEFAULT, script

FOLDER = "claude-plugin"
MARKETPLACE = ".claude-plugin/marketplace.json"
# Claude Code runs a plugin's hook and a project's both, even if they are the same command. So the
# plugin's stands down where the project has one, and still reads the call so that no pipe breaks.
_HOOK_COMMAND = (
    "if grep -qs 'reflexion[^ ]* hook claude' \"$CLAUDE_PROJECT_DIR\"/.claude/settings*.json; "
    f"then :; else {script(DEFAULT, 'hook', 'claude')}; fi; cat >/dev/null"
)


def files() -> dict[str, str]:
    """Return the text of each file, by its name within the repository."""
    texts = _manifests()
    for name, edit in edits(Path(), ["reflexion"]).items():
        if isinstance(edit, JsonHooks):
            texts[f"{FOLDER}/hooks/hooks.json"] = replace(edit, command=_HOOK_COMMAND).install("")
        elif isinstance(edit, WholeFile):
            texts[f"{FOLDER}/{name.removeprefix('.claude/')}"] = edit.content
        else:
            texts[f"{FOLDER}/{name}"] = edit.install("")
    return texts


def _manifests() -> dict[str, str]:
    package = metadata("reflexion-crew")
    owner = {"name": "Reflexion Crew"}
    about = {
        "name": "reflexion",
        "description": "Remembers this project's mistakes. Needs the `reflexion` command on PATH.",
    }
    documents = {
        f"{FOLDER}/.claude-plugin/plugin.json": {
            **about,
            "version": package["Version"],
            "author": owner,
        },
        MARKETPLACE: {
            "name": package["Name"],
            "description": package["Summary"],
            "owner": owner,
            "plugins": [{**about, "source": f"./{FOLDER}"}],
        },
    }
    return {name: json.dumps(document, indent=2) + "\n" for name, document in documents.items()}


def main() -> None:
    texts = files()
    shutil.rmtree(FOLDER, ignore_errors=True)  # a command may have gone
    for name, text in texts.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
