"""The manual matches the product."""

import re
import shlex
import shutil
import subprocess
from dataclasses import fields

import pytest
from support import ROOT, reflexion

from crew.settings import Settings
from memory_store.config import UserConfig
from reflexion.cli import COMMANDS, build_parser

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def documented(name):
    """Return the first word of each code span in the first column of the page's tables."""
    first_cells = re.findall(r"(?m)^\| (`.*?) \|", page(name))
    return {span.split()[0] for cell in first_cells for span in re.findall("`(.+?)`", cell)}


def resolves(path, link):
    name, _, anchor = link.partition("#")
    target = path.parent / name if name else path
    if not (anchor and target.exists()):
        return target.exists()
    headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8").lower())
    return anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


def test_every_command_run_flag_and_setting_has_a_row_in_a_table(project):
    flags = set(re.findall(r"--[a-z-]+", reflexion(project, "run", "--help").stdout))
    shared = {"--help", "--json"}
    assert {*COMMANDS, *flags} - shared - documented("commands.md") == set()
    settings = {*Settings.model_fields, *(field.name for field in fields(UserConfig))}
    assert settings - documented("configuration.md") == set()


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_resolve_and_commands_parse(path):
    text = path.read_text(encoding="utf-8")
    links = re.findall(r"\]\((?!http)([^)]+)", re.sub(r"(?s)```.*?```|`.*?`", "", text))
    assert [link for link in links if not resolves(path, link)] == []
    for block in re.findall(r"(?s)```sh\n(.*?)```", text):
        for line in re.findall(r"(?m)^reflexion ([^|>\n]*)", block.replace("\\\n", "")):
            assert build_parser().parse_args(shlex.split(line, comments=True)).command in COMMANDS


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
@pytest.mark.parametrize("name", ["batch.yml", "review.yml"])
def test_the_workflows_pass_actionlint(name):
    done = subprocess.run(["actionlint", ROOT / "examples" / name], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")


def test_the_completion_script_offers_the_commands_and_their_flags(project):
    script = reflexion(project, "completion", "bash").stdout

    def offered(line):
        """Return what bash offers for the last word of `line`."""
        words = line.split(" ")
        press_tab = f"""
            COMP_WORDS=({shlex.join(words)}); COMP_CWORD={len(words) - 1}
            _shtab_reflexion; echo "${{COMPREPLY[@]}}"
        """
        return subprocess.check_output(["bash"], input=script + press_tab, text=True).split()

    assert set(offered("reflexion ")) == set(COMMANDS)
    assert offered("reflexion run --max-a") == ["--max-attempts"]
