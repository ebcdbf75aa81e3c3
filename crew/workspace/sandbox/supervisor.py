"""A script that runs one command in sandlock, whose supervisor lives in the calling process.

It takes an import path, sandlock's settings as JSON, and the command.
"""

import ctypes
import json
import os
import sys

PR_CAPBSET_DROP = 24
PR_SET_CHILD_SUBREAPER = 36
CAPABILITIES = range(64)
SIGNALLED = 128


def main(import_path: str, settings: str, command: str) -> int:
    sys.path += import_path.split(os.pathsep)
    from sandlock import Sandbox

    from crew.workspace.processes import end_descendants

    libc = ctypes.CDLL(None)
    libc.prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # a daemon stays our descendant
    for capability in CAPABILITIES:  # root's, which nobody else has or may drop
        libc.prctl(PR_CAPBSET_DROP, capability, 0, 0, 0)
    try:
        result = Sandbox(**json.loads(settings)).popen(["/bin/sh", "-c", command]).wait()
    except RuntimeError as error:
        sys.exit(f"sandlock could not start: {error}")
    finally:
        end_descendants()
    return int(SIGNALLED + result.signal if result.signal > 0 else result.exit_code)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
