"""Opens another program's SQLite database, and writes nothing to it or beside it."""

import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory


@contextmanager
def read_only(path: Path) -> Iterator[sqlite3.Connection]:
    """Yield a connection. Even in read-only mode, SQLite would make a log and an index for it."""
    path = path.resolve()
    with ExitStack() as stack:
        if not os.path.exists(f"{path}-wal"):  # nobody has it open
            address = f"{path.as_uri()}?immutable=1"
        elif os.path.exists(f"{path}-shm"):  # its newest rows are in the log
            address = f"{path.as_uri()}?mode=ro&readonly_shm=1"
        else:  # a log cannot be read without making an index, so that happens elsewhere
            copy = Path(stack.enter_context(TemporaryDirectory(prefix="reflexion-")), path.name)
            for suffix in ("", "-wal"):
                shutil.copyfile(f"{path}{suffix}", f"{copy}{suffix}")
            address = copy.as_uri()
        connection = stack.enter_context(closing(sqlite3.connect(address, uri=True)))
        connection.text_factory = lambda stored: stored.decode("utf-8", "replace")
        yield connection
