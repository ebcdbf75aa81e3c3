"""Builds in past conversations become checks, with no model."""

import pytest
from support import write
from support.in_process import command, document

from crew.learning.behaviour import learned_builds
from crew.settings import SETTINGS_FILE, Check, load_settings
from memory_store.storage.inbox import Inbox
from memory_store.storage.store import Store

COMPLAINT = "shop/cart.rb:3:1: Lint/UselessAssignment: total"


def fixed(command, status=1):
    return [(command, status, COMPLAINT), "edit", (command, 0, "")]


def proposed(project):
    return document(project, "learn")["proposed"]


def test_a_build_that_was_fixed_in_two_conversations_becomes_a_check(host, project):
    host.converse("Add tax", *fixed("just lint"))
    assert proposed(project) == []
    host.converse("Add fees", *fixed("just lint 2>&1 | tail -20", status=0))
    (check,) = proposed(project)
    assert (check["source"], check["count"]) == ("check", 2)
    assert check["evidence"][0]["quote"] == COMPLAINT
    assert proposed(project) == []

    assert SETTINGS_FILE in command(project, "approve", check["id"])
    assert load_settings(project).checks == [Check(run="just lint", when=["*.rb"])]
    assert Store(project).lessons() == []
    host.converse("Add tips", *fixed("just lint"))
    assert (proposed(project), Inbox(project).get(check["id"]).count) == ([], 3)


def test_a_command_that_no_list_knows_is_a_build_by_its_behaviour(claude, project):
    for task in ("Add tax", "Add fees"):
        claude.converse(task, *fixed("rubric inspect"))
    assert ["`rubric inspect`" in one["rule"] for one in proposed(project)] == [True]
    assert len(learned_builds(project)) == 1


@pytest.mark.parametrize(
    "text", ["rspec spec/cart_spec.rb", "pytest -k tax", "grep -rn total shop", "git diff --check"]
)
def test_a_narrow_build_or_a_search_is_no_check(claude, project, text):
    for task in ("Add tax", "Add fees"):
        claude.converse(task, *fixed(text))
    assert proposed(project) == []


def test_a_check_keeps_its_folder_and_may_be_edited(claude, project):
    write(project, {"web/package.json": "{}"})
    for task in ("Add tax", "Add fees"):
        claude.converse(task, *fixed("npm test"), folder=project / "web")
    (check,) = proposed(project)
    assert "`cd web && npm test`" in check["rule"]
    assert (
        "backticks"
        in document(project, "approve", check["id"], "--rule", "Test.", status=2)["error"]
    )
    command(project, "approve", check["id"], "--rule", "Run `npm -C web test`.")
    assert load_settings(project).checks[0].run == "npm -C web test"


def test_a_check_that_the_settings_have_is_not_proposed(claude, project):
    write(project, {SETTINGS_FILE: "checks:\n- just lint\n"})
    for task in ("Add tax", "Add fees"):
        claude.converse(task, *fixed("just lint"))
    assert proposed(project) == []


def test_a_failure_that_recurs_is_offered_to_a_model_once(claude, project):
    claude.converse("Add tax", *fixed("just lint"))
    other = COMPLAINT.replace("3:1", "40:7")
    claude.converse("Add fees", ("just lint", 1, other), "edit", ("just lint", 0, ""))
    sent = document(project, "learn", "--dry-run")["to_send"]
    assert [text.startswith("(failure, 2 times)") for text in sent if "Useless" in text] == [True]
