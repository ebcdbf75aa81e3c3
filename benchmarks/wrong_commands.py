"""Scores the warnings about wrong commands on the cases in benchmarks/commands.

    python benchmarks/wrong_commands.py [FILE...]

A case has a failed command, one that worked, and a later one. `warning_names` is what the warning
before the later one must hold, or null if there must be none. Exits 1 on a wrong warning.
"""

import json
import sys
import tempfile
from pathlib import Path
from typing import Any

from crew.learning.commands import endings, keeping
from crew.learning.commands.known import known_for, stop_message
from crew.learning.commands.series import wrong_commands

CASES = Path(__file__).parent / "commands"


def warning(case: dict[str, Any]) -> str:
    """Return what an agent is told before the later command, in a project that is new."""
    with tempfile.TemporaryDirectory() as folder:
        project = str(Path(folder).resolve())
        failed = endings.ran(case["failed"], project, case["status"], case["output"])
        worked = endings.ran(case["worked"], project, 0, "")
        series = [worked] if case["edit_between"] else [failed, worked]
        drafts = [keeping.proposal_of(one, "") for one in wrong_commands(series, project)]
        keeping.propose(Path(project), drafts)
        known = known_for(case["later"], project, project, fallbacks=False)
        return stop_message(known) if known else ""


def score(path: Path) -> dict[str, int]:
    counts = {"due": 0, "given": 0, "not_due": 0, "wrong": 0}
    for line in path.read_text(encoding="utf-8").splitlines():
        case = json.loads(line)
        told = warning(case)
        if case["warning_names"]:
            counts["due"] += 1
            counts["given"] += case["warning_names"] in told
        else:
            counts["not_due"] += 1
            counts["wrong"] += bool(told)
    return counts


def main() -> int:
    paths = [Path(name) for name in sys.argv[1:]] or sorted(CASES.glob("*.jsonl"))
    scores = {path.stem: score(path) for path in paths}
    print(json.dumps(scores, indent=2))
    return int(any(counts["wrong"] for counts in scores.values()))


if __name__ == "__main__":
    sys.exit(main())
