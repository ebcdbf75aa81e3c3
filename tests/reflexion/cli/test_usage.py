"""What every command shares: usage errors, text on standard input, and a clean end."""

import json

import pytest
from support import reflexion, reflexion_json

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["recall"], "required: text"),
        (["recall", "a question", "-k", "many"], "invalid int value"),
        (["list", "--unknown"], "unrecognized arguments"),
        (["install", "editor"], "invalid choice"),
        (["retro", "--all", "--apply"], "not allowed with"),
        (["unknown"], "invalid choice"),
        ([], "Name a command"),
    ],
)
def test_a_usage_error_is_json_wherever_the_flag_stands(project, args, cause):
    for done in (reflexion(project, "--json", *args), reflexion(project, *args, "--json")):
        assert done.returncode == 2 and "usage: reflexion" in done.stderr
        assert cause in json.loads(done.stdout)["error"]


def test_without_the_flag_a_usage_error_prints_no_result(project):
    done = reflexion(project, "list", "--", "--json")
    assert (done.returncode, done.stdout) == (2, "")
    assert "reflexion: error: unrecognized arguments" in done.stderr


@pytest.mark.parametrize("text", [" \n", "x" * 2001])
@pytest.mark.parametrize("command", ["reject", "research"])
def test_blank_or_overlong_standard_input_is_refused(project, command, text):
    assert "1 to 2,000" in reflexion_json(project, command, "-", stdin=text, status=2)["error"]


def test_the_mcp_server_ends_cleanly_when_its_input_does(project):
    done = reflexion(project, "mcp")
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
