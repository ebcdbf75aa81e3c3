"""Measures whether a model, given only what we install, records the rules that people state.

    python benchmarks/stated_rules.py prepare FOLDER    writes instructions.md and messages.jsonl
    python benchmarks/stated_rules.py score FOLDER      reads calls.jsonl

Between the two, have a model read both files and write a line for each message to calls.jsonl:
{"n": 0, "calls": [{"name": "remember", "arguments": {...}}]}. Scoring sends each prompt through the
real hook, and each call to the real tool. A rule counts if it is kept as one that was heard.
"""

import argparse
import asyncio
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client

from memory_store.errors import ReflexionError
from reflexion.hosts.mcp_tools import AgentTools

PROMPTS = Path(__file__).parent / "prompts.jsonl"
REFLEXION = str(Path(sys.executable).with_name("reflexion"))
AT_LEAST_RECORDED = 0.85
AT_MOST_MISTAKEN = 0.05


def rows(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


async def installed_text(project: Path) -> str:
    """Return what a host shows its model before any tool or skill is used."""
    subprocess.run([REFLEXION, "install", "claude"], cwd=project, check=True, capture_output=True)
    _, skill, _ = (project / ".claude/skills/reflexion/SKILL.md").read_text().split("---", 2)
    server = StdioServerParameters(command=REFLEXION, args=["mcp"], cwd=project)
    async with stdio_client(server) as streams, ClientSession(*streams) as session:
        greeting = await session.initialize()
        tools = (await session.list_tools()).tools
    parts = [f"# Instructions of the MCP server\n{greeting.instructions or ''}\n\n# Its tools"]
    for tool in tools:
        arguments = json.dumps(tool.inputSchema["properties"])
        parts.append(f"## {tool.name}\n{tool.description}\nArguments: {arguments}")
    return "\n\n".join([*parts, f"# An installed skill\n{skill}"])


def prepare(folder: Path, prompts: list[dict[str, Any]], scratch: Path) -> int:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "instructions.md").write_text(asyncio.run(installed_text(scratch)), encoding="utf-8")
    with (folder / "messages.jsonl").open("w", encoding="utf-8") as file:
        for n, row in enumerate(prompts):
            print(json.dumps({"n": n, "message": row["prompt"]}, ensure_ascii=False), file=file)
    return 0


def is_recorded(project: Path, prompt: str, calls: list[dict[str, Any]]) -> bool:
    (project / ".git").mkdir(parents=True)
    payload = json.dumps({"hook_event_name": "UserPromptSubmit", "prompt": prompt})
    subprocess.run([REFLEXION, "hook", "claude"], cwd=project, input=payload, text=True, check=True)
    with closing(AgentTools(project)) as tools, suppress(ReflexionError):
        answers = [tools.remember(**x["arguments"]) for x in calls if x["name"] == "remember"]
        return any(answer["status"] == "unconfirmed" for answer in answers)
    return False


def score(folder: Path, prompts: list[dict[str, Any]], scratch: Path) -> int:
    calls = {row["n"]: row["calls"] for row in rows(folder / "calls.jsonl")}
    counts: Counter[str] = Counter()
    for n, row in enumerate(prompts):
        os.environ["XDG_DATA_HOME"] = str(scratch / f"data{n}")  # where personal rules go
        group = "standing" if row["label"] == "standing" else "rest"
        recorded = bool(calls[n]) and is_recorded(scratch / str(n), row["prompt"], calls[n])
        counts[group] += 1
        counts[f"{group}_recorded"] += recorded
        counts[f"{group}_called"] += bool(calls[n])
    print(json.dumps(dict(sorted(counts.items()))))
    finds = counts["standing_recorded"] >= AT_LEAST_RECORDED * counts["standing"]
    return int(not finds or counts["rest_recorded"] > AT_MOST_MISTAKEN * counts["rest"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=["prepare", "score"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--prompts", type=Path, default=PROMPTS)
    args = parser.parse_args()
    os.environ["REFLEXION_SERVICE"] = "off"
    step = prepare if args.step == "prepare" else score
    with tempfile.TemporaryDirectory() as scratch:
        return step(args.folder, rows(args.prompts), Path(scratch).resolve())


if __name__ == "__main__":
    sys.exit(main())
