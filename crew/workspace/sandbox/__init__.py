"""Confines the checks and commands that are started for an agent's work."""

from crew.workspace.sandbox.choosing import NoSandbox, open_sandbox
from crew.workspace.sandbox.confined import Sandbox
from crew.workspace.sandbox.grants import Grants, grants_for
from crew.workspace.sandbox.needs import require_enough

__all__ = ["Grants", "NoSandbox", "Sandbox", "grants_for", "open_sandbox", "require_enough"]
