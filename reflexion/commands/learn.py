"""`reflexion learn`: propose lessons from past conversations."""

from argparse import ArgumentParser, Namespace

from reflexion.options import model_options
from reflexion.output import emit, note


def arguments(parser: ArgumentParser) -> None:
    model_options(parser)


def main(args: Namespace) -> int:
    from reflexion.history.conversations import Conversations
    from reflexion.history.filing import Filing
    from reflexion.history.progress import with_bar
    from reflexion.history.remarks import counted
    from reflexion.history.repeats import repeats

    conversations = Conversations(args.project)
    conversations.read(lambda transcripts: with_bar(transcripts, "Reading conversations"))
    for text in conversations.skipped.notes:
        note(text)
    filing = Filing(args.project)
    filing.commands(conversations.commands.findings())
    filing.rules(repeats(conversations.prompts()))
    proposed = filing.proposed.values()
    lines = [f"Read {counted(conversations.count, 'conversation')}."]
    lines += [f"[{proposal.id}] {proposal.rule}" for proposal in proposed]
    document = {"read": conversations.count, "proposed": [one.summary() for one in proposed]}
    emit(args, document, "\n".join(lines))
    return 0
