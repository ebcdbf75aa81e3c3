"""`reflexion init`: set a project up in one step, asking before each change."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from memory_store.errors import ReflexionError
from memory_store.root import is_private
from reflexion.cli.commands.install import set_up_options, split_program
from reflexion.cli.output import emit
from reflexion.hosts import HOSTS, module_of

if TYPE_CHECKING:
    from reflexion.cli.onboarding.learning import LearnStep
    from reflexion.cli.onboarding.steps import CheckStep, HostStep, Step


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--yes", action="store_true", help="agree to every change; nothing is sent to a model"
    )
    set_up_options(parser)


def main(args: Namespace) -> int:
    from reflexion.cli.onboarding import learning, steps
    from reflexion.cli.onboarding.dialogue import Dialogue
    from reflexion.hosts.install.private import make_private

    program = split_program(args.program)
    _require_project(args.project)
    if args.private:
        make_private(args.project)
    dialogue = Dialogue(yes=args.yes, json=args.json)
    dialogue.say(f"Setting up {args.project}\n")
    trust = steps.ask_consent(args.project, args.folder, dialogue)
    check = steps.set_up_check(args.project, dialogue)
    hosts = steps.set_up_hosts(args.project, program, dialogue)
    model = learning.offer_model(hosts, dialogue)
    learn = learning.offer_learn(args.project, dialogue)
    checks = learning.offer_named_checks(args.project, dialogue)

    taken = [trust, check, *hosts, model, learn, checks]
    changed = learn.proposed > 0 or any(step.action == "done" for step in taken)
    errors = [step.error for step in taken if step.error]
    advice = _next_steps(trust, check, hosts, learn)
    if any(step.action == "done" for step in [check, *hosts]) and not is_private(str(args.project)):
        advice.append("Commit the new files, so that your team has them too.")
    if errors:
        advice.insert(0, "Mend what failed, and run `reflexion init` again.")
    document = {
        "changed": changed,
        "trust": asdict(trust),
        "check": asdict(check),
        "hosts": [asdict(host) for host in hosts],
        "model": asdict(model),
        "learn": asdict(learn),
        "checks": asdict(checks),
        "input_ended": dialogue.ended,
        "next": advice,
    }
    if errors:
        document["error"] = "\n".join(errors)
    lines = [""] if changed else ["", "Nothing was changed."]
    lines += ["Next:", *(f"  - {line}" for line in advice)]
    emit(args, document, "\n".join(lines))
    return ReflexionError.exit_status if errors else 0


def _require_project(folder: Path) -> None:
    """Refuse the home folder, where an agent's settings are those for all projects."""
    if folder == Path.home().resolve() and not (folder / ".git").exists():
        raise ReflexionError("This is your home folder. Go to a project, or name one with -C.")


def _next_steps(
    trust: "Step", check: "CheckStep", hosts: list["HostStep"], learn: "LearnStep"
) -> list[str]:
    from crew.settings import SETTINGS_FILE

    advice = []
    if trust.action == "declined":
        advice.append("To use the project's settings later: `reflexion trust`.")
    if check.action == "missing":
        advice.append(f"Name the command that tests the project: `check: CMD` in {SETTINGS_FILE}.")
    if not hosts:
        advice.append(f"If you use an agent: `reflexion install HOST` ({', '.join(HOSTS)}).")
    for step in hosts:
        if step.action == "done":
            advice.append(module_of(step.host, "install").NEXT_STEP)
        elif step.action == "declined":
            advice.append(f"To add the hooks later: `reflexion install {step.host}`.")
    if learn.waiting:
        advice.append(f"Go through the proposals ({learn.waiting} waiting): `reflexion inbox`.")
    advice.append("To learn from pull requests too: `reflexion learn --reviews --model M`.")
    advice.append("Put your own uncommitted changes to the checks: `reflexion review`.")
    advice.append('Give the crew a task: `reflexion run "your task"`.')
    return advice
