"""The judges: the files that decide the check. This package finds them, and forbids nothing.

Taking a file for a judge by mistake costs a second run, and at worst a question to the person.
"""

from crew.workspace.judges.changes import (
    ChangedJudge,
    CheckScripts,
    changed_judges,
    judged_part_differs,
)
from crew.workspace.judges.names import (
    adds_test,
    count_tests,
    is_runner_file,
    is_test,
    lost_assertions,
    mentions,
)

__all__ = [
    "ChangedJudge",
    "CheckScripts",
    "adds_test",
    "changed_judges",
    "count_tests",
    "is_runner_file",
    "is_test",
    "judged_part_differs",
    "lost_assertions",
    "mentions",
]
