"""Fixtures that write conversations as each host stores them, and a stand-in for GitHub."""

import json
import sqlite3
import threading
from contextlib import closing
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
from support import git

FIRST_SECOND = 1_767_225_600
EDITED = "shop/cart.rb"
EDIT_STATE = {"input": {"filePath": EDITED}}
NOT_FOUND = "/bin/bash: line 1: python: command not found"


class Host:
    """Writes conversations. A step is a prompt's text, "edit", or (command, status, output)."""

    WRONG = (("python app.py", 127, NOT_FOUND), ("python3 app.py", 0, "ok"))

    def __init__(self, home, project, clock):
        self.home, self.project, self.clock = home, project, clock

    def converse(self, *steps, folder=None, subagent=False, after=()):
        """Write one conversation that repeats the steps `after`, and return its timed steps."""
        timed = [*after, *((next(self.clock), step) for step in steps)]
        self.write(f"c{next(self.clock)}", timed, str(folder or self.project), subagent)
        return timed

    def write_lines(self, path, records):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(f"{json.dumps(record)}\n" for record in records))
        self.path = path


def iso(second):
    return datetime.fromtimestamp(second, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


class Claude(Host):
    def write(self, name, timed, folder, subagent):
        records = []
        for at, step in timed:
            about = {"cwd": folder, "timestamp": iso(at), "isSidechain": subagent, "uuid": f"u{at}"}
            for kind, content in self.messages(f"t{at}", step):
                records.append({"type": kind, "message": {"content": content}, **about})
        place = self.home / ".claude/projects" / folder.replace("/", "-")
        self.write_lines(place / f"{'s/subagents/' if subagent else ''}{name}.jsonl", records)

    def messages(self, id, step):
        if step != "edit" and isinstance(step, str):
            return [("user", step)]
        command, status, output = ("", 0, "") if step == "edit" else step
        name = "Bash" if command else "Edit"
        given = {"command": command} if command else {"file_path": EDITED}
        call = {"type": "tool_use", "id": id, "name": name, "input": given}
        content = f"Exit code {status}\n{output}" if status else output
        result = {"type": "tool_result", "tool_use_id": id, "content": content}
        return [("assistant", [call]), ("user", [result | {"is_error": bool(status)}])]


class Codex(Host):
    def write(self, name, timed, folder, subagent):
        source = {"subagent": {}} if subagent else "cli"
        records = [{"type": "session_meta", "payload": {"cwd": folder, "source": source}}]
        for at, step in timed:
            item = self.item(step, folder) | {"id": f"i{at}"}
            event = {"type": "item_completed", "item": item, "completed_at_ms": at * 1000}
            records.append({"timestamp": iso(timed[-1][0]), "type": "event_msg", "payload": event})
        self.write_lines(self.home / f".codex/sessions/2026/01/01/rollout-{name}.jsonl", records)

    def item(self, step, folder):
        if step == "edit":
            return {"type": "FileChange", "changes": {EDITED: {}}}
        if isinstance(step, str):
            return {"type": "UserMessage", "content": [{"type": "text", "text": step}]}
        command, status, output = step
        ending = {"exit_code": status, "aggregated_output": output, "cwd": f"file://{folder}"}
        return {"type": "CommandExecution", "command": ["bash", "-lc", command], **ending}


class OpenCode1(Host):
    SESSIONS = "session"
    TABLES = """
        CREATE TABLE IF NOT EXISTS session (id, parent_id, directory, time_updated);
        CREATE TABLE IF NOT EXISTS message (id, session_id, time_created, data);
        CREATE TABLE IF NOT EXISTS part (id, message_id, data);
    """

    def connect(self):
        self.path = self.home / ".local/share/opencode/opencode.db"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        database = sqlite3.connect(self.path, isolation_level=None)
        database.executescript(f"PRAGMA journal_mode=WAL; PRAGMA synchronous=OFF; {self.TABLES}")
        return database

    def write(self, name, timed, folder, subagent):
        with closing(self.connect()) as database:
            session = [name, "parent" if subagent else None, folder, timed[-1][0] * 1000]
            database.execute(f"INSERT INTO {self.SESSIONS} VALUES (?, ?, ?, ?)", session)
            for at, step in timed:
                self.insert(database, name, at * 1000, step)

    def insert(self, database, session, at, step):
        role, part = "assistant", {"type": "tool", "tool": "edit", "state": EDIT_STATE}
        if isinstance(step, tuple):
            state = {"input": {"command": step[0]}, "metadata": {"exit": step[1]}}
            part |= {"tool": "bash", "state": state | {"output": step[2], "time": {"end": at}}}
        elif step != "edit":
            role, part = "user", {"type": "text", "text": step}
        id, message = f"{session}-{at}", json.dumps({"role": role, "time": {"created": at}})
        database.execute("INSERT INTO message VALUES (?, ?, ?, ?)", [id, session, at, message])
        database.execute("INSERT INTO part VALUES (?, ?, ?)", [id, id, json.dumps(part)])


class OpenCode2(OpenCode1):
    SESSIONS = "session_v2"
    TABLES = """
        CREATE TABLE IF NOT EXISTS session_v2 (id, parent_id, directory, time_updated);
        CREATE TABLE IF NOT EXISTS session_message (session_id, type, seq, data);
    """

    def insert(self, database, session, at, step):
        tool = {"type": "tool", "name": "edit", "state": EDIT_STATE, "time": {"completed": at}}
        kind, data = "assistant", {"content": [tool]}
        if isinstance(step, tuple):
            state = {"input": {"command": step[0]}, "metadata": {"exit": step[1]}}
            content = [{"type": "text", "text": step[2]}]
            tool |= {"name": "shell", "state": state | {"content": content}}
        elif step != "edit":
            kind, data = "user", {"text": step, "time": {"created": at}}
        row = [session, kind, at, json.dumps(data)]
        database.execute("INSERT INTO session_message VALUES (?, ?, ?, ?)", row)


HOSTS = {"claude": Claude, "codex": Codex, "opencode-1": OpenCode1, "opencode-2": OpenCode2}


@pytest.fixture
def hosts(home, project):
    clock = count(FIRST_SECOND)
    return {name: kind(home, project, clock) for name, kind in HOSTS.items()}


@pytest.fixture(params=HOSTS)
def host(request, hosts):
    return hosts[request.param]


@pytest.fixture
def claude(hosts):
    return hosts["claude"]


class GitHub(ThreadingHTTPServer):
    """Lists review comments, two a page. `refusals` replaces the answers to some requests."""

    daemon_threads = True
    PAGE = 2

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.links_to = self.address
        self.comments = []
        self.pulls = []
        self.reviews = {}  # by the number of the pull request
        self.requests = []  # for comments: (path, query, Authorization)
        self.refusals = {}  # by the request's number from 1: (status, headers, body)
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def comment(self, pull_request, body, **fields):
        id = len(self.comments) + 1
        address = f"https://github.com/acme/shop/pull/{pull_request}#discussion_r{id}"
        usual = {"id": id, "body": body, "path": "shop/cart.py", "html_url": address}
        author = {"user": {"login": "reviewer", "type": "User"}, "author_association": "MEMBER"}
        self.comments.append(usual | author | {"updated_at": iso(FIRST_SECOND + id)} | fields)
        return address

    def answer(self, path, query):
        if refusal := self.refusals.get(len(self.requests)):
            return refusal
        page = int(query.get("page", 1))
        listed = [one for one in self.comments if one["updated_at"] >= query.get("since", "")]
        headers = {}
        if listed[page * self.PAGE :]:
            following = urlencode(query | {"page": page + 1})
            headers["Link"] = f'<{self.links_to}{path}?{following}>; rel="next"'
        return 200, headers, listed[(page - 1) * self.PAGE : page * self.PAGE]

    def close(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        address = urlsplit(self.path)
        query = dict(parse_qsl(address.query))
        if address.path.endswith("/pulls"):
            status, headers, body = 200, {}, self.server.pulls
        elif address.path.endswith("/reviews"):
            status, headers, body = 200, {}, self.server.reviews.pop(address.path.split("/")[-2])
        else:
            self.server.requests.append((address.path, query, self.headers["Authorization"]))
            status, headers, body = self.server.answer(address.path, query)
        data = json.dumps(body).encode()
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(data)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


@pytest.fixture
def github(project, monkeypatch):
    git(project, "remote", "add", "origin", "git@github.com:acme/shop.git")
    with closing(GitHub()) as server:
        monkeypatch.setenv("GITHUB_API_URL", server.address)
        monkeypatch.setenv("GH_TOKEN", "dummy-token")
        yield server


@pytest.fixture
def other_server():
    with closing(GitHub()) as server:
        yield server
