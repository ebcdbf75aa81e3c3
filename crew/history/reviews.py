"""What the project's own people wrote on its pull requests: comments, and review summaries.

They are kept without secrets, so that a later run fetches only what has changed.
"""

import re
from collections.abc import Callable, Iterable
from contextlib import closing
from datetime import datetime
from itertools import chain, islice
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from crew.history.events import (
    MALFORMED,
    MAX_KEPT_CHARS,
    Skipped,
    encodable,
    ends_of,
)
from crew.history.github import GitHub
from crew.history.remarks import Remark, counted
from crew.history.repository import repository_of, token_for
from memory_store.errors import ReflexionError
from memory_store.files import read_text, write_atomic
from memory_store.project import inside, local_dir
from memory_store.redact import Redactor
from memory_store.root import MEMORY_DIR

FILE = "learn-reviews.json"
PAGES_A_REPORT = 10
MAX_PULLS = 300  # the newest, whose people are noted
MAX_SUMMARIES = 30  # pull requests in one run, since each takes a request

_PAGE = {"per_page": "100"}
_QUERY = {"sort": "updated", "direction": "asc", **_PAGE}
_NEWEST = {"state": "all", "sort": "updated", "direction": "desc", **_PAGE}
_INSIDERS = ("OWNER", "MEMBER", "COLLABORATOR")
_QUOTED_OR_HIDDEN = re.compile(r"(?m)^ {0,3}>.*\n?|(?s:<!--.*?(?:-->|\Z))")  # others' words
_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ")


class _Fetched(BaseModel):
    repository: str = ""
    since: str = ""  # when the last comment that was fetched was changed
    comments: dict[int, Remark] = {}
    summaries: dict[int, Remark] = {}
    pulls: dict[int, str] = {}  # when each was changed, as of its summaries
    members: set[str] = set()


class Reviews:
    def __init__(self, project: Path, skipped: Skipped, say: Callable[[str], None]) -> None:
        self.repository = repository_of(project)
        self.left_out = 0  # comments of bots and outsiders, in this run
        self._is_private = False  # then only its own people can comment
        self._project = project
        self._skipped = skipped
        self._say = say
        self._redact = Redactor()
        self._fetched = _load(project)
        address = self._redact("/".join(self.repository))
        if self._fetched.repository != address:
            self._fetched = _Fetched(repository=address)

    def comments(self) -> list[Remark]:
        """Return all that were ever fetched, oldest first."""
        kinds = (self._fetched.comments, self._fetched.summaries)
        return [remarks[id] for remarks in kinds for id in sorted(remarks)]

    def fetch(self) -> None:
        """Add the comments that are new or changed. After a failure, the earlier pages count."""
        api, name = self.repository
        query = _QUERY | {"since": self._fetched.since} if self._fetched.since else _QUERY
        self._say(f"Fetching the review comments of {name}.")
        with closing(GitHub(api, token_for(api), self._say)) as github:
            pulls = self._newest_pulls(github)
            for number, page in enumerate(github.pages(f"/repos/{name}/pulls/comments", query), 1):
                self._take_each(page, self._take_comment)
                if number % PAGES_A_REPORT == 0:
                    self._say(f"{counted(len(self._fetched.comments), 'review comment')} so far.")
            changed = [(n, at) for n, at in pulls.items() if self._fetched.pulls.get(n) != at]
            for number, at in changed[:MAX_SUMMARIES]:
                for page in github.pages(f"/repos/{name}/pulls/{number}/reviews", _PAGE):
                    self._take_each(page, self._take_summary)
                self._fetched.pulls[number] = at

    def save(self) -> None:
        write_atomic(local_dir(self._project) / FILE, self._fetched.model_dump_json())

    def _newest_pulls(self, github: GitHub) -> dict[int, str]:
        """Return when each was changed, and note the people who have access to the repository.

        GitHub calls a private member of an organisation a mere contributor.
        """
        pulls: dict[int, str] = {}

        def take(pull: Any) -> None:
            people = [*(pull.get("requested_reviewers") or []), *(pull.get("assignees") or [])]
            base = pull["base"]["repo"]
            if (pull["head"].get("repo") or {}).get("id") == base["id"]:
                people.append(pull["user"])
            self._fetched.members |= {person["login"] for person in people if person}
            self._is_private = bool(base.get("private"))
            pulls[int(pull["number"])] = str(pull["updated_at"])

        pages = github.pages(f"/repos/{self.repository.name}/pulls", _NEWEST)
        self._take_each(islice(chain.from_iterable(pages), MAX_PULLS), take)
        return pulls

    def _take_each(self, items: Iterable[Any], take: Callable[[Any], None]) -> None:
        for item in items:
            try:
                take(item)
            except MALFORMED:
                self._skipped.broken += 1

    def _take_comment(self, comment: Any) -> None:
        if _TIME.fullmatch(comment.get("updated_at") or ""):
            self._fetched.since = max(self._fetched.since, comment["updated_at"])
        self._take(comment, self._fetched.comments, comment.get("updated_at"))

    def _take_summary(self, review: Any) -> None:
        if review.get("body"):
            self._take(review, self._fetched.summaries, review.get("submitted_at"))

    def _take(self, comment: Any, kept: dict[int, Remark], time: str | None) -> None:
        if not self._is_insiders(comment):
            self.left_out += 1
            return
        words = _QUOTED_OR_HIDDEN.sub("", comment["body"]).replace("\r\n", "\n").strip()
        address = encodable(comment["html_url"])
        pull_request, _, _ = address.partition("#")
        if words:
            kept[int(str(comment["id"]))] = Remark(
                "review",
                where=address,
                thread=pull_request,
                text=ends_of(self._redact(encodable(words)), MAX_KEPT_CHARS),
                path=encodable(comment.get("path") or ""),
                is_reply=bool(comment.get("in_reply_to_id")),
                at=datetime.fromisoformat(time).timestamp() if time else 0,
            )

    def _is_insiders(self, comment: Any) -> bool:
        user = comment["user"]
        if not user or user.get("type") == "Bot" or user["login"].endswith("[bot]"):
            return False  # without a user, the account was deleted
        is_member = self._is_private or user["login"] in self._fetched.members
        return is_member or comment["author_association"] in _INSIDERS


def _load(project: Path) -> _Fetched:
    name = f"{MEMORY_DIR}/.local/{FILE}"
    try:
        return _Fetched.model_validate_json(read_text(inside(project, name)) or "{}")
    except ValidationError:
        raise ReflexionError(f"{name} cannot be read. Delete it to fetch all afresh.") from None
