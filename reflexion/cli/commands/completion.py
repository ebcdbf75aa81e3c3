"""`reflexion completion`: print a shell completion script."""

from argparse import ArgumentParser, Namespace

from reflexion.cli.output import emit


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("shell", choices=["bash", "zsh", "fish", "tcsh"])
    parser.epilog = 'For bash, add this to ~/.bashrc: eval "$(reflexion completion bash)"'


def main(args: Namespace) -> int:
    import shtab

    from reflexion.cli import build_parser

    script = shtab.complete(build_parser(), args.shell)
    emit(args, {"script": script}, script)
    return 0
