"""`reflexion learn`: propose lessons from past conversations and pull request reviews."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import closing, contextmanager
from textwrap import indent

from memory_store.errors import ReflexionError, Unavailable
from memory_store.redact import Redactor
from memory_store.storage.inbox import Proposal
from reflexion.cli.options import chosen_model, model_options, open_roles
from reflexion.cli.output import emit, is_attended, note
from reflexion.history.conversations import Conversations
from reflexion.history.filing import Filing
from reflexion.history.remarks import MAX_SHOWN_CHARS, Passage, Remark, described, passages
from reflexion.history.report import Report
from reflexion.history.sent import Sent

BYTES_PER_TOKEN = 4


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--reviews", action="store_true", help="also read the review comments on GitHub"
    )
    model_options(parser)
    parser.add_argument(
        "--no-model", action="store_true", help="use none, even if your settings choose one"
    )
    parser.add_argument("--yes", "-y", action="store_true", help="send to the model without asking")
    parser.add_argument(
        "--dry-run", action="store_true", help="show what would be sent; send and store nothing"
    )
    parser.add_argument(
        "--again", action="store_true", help="also send what a model has read before"
    )
    parser.epilog = "Unless you have chosen a model, none is used, not even the embedded one."


def main(args: Namespace) -> int:
    model = chosen_model(args, "find_rules")
    sent = Sent(args.project)
    conversations = Conversations(args.project)
    report = Report(conversations.skipped, has_model=bool(model))
    comments = _comments(args, report) if args.reviews else []
    conversations.read()
    report.conversations = conversations.count
    for text in report.skipped.notes:
        note(text)

    texts = passages([*conversations.prompts(), *comments])
    report.unread = [text for text in texts if args.again or text not in sent]
    commands = conversations.commands.findings()
    if args.dry_run:
        _show_dry_run(args, report, model, commands.drafts)
        return report.status

    filing = Filing(args.project)
    filing.commands(commands)
    filing.rules(sent.repeats(texts))
    if model and report.unread and _may_send(args, report.unread, model):
        with _noting_failure(report, ReflexionError):
            _have_read(args, report.unread, filing, sent)
        report.unread = [text for text in texts if text not in sent]
    report.proposed = filing.proposed.values()
    emit(args, report.document(), report.text())
    return report.status


def _comments(args: Namespace, report: Report) -> list[Remark]:
    from reflexion.history.reviews import Reviews

    reviews = Reviews(args.project, report.skipped, note)
    try:
        with _noting_failure(report, Unavailable):
            reviews.fetch()
    finally:
        if not args.dry_run:
            reviews.save()
    comments = reviews.comments()
    report.comments, report.left_out = len(comments), reviews.left_out
    return comments


@contextmanager
def _noting_failure(report: Report, kind: type[ReflexionError]) -> Iterator[None]:
    """Let the run go on after a service has failed, so that what was found is shown."""
    try:
        yield
    except kind as error:
        note(f"reflexion: {error}\nWhat was found is kept, and the next run goes on from here.")
        report.errors.append(error)


def _announcement(texts: list[Passage], model: str) -> str:
    size = sum(len(text.remarks[0].text[:MAX_SHOWN_CHARS].encode()) for text in texts)
    return (
        f"To be sent to {model}: {described(texts)}, about {size // BYTES_PER_TOKEN + 1:,} tokens "
        "of text, with secrets redacted. "
        "Known rules that resemble a new one are sent too, to group them."
    )


def _may_send(args: Namespace, texts: list[Passage], model: str) -> bool:
    note(_announcement(texts, model))
    if args.yes or not is_attended():
        return True
    from reflexion.cli.terminal import Terminal

    with closing(Terminal()) as terminal:
        if terminal.confirm("Send them? (--dry-run shows them.)"):
            return True
    note("Nothing was sent.")
    return False


def _have_read(args: Namespace, texts: list[Passage], filing: Filing, sent: Sent) -> None:
    from reflexion.history.reading import Reading

    with open_roles(args, quiet=True) as roles:
        Reading(args.project, roles, filing, sent, note).read(texts)


def _show_dry_run(args: Namespace, report: Report, model: str, drafts: list[Proposal]) -> None:
    redact = Redactor()
    texts = [text.shown(redact) for text in report.unread]
    rules = list(dict.fromkeys(redact(draft.rule) for draft in drafts))
    lines = [report.reading(), *(f"Found: {rule}" for rule in rules)]
    if texts:
        lines.append(_announcement(report.unread, model or "a model, once you choose one"))
        lines += [f"\n{indent(text, '    ')}" for text in texts]
    lines.append("\nNothing was sent to a model, and nothing was stored.")
    emit(args, report.document() | {"found": rules, "to_send": texts}, "\n".join(lines))
