"""A log is redacted whole before it is cut, and more strictly where other people will get it."""

import json
import random
import string
from contextlib import closing

import pytest
from support import committable
from support.hosts import Host

from reflexion.hosts.hooks.conversation import FOLDER
from reflexion.hosts.mcp_tools import AgentTools

pytestmark = pytest.mark.slow

NOISE = "".join(f"step {number} went well\n" for number in range(900))
RULE = "Read the service's key from the settings."


def random_text(length, seed=1):
    return "".join(random.Random(seed).choices(string.ascii_letters + string.digits, k=length))


def logged(project):
    lines = [
        line for path in (project / FOLDER).iterdir() for line in path.read_text().splitlines()
    ]
    return [json.loads(line) for line in lines]


def test_no_line_of_a_private_key_in_a_long_log_is_logged(project):
    key = [random_text(64, seed) for seed in range(50)]
    pem = "\n".join(["-----BEGIN RSA PRIVATE KEY-----", *key, "-----END RSA PRIVATE KEY-----"])
    Host(project).ran("pytest", 1, f"{NOISE}{pem}\nE   ValueError: bad key\n1 failed")
    text = json.dumps(logged(project))
    assert "bad key" in text and [line for line in key if line in text] == []


@pytest.mark.parametrize("column", [270, 280, 290])
def test_a_password_where_a_line_is_cut_is_not_logged(project, column):
    start = "E   ConnectionError: cannot reach".ljust(column - len("postgres://app:"), ".")
    line = f"{start}postgres://app:correct-horse-battery-staple-9@db.internal/shop"
    Host(project).ran("pytest", 1, f"{NOISE}{line}\n1 failed")
    text = json.dumps(logged(project))
    assert "cannot reach" in text and "correct-ho" not in text


def test_a_key_that_an_assertion_prints_stays_out_of_git_and_still_matches(calc):
    key = random_text(40)
    error = f"AssertionError: the signer was set up with '{key}' and not the default"
    host = Host(calc)
    for text in ("first", "second"):
        host.save("signer.py", f"use({text!r})\n")
        host.ran("pytest", 1, f"E   {error}\n1 failed")
    with closing(AgentTools(calc)) as tools:
        tools.reflect(error, f"It used {key}.", RULE)
        host.save("signer.py", f"use({key!r})\n")
        host.ran("pytest", 0, "1 passed")
        assert tools.confirm()["status"] == "proven"
    assert "the signer was set up" in committable(calc) and key[:12] not in committable(calc)
    assert RULE in Host(calc, session="two").ran("pytest", 1, f"E   {error}\n1 failed")
