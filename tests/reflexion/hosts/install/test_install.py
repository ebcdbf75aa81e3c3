"""`reflexion install`, and the editing of JSON with comments beneath it."""

import json
import re
import subprocess
import tomllib

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from support import ROOT, configure, reflexion, reflexion_json, write

from memory_store.storage.store import Store
from reflexion.hosts.claude import plugin as claude_plugin
from reflexion.hosts.install import carry_out, jsonc, plan
from reflexion.hosts.install.toml_edits import TomlServer

REGENERATE = "run: make generated"
LINE_ENDS = st.sampled_from(["\n", "\r\n", " ", " # e"])
OWN = {
    "opencode": {
        "opencode.jsonc": '// ours\n{\n\t"model": "a//b", /* why */\n\t"mcp": {\n'
        '\t\t"db": {"type": "local"}, // keep\n\t},\n}\n'
    },
    "claude": {
        ".claude/settings.json": '{\n    "hooks": {\n        "PostToolUse": [\n            '
        '{"hooks": [{"type": "command", "command": "fmt"}]} // ours\n        ]\n    }\n}',
        ".mcp.json": '{"mcpServers": {"db": {"command": "db"}}}\n',
    },
    "codex": {
        ".codex/config.toml": '# ours\nmodel = "m" # why\n\n[mcp_servers.db]\ncommand = "db"\n'
    },
}


def files(project):
    found = {str(p.relative_to(project)): p for p in project.rglob("*") if p.is_file()}
    return {
        n: p.read_bytes() for n, p in found.items() if not n.startswith((".git/", ".opencode/me"))
    }


def install(project, host, program="reflexion", uninstall=False):
    changes = plan(project, host, program.split(), uninstall=uninstall)
    carry_out(project, changes, uninstall=uninstall)
    return {change.action for change in changes}


@pytest.mark.parametrize("saved", ["absent", "as typed", "on Windows"])
@pytest.mark.parametrize("host", OWN)
@pytest.mark.slow
def test_it_merges_changes_nothing_twice_and_comes_out_clean(project, host, saved):
    own = OWN[host] if saved != "absent" else {}
    if saved == "on Windows":
        own = {name: "\ufeff" + text.replace("\n", "\r\n") for name, text in own.items()}
    write(project, own)
    before = files(project)
    install(project, host)
    for name, text in own.items():
        new = files(project)[name].decode()
        letters = iter(new)
        assert "reflexion" in new and all(letter in letters for letter in text)
        assert saved != "on Windows" or "\n" not in new.replace("\r\n", "")
    assert install(project, host) == {"unchanged"}
    install(project, host, "uv run reflexion")
    assert install(project, host, "uv run reflexion") == {"unchanged"}
    install(project, host, uninstall=True)
    assert files(project) == before


@pytest.mark.parametrize(("host", "name"), [("claude", "settings"), ("codex", "hooks")])
@pytest.mark.slow
def test_the_installed_hook_works(project, host, name):
    Store(project).add("pattern", "", {"heuristic": "Keep dates in UTC."}, ["seen"])
    assert reflexion_json(project, "install", host)["changed"]
    hooks = json.loads((project / f".{host}/{name}.json").read_text())["hooks"]
    assert {"SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse"} <= hooks.keys()
    command = hooks["SessionStart"][0]["hooks"][0]["command"]
    payload = b'{"hook_event_name": "SessionStart"}'
    assert b"UTC" in subprocess.check_output(command, shell=True, cwd=project, input=payload)
    assert not (project / "CLAUDE.md").exists()


def test_a_dry_run_writes_nothing(project):
    write(project, OWN["claude"])
    before = files(project)
    shown = reflexion(project, "install", "claude", "--dry-run").stdout
    assert "would update .mcp.json" in shown and "reflexion hook claude" in shown
    assert files(project) == before and not (project / ".opencode").exists()


def test_agents_follow_agents_yaml_and_an_edited_file_is_kept(project):
    install(project, "opencode")
    edited = project / ".opencode/commands/recall.md"
    edited.write_text(edited.read_text() + "Answer in French.\n")
    configure(project, {".opencode/agents.yaml": "writer:\n  role: a poet\n"})
    assert "kept .opencode/commands/recall.md" in reflexion(project, "install", "opencode").stdout
    assert "You are a poet." in (project / ".opencode/agents/writer.md").read_text()
    install(project, "opencode", uninstall=True)
    assert set(files(project)) == {".opencode/commands/recall.md", ".opencode/agents.yaml"}


def test_uninstalling_keeps_what_was_written_after_our_toml_entry(project):
    install(project, "codex")
    path, later = project / ".codex/config.toml", '# about the next\n[tui]\ntheme = "dark"\n'
    assert tomllib.loads(path.read_text())["mcp_servers"]["reflexion"]["args"][0] == "-c"
    path.write_text(f"{path.read_text()}\n{later}")
    install(project, "codex", uninstall=True)
    assert path.read_text().lstrip() == later


