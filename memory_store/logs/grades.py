"""How much a line says about a failure."""

from collections import namedtuple

MAX_LINE = 300

CAUSE = "cause"  # says what went wrong
DETAIL = "detail"  # adds to a cause
RELAYED = "relayed"  # passed on by a wrapper as an error, in a form that no table knows
COMPLAINT = "complaint"  # holds a word such as "failed", in a form that no table knows
SUMMARY = "summary"  # says that something failed, but not why
WRAPPER = "wrapper"  # says that a program below this one failed
ENDING = "ending"  # gives an exit status or a verdict, in words that a person may use too
UNGRADED = ""

Graded = namedtuple("Graded", "grade number text")  # one line; numbers count from 0


def shorten(line: str) -> str:
    """Return the line stripped, and cut to `MAX_LINE` characters."""
    return line.strip()[:MAX_LINE].rstrip()
