"""`reflexion ui`: serves the page on loopback until interrupted."""

import os
import signal
import sys
from argparse import ArgumentParser, Namespace
from contextlib import closing, suppress
from threading import Timer

from memory_store.errors import ReflexionError
from reflexion.cli.output import emit, note

HOST = "127.0.0.1"
PORT = 7357
MAX_PORT = 65535
CLOSE_SECONDS = 2


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--port", type=int, default=PORT, metavar="N", help=f"0 is any free one (default: {PORT})"
    )


def main(args: Namespace) -> int:
    import secrets
    import socket

    import uvicorn

    from reflexion.web.library import Library
    from reflexion.web.server import create_app

    if not 0 <= args.port <= MAX_PORT:
        raise ReflexionError(f"--port must be from 0 to {MAX_PORT}, not {args.port}.")
    try:
        listener = socket.create_server((HOST, args.port))
    except OSError as error:
        raise ReflexionError(
            f"Cannot listen on port {args.port}: {os.strerror(error.errno or 0)}. "
            "Choose another with --port, or any free one with --port 0."
        ) from None
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with listener, closing(Library(args.project)) as library:
        token = secrets.token_urlsafe()
        config = uvicorn.Config(
            create_app(library, token),
            log_level="warning",
            access_log=False,  # it would show the token
            ws="none",
            lifespan="off",
        )
        _, port = listener.getsockname()
        address = f"http://{HOST}:{port}/?token={token}"
        with suppress(KeyboardInterrupt):
            emit(args, {"url": address, "token": token}, address)
            sys.stdout.flush()
            note(f"Showing the memory of {args.project}. Ctrl-C stops it.")
            uvicorn.Server(config).run([listener])
        # Closing waits for the indexer, which may be in a download. Do not wait long: an index
        # that was cut off is rebuilt.
        deadline = Timer(CLOSE_SECONDS, os._exit, [0])
        deadline.daemon = True
        deadline.start()
    return 0
