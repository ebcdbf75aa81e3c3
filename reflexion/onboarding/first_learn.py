"""Runs `reflexion learn` for `init`. Only a person who is asked can have anything sent."""

import os
import sys
from argparse import Namespace
from contextlib import redirect_stdout
from dataclasses import asdict
from pathlib import Path

from memory_store.config import load_config
from memory_store.environment import private_env
from reflexion.cli import build_parser
from reflexion.onboarding.dialogue import Dialogue


def run_learn(project: Path, dialogue: Dialogue) -> int:
    """Return its exit status. At a terminal it asks before it sends; elsewhere it gets no model."""
    given = Namespace(project=project, folder=project, json=False)
    args = build_parser(detailed=["learn"]).parse_args(["learn"], given)
    variables = {} if dialogue.attended else _config_without_models()
    with private_env(variables), redirect_stdout(sys.stderr if dialogue.json else sys.stdout):
        status: int = args.main(args)
    return status


def _config_without_models() -> dict[str, str]:
    """Return the variables under which the user's config is the same, but chooses no model."""
    variables = {"REFLEXION_CONFIG": os.devnull}
    for name, value in asdict(load_config()).items():
        chooses_model = name.endswith("model") or name == "base_url"
        variables[f"REFLEXION_{name.upper()}"] = "" if chooses_model else value
    return variables
