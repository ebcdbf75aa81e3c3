from contextlib import ExitStack

import pytest

from crew.workspace.sandbox import grants_for, open_sandbox
from crew.workspace.snapshots import scratch_workspace


@pytest.fixture
def confine(each_sandbox):
    """Gives a function that opens a project's sandbox, and returns one that runs commands there."""

    def opened(project, **flags):
        sandbox = stack.enter_context(open_sandbox(project, grants_for(**flags)))
        workspace = stack.enter_context(scratch_workspace(project))

        def run(command, timeout=120):
            workspace.snapshot()
            return sandbox.run(workspace, command, project, timeout)

        run.sandbox = sandbox
        return run

    with ExitStack() as stack:
        yield opened
