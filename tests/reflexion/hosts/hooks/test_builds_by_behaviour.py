"""Which commands the hooks take for builds, and when a conversation halts."""

import pytest
from support import commit, write
from support.hosts import Host

from memory_store.logs.builds import Command

RED = "shop/cart.rb:3: error: undefined name total"


@pytest.mark.parametrize(
    "text",
    [
        "mise run lint",
        "task test",
        "npx nx run-many -t test",
        "turbo run build",
        "golangci-lint run ./...",
        "docker compose exec web pytest",
        "for p in a b; do go test ./$p; done",
        "if pytest -q; then echo fine; fi",
        "somerunner test",
    ],
)
def test_any_runner_in_a_container_or_a_loop(project, text):
    assert Command(text, str(project)).parts


@pytest.mark.parametrize("text", ["rg test", "git log tests", "docker compose logs", "mise ls"])
def test_a_search_is_no_build(project, text):
    assert not Command(text, str(project)).parts


@pytest.mark.slow
def test_a_halt_takes_one_command_an_edit_and_a_failure_in_common(project):
    host = Host(project)
    assert host.ran("pytest", 1, "E   KeyError: 'id'\n1 failed") == ""
    assert host.ran("pytest", 1, "E   KeyError: 'id'\n1 failed") == ""
    host.save("shop/cart.py", "a = 1")
    assert host.ran("mypy", 1, "E   KeyError: 'id'") == ""
    assert host.ran("pytest", 1, "E   ZeroDivisionError: division by zero\n1 failed") == ""
    host.save("shop/cart.py", "a = 2")
    piped = host.ran("pytest 2>&1 | tail", 0, "E   ZeroDivisionError: division by zero\n1 failed")
    assert "Halt: 2" in piped


@pytest.mark.slow
def test_an_unknown_command_is_a_build_once_it_has_behaved_as_one(project):
    write(project, {"shop/cart.rb": "total"})
    commit(project)
    host = Host(project)
    assert host.ran("rubric inspect", 1, RED) == ""
    write(project, {"shop/cart.rb": "a script wrote this"})
    assert "Halt: 2" in host.ran("rubric inspect", 1, RED)
    later = Host(project, session="two")
    assert later.ran("rubric inspect --all", 1, "Error: no good") == ""
    later.save("shop/cart.rb", "another try")
    assert "Halt: 2" in later.ran("rubric inspect --all", 1, "Error: no good")
