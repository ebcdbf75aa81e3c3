"""`reflexion mcp`: the memory as tools, over standard input and output."""

from argparse import ArgumentParser, Namespace
from contextlib import closing

INSTRUCTIONS = (
    "This project's lessons from earlier mistakes. Use recall before a task or after an error, "
    "and reflect after two failed builds in a row."
)


def arguments(parser: ArgumentParser) -> None:
    parser.epilog = "Tools: recall, remember, reflect, confirm, report_outcome, check_diff."


def main(args: Namespace) -> int:
    from inspect import getdoc

    from mcp.server.fastmcp import FastMCP
    from mcp.types import ToolAnnotations

    from reflexion.agent_tools import AgentTools

    server = FastMCP("reflexion", instructions=INSTRUCTIONS, log_level="WARNING")
    with closing(AgentTools(args.project)) as tools:
        for name in ("recall", "remember", "reflect", "confirm", "report_outcome", "check_diff"):
            reads = name in ("recall", "check_diff")
            hints = ToolAnnotations(readOnlyHint=reads, destructiveHint=False, openWorldHint=False)
            tool = getattr(tools, name)
            server.add_tool(tool, description=getdoc(tool), annotations=hints)
        server.run()
    return 0
