"""The manual matches the product."""

import re
import shlex
from dataclasses import fields

import pytest
from support import ROOT, reflexion

from crew.settings import Settings
from memory_store.config import UserConfig
from reflexion.cli import COMMANDS, build_parser

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def test_every_command_run_flag_and_setting_is_documented(project):
    flags = set(re.findall(r"--[a-z-]+", reflexion(project, "run", "--help").stdout))
    assert [
        name for name in [*COMMANDS, *flags - {"--help"}] if f"`{name}" not in page("commands.md")
    ] == []
    settings = [*Settings.model_fields, *(field.name for field in fields(UserConfig))]
    assert [name for name in settings if f"`{name}`" not in page("configuration.md")] == []


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_resolve_and_commands_parse(path):
    text = path.read_text(encoding="utf-8")
    links = re.findall(r"\]\((?!http|#)([^)#]+)", re.sub(r"(?s)```.*?```|`.*?`", "", text))
    assert [link for link in links if not (path.parent / link).exists()] == []
    for block in re.findall(r"(?s)```sh\n(.*?)```", text):
        for line in re.findall(r"(?m)^reflexion ([^|>\n]*)", block.replace("\\\n", "")):
            assert build_parser().parse_args(shlex.split(line, comments=True)).command in COMMANDS


def test_the_python_example_runs(project, monkeypatch, capsys):
    monkeypatch.chdir(project)
    exec(re.search(r"(?s)```python\n(.*?)```", page("how-it-works.md"))[1])
    assert capsys.readouterr().out.startswith("Close every cursor.")


def test_the_completion_script_knows_the_commands(project):
    script = reflexion(project, "completion", "bash").stdout
    assert all(name in script for name in [*COMMANDS, "--max-attempts"])
