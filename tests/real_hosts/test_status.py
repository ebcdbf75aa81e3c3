"""`status` counts what happened in a real host."""

from support import commit, configure, reflexion_json, write
from support.calc import CHECK
from support.real_hosts import MARKS, OpenCode1, subagent

from crew.settings import SETTINGS_FILE
from crew.status.logs import Logs

pytestmark = MARKS
BUILD = f"PYTHONDONTWRITEBYTECODE=1 {CHECK}"
RULE = "Keep money in whole cents."
WRONG, RIGHT = "    return a - b", "    return a + b"


def test_three_conversations(host, calc):
    write(calc, {"report.py": "print('the report')\n"})
    configure(calc, {SETTINGS_FILE: "checks:\n- '! grep -Hn TODO calc.py'\n"})
    commit(calc)
    remember = host.mcp("remember", rule=RULE, quote=RULE)
    wrong, right = host.shell("python9 report.py"), host.shell("python report.py")
    host.converse(f"Print the report. {RULE}", wrong, right, remember)
    host.converse(f"Print it again. {RULE}", wrong, right, remember)

    helper = subagent("Run the tests.", host.shell(BUILD), "They fail.")
    turns = [helper, host.edit("calc.py", WRONG, f"{RIGHT}  # TODO"), host.shell(BUILD)]
    has_stop = not isinstance(host, OpenCode1)  # whose `opencode run` ends as the agent stops
    mending = ["An answer.", host.edit("calc.py", f"{RIGHT}  # TODO", RIGHT)]
    host.converse("Mend it.", *(turns + mending if has_stop else turns))

    status = reflexion_json(calc, "status")
    assert (status["conversations"], status["inbox"], status["problems"]) == (3, 2, [])
    assert status["caught"]["wrong_command"] == 1
    said = [one for one in status["repeats"] if one["by"] == "person"]
    assert [(one["text"], one["before"], one["since"]) for one in said] == [(RULE, 1, 1)]
    assert status["added"]["conversations"]["seconds"] > 0
    last = Logs(calc).conversations()[-1]
    assert (last.status, len(last.subagents), last.builds) == ("fixed", 1, [False, True])
    if has_stop:
        # Two calls of `remember`, the wrong command and the check.
        assert (status["caught"]["check"], status["added_turns"]) == (1, 4)
        assert [catch.fixed for catch in last.caught] == [True]
