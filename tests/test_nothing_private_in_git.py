"""A person, an agent and a subagent work side by side. None of the person's bytes is committed."""

import random
from contextlib import closing

import pytest
from support import committable, git, reflexion_json, write
from support.calc import CHECK, lay_out
from support.hosts import Host

from reflexion.hosts.mcp_tools import AgentTools

pytestmark = pytest.mark.slow

MARK = "zebra"  # in all that the person writes or says
EVIDENCE = "add must return the sum of its arguments"
SEEDS = range(8)


class Scene:
    def __init__(self, project, tools, seed):
        self.project, self.tools, self.random = project, tools, random.Random(seed)
        self.agent, self.subagent = Host(project), Host(project, agent="child")
        self.prompts = []

    def text(self, name):
        path = self.project / name
        return path.read_text() if path.exists() else ""

    def person_saves(self):
        name = self.random.choice(["notes.txt", "people.csv", "calc.py", "helper.py", "local.cfg"])
        line = f"# {MARK} {self.random.random()}\n"
        text = self.text(name)
        write(self.project, {name: self.random.choice([line + text, text + line])})

    def person_ignores(self):
        write(self.project, {".gitignore": f"local.cfg\n# {MARK}\n"})

    def person_prompts(self):
        self.prompts.append(
            f"Since my {MARK} is ill, always keep dates in zone {len(self.prompts)}"
        )
        self.agent.prompt(self.prompts[-1])

    def agent_hears(self):
        self.person_prompts()
        rule = f"Keep dates in zone {len(self.prompts)}."
        id = self.tools.remember(rule, quote=self.prompts[-1])["id"]
        if self.random.random() < 0.5:
            reflexion_json(self.project, "approve", id)

    def an_agent_edits(self):
        name = self.random.choice(["helper.py", "local.cfg", "other.py"])
        host = self.random.choice([self.agent, self.subagent])
        host.save(name, f"{self.text(name)}value = {self.random.randrange(99)}\n")

    def meanwhile(self):
        steps = [self.person_saves, self.person_saves, self.person_ignores, self.person_prompts]
        steps += [self.agent_hears, self.an_agent_edits, self.an_agent_edits]
        for step in self.random.choices(steps, k=self.random.randrange(3)):
            step()

    def attempt(self, host, old, new):
        self.meanwhile()
        host.save("calc.py", self.text("calc.py").replace(old, new))
        self.meanwhile()
        host.run(CHECK)

    def play(self):
        """Returns whether the fix was proven."""
        host = self.random.choice([self.agent, self.subagent])
        self.attempt(host, "a - b", "a / b")
        self.attempt(host, "a / b", "a * b")
        trace = f"It multiplied. I was told: {' '.join(self.prompts[-1:])}"
        self.tools.reflect(EVIDENCE, trace, "Add numbers with the plus sign.")
        self.attempt(host, "a * b", "a + b")
        return self.tools.confirm()["status"] == "proven"


def test_none_of_the_persons_bytes_is_in_what_git_would_commit(tmp_path):
    proven = 0
    for seed in SEEDS:
        project = tmp_path.resolve() / str(seed)
        project.mkdir()
        git(project, "init", "-q")
        lay_out(project)
        with closing(AgentTools(project)) as tools:
            proven += Scene(project, tools, seed).play()
        assert MARK not in committable(project), f"seed {seed}"
    assert proven >= len(SEEDS) // 2  # so that keeping nothing is no way to pass
