"""Answers the requests that `client` describes, inside the service or without it."""

import os
from typing import Any

from memory_store.errors import ReflexionError
from memory_store.memory import Memory
from memory_store.service import hook_queries

Message = dict[str, Any]


def answer(memory: Memory, request: Message) -> Message:
    if request["op"] == "recall":
        query = (request["text"], request.get("k", 3))
        files = request.get("files", ())
        if request.get("everywhere"):
            hits = memory.recall_everywhere(*query, files=files)
        else:
            hits = memory.recall(*query, files=files, far=True, team=False)
        return {"hits": [hit.summary() for hit in hits]}
    if request["op"] == "hook_query":
        return hook_queries.answer(request, memory)
    if request["op"] == "status":
        return {"pid": os.getpid()}
    raise ReflexionError(f"The service knows no request {request['op']!r}.")
