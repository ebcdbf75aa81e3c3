"""Measures `learn` and the hooks on one team's conversations with Claude Code.

    python -m benchmarks.team FOLDER learn [FLAGS OF reflexion learn]
    python -m benchmarks.team FOLDER hooks --checks PATTERN --builds PATTERN

FOLDER holds `conversations.jsonl.gz`, whose records have the working folder /project, and
`labels.json`, whose groups list the records in which a person stepped in for one reason. Only the
scoring reads the labels. No command of the conversations is run.
"""

import argparse
import gzip
import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from datetime import datetime
from pathlib import Path
from unittest import mock

from crew.history.events import text_of, where

LARGEST_GROUPS = 10
MIN_SHARED_RECORDS = 2


def conversations(folder: Path, project: Path) -> dict[str, list[dict]]:
    by_session = defaultdict(list)
    with gzip.open(folder / "conversations.jsonl.gz", "rt", encoding="utf-8") as file:
        for line in file:
            record = json.loads(re.sub(r"(?<![\w.-])/project\b", str(project), line))
            by_session[record["sessionId"]].append(record)
    return by_session


def learn(folder: Path, home: Path, project: Path, flags: list[str]) -> dict:
    """A proposal covers the group that most of its labelled quotes are from, if two are."""
    places = {}
    transcripts = home / ".claude/projects/team"
    transcripts.mkdir(parents=True)
    for session, records in conversations(folder, project).items():
        lines = "".join(f"{json.dumps(record)}\n" for record in records)
        (transcripts / f"{session}.jsonl").write_text(lines)
        for record in records:
            at = datetime.fromisoformat(record["timestamp"]).timestamp()
            places[record.get("uuid")] = where("Claude Code", at)
    command = [sys.executable, "-m", "reflexion", "-C", str(project), "learn", "--json", *flags]
    result = json.loads(subprocess.run(command, stdout=subprocess.PIPE).stdout)
    groups = json.loads((folder / "labels.json").read_text())["groups"]
    groups = [group for group in groups if group["source"] == "person"]
    groups.sort(key=lambda group: -len(group["records"]))
    group_at = {places[id]: group["name"] for group in groups for id in group["records"]}
    rows = []
    for proposal in result["proposed"]:
        shared = Counter(filter(None, (group_at.get(one["where"]) for one in proposal["evidence"])))
        covers = [name for name, count in shared.most_common(1) if count >= MIN_SHARED_RECORDS]
        shown = {name: proposal[name] for name in ("rule", "source", "count", "fields")}
        rows.append(shown | {"covers": covers, "quotes_by_group": shared})
    largest = [group["name"] for group in groups[:LARGEST_GROUPS]]
    covered = [name for name in largest if any(name in row["covers"] for row in rows)]
    missed = [name for name in largest if name not in covered]
    return {"covered": covered, "missed": missed, "unread": result["unread"], "proposals": rows}


def hook_calls(records: list[dict]):
    """Yield what Claude Code would have sent to the hooks."""
    started = {}
    for record in records:
        content = record.get("message", {}).get("content")
        about = {"session_id": record["sessionId"], "cwd": record.get("cwd")}
        for block in content if isinstance(content, list) else ():
            if block["type"] == "tool_use":
                call = {"tool_name": block["name"], "tool_input": block["input"], **about}
                started[block["id"]] = call
            elif block["type"] == "tool_result" and (call := started.get(block["tool_use_id"])):
                output = text_of(block.get("content", ""))
                if not block.get("is_error"):
                    yield call | {"hook_event_name": "PreToolUse"}
                    response = {"stdout": output, "stderr": ""}
                    yield call | {"hook_event_name": "PostToolUse", "tool_response": response}
                elif "Exit code" in output[:20]:
                    yield call | {"hook_event_name": "PostToolUseFailure", "error": output}


def hooks(folder: Path, project: Path, checks: str, builds_pattern: str) -> dict:
    from reflexion.hosts.hooks import answers, builds, command_proposals

    counts, halts, missed, false = Counter(), [], Counter(), Counter()
    passed = builds.Command.passed
    sessions = conversations(folder, project)
    with (
        mock.patch.object(builds, "start_module"),  # proofs need the code, which is left out
        mock.patch.object(command_proposals, "start_module"),
        mock.patch.object(builds.Command, "passed", autospec=True, side_effect=passed) as judged,
    ):
        for session, records in sessions.items():
            for call in hook_calls(records):
                judged.reset_mock()
                answer = json.dumps(answers.answer("claude", call, str(project)))
                text = call["tool_input"].get("command")
                if not text or call["hook_event_name"] == "PreToolUse":
                    continue
                is_seen = any(one.args[0].parts for one in judged.call_args_list)
                if re.search(checks, text):
                    counts.update(checks=1, checks_seen=is_seen)
                    missed[text[:100]] += not is_seen
                if is_seen:
                    is_one = bool(re.search(builds_pattern, text))
                    counts.update(seen=1, seen_rightly=is_one)
                    false[text[:100]] += not is_one
                if "Halt" in answer:
                    output = call.get("error") or call["tool_response"]["stdout"]
                    halts.append({"conversation": session, "command": text, "end": output[-400:]})
    per_conversation = Counter(Counter(halt["conversation"] for halt in halts).values())
    per_conversation[0] = len(sessions) - per_conversation.total()
    return {
        **counts,
        "conversations_by_halts": dict(sorted(per_conversation.items())),
        "missed": +missed,
        "false": +false,
        "halts": halts,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("part", choices=["learn", "hooks"])
    parser.add_argument("--checks", help="a pattern for the commands that run lint or tests")
    parser.add_argument("--builds", help="a pattern for all commands that are builds")
    args, flags = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as temporary:
        home, project = (Path(temporary).resolve() / name for name in ("home", "project"))
        path = os.environ["PATH"]
        os.environ.clear()
        os.environ.update(HOME=str(home), PATH=path, LANG="C.UTF-8", REFLEXION_SERVICE="off")
        subprocess.run(["git", "init", "-q", str(project)], check=True)
        if args.part == "learn":
            result = learn(args.folder, home, project, flags)
        else:
            result = hooks(args.folder, project, args.checks, args.builds)
    print(json.dumps(result, indent=1))


if __name__ == "__main__":
    main()
