"""Today's product offers all that version 0.1 did. interface.json never changes."""

import json

import pytest
from support import configure, reflexion, tours, write
from support.stored import STORED, unpack_project

pytestmark = pytest.mark.slow

RELEASED = json.loads((STORED / "interface.json").read_text(encoding="utf-8"))
# Version 0.1 exits with 0, but gave 130 if the signal came just as it printed its address.
CORRECTED = {("ui", "exit 130"): "exit 0"}


@pytest.mark.parametrize("tour", RELEASED["tours"])
def test_every_fact_of_the_release_still_holds(project, model, tour):
    today = tours.take(tour, unpack_project(project), model)
    lost = [
        f"{stop}: {fact}"
        for stop, facts in RELEASED["tours"][tour].items()
        for fact in facts
        if CORRECTED.get((stop, fact), fact) not in today.get(stop, ())
    ]
    assert lost == []


def test_an_override_may_use_every_template_variable_of_the_release(project):
    overrides = {
        entry: {"description": " ".join([entry, *(f"{{{{ {name} }}}}" for name in names)])}
        for entry, names in RELEASED["template_variables"].items()
    }
    configure(project, {".opencode/tasks.yaml": json.dumps(overrides)})
    done = reflexion(project, "retro")
    assert done.returncode == 0, done.stderr

    write(project, {".opencode/tasks.yaml": "plan:\n  description: '{{ never_offered }}'\n"})
    assert "never_offered" in reflexion(project, "retro").stderr  # so the file above was read
