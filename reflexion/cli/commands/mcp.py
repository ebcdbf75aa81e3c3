"""`reflexion mcp`: the memory as tools, over standard input and output."""

import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from contextlib import ExitStack, closing, redirect_stdout
from functools import cache, wraps
from pathlib import Path
from typing import Any

from reflexion.cli.output import note

TOOLS = ("recall", "remember", "reflect", "confirm", "report_outcome", "check_diff")
READ_ONLY_TOOLS = ("recall", "check_diff")


def arguments(parser: ArgumentParser) -> None:
    parser.epilog = f"Tools: {', '.join(TOOLS)}."


def main(args: Namespace) -> int:
    from mcp.server.fastmcp import FastMCP
    from mcp.types import ToolAnnotations

    from reflexion.hosts.hooks import places
    from reflexion.hosts.install import pages
    from reflexion.hosts.mcp_tools import AgentTools

    texts = pages.texts()["mcp"]
    server = FastMCP("reflexion", instructions=_instructions(args, texts), log_level="WARNING")
    with ExitStack() as stack:
        tools_of = cache(lambda path: stack.enter_context(closing(AgentTools(Path(path), note))))

        def for_the_caller(name: str) -> Callable[..., Any]:
            @wraps(getattr(tools_of(str(args.project)), name))
            def call(**arguments: object) -> object:
                meta = server.get_context().request_context.meta
                caller = places.caller(meta.model_dump() if meta else {})
                tools = tools_of(caller.project if caller else str(args.project))
                tools.caller = caller
                return getattr(tools, name)(**arguments)

            return call

        for name in TOOLS:
            hints = ToolAnnotations(
                readOnlyHint=name in READ_ONLY_TOOLS, destructiveHint=False, openWorldHint=False
            )
            server.add_tool(for_the_caller(name), description=texts[name], annotations=hints)
        for tool in server._tool_manager.list_tools():
            tool.parameters = _brief(tool.parameters)
        # The server closes `sys.stdout` when it ends, so it gets a stream of its own.
        with (
            open(sys.stdout.fileno(), "w", encoding="utf-8", closefd=False) as stream,
            redirect_stdout(stream),
        ):
            server.run()
    return 0


def _instructions(args: Namespace, texts: dict[str, str]) -> str | None:
    from reflexion.hosts.install import has_hooks

    started = os.environ.get("CLAUDE_PROJECT_DIR")
    is_below = started and args.project in Path(started).resolve().parents
    if is_below and "CLAUDE_PLUGIN_ROOT" not in os.environ:
        return f"{texts['in_a_subfolder']} {texts['without_hooks']}"
    return None if has_hooks(args.project) else texts["without_hooks"]


def _brief(schema: dict[str, Any]) -> dict[str, Any]:
    """Every request of the agent's pays for the schema. A call is still checked in full."""
    properties = {}
    for name, field in schema["properties"].items():
        typed = field.get("anyOf", [field])[0]
        properties[name] = {key: typed[key] for key in ("type", "items", "enum") if key in typed}
    required = {"required": schema["required"]} if "required" in schema else {}
    return {"type": "object", "properties": properties, **required}
