"""`reflexion stop`: ends the resident service."""

from argparse import ArgumentParser, Namespace

from memory_store.service import client
from reflexion.cli.output import emit


def arguments(parser: ArgumentParser) -> None:
    """This command has no arguments of its own."""


def main(args: Namespace) -> int:
    pid = client.stop()
    text = f"Stopped the service (process {pid})." if pid else "No service is running."
    emit(args, {"stopped": bool(pid), "pid": pid}, text)
    return 0
