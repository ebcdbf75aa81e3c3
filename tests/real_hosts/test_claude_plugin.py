"""This repository's Claude Code plugin, in the real program."""

import shutil

import pytest
from support import ROOT, reflexion_json
from support.calc import CHECK
from support.real_hosts import MARKS, Claude
from support.scripted import call

from memory_store.storage.inbox import Inbox
from reflexion.hosts.claude.plugin import FOLDER

pytestmark = MARKS
REMEMBER = "mcp__plugin_reflexion_reflexion__remember"
SAID = "Always indent Makefiles with tabs."


@pytest.fixture
def claude(calc, home):
    """Claude Code with the plugin, from a marketplace that holds nothing else of the repository."""
    for name in (".claude-plugin", FOLDER):
        shutil.copytree(ROOT / name, home / "market" / name)
    host = Claude(calc, home)
    for args in (["marketplace", "add", home / "market"], ["install", "reflexion@reflexion-crew"]):
        done = host.run(["claude", "plugin", *args])
        assert done.returncode == 0, done.stdout + done.stderr
    return host


@pytest.mark.parametrize("folder", [ROOT, ROOT / FOLDER], ids=["marketplace", "plugin"])
def test_it_is_valid(calc, home, folder):
    done = Claude(calc, home).run(["claude", "plugin", "validate", "--strict", folder])
    assert done.returncode == 0 and "Validation passed" in done.stdout, done.stdout + done.stderr


def test_it_brings_the_hooks_tools_skill_and_commands(claude, calc):
    build = claude.shell(CHECK)
    seen = claude.converse(
        SAID, build, claude.shell("date >a.txt"), build, call(REMEMBER, rule=SAID, quote=SAID)
    )
    assert REMEMBER in claude.requests[0].tools
    assert all(f"reflexion:{name}" in seen[0] for name in ("reflexion", "recall", "retro"))
    assert "Halt: " not in seen[1] and "Halt: 2 builds" in seen[3]
    assert [(one.rule, one.said) for one in Inbox(calc).waiting()] == [(SAID, SAID)]


def test_beside_the_projects_own_hooks_a_build_counts_once(claude, calc):
    reflexion_json(calc, "install", "claude")
    seen = claude.converse(
        "Check it.", claude.shell(CHECK), claude.shell("date >a.txt"), claude.shell(CHECK)
    )
    assert "Halt: " not in seen[1] and "Halt: 2 builds" in seen[3]
    assert seen[3].count("Halt: ") == 1
    assert len([name for name in claude.requests[0].tools if name.endswith("remember")]) == 1
