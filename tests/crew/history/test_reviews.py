"""Review comments, from a stand-in for GitHub's API."""

import os
import time

import pytest
from support import git, write
from support.in_process import document

from crew.history.repository import repository_of, token_for
from memory_store.errors import ReflexionError

REMARK = "Use the logger here, and not print."


@pytest.fixture
def learn(project):
    return lambda *flags, status=0: document(project, "learn", "--reviews", *flags, status=status)


@pytest.fixture
def waits(monkeypatch):
    seconds = []
    monkeypatch.setattr("crew.history.github.time.sleep", seconds.append)
    return seconds


def test_a_later_run_asks_only_for_what_is_new(github, learn):
    for number in (1, 1, 2):
        github.comment(number, REMARK)
    learn()
    github.comment(3, f"> quoted\r\n{REMARK.lower()}")
    result = learn()
    assert (result["read"], result["unread"], result["proposed"]) == (4, 2, [])
    path, query, authorization = github.requests[-1]
    assert (path, authorization) == ("/repos/acme/shop/pulls/comments", "Bearer dummy-token")
    assert query["since"] == github.comments[2]["updated_at"]


def test_bots_outsiders_and_broken_comments_are_left_out(github, learn):
    github.comment(1, "A bot", user={"login": "linter[bot]", "type": "Bot"})
    github.comment(1, "An outsider", author_association="CONTRIBUTOR")
    github.comment(1, "Nobody", user=None)
    github.comment(1, ["no text"])
    github.comment(1, "An owner", author_association="OWNER")
    result = learn("--dry-run")
    assert result["to_send"] == ["(review) An owner"]
    assert result["skipped"] == {"broken": 1, "unknown": 0, "bots_and_outsiders": 3}


@pytest.mark.parametrize("is_private", [False, True])
def test_summaries_and_private_members_are_read(github, learn, is_private):
    ours, fork = {"repo": {"id": 1, "private": is_private}}, {"repo": {"id": 2}}
    for number, login, head in ((1, "member", ours), (2, "visitor", fork)):
        about = {"number": number, "updated_at": "2026-01-01T00:00:00Z", "user": {"login": login}}
        github.pulls.append(about | {"base": ours, "head": head})
        author = {"user": {"login": login}, "author_association": "CONTRIBUTOR"}
        github.comment(number, f"A comment by {login}", **author)
        summary = github.comments[-1] | {"body": f"A summary by {login}"}
        github.reviews[str(number)] = [summary, summary | {"id": 9, "body": ""}]
    assert learn()["comments"] == (4 if is_private else 2)
    sent = learn("--dry-run")["to_send"]  # which asks for no summary again
    assert {"(review) A comment by member", "(review) A summary by member"} <= set(sent)


def test_no_secret_is_kept(github, project, learn):
    secret = "ghp_" + "a1B2c3D4e5F6" * 3
    github.comment(1, f"Do not commit {secret}")
    learn()
    kept = (project / ".opencode/memory/.local/learn-reviews.json").read_text()
    assert "Do not commit [REDACTED]" in kept
    assert "dummy-token" not in kept


@pytest.mark.parametrize(
    ("refusal", "seconds"),
    [
        ((429, {"retry-after": 5}, {}), 5),
        ((403, {"x-ratelimit-remaining": 0, "x-ratelimit-reset": 1}, {}), 1),
        ((403, {}, {"message": "You have exceeded a secondary rate limit."}), 60),
        ((502, {}, "Bad gateway"), 1),
    ],
)
def test_a_short_limit_is_waited_out(github, learn, waits, refusal, seconds):
    github.comment(1, REMARK)
    github.refusals[1] = refusal
    assert learn()["read"] == 1
    assert seconds in waits


def test_a_long_limit_stops_it_and_the_next_run_goes_on(github, learn):
    for number in range(5):
        github.comment(number, f"Remark {number}")
    reset = int(time.time()) + 1800
    github.refusals[2] = (403, {"x-ratelimit-remaining": 0, "x-ratelimit-reset": reset}, {})
    stopped = learn(status=3)
    assert (stopped["read"], "rate limit" in stopped["error"]) == (2, True)
    assert learn()["read"] == 5
    assert github.requests[2][1]["since"] == github.comments[1]["updated_at"]


@pytest.mark.parametrize(
    ("refusal", "status", "said"),
    [
        ((401, {}, {"message": "Bad credentials"}), 2, "Bad credentials. Run `gh auth login`"),
        ((404, {}, {"message": "Not Found"}), 2, "acme/shop"),
        ((200, {}, {"hello": 1}), 3, "did not answer with a list"),
    ],
)
def test_a_refusal_is_explained(github, learn, refusal, status, said):
    github.refusals[1] = refusal
    assert said in learn(status=status)["error"]


def test_a_renamed_repository_is_followed(github, learn):
    github.comment(1, REMARK)
    github.refusals[1] = (301, {"Location": "/repositories/7/pulls/comments"}, {})
    assert learn()["read"] == 1


@pytest.mark.parametrize("way", ["redirect", "link"])
def test_another_server_is_never_asked(github, other_server, learn, way):
    for number in range(3):
        github.comment(number, REMARK)
    if way == "link":
        github.links_to = other_server.address
    else:
        github.refusals[1] = (302, {"Location": other_server.address}, {})
    assert "another server" in learn(status=3)["error"]
    assert other_server.requests == []


def test_the_token_comes_from_a_variable_or_from_gh_for_the_apis_own_host(home, monkeypatch):
    write(home, {"bin/gh": '#!/bin/sh\n[ "$4" != unknown.example ] && echo "$1-$2-of-$4"\n'})
    (home / "bin/gh").chmod(0o755)
    monkeypatch.setenv("PATH", f"{home}/bin{os.pathsep}{os.environ['PATH']}")
    assert token_for("https://api.github.com") == "auth-token-of-github.com"
    assert token_for("https://git.example/api/v3") == "auth-token-of-git.example"
    assert token_for("https://unknown.example") == ""
    for variable in ("GITHUB_TOKEN", "GH_TOKEN"):
        monkeypatch.setenv(variable, variable.lower())
        assert token_for("https://api.github.com") == variable.lower()


@pytest.mark.parametrize(
    "remote",
    [
        "https://github.com/acme/shop.js",
        "https://name:word@github.com/acme/shop.js.git/",
        "ssh://git@ssh.github.com:443/acme/shop.js.git",
        "git@github-work:acme/shop.js.git",
    ],
)
def test_the_repository_comes_from_the_remote_and_upstream_wins(project, remote):
    git(project, "remote", "add", "origin", "https://github.com/fork/shop")
    git(project, "remote", "add", "upstream", remote)
    assert repository_of(project) == ("https://api.github.com", "acme/shop.js")


@pytest.mark.parametrize(
    ("remote", "api", "said"),
    [
        ("../shop", "", "needs a git remote"),
        ("https://github.com/acme/..", "", "needs a git remote"),
        ("https://github.com.example/acme/shop", "", "set GITHUB_API_URL"),
        ("https://github.com/acme/shop", "http://git.example", "must be an https address"),
        ("https://github.com/acme/shop", "https://[", "must be an https address"),
    ],
)
def test_a_remote_never_chooses_the_server(project, monkeypatch, remote, api, said):
    git(project, "remote", "add", "origin", remote)
    monkeypatch.setenv("GITHUB_API_URL", api)
    with pytest.raises(ReflexionError, match=said):
        repository_of(project)
