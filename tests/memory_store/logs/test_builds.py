"""Which commands are builds, and how they ended."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory_store.logs.builds import Command, covers
from reflexion.hosts.hooks.tool_calls import added_lines, ending

BUILDS = """pytest -q|cd api && npm run build|CI=1 timeout 60 .venv/bin/python3.11 -m pytest x.py
uv run --frozen mypy .|npx tsc --noEmit|cargo test|go vet ./...|make|./gradlew build|node --test
sh scripts/run_tests.sh|python check.py|pnpm test:unit|(cd web; yarn jest)
reflexion check -- gate|bash -lc 'cd api && pytest -q'|make -j4 test"""
OTHERS = """grep -rn pytest .|echo "make; npm test"|git commit -m 'fix pytest'|npm install|test -f x
ls node_modules/jest
cat test_a.py|pip install pytest|pytest --version
mypy -V|python app.py|which cargo|ls # make|npm run dev"""


def command(text):
    return Command(text, "/nowhere")


@pytest.mark.parametrize("text", BUILDS.replace("\n", "|").split("|"))
def test_a_build_is_known(text):
    assert command(text).parts


@pytest.mark.parametrize("text", [*OTHERS.replace("\n", "|").split("|"), "cat <<'E'\nmake\nE\nls"])
def test_another_command_is_no_build(text):
    assert not command(text).parts


@pytest.mark.parametrize(
    ("text", "status", "output", "passed"),
    [
        ("pytest", 0, "ValueError: logged by a passing test", True),
        ("pytest > log 2>&1", 1, "", False),
        ("pytest | tail", 0, "1 failed, 3 passed", False),
        ("pytest | tail", 0, "4 passed", True),
        ("pytest | head -1", 0, "collected 4 items", None),
        ("pytest || true", 0, "", None),
        ("pytest | grep FAILED", 1, "", None),
        ("pytest && grep x y", 1, "4 passed", True),
        ("pytest &", 0, "", None),
        ("pytest", None, "ValueError: logged\n4 passed", True),
        ("tsc", None, "", True),
        ("tsc", None, "a.ts(1,1): error TS2304: Cannot find name 'x'.", False),
        ("cat build.log", None, "ValueError: old", None),
    ],
)
def test_the_status_decides_unless_it_is_hidden(text, status, output, passed):
    assert command(text).passed(status, output) is passed


@pytest.mark.parametrize(
    ("green", "red", "enough"),
    [
        ("python -m pytest -v 2>&1 | tail", "pytest -q -x", True),
        ("pytest", "pytest -k add", True),
        ("pytest tests", "pytest tests/a.py::test_add", True),
        ("go test ./...", "go test ./api -run TestAdd", True),
        ("pytest -k add", "pytest", False),
        ("pytest a.py -k add", "pytest a.py", False),
        ("ruff check a.py", "ruff check", False),
        ("pytest --deselect=a.py", "pytest", False),
        ("SKIP=1 make test", "make test", False),
        ("make", "make test", False),
        ("npm run lint", "npm test", False),
        ("ruff check", "ruff check && pytest", False),
    ],
)
def test_a_pass_counts_only_if_it_ran_all_that_failed(green, red, enough):
    assert covers(command(green).parts, command(red).parts) is enough


def test_a_stated_exit_code_is_taken_from_the_text():
    response = "Process exited with code 2\nOutput:\nno"
    payload = {"hook_event_name": "PostToolUse", "tool_input": {}, "tool_response": response}
    assert ending("codex", payload) == (2, "Output:\nno")


PIECES = [
    "pytest",
    "cd",
    "uv",
    "run",
    "npm",
    "reflexion",
    "check",
    "--",
    "A=1",
    "<<E",
    *"'\"\\|&;()#\n>",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3)).map(" ".join))
def test_any_command_is_read_and_covers_itself(text):
    parts = command(text).parts
    assert covers(parts, parts) and command(text).passed(1, text) in (True, False, None)


@given(st.lists(st.text("ab +*", min_size=1)))
def test_every_added_line_of_a_patch_is_found(rows):
    patch = "\n".join(["*** Begin Patch", "*** Add File: a", *(f"+{row}" for row in rows)])
    assert [line[2] for line in added_lines({"command": patch}, "/p", "/p")] == rows
