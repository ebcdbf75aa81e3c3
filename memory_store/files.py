"""Reading and replacing a person's files without changing a byte that we do not mean to."""

import os
import shutil
from pathlib import Path

from memory_store.errors import ReflexionError


def read_text(path: Path) -> str:
    """Read the file as UTF-8, with its line endings and any BOM kept. A missing file is empty."""
    try:
        return decoded(path.read_bytes(), path)
    except FileNotFoundError:
        return ""


def decoded(content: bytes, path: Path) -> str:
    try:
        return content.decode("utf-8")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ReflexionError(f"{path}:{line} is not UTF-8 text. Save the file as UTF-8.") from None


def write_atomic(path: Path, content: str | bytes) -> None:
    """Replace the file in one step, so that a crash or a full disk leaves the old one whole."""
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("xb") as file:
            file.write(content.encode("utf-8") if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    except OSError as error:
        raise ReflexionError(f"Cannot write {path}: {error.strerror}. It is unchanged.") from None
    finally:
        draft.unlink(missing_ok=True)
