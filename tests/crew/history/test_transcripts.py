"""Which conversations are read, and which of their words are a person's."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from support import commit, git, reflexion_json, write
from support.in_process import command, document

from crew.models.prompts import Prompts
from reflexion.hosts.transcripts import json_lines

RECORDED = Path(__file__).parent / "data"
RULE = "Run `python3` in place of `python`."


def rules(result):
    return [proposal["rule"] for proposal in result["proposed"]]


def prompts(project):
    return document(project, "learn", "--dry-run")["to_send"][::-1]


def append(path, *records):
    with path.open("a") as file:
        file.writelines(f"{json.dumps(record)}\n" for record in records)


@pytest.mark.parametrize("name", ["claude", "codex", "opencode-1", "opencode-2"])
def test_what_the_real_programs_wrote_is_read(name, home, project):
    text = (RECORDED / name).with_suffix(".txt").read_text().replace("/PROJECT", str(project))
    if name.startswith("opencode"):
        (home / ".local/share/opencode").mkdir(parents=True)
        with closing(sqlite3.connect(home / ".local/share/opencode/opencode.db")) as database:
            database.executescript(f"BEGIN; {text} COMMIT;")
    else:
        folder = ".claude/projects/p" if name == "claude" else ".codex/sessions"
        write(home / folder, {f"{n}.jsonl": part for n, part in enumerate(text.split("\n\n"))})
    assert prompts(project) == ["Fix add in calc.py. From now on, always use tabs in Makefiles."]
    result = document(project, "learn")
    assert "Run `python` in place of `python2`." in rules(result)
    assert (result["read"], result["skipped"]["broken"]) == (1, 0)


def test_with_no_history_nothing_is_written(project):
    assert command(project, "learn") == "Read 0 conversations.\nNothing new to propose.\n"
    assert [path.name for path in project.iterdir()] == [".git"]


def test_only_this_projects_conversations_are_read(host, project, tmp_path):
    commit(project)
    git(project, "worktree", "add", "-q", str(tmp_path / "branch"))
    (tmp_path / "link").symlink_to(project)
    ours = [project, project / "web", tmp_path / "branch", tmp_path / "link"]
    for folder in [*ours, f"{project}-old", tmp_path, project / ".." / "other"]:
        host.converse(f"Work in {Path(folder).name}", folder=folder)
    assert prompts(project) == [f"Work in {folder.name}" for folder in ours]


def test_the_hosts_variables_move_their_folders(hosts, home, project, monkeypatch):
    for name in ("claude", "codex", "opencode-2"):
        hosts[name].converse(f"Hello, {name}")
    moved = {
        "CLAUDE_CONFIG_DIR": ".claude",
        "CODEX_HOME": ".codex",
        "XDG_DATA_HOME": ".local/share",
    }
    for variable, folder in moved.items():
        shutil.move(home / folder, home / variable)
        monkeypatch.setenv(variable, str(home / variable))
    assert document(project, "learn")["read"] == 3


def test_a_subagents_commands_count_and_its_prompt_does_not(host, project):
    host.converse("Always report in French.", *host.WRONG, subagent=True)
    result = document(project, "learn")
    assert (rules(result), result["read"], result["unread"]) == ([RULE], 0, 0)


def test_a_resumed_conversation_counts_once(host, project):
    first = host.converse("Start the app", *host.WRONG)
    host.converse("Now stop it", after=first)
    result = document(project, "learn")
    assert (result["read"], result["unread"]) == (1, 2)
    assert len(result["proposed"][0]["evidence"]) == 1


def test_what_hosts_and_runs_wrote_is_no_prompt(host, project):
    closing_words = Prompts(project).tasks["brief"].expected_output
    write(project, {".opencode/tasks.yaml": "brief: {expected_output: Touch only the sources.}"})
    host.converse(
        f"The task:\nFix it\n\n{closing_words}\n",
        "The task:\nFix it\n\nTouch only the sources.\n",
        "<task-notification>done</task-notification>",
        "This session is being continued from a previous conversation.",
        f"Look at {project}/app.py\n<system-reminder>Be brief.</system-reminder>",
    )
    assert prompts(project) == ["Look at ./app.py"]


def test_claude_codes_own_records_are_no_prompts_and_a_queued_prompt_is_one(claude, project):
    claude.converse("Typed")
    user = {"type": "user", "message": {"content": "Not typed"}}
    flags = [{name: True} for name in ("isMeta", "isCompactSummary", "isSidechain")]
    append(claude.path, *(user | flag for flag in [*flags, {"origin": {"kind": "peer"}}]))
    queued = {"type": "queued_command", "prompt": [{"type": "text", "text": "Queued"}]}
    append(claude.path, {"type": "attachment", "attachment": queued})
    assert sorted(prompts(project)) == ["Queued", "Typed"]


@pytest.mark.parametrize(
    "answer",
    [
        lambda status, output: json.dumps({"output": output, "metadata": {"exit_code": status}}),
        "Exit code: {}\nWall time: 0 seconds\nOutput:\n{}".format,
        "Chunk ID: 1\nProcess exited with code {}\nOutput:\n{}".format,
    ],
    ids=["shell", "shell_command", "exec_command"],
)
def test_an_older_codex_is_read_from_its_raw_calls(hosts, project, answer):
    codex = hosts["codex"]
    codex.converse()
    append(codex.path, {"type": "event_msg", "payload": {"type": "user_message", "message": "Go"}})
    for text, status, output in codex.WRONG:
        call = {"type": "function_call", "name": "shell", "arguments": json.dumps({"cmd": text})}
        told = {"type": "function_call_output", "output": answer(status, output)}
        for item in (call, told):
            append(codex.path, {"type": "response_item", "payload": item | {"call_id": text}})
    result = document(project, "learn")
    assert (rules(result), result["unread"]) == ([RULE], 1)


def test_files_that_cannot_be_read_are_named(home, project, capsys):
    files = {
        ".codex/sessions/rollout-1.jsonl.zst": b"(",
        ".local/share/opencode/opencode.db": "x" * 999,
    }
    write(home, files)
    assert document(project, "learn")["read"] == 0
    said = capsys.readouterr().err
    assert "Compressed Codex transcripts were skipped: 1" in said
    assert "opencode.db cannot be read" in said


def test_broken_unknown_and_huge_records_are_skipped_and_counted(claude, project, monkeypatch):
    monkeypatch.setattr(json_lines, "MAX_LINE_CHARS", 20_000)
    claude.converse("Half an emoji: \ud83d", "x" * 50_000, *claude.WRONG)
    junk = [b'{"type": "us', b"\xff\x00", b"[" * 10_000, b"7", b'{"type": "news"}', b"", b""]
    lines = claude.path.read_bytes().splitlines(keepends=True)
    claude.path.write_bytes(
        b"\xef\xbb\xbf" + b"".join([*lines[:4], b"\r\n".join(junk), *lines[4:]])
    )
    result = document(project, "learn")
    assert (rules(result), result["unread"]) == ([RULE], 1)
    assert (result["skipped"]["broken"], result["skipped"]["unknown"]) == (5, 1)


@pytest.mark.parametrize("state", ["closed", "in use", "copied without its index"])
@pytest.mark.slow
def test_opencodes_database_is_read_and_left_as_it_is(hosts, home, project, monkeypatch, state):
    opencode = hosts["opencode-2"]
    with closing(opencode.connect()) as running:
        opencode.converse("Start the app", *opencode.WRONG)
        running.execute("BEGIN IMMEDIATE")
        folder = opencode.path.parent
        if state == "closed":
            running.close()
        elif state != "in use":
            folder = shutil.copytree(
                folder, home / "opencode", ignore=lambda *_: ["opencode.db-shm"]
            )
            monkeypatch.setenv("XDG_DATA_HOME", str(home))

        def files():  # by their times, since opening one would release this process's locks
            return {path.name: path.stat().st_mtime_ns for path in [folder, *folder.iterdir()]}

        before = files()
        assert rules(reflexion_json(project, "learn")) == [RULE]
        assert files() == before
