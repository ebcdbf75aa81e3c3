"""Models behind an HTTP API, with one module for each wire format."""
