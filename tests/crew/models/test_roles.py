"""Each job has a system prompt of its own, and runs on the model that the user chose for it."""

import pytest
from support import commit, write
from support.in_process import command

from crew.models.choose import Models
from crew.models.prompts import Prompts
from reflexion.cli import build_parser
from reflexion.cli.options import open_roles

RULE = "## House rule [aaaa1111]\n- **Heuristic:** Log with `log.info`, never print.\n"


@pytest.mark.slow
def test_the_reviewer_is_not_told_to_plan(project, model):
    write(project, {".opencode/memory/patterns.md": RULE, "till.py": "\n"})
    commit(project)
    write(project, {"till.py": "x = 1\n"})
    command(project, "review", *model.flags)
    system = model.asked("Verdict")[0].messages[0]["content"]
    assert "code reviewer" in system and "plan" not in system


@pytest.mark.parametrize("task", ["review", "find_repeats"])
def test_reviewing_and_learning_have_their_own_role_on_the_pm_model(project, monkeypatch, task):
    monkeypatch.setenv("REFLEXION_MODEL", "general")
    monkeypatch.setenv("REFLEXION_PM_MODEL", "planner")
    prompts = Prompts(project)
    role = prompts.tasks[task].agent
    assert "plan" not in prompts.agent(role).goal
    assert Models(print).chosen(role) == "planner"


def test_learn_takes_the_size_of_the_context(project, model):
    args = build_parser(detailed=["learn"]).parse_args(
        ["learn", *model.flags, "--context-tokens", "5000"]
    )
    args.project = project
    with open_roles(args, quiet=True) as roles:
        assert roles.profile("find_repeats").context_tokens == 5000
