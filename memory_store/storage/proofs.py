"""The record of how a build proved a lesson: its error lines and the diff that fixed them."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from memory_store.errors import ReflexionError
from memory_store.files import read_text, write_atomic
from memory_store.project import inside
from memory_store.redact import redact_for_sharing
from memory_store.root import MEMORY_DIR

MAX_DIFF_CHARS = 16_000


@dataclass(frozen=True)
class Proof:
    errors: list[str]
    diff: str  # from the last red build to the green one
    tests_intact: bool
    run: str
    check: str  # shown to people, never run
    complete: bool = True  # False when the diff was cut or redacted, and so no longer applies


def path_of(project: Path, lesson_id: str) -> Path:
    return inside(project, f"{MEMORY_DIR}/proofs/{lesson_id}.json")


def save(project: Path, lesson_id: str, proof: Proof) -> None:
    """Write the lesson's proof, without secrets, in place of any earlier one."""
    diff = redact_for_sharing(proof.diff)[:MAX_DIFF_CHARS]
    record = asdict(proof) | {
        "errors": [redact_for_sharing(line) for line in proof.errors],
        "diff": diff.split("\n"),  # a line each, so that it can be read in a review
        "check": redact_for_sharing(proof.check),
        "complete": diff == proof.diff,
    }
    write_atomic(path_of(project, lesson_id), json.dumps(record, indent=1) + "\n")


def load(project: Path, lesson_id: str) -> Proof | None:
    """Return the lesson's proof, or None if it has none."""
    path = path_of(project, lesson_id)
    if not path.exists():
        return None
    try:
        record = json.loads(read_text(path).encode())  # as bytes, JSON may start with a BOM
        return Proof(
            errors=[str(line) for line in record["errors"]],
            diff="\n".join(record["diff"]),
            tests_intact=bool(record["tests_intact"]),
            run=str(record["run"]),
            check=str(record["check"]),
            complete=bool(record["complete"]),
        )
    except (ValueError, KeyError, TypeError) as error:
        raise ReflexionError(
            f"{path} is not a readable proof ({error}). Restore it from git, or delete it."
        ) from None
