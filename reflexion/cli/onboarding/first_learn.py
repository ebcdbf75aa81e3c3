"""Runs `reflexion learn` for `init`. Only a person who is asked can have anything sent."""

import sys
from argparse import Namespace
from contextlib import redirect_stdout
from pathlib import Path

from reflexion.cli import build_parser
from reflexion.cli.onboarding.dialogue import Dialogue


def run_learn(project: Path, dialogue: Dialogue) -> int:
    """Return its exit status. At a terminal it asks before it sends; elsewhere it gets no model."""
    words = ["learn"] if dialogue.attended else ["learn", "--no-model"]
    given = Namespace(project=project, folder=project, json=False)
    args = build_parser(detailed=["learn"]).parse_args(words, given)
    with redirect_stdout(sys.stderr if dialogue.json else sys.stdout):
        status: int = args.main(args)
    return status
