"""An agent's own word moves no lesson's status, however often and in how many conversations."""

import pytest

from crew.toolkit import LessonTools
from memory_store import Memory
from memory_store.lesson import GRADUATES_AT
from reflexion.hosts.mcp_tools import AgentTools

pytestmark = pytest.mark.slow

RULE = "Keep dates in UTC."


@pytest.mark.parametrize("proven", [False, True])
def test_repeating_and_reporting_make_no_rule_binding(project, proven):
    with Memory(project) as memory:
        lesson = memory.remember(RULE, origin="build" if proven else "guess", run="first")
        for _ in range(GRADUATES_AT + 1):
            library, mcp = LessonTools(project), AgentTools(project)
            library.remember(RULE)
            mcp.remember(RULE)
            mcp.remember(RULE, quote="Always keep dates in UTC, please.")  # nobody said so
            mcp.report_outcome(lesson.id, "helped")
            library.close()
            mcp.close()
        assert [one.status for one in memory.lessons()] == [lesson.status]
