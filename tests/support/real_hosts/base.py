"""What the real hosts have in common: a fresh home, and conversations that follow a script."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from memory_store.environment import user_env
from support.hosts import wait_for_workers
from support.real_hosts.namespace import run_isolated
from support.real_hosts.wires import handler_for

PROGRAMS = os.environ.get("REAL_HOSTS", "")  # the folder that .ci/install-hosts prints


class Turns:
    """One agent's script. `read` is what it had read before each turn, and at the end.

    A turn is an answer, a list of answers that belong together, a `Subagent`, or a function from
    the text read so far to one of those.
    """

    def __init__(self, turns):
        self.left = [*turns] if turns and isinstance(turns[-1], str) else [*turns, "Done."]
        self.read = []
        self.steps = []  # what remains of the current turn


@dataclass
class Subagent:
    """A turn that hands `prompt` to a subagent and waits for it. `read` is as in `Turns`."""

    prompt: str
    turns: tuple
    read: list = field(default_factory=list)


class RealHost:
    """A subclass gives `name`, `command`, and the calls `shell`, `edit`, `mcp` and `delegate`."""

    name = ""  # as `reflexion install` and `--executor` know it

    def __init__(self, project, home, program_folder, env):
        self.project, self.home = project, home
        self.requests = []
        self.output = ""  # of the last conversation
        path = f"{Path(PROGRAMS, program_folder)}{os.pathsep}{os.environ['PATH']}"
        self.env = {**user_env(), "HOME": str(home), "PATH": path, **env}

    def run(self, command, answer=lambda _: "Done.", stdin=""):
        """Run any command in the project. The function `answer` plays the model."""

        def recorded(request):
            self.requests.append(request)
            return answer(request)

        return run_isolated(command, self.project, self.env, stdin, handler_for(recorded))

    def converse(self, prompt, *turns, flags=()):
        """Hold a new conversation. Gives what the model read before each turn, and at the end."""
        parent = Turns(turns)
        children = []

        def answer(request):
            if not request.tools:
                return "A title"
            script = parent if prompt in request.text else children[-1]
            if not script.steps:
                script.steps = self._next_steps(script, request, children)
            return script.steps.pop(0)

        done = self.run([*self.command, *flags], answer, stdin=prompt)
        self.output = done.stdout + done.stderr
        assert done.returncode == 0, self.output
        assert not any(script.left for script in [parent, *children]), self.output
        wait_for_workers(self.project)
        return parent.read

    def _next_steps(self, script, request, children):
        script.read.append(request.text)
        turn = script.left.pop(0) if script.left else "Done."
        if callable(turn):
            turn = turn(request.text)
        if isinstance(turn, Subagent):
            children.append(Turns(turn.turns))
            turn.read = children[-1].read
            turn = self.delegate(turn.prompt)
        return list(turn) if isinstance(turn, list) else [turn]


def subagent(prompt, *turns):
    return Subagent(prompt, turns)
