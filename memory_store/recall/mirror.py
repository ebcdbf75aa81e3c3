"""A Chroma folder that several processes can share and that a crash cannot silently damage.

Chroma loses vectors when two processes write through open clients, and a kill can leave its files
unreadable. So callers hold a lock, and a seal file names the last complete write: a client that
did not make that write is reopened, and a folder whose seal is missing or wrong is started afresh.
"""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from memory_store.environment import private_env
from memory_store.recall.embedding import Vectors

# A low sync_threshold keeps opening quick: Chroma replays every record since its last flush.
HNSW = {"space": "ip", "ef_construction": 128, "ef_search": 400, "sync_threshold": 100}


class Seal(NamedTuple):
    write_id: str  # random, and new for each complete write
    files: str  # the name, size and time of each vector file after that write


class Mirror:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._client: Any = None
        self._collection: Any = None
        self._write_id = ""  # the last write that the open client knows of

    @property
    def current(self) -> bool:
        """Whether the client is open and no other process has written since."""
        return self._client is not None and self._seal().write_id == self._write_id

    def open(self) -> bool:
        """Open the folder again. Return False if it could not be trusted, and is now empty."""
        with private_env():
            import chromadb
            from chromadb.api.shared_system_client import SharedSystemClient
            from chromadb.config import Settings

        self.close()
        seal = self._seal()
        kept = self._intact(seal)
        if not kept:
            shutil.rmtree(self.folder, ignore_errors=True)
        # Without _env_file, Chroma reads its settings from the current folder's .env.
        settings = Settings(_env_file=None, anonymized_telemetry=False)  # type: ignore[call-arg]
        try:
            self._client = chromadb.PersistentClient(self.folder, settings)
        except BaseException:
            SharedSystemClient.clear_system_cache()  # it would hand out the broken client for good
            raise
        self._collection = self._client.get_or_create_collection(
            "lessons", embedding_function=None, configuration={"hnsw": HNSW}
        )
        if kept:
            self._collection.count()  # loads the vector files, which may touch them
            self._set_seal(seal.write_id)
        return kept

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Remove the seal for a write, and set a new one only if the write completes."""
        (self.folder / "seal").unlink(missing_ok=True)
        self._write_id = "unfinished"
        yield
        self._set_seal(os.urandom(8).hex())

    def put(self, ids: Sequence[str], vectors: Vectors) -> None:
        self._collection.upsert(ids=list(ids), embeddings=vectors)

    def remove(self, ids: Sequence[str]) -> None:
        self._collection.delete(ids=list(ids))

    def nearest(self, vector: Vectors, count: int) -> list[str]:
        """Return the ids of the `count` nearest records."""
        found = self._collection.query(query_embeddings=[vector], n_results=count, include=[])
        return list(found["ids"][0])

    def close(self) -> None:
        client = self._client
        self._client = None
        self._collection = None
        if client is not None:
            client.close()

    def _intact(self, seal: Seal) -> bool:
        """Whether the folder is as the last complete write left it."""
        if not seal.write_id or seal.files != self._files():
            return False
        return (self.folder / "chroma.sqlite3").exists()

    def _seal(self) -> Seal:
        try:
            write_id, _, files = (self.folder / "seal").read_text("latin-1").partition("\n")
        except OSError:
            return Seal("", "")
        return Seal(write_id, files)

    def _set_seal(self, write_id: str) -> None:
        seal = Seal(write_id, self._files())
        if seal != self._seal():
            (self.folder / "seal").write_text("\n".join(seal), "latin-1")
        self._write_id = write_id

    def _files(self) -> str:
        found = [(path.name, path.stat()) for path in sorted(self.folder.glob("*/*"))]
        return "\n".join(f"{name} {stat.st_size} {stat.st_mtime_ns}" for name, stat in found)
