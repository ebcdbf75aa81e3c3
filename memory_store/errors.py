"""The two errors that reach a person. A message names the cause and the next step."""


class ReflexionError(Exception):
    """Bad usage, bad input or a broken set-up."""

    exit_status = 2


class Unavailable(ReflexionError):
    """A model or a search service cannot be reached."""

    exit_status = 3
