"""For `doctor`: what the last conversation really received, and what came of it."""

import time
from collections.abc import Iterator
from pathlib import Path

from memory_store.storage.audit import Remark
from reflexion.hosts import HOSTS
from reflexion.hosts.hooks.conversation import Conversation, names

_OCCASIONS = {
    "start": "At the start",
    "prompt": "At a prompt",
    "file": "At a file's first touch",
    "stop": "At a stop",
    "error": "After a failed command",
    "halt": "After failed builds",
    "green": "After the build passed",
    "edit": "An edit was refused",
    "command": "A command was stopped",
}


def last_conversation(project: Path) -> Iterator[Remark]:
    name = next((n for n in names(str(project)) if n.startswith(HOSTS)), "")
    conversation = Conversation(str(project), name)
    if not conversation.records:
        yield Remark("No hook has had anything to say yet. See `reflexion install`.", problem=False)
        return
    when = time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(conversation.records[-1]["at"]))
    given = [record for record in conversation.all("gave") if record["text"]]
    size = sum(len(record["text"]) for record in given)
    said = f"The last conversation ({conversation.host}, {when}) received {size:,} characters."
    yield Remark(said, problem=False)
    for record in conversation.records:
        if record in given:
            text = record["text"].replace("\n", "\n      ")
            yield Remark(f"{_OCCASIONS[record['on']]}: {text}", problem=False)
        elif record["kind"] == "verdict" and (record["why"] or record["lesson"]):
            yield Remark(record["why"] or f"The build proved [{record['lesson']}].", problem=False)
        elif record["kind"] == "proposed":
            yield Remark(
                f"Now in the inbox: [{record['proposal']}] {record['rule']}", problem=False
            )
        elif record["kind"] in ("kept", "told"):
            yield Remark(record["text"], problem=False)
        elif record["kind"] == "trouble":
            yield Remark(f"A hook failed at {record['on']}, and stayed silent: {record['text']}")
