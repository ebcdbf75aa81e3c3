"""The steps of `reflexion init`: consent, the check and the agents' hooks."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from crew.consent import visible
from crew.settings import SETTINGS_FILE, settings_request
from crew.upkeep.settings_file import write_check
from crew.workspace.checks import detect_check
from memory_store.errors import ReflexionError
from reflexion.cli.consenting import QUESTION, requests_at, shown
from reflexion.cli.onboarding.dialogue import Dialogue
from reflexion.cli.output import note
from reflexion.hosts import HOST_NAMES
from reflexion.hosts.claude.install import OWN_FILE
from reflexion.hosts.install import carry_out, plan, sign_of_use

Action = Literal["done", "unchanged", "declined", "missing", "failed"]
_VERBS = {"created": "create", "updated": "update", "removed": "remove"}


@dataclass
class Step:
    """What became of one step. A subclass adds what it found; all of it goes into the JSON."""

    action: Action = "missing"
    error: str | None = None

    def fail(self, subject: str, error: Exception) -> None:
        self.action = "failed"
        self.error = f"{subject}: {error}"
        note(self.error)


@dataclass
class CheckStep(Step):
    command: str | None = None


@dataclass
class HostStep(Step):
    host: str = ""
    sign: str = ""


def ask_consent(project: Path, folder: str, dialogue: Dialogue) -> Step:
    """Show the settings that await the person's consent, and record it if they agree."""
    step = Step("unchanged")
    try:
        waiting = [request for request in requests_at(project, folder) if not request.is_agreed()]
        if not waiting:
            return step
        dialogue.say(shown(waiting))
        step.action = "declined"
        if dialogue.agrees(QUESTION):
            for request in waiting:
                request.agree()
            step.action = "done"
            dialogue.say("They count until they change.\n")
    except (ReflexionError, OSError) as error:
        step.fail("The settings were not agreed to", error)
    return step


def set_up_check(project: Path, dialogue: Dialogue) -> CheckStep:
    step = CheckStep()
    try:
        request = settings_request(project)
        if named := str(request.values.get("check", "")):
            if not request.is_agreed():
                return CheckStep("declined")
            dialogue.say(f"The check is `{visible(named)}`, as {SETTINGS_FILE} says.")
            return CheckStep("unchanged", command=named)
        detected = detect_check(project)
        if not detected:
            dialogue.say("No check found.")
            return step
        step.command, sign = detected
        dialogue.say(f"The check is `{step.command}`, going by {sign}.")
        step.action = "declined"
        if dialogue.agrees(f"Write it to {SETTINGS_FILE}?"):
            write_check(project, step.command)
            step.action = "done"
            dialogue.say(f"Wrote it to {SETTINGS_FILE}.")
    except (ReflexionError, OSError) as error:
        step.fail("The check was not set", error)
    return step


def set_up_hosts(project: Path, program: list[str] | None, dialogue: Dialogue) -> list[HostStep]:
    """Offer the hooks for each agent that is in use. One that fails does not stop the others."""
    steps = []
    for host, name in HOST_NAMES.items():
        if sign := sign_of_use(project, host):
            dialogue.say(f"\nFound {name}: {sign}.")
            step = HostStep(host=host, sign=sign)
            try:
                step.action = _install(project, host, program, dialogue)
            except (ReflexionError, OSError) as error:
                step.fail(f"{name} was not set up", error)
            steps.append(step)
    if not steps:
        dialogue.say(f"\nFound no sign of an agent: {', '.join(HOST_NAMES.values())}.")
    if program and any(step.action == "done" for step in steps) and not shutil.which(program[0]):
        note(f"{program[0]} is not on PATH, so no agent can start it. Add it, or use --program.")
    return steps


def _install(project: Path, host: str, program: list[str] | None, dialogue: Dialogue) -> Action:
    """Show the host's changes, and make them if the person agrees. Returns the step's action."""
    changes = plan(project, host, program, uninstall=False, allow=True)
    for change in changes:
        if change.kept:
            dialogue.say(f"  keep {change.name}: {change.kept}")
        elif change.old != change.new:
            allows = ", to let it use our tools unasked" if change.name == OWN_FILE else ""
            dialogue.say(f"  {_VERBS[change.action]} {change.name}{allows}")
    if all(change.old == change.new for change in changes):
        dialogue.say("It is already set up.")
        return "unchanged"
    if not dialogue.agrees(f"Set {HOST_NAMES[host]} up with these changes?"):
        return "declined"
    # A file may have been edited while the question waited.
    carry_out(project, plan(project, host, program, uninstall=False, allow=True), uninstall=False)
    dialogue.say(f"{HOST_NAMES[host]} is set up.")
    return "done"
