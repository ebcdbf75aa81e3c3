"""A real host's model gets the rules when they are due, and meets the gate."""

import json

from support import commit, reflexion_json, write
from support.real_hosts import MARKS, Claude, OpenCode1, subagent

from crew.settings import SETTINGS_FILE
from memory_store.storage.store import Store

pytestmark = MARKS
STANDING = "Print every price with its currency."
FOR_CALC = "Give each function a docstring."
FOR_DOCS = "Spell out every number below ten."
WRONG, RIGHT = "    return a - b", "    return a + b"
SENT_BACK = "Before you finish"
ANSWER = "My whole answer is here."
MAX_ADDED_TOKENS = 700
# The interactive program keeps its server after a turn, as this does until the check has ended.
WITH_A_SERVER = """
opencode serve --port 4096 </dev/null >"$HOME/server.log" 2>&1 &
until grep -qs listening "$HOME/server.log"; do sleep 0.2; done
opencode run --attach http://127.0.0.1:4096 --format json
until grep -qrs '"spoke": false' .opencode/memory/.local/conversations; do sleep 0.2; done
"""


def test_the_rules_arrive(host, calc):
    write(calc, {"docs/a.md": "one\n"})
    for rule, context in ((STANDING, ""), (FOR_CALC, "`*.py`"), (FOR_DOCS, "`docs/`")):
        Store(calc).add("pattern", "", {"heuristic": rule, "context": context}, ["seen"])
    helper = subagent("Change the page.", host.edit("docs/a.md", "one", "two"), "It is changed.")
    start, edited, delegated, read = host.converse(
        "Mend it.",
        host.edit("calc.py", WRONG, RIGHT),
        helper,
        host.shell("sed -n 1,5p docs/a.md"),
    )
    assert STANDING in start and FOR_CALC not in start
    assert edited.count(FOR_CALC) == 1
    assert FOR_DOCS not in delegated and FOR_DOCS in read

    helper_start, helper_edited = helper.read
    assert STANDING in helper_start and FOR_DOCS in helper_edited


def with_a_check(project):
    write(project, {SETTINGS_FILE: "checks:\n- '! grep -Hn TODO calc.py'\n"})
    reflexion_json(project, "trust", "--yes")
    commit(project)


def test_a_red_check_sends_the_agent_back_once(host, calc):
    with_a_check(calc)
    if isinstance(host, OpenCode1):  # whose `opencode run` ends as soon as the agent stops
        host.command = ("sh", "-c", WITH_A_SERVER)
    faulty = host.edit("calc.py", WRONG, f"{RIGHT}  # TODO")
    mend = host.edit("calc.py", f"{RIGHT}  # TODO", RIGHT)
    *_, sent_back, end = host.converse("Mend it.", faulty, "A first answer.", mend, ANSWER)
    assert "calc.py:2:" in sent_back and end.count(SENT_BACK) == 1
    assert isinstance(host, OpenCode1) or ANSWER in host.output


def test_a_green_gate_adds_no_request(host, calc):
    with_a_check(calc)
    read = host.converse("Mend it.", host.edit("calc.py", WRONG, RIGHT), ANSWER)
    assert (len(read), SENT_BACK in read[-1], ANSWER in host.output) == (2, False, True)


def test_we_add_few_tokens_to_every_request(calc, home):
    def size(host):
        bodies = []
        host.run(host.command, lambda request: bodies.append(request.body) or "Done.", "Hello")
        return max(len(json.dumps(body, separators=",:")) for body in bodies)

    bare = size(Claude(calc, home))
    reflexion_json(calc, "install", "claude")
    added = (size(Claude(calc, home)) - bare) // 4
    assert 100 < added <= MAX_ADDED_TOKENS
