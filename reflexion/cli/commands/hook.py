"""`reflexion hook`. A real call never gets here: `__main__` hands it over without a parser."""

from argparse import ArgumentParser, Namespace

from reflexion.hosts import hooks


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("host", nargs="?", default="", metavar="HOST", help=", ".join(hooks.HOSTS))
    parser.epilog = "It reads the host's JSON on standard input, and always exits 0."


def main(args: Namespace) -> int:
    hook_args = [args.host]
    if args.folder != ".":
        hook_args += ["-C", args.folder]
    hooks.main(hook_args)
    return 0
