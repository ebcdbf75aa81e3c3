"""The `reflexion` command."""

import gc
import sys

OBJECTS_BETWEEN_COLLECTIONS = 500_000  # imports and lessons make many objects, and no garbage


def main() -> None:
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    args = sys.argv[1:]
    # A hook skips the argument parser: it must start fast, and a usage error would exit 2,
    # which blocks the person's prompt.
    if _is_hook_call(args):
        from reflexion.hosts import hooks

        hooks.main(args)
    else:
        from reflexion import cli

        status = cli.main(args)
        gc.freeze()  # which spares the exit a search through them all
        sys.exit(status)


def _is_hook_call(args: list[str]) -> bool:
    if "-h" in args or "--help" in args:
        return False
    if args[:1] == ["-C"]:
        args = args[2:]
    return args[:1] == ["hook"]


if __name__ == "__main__":
    main()
