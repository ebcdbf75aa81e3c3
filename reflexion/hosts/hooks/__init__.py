"""Answers one hook call of an agent host. Whatever goes wrong, the host carries on.

Every module that a call imports keeps to a few light parts of the standard library. `settle` is the
exception: it runs in a process of its own, after the host has its answer.
"""

import os
import signal
import sys

from reflexion.hosts import HOSTS as HOSTS

MAX_PAYLOAD_BYTES = 8_000_000
# Backstops, which together stay within the hosts' own timeout.
INPUT_SECONDS = 2
ANSWER_SECONDS = 7


def main(args: list[str]) -> None:
    """`args` hold the host's name, and perhaps `-C DIR`. Ends the process with status 0."""
    signal.signal(signal.SIGALRM, lambda *_: os._exit(0))
    signal.alarm(INPUT_SECONDS)
    try:
        sys.stdout.write(_reply(args))
        sys.stdout.flush()
    except Exception as error:
        print(f"reflexion hook: {error}", file=sys.stderr, flush=True)
    finally:
        os._exit(0)  # which also spares the host the interpreter's clean-up


def _reply(args: list[str]) -> str:
    folder = ""
    if "-C" in args[:-1]:
        at = args.index("-C")
        folder = args[at + 1]
        args = args[:at] + args[at + 2 :]
    host = next((word for word in args if word in HOSTS), "")
    if not host:
        raise ValueError(f"name the host: {', '.join(HOSTS)}.")
    data = sys.stdin.buffer.read(MAX_PAYLOAD_BYTES + 1)
    signal.alarm(ANSWER_SECONDS)
    if os.environ.get("REFLEXION_IN_RUN"):
        return ""
    if len(data) > MAX_PAYLOAD_BYTES:
        raise ValueError(f"the call is past the limit of {MAX_PAYLOAD_BYTES:,} bytes.")
    import json

    from reflexion.hosts.hooks.answers import answer

    try:
        payload = json.loads(data.decode("utf-8-sig", "replace"))
    except ValueError as error:
        raise ValueError(f"standard input must hold the host's JSON ({error}).") from None
    if not isinstance(payload, dict):
        raise ValueError("standard input must hold a JSON object.")
    if b"\\ud" in data or b"\\uD" in data:  # a host that cuts a log can leave half an emoji
        payload = json.loads(json.dumps(payload, ensure_ascii=False).encode(errors="replace"))
    output = answer(host, payload, folder)
    return json.dumps(output) + "\n" if output else ""
