"""`reflexion learn`: propose cures for what people and builds have had to say more than once."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import closing, contextmanager

from crew.history.passages import Passage, described, passages_of, unread
from crew.history.past import Past
from crew.history.remarks import Remark
from crew.learning.behaviour import learn_builds
from crew.learning.commands import keeping
from crew.upkeep import other_cures
from memory_store.errors import ReflexionError, Unavailable
from memory_store.redact import redact
from reflexion.cli.learn_report import Report
from reflexion.cli.options import chosen_model, model_options, open_roles
from reflexion.cli.output import emit, is_attended, note
from reflexion.hosts.hooks.unread import note_learning
from reflexion.hosts.transcripts.reading import read_past

TASK = "find_repeats"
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
    if args.dry_run:
        return _dry_run(args)
    report = learn(args)
    emit(args, report.document(), report.text())
    return report.status


def learn(args: Namespace) -> Report:
    project, model = args.project, chosen_model(args, TASK)
    past, report = _read(args, model)
    note_learning(str(project))
    learn_builds(project, past.builds.learned)
    report.add(keeping.propose(project, past.commands.proposals()))
    past.commands.replay_the_inbox(project)
    report.add(other_cures.propose(project, past.builds.checks()))
    passages = passages_of(report.unread) if model else []
    if passages and _may_send(args, passages, model):
        from crew.history.cures import Cures

        with _noting_failure(report, ReflexionError), open_roles(args, quiet=True) as roles:
            cures = Cures(project, past, roles)
            report.outdated_notes = cures.outdated_notes
            report.add(cures.find(passages, note))
        report.unread = unread(project, report.unread)
    return report


def _read(args: Namespace, model: str) -> tuple[Past, Report]:
    past = read_past(args.project)
    report = Report(past.skipped, len(past.conversations), has_model=bool(model))
    comments = _comments(args, report) if args.reviews else []
    for text in report.skipped.notes:
        note(text)
    remarks = [*past.remarks(), *comments, *past.builds.failures()]
    report.unread = unread(args.project, remarks, again=args.again)
    return past, report


def _comments(args: Namespace, report: Report) -> list[Remark]:
    from crew.history.reviews import Reviews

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


def _announcement(passages: list[Passage], model: str) -> str:
    tokens = sum(len(passage.line.encode()) for passage in passages) // BYTES_PER_TOKEN + 1
    texts = described(passage.remarks[0] for passage in passages)
    return (
        f"To be sent to {model}: {texts}, about {tokens:,} tokens, shortened and with secrets "
        "redacted. With them go the instruction files, the known rules and the build commands."
    )


def _may_send(args: Namespace, passages: list[Passage], model: str) -> bool:
    note(_announcement(passages, model))
    if args.yes or not is_attended():
        return True
    from reflexion.cli.terminal import Terminal

    with closing(Terminal()) as terminal:
        if terminal.confirm("Send them? (--dry-run shows them.)"):
            return True
    note("Nothing was sent.")
    return False


def _dry_run(args: Namespace) -> int:
    model = chosen_model(args, TASK)
    past, report = _read(args, model)
    passages = passages_of(report.unread)
    texts = [passage.line for passage in passages]
    rules = [redact(one.rule) for one in [*past.builds.checks(), *past.commands.proposals()]]
    lines = [report.reading(), *(f"Found: {rule}" for rule in rules)]
    if texts:
        lines.append(_announcement(passages, model or "a model, once you choose one"))
        lines += [f"    {text}" for text in texts]
    lines.append("\nNothing was sent to a model, and nothing was stored.")
    emit(args, report.document() | {"found": rules, "to_send": texts}, "\n".join(lines))
    return report.status
