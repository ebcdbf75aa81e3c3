"""The local page: a thin JSON server, and the static files that draw it."""
