"""The index that a team shares on a Chroma server: the proven lessons of all its projects.

It speaks Chroma's HTTP API itself, because Chroma's client cannot be given a timeout and a server
that hangs must not hold up local work.
"""

import json
import re
import time
import zlib
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypedDict
from urllib.parse import quote

import httpx2
import numpy as np

from memory_store.config import UserConfig
from memory_store.errors import ReflexionError, Unavailable
from memory_store.files import read_text, write_atomic
from memory_store.lesson import GRADUATES_AT, Event, Lesson
from memory_store.network import http_client
from memory_store.project import local_dir
from memory_store.recall.embedding import DEFAULT_MODEL, LessonVectors, Vectors
from memory_store.recall.index import EVIDENCE_SUFFIX
from memory_store.redact import redact, without_random_tokens
from memory_store.root import MEMORY_DIR
from memory_store.sharing.project_name import project_name

BATCH = 100  # two records each, and Chroma Cloud takes 300 in a write
PAGE = 300  # records, which is the most that Chroma Cloud returns at once
MAX_DOCUMENT_BYTES = 16_384  # Chroma Cloud refuses a whole write for one longer document
CONNECT_SECONDS = 3
REQUEST_SECONDS = 20
MAX_MODEL_NAME_CHARS = 100
SHARED_FIELDS = ("heuristic", "context", "evidence")
VERDICTS = ("proved", "approved", "unapproved", "retired", "restored")
PRUNED_VERDICTS = 999  # a pruned lesson's history is unknown, so it wins any tie within its minute

_NOT_IN_A_COLLECTION_NAME = re.compile(r"[^A-Za-z0-9]+")
_RETIRED_ID = re.compile(r"retired \[(\w+)\]")

VectorsOf = Callable[[Sequence[Lesson]], list[LessonVectors]]


class SharedLesson(NamedTuple):
    project: str
    lesson: Lesson
    vectors: LessonVectors


class _Ledger(TypedDict):
    """What this checkout has sent, as kept in team.json."""

    target: str  # a digest of the server's address and the collection's name
    id: str  # the collection's id, which changes when the server is reset
    sent: dict[str, str]  # each lesson's `_state`, by id


