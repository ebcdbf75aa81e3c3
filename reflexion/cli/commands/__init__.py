"""One module a command, each with `arguments(parser)` and `main(args) -> exit status`."""
