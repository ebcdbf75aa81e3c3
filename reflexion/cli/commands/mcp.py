"""`reflexion mcp`: the memory as tools, over standard input and output."""

import sys
from argparse import ArgumentParser, Namespace
from contextlib import closing, redirect_stdout

from reflexion.cli.output import note

TOOLS = ("recall", "remember", "reflect", "confirm", "report_outcome", "check_diff")
READ_ONLY_TOOLS = ("recall", "check_diff")
INSTRUCTIONS = (
    "This project's rules, and its lessons from earlier mistakes. Use recall before a task, with "
    "the files that you will touch, and after an error. Use reflect after two failed builds in a "
    "row, and check_diff before you finish. "
    "Whenever the user states a rule that is meant "
    "beyond the present task, in any language and even in passing, call remember with the rule and "
    "their exact words as the quote."
)


def arguments(parser: ArgumentParser) -> None:
    parser.epilog = f"Tools: {', '.join(TOOLS)}."


def main(args: Namespace) -> int:
    from inspect import getdoc

    from mcp.server.fastmcp import FastMCP
    from mcp.types import ToolAnnotations

    from reflexion.hosts.mcp_tools import AgentTools

    server = FastMCP("reflexion", instructions=INSTRUCTIONS, log_level="WARNING")
    with closing(AgentTools(args.project, note)) as tools:
        for name in TOOLS:
            hints = ToolAnnotations(
                readOnlyHint=name in READ_ONLY_TOOLS, destructiveHint=False, openWorldHint=False
            )
            tool = getattr(tools, name)
            server.add_tool(tool, description=getdoc(tool), annotations=hints)
        # The server closes `sys.stdout` when it ends, so it gets a stream of its own.
        with (
            open(sys.stdout.fileno(), "w", encoding="utf-8", closefd=False) as stream,
            redirect_stdout(stream),
        ):
            server.run()
    return 0
