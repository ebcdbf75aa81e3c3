"""A project of many modules that all need the same change, and a scripted agent for them."""

import re
import subprocess

from memory_store.environment import user_env
from support import REFLEXION, commit, git, reflexion_json, write
from support.scripted import call

TASK = "Modernise {}."
CHECK = "python -S check.py {}"
OLD, NEW = "STYLE = 'old'\n", "STYLE = 'new'\n"
JUDGE = """\
import sys

text = open(sys.argv[1]).read()
if "'old'" in text:
    sys.exit("ValueError: the style is still old")
if "'new'" not in text:
    sys.exit("AssertionError: every style must be spelled as house_style gives it")
"""


def names(count):
    return [f"src/m{number:03}.py" for number in range(1, count + 1)]


def lay_out(folder, count, more=None):
    write(folder, {"check.py": JUDGE, **dict.fromkeys(names(count), OLD), **(more or {})})
    commit(folder)
    return folder


def file_of(request):
    return re.search(r"The task:\nModernise (.*?)\.\n", request.text)[1]


def turn_of(request):
    return sum(message["role"] == "assistant" for message in request.messages)


def put(name, content=NEW):
    return call("write_file", path=name, content=content)


def agent(turns_for=lambda name, request: [put(name)]):
    """An answer for `ScriptedModel.turns`: each file's own turns, and then "Done."."""

    def answer(request):
        turns, at = turns_for(file_of(request), request), turn_of(request)
        return turns[at] if at < len(turns) else "Done."

    return [answer]


def each(model, *flags, check=CHECK, glob="src/*.py"):
    return ["run", TASK, "--each", glob, "--check", check, *model.flags, *flags]


def batch(folder, model, *flags, status=0, env=None, **how):
    return reflexion_json(folder, *each(model, *flags, **how), status=status, env=env)


def start(folder, *words):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([REFLEXION, "--json", *words], cwd=folder, env=user_env(), **pipes)


def statuses(document):
    return [task["status"] for task in document["tasks"]]


def on_branch(folder, document, name):
    return git(folder, "show", f"{document['branch']}:{name}")


def subjects(folder, document):
    """Of the branch's commits, oldest first."""
    return git(
        folder, "log", "--reverse", "--format=%s", f"main..{document['branch']}"
    ).splitlines()


def openings(model):
    """The first request of each run's execution agent."""
    return [request for request in model.asked() if not turn_of(request)]
