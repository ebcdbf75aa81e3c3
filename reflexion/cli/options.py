"""The model options that several commands share, and the roles that those options choose."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

from memory_store.errors import ReflexionError
from reflexion.cli.output import note

if TYPE_CHECKING:
    from crew.models.roles import Roles


def model_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--model",
        metavar="M",
        help="PROVIDER/NAME (openai, anthropic, gemini, ollama, openrouter, bedrock, vertex, "
        "azure), a GGUF file, or cli:claude, cli:codex, cli:opencode (default: a small "
        "embedded model)",
    )
    parser.add_argument("--base-url", metavar="URL", help="an OpenAI-compatible server for --model")
    parser.add_argument(
        "--context-tokens", type=int, metavar="N", help="the size of the model's context"
    )


def chosen_model(args: Namespace, task: str) -> str:
    """Return the model chosen for the task, with its server if one is named, or "" if none is."""
    from memory_store.config import load_config
    from memory_store.redact import Redactor

    config = load_config()
    if args.no_model or not (args.model or args.base_url or config.model or config.pm_model):
        return ""  # and what models need is not even imported
    from crew.models.choose import Models
    from crew.models.prompts import Prompts

    models = Models(note, model=args.model, base_url=args.base_url)
    name = models.chosen(Prompts(args.project).tasks[task].agent)
    server = Redactor()(models.config.base_url)
    if server and not name:
        raise ReflexionError("--base-url needs --model, the name that the server knows it by.")
    return f"{name} at {server}" if server else name


@contextmanager
def open_roles(args: Namespace, *, quiet: bool = False, **flags: object) -> Iterator["Roles"]:
    """Yield the crew's roles on the chosen models. Unless `quiet`, the terminal shows their work.

    `flags` override further settings of the user's config.
    """
    from crew.models.choose import Models
    from crew.models.roles import Roles
    from crew.settings import load_settings
    from reflexion.cli.terminal import Terminal

    flags |= {"model": args.model, "base_url": args.base_url, "context_tokens": args.context_tokens}
    with closing(Models(note, **flags)) as models, closing(Terminal()) as terminal:
        listener = (lambda _: None) if quiet else terminal
        yield Roles(args.project, models, load_settings(args.project), listener)
