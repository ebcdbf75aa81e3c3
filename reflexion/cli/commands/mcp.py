"""`reflexion mcp`: the memory as tools, over standard input and output."""

import sys
from argparse import ArgumentParser, Namespace
from contextlib import closing, redirect_stdout
from typing import Any

from reflexion.cli.output import note

TOOLS = ("recall", "remember", "reflect", "confirm", "report_outcome", "check_diff")
READ_ONLY_TOOLS = ("recall", "check_diff")


def arguments(parser: ArgumentParser) -> None:
    parser.epilog = f"Tools: {', '.join(TOOLS)}."


def main(args: Namespace) -> int:
    from mcp.server.fastmcp import FastMCP
    from mcp.types import ToolAnnotations

    from reflexion.hosts.install import has_hooks, pages
    from reflexion.hosts.mcp_tools import AgentTools

    texts = pages.texts()["mcp"]
    instructions = None if has_hooks(args.project) else texts["without_hooks"]
    server = FastMCP("reflexion", instructions=instructions, log_level="WARNING")
    with closing(AgentTools(args.project, note)) as tools:
        for name in TOOLS:
            hints = ToolAnnotations(
                readOnlyHint=name in READ_ONLY_TOOLS, destructiveHint=False, openWorldHint=False
            )
            server.add_tool(getattr(tools, name), description=texts[name], annotations=hints)
        for tool in server._tool_manager.list_tools():
            tool.parameters = _brief(tool.parameters)
        # The server closes `sys.stdout` when it ends, so it gets a stream of its own.
        with (
            open(sys.stdout.fileno(), "w", encoding="utf-8", closefd=False) as stream,
            redirect_stdout(stream),
        ):
            server.run()
    return 0


def _brief(schema: dict[str, Any]) -> dict[str, Any]:
    """Every request of the agent's pays for the schema. A call is still checked in full."""
    properties = {}
    for name, field in schema["properties"].items():
        typed = field.get("anyOf", [field])[0]
        properties[name] = {key: typed[key] for key in ("type", "items", "enum") if key in typed}
    required = {"required": schema["required"]} if "required" in schema else {}
    return {"type": "object", "properties": properties, **required}