class TeamServer:
    def __init__(self, project: Path, config: UserConfig) -> None:
        self.project = project
        self.config = config
        # Vectors of two embedders cannot be compared, so each has its own collection.
        model = config.embedder or DEFAULT_MODEL
        model_name = _NOT_IN_A_COLLECTION_NAME.sub("-", model).strip("-")
        self._collection = f"reflexion-{model_name[-MAX_MODEL_NAME_CHARS:]}"
        tenant = quote(config.chroma_tenant or "default_tenant")
        database = quote(config.chroma_database or "default_database")
        self._url = (
            f"{config.chroma_url.rstrip('/')}/api/v2/tenants/{tenant}/databases/{database}"
            "/collections"
        )
        self._collection_id = ""

    @cached_property
    def name(self) -> str:
        return project_name(self.project)

    def has_news(self, lessons: Sequence[Lesson]) -> bool:
        """Whether `publish` has anything to send. The server is not asked."""
        return bool(self._pending(lessons, self._ledger()["sent"]))

    def publish(
        self, lessons: Sequence[Lesson], vectors: VectorsOf, *, check: bool = False
    ) -> None:
        """Send what changed since the last time. With `check`, also notice a server that was reset.

        A lesson is withdrawn when it is retired, and never because it is absent: it may just be
        on another branch.
        """
        ledger = self._ledger()
        if not check and not self._pending(lessons, ledger["sent"]):
            return
        self._connect()
        if ledger["id"] != self._collection_id:
            ledger["id"] = self._collection_id
            ledger["sent"] = {}
        pending = self._pending(lessons, ledger["sent"])
        for start in range(0, len(pending), BATCH):
            batch = pending[start : start + BATCH]
            self._send(batch, vectors)
            ledger["sent"] |= {lesson.id: _state(lesson) for lesson in batch}
            write_atomic(local_dir(self.project) / "team.json", json.dumps(ledger))

    def search(self, vector: Vectors, count: int) -> list[SharedLesson]:
        """Return the lessons behind the `count` nearest vectors."""
        if not self._collection_id:
            self._connect()
        nearest = self._call(
            "query",
            query_embeddings=[vector.tolist()],
            n_results=count,
            where={"shared": True},
            include=[],
        )
        [records] = nearest["ids"]
        keys = list(dict.fromkeys(record.removesuffix(EVIDENCE_SUFFIX) for record in records))
        return self.read(keys)

    def documents(self, limit: int) -> dict[str, str]:
        """Return the document of each shared lesson by its key, for the first `limit` lessons."""
        if not self._collection_id:
            self._connect()
        documents: dict[str, str] = {}
        for offset in range(0, 2 * limit, PAGE):  # a lesson has up to two records
            page = self._call(
                "get", where={"shared": True}, include=["documents"], limit=PAGE, offset=offset
            )
            for key, document in zip(page["ids"], page["documents"], strict=True):
                if document and not key.endswith(EVIDENCE_SUFFIX) and len(documents) < limit:
                    documents[key] = document
            if len(page["ids"]) < PAGE:
                break
        return documents

    def read(self, keys: list[str]) -> list[SharedLesson]:
        """Return the lessons with these keys, without any that is someone else's data."""
        found = []
        for start in range(0, len(keys), BATCH):
            batch = keys[start : start + BATCH]
            evidence_keys = [key + EVIDENCE_SUFFIX for key in batch]
            stored = self._get([*batch, *evidence_keys], "documents", "embeddings")
            for key in batch:
                with suppress(ValueError, KeyError, TypeError):
                    found.append(_shared_lesson(key, stored["documents"], stored["embeddings"]))
        return found

    def close(self) -> None:
        if "_http" in vars(self):
            self._http.close()

    @cached_property
    def _http(self) -> httpx2.Client:
        return http_client(self.config.chroma_url)

    def _ledger(self) -> _Ledger:
        path = self.project / MEMORY_DIR / ".local/team.json"
        return _read_ledger(path, target=_digest(self._url + self._collection))

    def _pending(self, lessons: Sequence[Lesson], sent: dict[str, str]) -> list[Lesson]:
        changed = [
            lesson
            for lesson in lessons
            if lesson.status != "unproven" and sent.get(lesson.id) != _state(lesson)
        ]
        on_server = {id for id, state in sent.items() if state != "retired"}
        return changed + self._pruned(on_server - {lesson.id for lesson in lessons})

    def _pruned(self, absent: set[str]) -> list[Lesson]:
        """Return an empty, retired lesson for each of these ids that the archive shows retired."""
        if not absent:
            return []
        archive = read_text(self.project / MEMORY_DIR / "archive.md")
        retired = Event(time.strftime("%Y-%m-%dT%H:%MZ", time.gmtime()), "retired", "pruned")
        ids = absent.intersection(_RETIRED_ID.findall(archive))
        return [Lesson(id, "pattern", "", {}, (retired,)) for id in ids]

    def _send(self, batch: list[Lesson], vectors: VectorsOf) -> None:
        on_server = self._get([self._key(lesson) for lesson in batch], "metadatas")["metadatas"]
        shared = []
        withdrawn = []
        for lesson in batch:
            key = self._key(lesson)
            if key in on_server and _version(lesson) < on_server[key].get("version", ""):
                continue  # a branch that has not heard of a retirement must not undo it
            if lesson.trusted:
                shared.append(lesson)
            elif key in on_server:
                withdrawn.append(lesson)
        if shared:
            self._share(shared, vectors(shared))
        if withdrawn:
            self._withdraw(withdrawn)

    def _share(self, lessons: list[Lesson], vectors: list[LessonVectors]) -> None:
        records = []
        for lesson, (wording, evidence) in zip(lessons, vectors, strict=True):
            records.append((self._key(lesson), wording, lesson))
            if evidence is not None:
                records.append((self._key(lesson) + EVIDENCE_SUFFIX, evidence, lesson))
        self._call(
            "upsert",
            ids=[key for key, _, _ in records],
            embeddings=[vector.tolist() for _, vector, _ in records],
            documents=[_document(lesson) for _, _, lesson in records],
            metadatas=[_metadata(lesson) for _, _, lesson in records],
        )

    def _withdraw(self, lessons: list[Lesson]) -> None:
        """Blank the lessons. One record of each stays, to hold the version of its retirement."""
        keys = [self._key(lesson) for lesson in lessons]
        self._call("delete", ids=[key + EVIDENCE_SUFFIX for key in keys])
        self._call(
            "update",
            ids=keys,
            metadatas=[_metadata(lesson) for lesson in lessons],
            documents=["" for _ in lessons],
        )

    def _key(self, lesson: Lesson) -> str:
        return f"{self.name}/{lesson.id}"

    def _connect(self) -> None:
        body = {"name": self._collection, "get_or_create": True}
        self._collection_id = str(self._post(self._url, body, CONNECT_SECONDS)["id"])

    def _get(self, keys: list[str], *columns: str) -> dict[str, dict[str, Any]]:
        """Return each column's values by key. A key that the server lacks is left out."""
        if not keys:  # Chroma reads no ids as all of them
            return {column: {} for column in columns}
        found = self._call("get", ids=keys, include=columns)
        return {column: dict(zip(found["ids"], found[column], strict=True)) for column in columns}

    def _call(self, action: str, **body: object) -> Any:
        return self._post(f"{self._url}/{self._collection_id}/{action}", body, REQUEST_SECONDS)

    def _post(self, url: str, body: object, timeout: float) -> Any:
        token = {"X-Chroma-Token": self.config.chroma_token} if self.config.chroma_token else {}
        try:
            response = self._http.post(url, json=body, headers=token, timeout=timeout)
            if response.is_success:
                return response.json()
            cause = f"it answered {response.status_code} {response.reason_phrase}"
        except (httpx2.HTTPError, httpx2.InvalidURL, ValueError, ReflexionError) as error:
            cause = str(error) or type(error).__name__
        raise Unavailable(
            redact(f"The Chroma server at {self.config.chroma_url} cannot be used ({cause}). ")
            + "Check that it runs, and the chroma_url and chroma_token settings."
        )


