"""Builds whose ending a real host hides, cuts or puts off."""

from support import write
from support.real_hosts import MARKS, Claude, Codex

from reflexion.hosts.claude.events import CAUSE_CUT_OFF
from reflexion.hosts.hooks.conversation import Conversation, names

pytestmark = MARKS
CAUSE = "AssertionError: the total lacks the tax"
LONG_RUN = f"""
for number in range(3000):
    print(f"test_shop.py::test_price[{{number}}] PASSED")
print("{CAUSE}")
print("1 failed, 3000 passed in 1.02s")
raise SystemExit(1)
"""


def builds(project):
    [name] = names(str(project))
    return Conversation(str(project), name).builds()


def test_codex_gives_the_exit_status_in_its_transcript(set_up, calc):
    codex = set_up(Codex)
    write(calc, {"check.sh": "echo OK; exit $(cat status)", "status": "1"})
    build = codex.shell("sh check.sh")
    seen = codex.converse(
        "Check it.",
        build,
        codex.shell("echo 2 >status"),
        build,
        codex.shell("echo 0 >status"),
        build,
    )
    assert "Halt: 2 builds" in seen[3]
    assert [build.ok for build in builds(calc)] == [False, False, True]


def test_claude_codes_halt_never_quotes_passing_tests(set_up, calc):
    claude = set_up(Claude)
    write(calc, {"run_tests.py": LONG_RUN})
    cut, piped = claude.shell("python run_tests.py"), claude.shell("python run_tests.py | cat")
    after_cut, after_piped = (
        claude.converse("Check it.", build, claude.shell("date >>notes.txt"), build)[-1]
        for build in (cut, piped)
    )
    assert f"lines:\n> {CAUSE_CUT_OFF}\nTrace" in after_cut
    assert f"lines:\n> {CAUSE}\n" in after_piped


def test_claude_codes_false_successes_are_failed_builds(set_up, calc):
    claude = set_up(Claude)
    claude.converse(
        "Check it.",
        claude.shell("python -m unittest 2>&1 | tail -n 1"),
        claude.shell("python -m unittest && diff calc.py calc.py"),
    )
    assert [build.ok for build in builds(calc)] == [False, False]


def test_a_build_that_times_out_in_claude_code_fails_until_it_passes(set_up, calc):
    claude = set_up(Claude)
    write(calc, {"check.sh": "until [ -e go ]; do sleep 0.1; done; echo '4 passed'"})
    hangs = claude.shell("sh check.sh", timeout=500)
    edit = claude.shell("date >notes.txt")
    seen = claude.converse("Check it.", hangs, edit, hangs, claude.shell("touch go; sleep 2"))
    assert "> Error: timed out after 0.5 seconds." in seen[3].partition("Halt: 2 builds")[2]
    assert [build.ok for build in builds(calc)] == [False, False, True]
