"""The ways in: the command line, hooks, MCP and the web page."""
