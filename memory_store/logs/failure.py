"""What the rest of the code asks about a failed build's log.

`prefixes` takes off what stands before each line, `grading` grades it by the tables in `patterns`,
and `steps` leaves out the errors that the build survived. `excerpts` picks the decisive lines, and
`likeness` compares two failures. Hooks import them all, so they keep to light modules.
"""

from memory_store.logs.excerpts import (
    error_lines,
    excerpt,
    looks_like_log,
    reduce_log,
    states_a_cause,
)
from memory_store.logs.grades import MAX_LINE
from memory_store.logs.grading import strip_ansi
from memory_store.logs.likeness import fingerprint, same_failure

__all__ = [
    "MAX_LINE",
    "error_lines",
    "excerpt",
    "fingerprint",
    "looks_like_log",
    "reduce_log",
    "same_failure",
    "states_a_cause",
    "strip_ansi",
]
