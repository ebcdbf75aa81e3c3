"""The review comments that the project's own people wrote on its pull requests.

They are kept without secrets, so that a later run fetches only what has changed.
"""

import re
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from memory_store.redact import Redactor
from reflexion.history import saved
from reflexion.history.github import GitHub
from reflexion.history.remarks import Remark, counted
from reflexion.history.repository import repository_of, token_for
from reflexion.hosts.transcripts.events import (
    MALFORMED,
    MAX_KEPT_CHARS,
    Skipped,
    encodable,
    ends_of,
)

FILE = "learn-reviews.json"
PAGES_A_REPORT = 10

_QUERY = {"sort": "updated", "direction": "asc", "per_page": "100"}
_INSIDERS = ("OWNER", "MEMBER", "COLLABORATOR")
_QUOTED_OR_HIDDEN = re.compile(r"(?m)^ {0,3}>.*\n?|(?s:<!--.*?(?:-->|\Z))")  # others' words
_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ")


class _Fetched(BaseModel):
    repository: str = ""
    since: str = ""  # when the last comment that was fetched was changed
    comments: dict[int, Remark] = {}


class Reviews:
    def __init__(self, project: Path, skipped: Skipped, say: Callable[[str], None]) -> None:
        self.repository = repository_of(project)
        self.left_out = 0  # comments of bots and outsiders, in this run
        self._project = project
        self._skipped = skipped
        self._say = say
        self._redact = Redactor()
        self._fetched = saved.load(project, FILE, _Fetched.model_validate)
        address = self._redact("/".join(self.repository))
        if self._fetched.repository != address:
            self._fetched = _Fetched(repository=address)

    def comments(self) -> list[Remark]:
        """Return all that were ever fetched, oldest first."""
        comments = self._fetched.comments
        return [comments[id] for id in sorted(comments)]

    def fetch(self) -> None:
        """Add the comments that are new or changed. After a failure, the earlier pages count."""
        api, name = self.repository
        query = _QUERY | {"since": self._fetched.since} if self._fetched.since else _QUERY
        self._say(f"Fetching the review comments of {name}.")
        with closing(GitHub(api, token_for(api), self._say)) as github:
            for number, page in enumerate(github.pages(f"/repos/{name}/pulls/comments", query), 1):
                for comment in page:
                    try:
                        self._take(comment)
                    except MALFORMED:
                        self._skipped.broken += 1
                if number % PAGES_A_REPORT == 0:
                    self._say(f"{counted(len(self._fetched.comments), 'review comment')} so far.")

    def save(self) -> None:
        saved.save(self._project, FILE, self._fetched.model_dump())

    def _take(self, comment: Any) -> None:
        if _TIME.fullmatch(comment.get("updated_at") or ""):
            self._fetched.since = max(self._fetched.since, comment["updated_at"])
        if not _is_insiders(comment):
            self.left_out += 1
            return
        words = _QUOTED_OR_HIDDEN.sub("", comment["body"]).replace("\r\n", "\n").strip()
        address = encodable(comment["html_url"])
        pull_request, _, _ = address.partition("#")
        if words:
            self._fetched.comments[int(str(comment["id"]))] = Remark(
                "review",
                where=address,
                thread=pull_request,
                text=ends_of(self._redact(encodable(words)), MAX_KEPT_CHARS),
                path=encodable(comment.get("path") or ""),
                is_reply=bool(comment.get("in_reply_to_id")),
            )


def _is_insiders(comment: Any) -> bool:
    user = comment["user"]
    if not user:  # the account was deleted
        return False
    is_bot = user.get("type") == "Bot" or user["login"].endswith("[bot]")
    return not is_bot and comment["author_association"] in _INSIDERS
