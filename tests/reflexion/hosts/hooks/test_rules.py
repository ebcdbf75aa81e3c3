"""The trusted rules at a start, at a file's first touch and at a stop."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import write
from support.hosts import Host

from crew.learning.persons_words import persons_words
from memory_store.storage.store import Store
from reflexion.hosts.hooks.conversation import Conversation, names
from reflexion.hosts.hooks.touched_files import by_command

pytestmark = pytest.mark.slow
PATCH = "*** Begin Patch\n*** Update File: db/a.sql\n@@\n-drop\n*** End Patch"


def add(project, rule, *events, **fields):
    return Store(project).add("pattern", "", {"heuristic": rule, **fields}, events or ["seen"])


def ids(text):
    return re.findall(r"(?m)^> \[(\w{8})\]", text)


@pytest.fixture
def sql(project):
    write(project, {"db/a.sql": "select 1\n", "db/b.sql": "", "app.py": ""})
    return add(project, "Name every column.", context="`db/*.sql`")


def test_the_start_gives_the_trusted_rules_that_the_instruction_file_lacks(project, sql):
    made = [add(project, f"Use tool {n}.") for n in range(13)]
    add(project, "Replace '1d' with '1w'.", "guessed", "seen")
    page = f"- Worded\n  anew. <!-- {made[-1].id}:abcd -->\n- Use tool\n  11.\n"
    write(project, {"AGENTS.md": page})
    host = Host(project, "codex")
    assert ids(host.send("SessionStart", source="startup")) == [one.id for one in made[10::-1]]
    assert host.send("SessionStart", source="resume") == ""
    assert len(ids(host.send("SessionStart", source="compact"))) == 11
    for name, hides_it in (("claude", ".claude/CLAUDE.md"), ("codex", "AGENTS.override.md")):
        write(project, {hides_it: "Be brief.\n"})
        assert made[-1].id in Host(project, name, "two").send("SessionStart")


@pytest.mark.parametrize("filler", ["word " * 60, "詳" * 1500])
def test_beyond_the_budget_the_strongest_come_and_the_rest_are_counted(project, filler):
    costly = add(project, f"Keep backups. {filler}", "seen", "costly")
    for number in range(39):
        add(project, f"Use tool {number}. {filler}")
    host = Host(project)
    start = host.send("SessionStart")
    assert host.send("SessionStart", source="resume") == ""
    assert ids(start)[0] == costly.id and len(start.encode()) <= 8_100
    assert f"({40 - len(ids(start))} more did not fit" in start
    assert persons_words(f"Go on.\n\n{start}") == "Go on."


def test_a_prompt_gets_no_guess(project):
    guess = add(project, "Replace '1d' with '1w' in the duration parser.", "guessed", "seen")
    assert Host(project).prompt(guess.rule) == ""


@pytest.mark.parametrize(
    ("name", "tool", "given"),
    [
        ("claude", "Read", {"file_path": "db/a.sql"}),
        ("claude", "Write", {"file_path": "db/new.sql", "content": ""}),
        ("claude", "Bash", {"command": "cd db && sed -n 1,9p a.sql | head"}),
        ("codex", "apply_patch", {"command": PATCH}),
        ("opencode", "read", {"filePath": "db/a.sql"}),
        ("opencode", "patch", {"patchText": PATCH}),
    ],
)
def test_a_rule_with_globs_arrives_at_the_first_touch(project, sql, name, tool, given):
    host = Host(project, name)
    assert host.edit(tool, **given) == ""  # the call itself is neither approved nor refused
    assert ids(host.used(tool, **given)) == [sql.id]
    assert host.used(tool, **given) == ""


def test_it_arrives_once_for_each_agent_and_again_after_a_compaction(project, sql):
    host = Host(project)
    assert host.used("Read", file_path="app.py") == host.used("Read", file_path="../db/a.sql") == ""
    with ThreadPoolExecutor(4) as pool:
        told = pool.map(lambda _: host.used("Read", file_path="db/a.sql"), range(4))
    assert ids("\n".join(told)) == [sql.id]
    call = {"tool_name": "Read", "tool_input": {"file_path": "db/b.sql"}}
    assert sql.rule in host.send("PostToolUse", **call, agent_id="child")
    host.send("SessionStart", source="compact")
    assert sql.rule in host.send("PostToolUse", **call)
    assert Conversation(str(project), names(str(project))[0]).lessons_given() == {}


@pytest.mark.parametrize(
    ("command", "read", "changed"),
    [
        ("cat app.py db/a.sql gone.py", ["app.py", "db/a.sql"], []),
        ("bash -lc 'nl -ba app.py | tail -3' 2>&1", ["app.py"], []),
        ("sed -i.bak s/a/b/ app.py", [], ["app.py"]),
        ("perl -pi -e s/a/b/ app.py", [], ["app.py"]),
        ("cd db; cat > a.sql <<'EOF'\ncat ../app.py\nEOF", [], ["db/a.sql"]),
        ("cp db/a.sql db/b.sql", [], ["db/b.sql"]),
        (f"apply_patch <<'EOF'\n{PATCH}\nEOF", [], ["db/a.sql"]),
        ("pytest app.py 2>&1 >/dev/null | tee run.log", [], []),
        ("echo 'a > app.py'; python - <<EOF\nx > app.py\nEOF", [], []),
    ],
)
def test_the_files_that_a_shell_command_names(project, sql, command, read, changed):
    write(project, {"run.log": ""})
    touched = by_command(command, str(project), str(project))
    assert (touched.read, touched.changed) == (read, changed)


def test_a_project_without_lessons_is_left_untouched(project):
    host = Host(project)
    assert host.used("Write", file_path="a.py") == host.send("Stop") == ""
    assert not (project / ".opencode").exists()
