"""One table of scenarios, played through the run loop and through the hooks."""

from dataclasses import dataclass, field

import pytest
from support import write
from support.calc import CHECK, attempts, crew, source
from support.hosts import Host

from memory_store.storage import proofs
from memory_store.storage.store import Store
from reflexion.hosts.mcp_tools import AgentTools

pytestmark = pytest.mark.slow

MESSAGE = "add must return the sum of its arguments"
RULE = "Add numbers with the plus sign, as in `a + b`."
WRONG = "Raise the first number to the power of the second."
KNOWN = "Return the sum from add in calc.py, and no other operation."


@dataclass
class Scenario:
    edits: list[str]  # the body of `add` at each build
    diagnoses: list[str] = field(default_factory=list)  # one for each halt
    known_failure: str = ""  # the evidence of a proven lesson that is on file
    lessons: dict = field(default_factory=dict)  # expected, by kind and rule
    fixed_from: str = ""  # the body at which the proof is expected to start
    events: list[str] = field(default_factory=list)  # expected on the known lesson
    slips: int = 0  # failures unlike the earlier ones, which halt only a run


GUESS, PROVEN = {("anti-pattern", RULE): "unproven"}, {("pattern", RULE): "proven"}
SCENARIOS = {
    "a slip teaches nothing": Scenario(["a * b", "a + b"]),
    "two failures and a fix prove a lesson": Scenario(
        ["a * b", "a / b", "a + b"], [RULE], lessons=GUESS | PROVEN, fixed_from="a / b"
    ),
    "a diagnosis that leaves the same failure is a dead end": Scenario(
        ["a * b", "a / b", "a ** b", "a + b"],
        [WRONG, RULE],
        lessons={("anti-pattern", WRONG): "dead end"} | GUESS | PROVEN,
        fixed_from="a ** b",
    ),
    "a slip on the way is not the mistake": Scenario(
        ["a * b", "a / b", "a + bb", "a + b"],
        [RULE, RULE],
        lessons=GUESS | PROVEN,
        fixed_from="a / b",
        slips=1,
    ),
    "with no pass nothing is proven": Scenario(["a * b", "a / b"], [RULE], lessons=GUESS),
    "a lesson that is followed helped": Scenario(
        ["a * b", "a + b"], known_failure=f"AssertionError: {MESSAGE}", events=["seen", "helped"]
    ),
    "a lesson whose failure comes back missed": Scenario(
        ["a * b", "a / b", "a + b"],
        [RULE],
        known_failure=f"AssertionError: {MESSAGE}",
        lessons=GUESS | PROVEN,
        fixed_from="a / b",
        events=["missed"],
    ),
    "an unrelated lesson has no outcome": Scenario(
        ["a * b", "a + b"], known_failure="OperationalError: database is locked"
    ),
}


def through_the_loop(project, model, scenario):
    def diagnosis(heuristic):
        return lambda asked: {"evidence": asked.error_line, "trace": "t", "heuristic": heuristic}

    model.turns = attempts(*scenario.edits)
    model.fields["Reflection"] = [diagnosis(heuristic) for heuristic in scenario.diagnoses]
    model.fields["Distilled"] = {"heuristic": RULE if scenario.diagnoses else "none"}
    return crew(project, model, max_attempts=len(scenario.edits)).reflections


def through_the_hooks(project, model, scenario):
    host, tools, halts = Host(project), AgentTools(project), 0
    for body in scenario.edits:
        host.save("calc.py", source(body))
        told = host.run(f"timeout 60 {CHECK}")
        if "Halt:" in told:
            evidence = told.partition("The error lines:\n> ")[2].partition("\n")[0]
            tools.reflect(evidence, "t", scenario.diagnoses[halts])
            halts += 1
    tools.close()
    return halts


@pytest.mark.parametrize("driver", [through_the_loop, through_the_hooks])
@pytest.mark.parametrize("scenario", SCENARIOS.values(), ids=SCENARIOS)
def test_both_drivers_learn_the_same(calc, model, driver, scenario):
    write(calc, {"calc.py": "def add(a, b):\n    raise NotImplementedError\n"})
    store = Store(calc)
    if scenario.known_failure:
        fields = {"heuristic": KNOWN, "evidence": scenario.known_failure}
        store.add("pattern", "", fields, ["proved"], run="earlier")

    spared = scenario.slips if driver is through_the_hooks else 0
    assert driver(calc, model, scenario) == len(scenario.diagnoses) - spared

    new = [lesson for lesson in store.lessons() if lesson.rule != KNOWN]
    statuses = {(x.kind, x.rule): "dead end" if x.dead_end else x.status for x in new}
    assert statuses == scenario.lessons
    for lesson in (lesson for lesson in new if lesson.trusted):
        fix = f"-    return {scenario.fixed_from}\n+    return a + b"
        assert fix in proofs.load(calc, lesson.id).diff
    known = [lesson for lesson in store.lessons() if lesson.rule == KNOWN]
    assert [e.name for x in known for e in x.events if e.run != "earlier"] == scenario.events
