"""Answers one hook call of an agent host. Whatever goes wrong, the host carries on.

Every module that a call imports keeps to a few light parts of the standard library. `settle` is the
exception: it runs in a process of its own, after the host has its answer.
"""

import os
import signal
import sys

HOSTS = ("claude", "codex", "opencode")
MAX_PAYLOAD_BYTES = 8_000_000
INPUT_SECONDS, ANSWER_SECONDS = 2, 7  # backstops, together within the hosts' own timeout


def main(words: list[str]) -> None:
    """`words` hold the host's name, and perhaps `-C DIR`. Ends the process with status 0."""
    signal.signal(signal.SIGALRM, lambda *_: os._exit(0))
    signal.alarm(INPUT_SECONDS)
    try:
        sys.stdout.write(_reply(words))
        sys.stdout.flush()
    except Exception as error:
        print(f"reflexion hook: {error}", file=sys.stderr, flush=True)
    finally:
        os._exit(0)  # which also spares the host the interpreter's clean-up


def _reply(words: list[str]) -> str:
    folder = ""
    if "-C" in words[:-1]:
        at = words.index("-C")
        folder, words = words[at + 1], words[:at] + words[at + 2 :]
    host = next((word for word in words if word in HOSTS), "")
    if not host:
        raise ValueError(f"name the host: {', '.join(HOSTS)}.")
    data = sys.stdin.buffer.read(MAX_PAYLOAD_BYTES + 1)
    signal.alarm(ANSWER_SECONDS)
    if os.environ.get("REFLEXION_IN_RUN"):
        return ""
    if len(data) > MAX_PAYLOAD_BYTES:
        raise ValueError(f"the call is past the limit of {MAX_PAYLOAD_BYTES:,} bytes.")
    import json

    from reflexion.hooks.answers import answer

    try:
        payload = json.loads(data.decode("utf-8-sig", "replace"))
    except ValueError as error:
        raise ValueError(f"standard input must hold the host's JSON ({error}).") from None
    if not isinstance(payload, dict):
        raise ValueError("standard input must hold a JSON object.")
    output = answer(host, payload, folder)
    return json.dumps({"hookSpecificOutput": output}) + "\n" if output else ""
