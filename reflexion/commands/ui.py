"""`reflexion ui`: serves the page on loopback until interrupted."""

import os
import signal
import sys
from argparse import ArgumentParser, Namespace
from contextlib import closing, suppress

from memory_store.errors import ReflexionError
from reflexion.output import emit, note

HOST, PORT = "127.0.0.1", 7357


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--port", type=int, default=PORT, metavar="N", help=f"0 is any free one (default: {PORT})"
    )


def main(args: Namespace) -> int:
    import socket

    import uvicorn

    from reflexion.web.library import Library
    from reflexion.web.server import create_app

    if not 0 <= args.port <= 65535:
        raise ReflexionError(f"--port must be from 0 to 65535, not {args.port}.")
    try:
        listener = socket.create_server((HOST, args.port))
    except OSError as error:
        raise ReflexionError(
            f"Cannot listen on port {args.port}: {os.strerror(error.errno or 0)}. "
            "Choose another with --port, or any free one with --port 0."
        ) from None
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), listener, closing(Library(args.project)) as library:
        config = uvicorn.Config(create_app(library), log_level="warning", ws="none", lifespan="off")
        address = f"http://{HOST}:{listener.getsockname()[1]}/"
        emit(args, {"url": address}, address)
        sys.stdout.flush()
        note(f"Showing the memory of {args.project}. Ctrl-C stops it.")
        uvicorn.Server(config).run([listener])
    return 0
