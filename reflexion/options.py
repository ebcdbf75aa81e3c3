"""Options that several commands share."""

from argparse import ArgumentParser


def model_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--model",
        metavar="M",
        help="PROVIDER/NAME (openai, anthropic, gemini, ollama, openrouter), a GGUF file, or "
        "cli:claude, cli:codex, cli:opencode (default: a small embedded model)",
    )
    parser.add_argument("--base-url", metavar="URL", help="an OpenAI-compatible server for --model")
