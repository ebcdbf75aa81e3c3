"""The policy on wrong commands: what a pair teaches, and which later commands it is about."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import wrong_commands as benchmark
from crew.learning.commands import causes
from crew.learning.commands.calls import calls_in
from crew.learning.commands.endings import REACH, ran
from crew.learning.commands.forms import Form, read_form, spelled
from crew.learning.commands.keeping import proposal_of
from crew.learning.commands.series import wrong_commands

ROOT = "/home/dev/shop"
NO_PYTHON = ran("python a.py", ROOT, 127, "sh: 1: python: not found")
NO_MODULE = "ModuleNotFoundError: No module named 'shop'"
FAILED_TEST = "FAILED t.py::test_a - assert 1 == 2\n1 failed, 3 passed in 0.10s"


def rules(*series):
    return [proposal_of(wrong, "").rule for wrong in wrong_commands(series, ROOT)]


def worked(command, folder=ROOT):
    return ran(command, folder, 0, "done")


@pytest.mark.slow
@pytest.mark.parametrize(("name", "at_least"), [("first", 8), ("tuning", 150)])
def test_the_cases_get_their_warnings_and_no_wrong_one(name, at_least):
    counts = benchmark.score(benchmark.CASES / f"{name}.jsonl")
    assert counts["wrong"] == 0 and counts["given"] >= at_least


def test_a_missing_program_is_known_in_every_shell_and_language():
    lines = ["zsh: command not found: python", "'python' is not recognized as a command,"]
    assert all(causes.is_missing("python", 1, line) for line in lines)
    assert causes.is_missing("python", 127, "bash: python: Kommando nicht gefunden.")
    assert not causes.is_missing("npm", 127, "> npm run unit\nsh: 1: jest: not found")


@pytest.mark.parametrize(
    ("command", "output", "ok"),
    [
        ("./gradlew test", "Unknown command-line option '--tests'.", False),
        ("go test ./...", "error obtaining VCS status: exit status 128", False),
        ("rake db:seed", "Gem::LoadError: You have already activated rake 13.2.1", False),
        ("pytest", "warning: option --strict is deprecated\n3 passed in 0.1s", True),
        ("grep -rn usage src", "a.py:1: error: unknown option", True),
        ("./sync", "2 uploads were retried after a failure", None),
    ],
)
def test_behind_a_pipe_the_output_tells_whether_it_worked(command, output, ok):
    assert ran(f"{command} 2>&1 | tail", ROOT, 0, output).ok is ok


@pytest.mark.parametrize(
    "later",
    [
        "pytest || true",
        "pytest -x -q",
        "pytest tests/test_b.py",
        "uv run pytest tests/test_b.py",
        "cd docs && pytest",
        "DEBUG=1 pytest",
        "pytest -n0",
        "mypy .",
    ],
)
def test_a_failing_test_is_no_fault_of_the_command(later):
    assert rules(ran("pytest", ROOT, 1, FAILED_TEST), worked(later)) == []


@pytest.mark.parametrize("later", ["apt-get install python", "which python", "cat a.py"])
def test_installing_or_looking_replaces_nothing(later):
    assert rules(NO_PYTHON, worked(later)) == []


def test_each_failed_try_is_a_lesson_once_and_within_reach():
    second = ran("python3.9 a.py", ROOT, 127, "sh: 1: python3.9: not found")
    cure = worked("python3 a.py")
    assert rules(NO_PYTHON, second, cure) == [
        "Run `python3` in place of `python`.",
        "Run `python3` in place of `python3.9`.",
    ]
    assert rules(NO_PYTHON, cure, worked("python3.12 b.py")) == []
    assert rules(NO_PYTHON, *[worked("ls")] * REACH, cure) == []


def test_a_lesson_holds_no_path_of_the_checkout():
    failed = ran(f"cd {ROOT} && pytest", ROOT, 2, NO_MODULE)
    [wrong] = wrong_commands([failed, worked(f"{ROOT}/.venv/bin/pytest {ROOT}/tests")], ROOT)
    proposal = proposal_of(wrong, "")
    assert proposal.rule == "Run `.venv/bin/pytest` in place of `pytest`."
    assert ROOT not in repr(proposal)
    with_a_path = worked(f"PYTHONPATH={ROOT}:{ROOT}/src:{ROOT}-old pytest")
    assert f"PYTHONPATH=.:./src:{ROOT}-old pytest" in rules(failed, with_a_path)[0]


def test_a_folder_counts_whether_the_host_reports_it_before_or_after_the_command():
    failed = ran("npm test", ROOT, 254, "npm error enoent Could not read package.json")
    for cure in (worked("cd web && npm test", f"{ROOT}/web"), worked("npm test", f"{ROOT}/web")):
        [wrong] = wrong_commands([failed, cure], ROOT)
        assert wrong.replacement.works == "cd web && npm test"
    later = {
        ("npm run lint", ROOT): True,
        ("npm run lint", f"{ROOT}/web"): False,
        ("npm --prefix ./web run lint", ROOT): False,
        ("npm view react", ROOT): False,
    }
    for (command, folder), expected in later.items():
        assert wrong.replacement.form.matches(*calls_in(command, folder, ROOT)) == expected


def test_other_surroundings_are_not_the_failing_form():
    [wrong] = wrong_commands([ran("pytest", ROOT, 2, NO_MODULE), worked("uv run pytest")], ROOT)
    for command in (". .venv/bin/activate && pytest", "export PYTHONPATH=src; pytest"):
        assert not wrong.replacement.form.matches(*calls_in(command, ROOT, ROOT))
    assert wrong.replacement.form.matches(*calls_in("CI=1 timeout 60 pytest | tail", ROOT, ROOT))


WORDS = st.text("ab-./`$ ", min_size=1, max_size=6).filter(lambda word: word == word.strip())


@given(st.lists(WORDS, min_size=1, max_size=3), st.lists(WORDS), st.lists(WORDS), st.booleans())
def test_a_form_reads_back_as_it_was_spelled(start, having, lacking, has_folder):
    form = Form(start, having, lacking, "web/app" if has_folder else "")
    assert read_form(spelled(form)) == form


PIECES = [
    "npm",
    "python",
    "-m",
    "run",
    "cd",
    "&&",
    "|",
    ";",
    "''",
    "-",
    "--",
    "X=1",
    "timeout",
    "5",
]
COMMANDS = st.lists(st.sampled_from([*PIECES, "a.py", "uv", "'", "..", "-f"]), max_size=6)
OUTPUTS = [NO_PYTHON.output, NO_MODULE, FAILED_TEST, "error: unknown option '-f'", "Error: 5 -"]


@given(COMMANDS, COMMANDS, st.sampled_from(OUTPUTS))
def test_no_pair_of_commands_crashes_or_condemns_the_one_that_worked(old, new, output):
    cure = worked(" ".join([*old[:1], *new]))
    found = wrong_commands([ran(" ".join(old), ROOT, 1, output), cure], ROOT)
    calls = calls_in(cure.command, ROOT, ROOT)
    assert not any(all(map(wrong.replacement.form.matches, calls)) for wrong in found)
