"""The last steps of `reflexion init`: a model, and what the team has had to repeat."""

import shutil
from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path

from crew.history.named_checks import named_checks
from crew.settings import SETTINGS_FILE, written_checks
from crew.upkeep import other_cures, proposals
from crew.upkeep.settings_file import write_setting
from memory_store.config import config_path, load_config
from memory_store.errors import ReflexionError
from memory_store.storage.inbox import Inbox, Proposal
from memory_store.storage.store import Store
from reflexion.cli import build_parser, inbox_dialogue
from reflexion.cli.commands.learn import learn
from reflexion.cli.learn_report import MAX_LISTED, listed
from reflexion.cli.onboarding.dialogue import Dialogue
from reflexion.cli.onboarding.steps import HostStep, Step
from reflexion.cli.output import note
from reflexion.hosts import HOST_NAMES


@dataclass
class LearnStep(Step):
    proposed: int = 0  # the proposals that are new, or have new evidence
    waiting: int = 0


def offer_model(hosts: list[HostStep], dialogue: Dialogue) -> Step:
    """Offer the login of an agent as the model. Only a person at a terminal can agree to that."""
    step = Step("unchanged")
    try:
        config = load_config()
        host = next((one.host for one in hosts if shutil.which(one.host)), "")
        if config.model or config.pm_model or not (host and dialogue.attended):
            return step
        dialogue.say(
            f"\nYour {HOST_NAMES[host]} login can be the model, at the cost of your plan. It would "
            "read short excerpts of past prompts when you agree to that, review a change and the "
            "code around it when an agent stops, and do the crew's work."
        )
        step.action = "declined"
        if dialogue.agrees(f"Write `model: cli:{host}` to {config_path()}?"):
            write_setting(config_path(), "model", f"cli:{host}")
            step.action = "done"
    except (ReflexionError, OSError) as error:
        step.fail("No model was chosen", error)
    return step


def offer_learn(project: Path, dialogue: Dialogue) -> LearnStep:
    step = LearnStep("declined")
    try:
        found: list[Proposal] = []
        dialogue.say("")
        if dialogue.agrees("Look through this project's past conversations for what is repeated?"):
            found = _learn(project, dialogue, step)
        step.proposed = len(found)
        _offer_repeated(project, found, dialogue)
        step.waiting = len(Inbox(project).waiting())
    except (ReflexionError, OSError) as error:
        step.fail("Learning did not finish", error)
    return step


def _learn(project: Path, dialogue: Dialogue, step: LearnStep) -> list[Proposal]:
    """At a terminal it asks before it sends. Elsewhere it gets no model."""
    words = ["learn"] if dialogue.attended else ["learn", "--no-model"]
    given = Namespace(project=project, folder=project, json=False)
    report = learn(build_parser(detailed=["learn"]).parse_args(words, given))
    dialogue.say("\n".join([report.reading(), *report.advice()]))
    step.action = "done" if report.proposed else "unchanged"
    if report.status:
        step.fail("Learning did not finish", ReflexionError("run `reflexion learn` to go on."))
    return report.proposed


def offer_named_checks(project: Path, dialogue: Dialogue) -> Step:
    """Offer the checks that the project's files name, where its history has yielded none."""
    step = Step("unchanged")
    try:
        has_some = any(one.source == "check" for one in Inbox(project).proposals())
        drafts = [] if has_some or written_checks(project) else named_checks(project)
        if not drafts:
            return step
        dialogue.say("\nThese could run by themselves, before an agent hands its work back:")
        for one in drafts:
            dialogue.say(f"  {other_cures.check_of(one).run}  (named in {one.evidence[0].where})")
        step.action = "declined"
        if dialogue.agrees(f"Add them to {SETTINGS_FILE} as checks?"):
            for draft in drafts:
                other_cures.carry_out(project, draft)
            step.action = "done"
            dialogue.say(f"Added them to {SETTINGS_FILE}.")
    except (ReflexionError, OSError) as error:
        step.fail("The checks were not added", error)
    return step


def _offer_repeated(project: Path, found: list[Proposal], dialogue: Dialogue) -> None:
    shown = found[:MAX_LISTED]
    if not shown:
        return
    dialogue.say("\nWhat has had to be said again and again, most often first:\n")
    dialogue.say("\n".join(map(listed, shown)))
    store = Store(project)
    choice = dialogue.chooses("\n[a]ccept all, [g]o through them, or Enter for later?")
    if choice == "g":
        inbox_dialogue.go_through(store, shown)
    for proposal in shown if choice == "a" else ():
        dialogue.say(proposals.accept(store, proposal.id, progress=note).text)