@given(
    st.sampled_from(["", "a = 1", "[b]", "[mcp_servers.c] # d"]), st.lists(LINE_ENDS).map("".join)
)
@example("a = 1", "")
@example("\ufeffa = 1", "\r\n")
@example("[[a]]\nx = 1\n[b]\n[[a]]\nx = 2", "\n")
@example("[mcp_servers.c]\n\n# about the next\n[tui]", "\n")
def test_a_toml_file_comes_back_byte_for_byte(start, end):
    edit = TomlServer({"command": "reflexion", "args": ["mcp"]})
    installed = edit.install(start + end)
    assert installed.startswith(start + end)
    assert tomllib.loads(installed.removeprefix("\ufeff"))["mcp_servers"]["reflexion"] == edit.entry
    assert edit.uninstall(installed) == start + end


@pytest.mark.parametrize(
    ("host", "name", "text", "cause"),
    [
        ("claude", ".mcp.json", '{\n"a": 1 "b": 2}', "line 2"),
        ("claude", ".mcp.json", '{"a": [', "ends before"),
        ("claude", ".claude/settings.json", '{"hooks": []}', "hooks must be an object"),
        ("opencode", "opencode.json", "[]", "must be an object"),
        ("opencode", "opencode.json", "{}".encode("utf-16"), "UTF-8"),
        ("codex", ".codex/config.toml", "model =\n", "line 1"),
    ],
)
@pytest.mark.slow
def test_a_broken_settings_file_stops_it_before_any_write(project, host, name, text, cause):
    write(project, {name: text})
    done = reflexion(project, "install", host)
    assert done.returncode == 2 and name in done.stderr and cause in done.stderr
    assert list(files(project)) == [name]


def test_this_repositorys_own_set_up_is_current():
    changes = plan(ROOT, "opencode", ["reflexion"], uninstall=False)
    assert {change.action for change in changes} == {"unchanged"}, REGENERATE


def test_this_repositorys_claude_code_plugin_is_current():
    found = [ROOT / claude_plugin.MARKETPLACE, *(ROOT / claude_plugin.FOLDER).rglob("*")]
    texts = {str(path.relative_to(ROOT)): path.read_text() for path in found if path.is_file()}
    assert texts == claude_plugin.files(), REGENERATE


VALUES = st.recursive(
    st.none() | st.integers() | st.text('a/*"\\,}é', max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("ab/", max_size=2), inner),
    max_leaves=6,
)
OBJECTS = st.dictionaries(st.text("ab/", max_size=2), VALUES, max_size=3)


@given(OBJECTS, VALUES, st.sampled_from([None, 2, "\t"]), st.sampled_from(["", " // c", "/* } */"]))
def test_adding_and_removing_a_value_gives_back_the_text(document, value, indent, comment):
    text = json.dumps(document, indent=indent).replace("\n", f"{comment}\n")
    added = jsonc.add(text, [], "new", value)
    assert jsonc.loads(added) == document | {"new": value}
    assert jsonc.remove(added, ["new"]) == text
    for key in document:
        assert jsonc.loads(jsonc.remove(text, [key])) == {
            k: document[k] for k in document if k != key
        }


STRING_OR_COMMENT = re.compile(r'("(?:[^"\\]|\\.)*")|//[^\n]*|/\*.*?\*/', re.DOTALL)
STRING_OR_TRAILING_COMMA = re.compile(r'("(?:[^"\\]|\\.)*")|(?<![\[{\s])\s*,(?=\s*[\]}])')
PIECES = [*'{}[]",:/*\\ \n1a', '"a"', '"a":', '"/*,]"', "/* , */", "// ]\n", "[1,2]", '{"a":1,}']


def as_plain_json(text):
    for pattern in (STRING_OR_COMMENT, STRING_OR_TRAILING_COMMA):
        text = pattern.sub(lambda found: found[1] or " ", text)
    return text


@given(st.lists(st.sampled_from(PIECES), max_size=6), st.sampled_from(["%s", "[%s]", '{"a":%s}']))
@example(["1,2,"], "[%s]")
@example(["1,,2"], "[%s]")
@example([","], "[%s]")
@example(["1 2"], "[%s]")
@example(['1, /* } */ "b": [2, "//"], // c\n'], '{"a":%s}')
def test_any_text_is_read_as_json_reads_it_or_refused_with_a_reason(pieces, frame):
    text = frame % "".join(pieces)
    try:
        expected = json.loads(as_plain_json(text))
    except ValueError:
        with pytest.raises(ValueError, match=r"line \d+ has an unexpected|it ends before"):
            jsonc.loads(text)
    else:
        assert jsonc.loads(text) == expected
