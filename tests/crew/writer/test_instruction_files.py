"""Binding rules reach the file that each host loads."""

import pytest
from support import configure, write
from support.docs import add, listed

from crew.writer.markers import START
from crew.writer.promote import promote
from memory_store.storage.store import Store

AGENTS, CLAUDE, NESTED, OVERRIDE = (
    "AGENTS.md",
    "CLAUDE.md",
    ".claude/CLAUDE.md",
    "AGENTS.override.md",
)


def binding_files(project):
    add(project, "Pin the locale.", "costly")
    files = promote(Store(project)).files
    assert promote(Store(project)).files == []
    return set(files) - {"CONTRIBUTING.md"}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, {AGENTS}),
        ({CLAUDE: "Hi"}, {CLAUDE}),
        ({NESTED: "Hi"}, {NESTED}),
        ({CLAUDE: "Hi", NESTED: "Hi"}, {CLAUDE}),
        ({CLAUDE: "Hi", AGENTS: "Hi"}, {AGENTS, CLAUDE}),
        ({CLAUDE: "See @AGENTS.md too.", AGENTS: "Hi"}, {AGENTS}),
        ({CLAUDE: "\ufeff@./AGENTS.md\r\n"}, {AGENTS}),
        ({CLAUDE: "@docs/a.md", "docs/a.md": "@../AGENTS.md", AGENTS: ""}, {AGENTS}),
        ({CLAUDE: "Not `@AGENTS.md`.\n\n```\n@AGENTS.md\n```\n", AGENTS: ""}, {AGENTS, CLAUDE}),
        ({NESTED: "@../AGENTS.md", AGENTS: ""}, {AGENTS}),
        ({NESTED: "@AGENTS.md", AGENTS: ""}, {AGENTS, NESTED}),
        ({AGENTS: "Hi", OVERRIDE: "Hi"}, {AGENTS, OVERRIDE}),
        ({AGENTS: "Hi", OVERRIDE: "\n"}, {AGENTS}),
        ({CLAUDE: "Hi", ".codex/config.toml": ""}, {AGENTS, CLAUDE}),
        ({CLAUDE: "Hi", "opencode.jsonc": "{}"}, {AGENTS, CLAUDE}),
        ({CLAUDE: "Hi", ".opencode/plugins/reflexion.js": ""}, {AGENTS, CLAUDE}),
        ({CLAUDE: "Hi", ".opencode/agents.yaml": ""}, {CLAUDE}),
        ({CLAUDE: "", AGENTS: "", ".opencode/reflexion.yaml": "rules_file: R.md"}, {"R.md"}),
    ],
)
def test_each_host_loads_the_rule_once(project, files, expected):
    configure(project, files)
    assert binding_files(project) == expected


@pytest.mark.parametrize(("link", "page"), [(CLAUDE, AGENTS), (AGENTS, CLAUDE)])
def test_a_link_stays_a_link(project, link, page):
    write(project, {page: "Hi\n"})
    (project / link).symlink_to(page)
    assert len(binding_files(project)) == 1
    assert (project / link).is_symlink() and listed(project, link) == ["Pin the locale."]


def test_a_link_out_of_the_project_is_not_written_through(project):
    write(project, {AGENTS: ""})
    (project / CLAUDE).symlink_to(project.parent / "elsewhere.md")
    assert binding_files(project) == {AGENTS}


def test_a_new_agents_file_does_not_hide_the_projects_instructions(project):
    write(project, {CLAUDE: "Be brief.\n", "opencode.json": "{}"})
    binding_files(project)
    assert (project / AGENTS).read_text().startswith("Read `CLAUDE.md` too.")


def test_a_block_left_behind_goes_and_its_wording_moves(project):
    write(project, {CLAUDE: "Be brief.\n", ".opencode/reflexion.yaml": "docs: []"})
    binding_files(project)
    claude = project / CLAUDE
    claude.write_text("@AGENTS.md\n" + claude.read_text().replace("Pin the locale", "Set LANG"))
    assert promote(Store(project)).files == [AGENTS, CLAUDE]
    assert claude.read_text() == "@AGENTS.md\nBe brief.\n"
    assert listed(project, AGENTS) == ["Set LANG."]

    configure(project, {".opencode/reflexion.yaml": "docs: []\nrules_file: RULES.md"})
    promote(Store(project))
    assert listed(project, "RULES.md") == ["Set LANG."] and not (project / AGENTS).exists()


def test_a_broken_block_in_a_file_that_is_no_target_stops_nothing(project):
    write(project, {CLAUDE: f"@AGENTS.md\n\n{START}\n"})
    assert binding_files(project) == {AGENTS}
