"""A project with one bug, and ways to run the crew on it."""

from crew.run.options import RunOptions
from crew.runner import run_task
from support import commit, write
from support.scripted import call, whole

TASK = "Fix add in calc.py."
CHECK = "python -S -m unittest -q test_calc"
TEST = """\
import unittest

from calc import add


class Add(unittest.TestCase):
    def test_add(self):
        self.assertEqual(add(2, 3), 5, "add must return the sum of its arguments")
"""


def source(expression):
    return f"def add(a, b):\n    return {expression}\n"


def attempts(*expressions):
    """Whole-file replies, one for each attempt."""
    return [whole("calc.py", source(expression)) for expression in expressions]


def lay_out(folder):
    write(folder, {"calc.py": source("a - b"), "test_calc.py": TEST})
    commit(folder)
    return folder


def crew(folder, server, /, task=TASK, *, events=None, allow=False, **options):
    """Run in this process, on whole files unless `edit` says otherwise.

    `allow` is the answer to each of the agent's commands. With None, nobody is asked.
    """
    defaults = {"check": CHECK, "model": "scripted", "base_url": server.url, "edit": "whole"}
    listener = events.append if events is not None else lambda _: None
    asking = {} if allow is None else {"allow": lambda _: allow}
    return run_task(folder, RunOptions(task, **defaults | options), listener, **asking)


def agent(folder, server, /, *turns, **options):
    """Run a tool-calling agent that takes these turns, and then says that it is done."""
    server.turns = [*turns, "Done."]
    return crew(folder, server, **{"edit": "auto"} | options)


def edit(path, old, new):
    return call("edit_file", path=path, old=old, new=new)


def create(path, content):
    return call("write_file", path=path, content=content)


FIX = edit("calc.py", "a - b", "a + b")


def tree(folder):
    """Every file's bytes, apart from git's and the memory's."""
    files = (path for path in folder.rglob("*") if path.is_file())
    return {
        str(path.relative_to(folder)): path.read_bytes()
        for path in files
        if not {".git", ".opencode"} & set(path.relative_to(folder).parts)
    }