def _read_ledger(path: Path, target: str) -> _Ledger:
    """Return the saved ledger, or an empty one if it is damaged or is about another server."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        saved: _Ledger = json.loads(path.read_bytes())
        if saved["target"] == target:
            return saved
    return _Ledger(target=target, id="", sent={})


def _shared_lesson(
    key: str, documents: dict[str, str], embeddings: dict[str, list[float]]
) -> SharedLesson:
    project, _, id = key.rpartition("/")
    evidence = embeddings.get(key + EVIDENCE_SUFFIX)
    vectors = LessonVectors(
        wording=np.array(embeddings[key], np.float32),
        evidence=np.array(evidence, np.float32) if evidence else None,
    )
    return SharedLesson(project, _lesson(id, documents[key]), vectors)


def _document(lesson: Lesson) -> str:
    """Return the lesson as JSON. One that is too long is shortened, in its details first."""
    texts = {label: lesson.fields[label] for label in SHARED_FIELDS if label in lesson.fields}
    texts["title"] = lesson.title
    texts = {label: without_random_tokens(text) for label, text in texts.items()}
    events = [event.name for event in lesson.events]

    def as_json() -> str:
        fields = {label: text for label, text in texts.items() if label != "title"}
        return json.dumps([lesson.kind, texts["title"], fields, events], ensure_ascii=False)

    if len(as_json().encode()) > MAX_DOCUMENT_BYTES:
        events = _latest_of_each(events)
    while len(as_json().encode()) > MAX_DOCUMENT_BYTES and any(texts.values()):
        details = [label for label in ("evidence", "context") if texts.get(label)]
        longest = max(details or texts, key=lambda label: len(texts[label]))
        half = texts[longest][: len(texts[longest]) // 2]
        texts[longest] = f"{half[:-1]}…" if half else ""
    return as_json()


def _latest_of_each(events: list[str]) -> list[str]:
    """Return the last few events of each name, which are enough to give the same status."""
    later = Counter(events)
    kept = []
    for name in events:
        if later[name] <= GRADUATES_AT:
            kept.append(name)
        later[name] -= 1
    return kept


def _lesson(id: str, document: str) -> Lesson:
    kind, title, fields, events = json.loads(document)
    shared = {label: str(fields[label]) for label in SHARED_FIELDS if label in fields}
    return Lesson(id, kind, str(title), shared, tuple(Event("", name, "") for name in events))


def _metadata(lesson: Lesson) -> dict[str, object]:
    return {"shared": lesson.trusted, "version": _version(lesson)}


def _version(lesson: Lesson) -> str:
    """Return a text that sorts higher for a later verdict, and then for more verdicts.

    A sighting on an old branch is no verdict, and so revives nothing.
    """
    times = [event.at for event in lesson.events if event.name in VERDICTS]
    count = len(times) if lesson.fields else PRUNED_VERDICTS
    return f"{max(times, default='0')} {count:03}"


def _state(lesson: Lesson) -> str:
    """Return what the ledger notes of a lesson. It is sent again when this changes."""
    return _digest(_document(lesson)) if lesson.trusted else "retired"


def _digest(text: str) -> str:
    return f"{zlib.crc32(text.encode()):08x}"
