"""When much has been said that `learn` has not read, the person gets one line, at most weekly."""

import os
import time

from memory_store.root import LOCAL_DIR
from reflexion.hosts.hooks.conversation import FOLDER

MIN_CONVERSATIONS = 30
WEEK = 7 * 24 * 3600


def reminder(project: str) -> list[str]:
    mark, logs = f"{project}/{LOCAL_DIR}/learned", f"{project}/{FOLDER}"
    since = os.path.getmtime(mark) if os.path.exists(mark) else 0
    if since > time.time() - WEEK or not os.path.isdir(logs):
        return []
    count = sum(log.stat().st_mtime > since for log in os.scandir(logs))
    if count < MIN_CONVERSATIONS:
        return []
    note_learning(project)
    return [f"`reflexion learn` can find what you have had to repeat in {count} conversations."]


def note_learning(project: str) -> None:
    if os.path.isdir(f"{project}/{FOLDER}"):
        with open(f"{project}/{LOCAL_DIR}/learned", "wb"):
            pass
