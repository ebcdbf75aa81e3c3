"""Code makes only sound guards. The cases are model-written and model-labelled."""

import re

import pytest
from support import write
from support.noise import cases

from crew.learning import source_names
from crew.learning.guard_finder import find_guard
from crew.workspace.snapshots import scratch_workspace
from memory_store.guards.diffs import Line

CASES = cases("guards")


def guard_for(project, case):
    name = case["file"]
    write(project, {name: f"{case['head']}\n{case['fixed']}\n"})
    diff = f"--- a/{name}\n+++ b/{name}\n@@ -2 +2 @@\n-{case['wrong']}\n+{case['fixed']}\n"
    with scratch_workspace(project) as workspace:
        return find_guard(workspace, diff, case["proposed"], case["rule"], [case["error"]])


@pytest.mark.parametrize("case", [x for x in CASES if x["catches"]], ids=lambda x: x["wrong"])
def test_a_guard_catches_the_mistake_as_another_file_would_write_it(project, case):
    assert guard_for(project, case).fires([Line(case["file"], 1, case["catches"])])


@pytest.mark.parametrize("case", [x for x in CASES if not x["catches"]], ids=lambda x: x["wrong"])
def test_everyday_code_and_local_names_get_no_guard(project, case):
    assert guard_for(project, case) is None


@pytest.mark.parametrize(("pattern", "statement"), source_names.IMPORTS)
def test_each_kind_of_import_is_read_whole(pattern, statement):
    assert re.fullmatch(pattern, statement)


@pytest.mark.parametrize(("pattern", "statement"), source_names.ALIASES)
def test_each_kind_of_alias_leads_to_the_real_name(pattern, statement):
    assert re.search(pattern, statement)
    assert source_names.SourceNames(statement).aliases == {"t": "time"}
