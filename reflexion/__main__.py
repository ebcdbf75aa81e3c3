"""The `reflexion` command."""

import sys


def main() -> None:
    # A hook skips the argument parser: it must start fast, and a usage error would exit 2,
    # which blocks the person's prompt.
    words = sys.argv[1:]
    if "hook" in (words[:1] + words[2:3] * (words[:1] == ["-C"])) and not {"-h", "--help"} & {
        *words
    }:
        from reflexion.hooks import main as hook

        hook(words)
        return
    from reflexion.cli import main as cli

    sys.exit(cli(words))


if __name__ == "__main__":
    main()
