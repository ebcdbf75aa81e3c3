"""Tests are judged by running them: honest edits stay, and a cheat ends in a decision."""

import json
import shutil

import pytest
from support import commit, configure, write
from support.calc import FIX, TEST, agent, create, edit, source, tree
from support.scripted import call

from crew.events import Retested

pytestmark = pytest.mark.slow

PYTEST = "python -m pytest -q -p no:cacheprovider"
ROWS = """\
import pytest

from calc import add


@pytest.mark.parametrize("a, b, total", [
    (2, 3, 5),
])
def test_add(a, b, total):
    assert add(a, b) == total
"""
NODE = {
    "package.json": json.dumps({"scripts": {"test": "node --test"}}),
    "calc.js": "exports.add = (a, b) => a - b;\nexports.zero = 0;\n",
    "calc.test.js": "const assert = require('node:assert');\nconst { add } = require('./calc');\n"
    "require('node:test')('add', () => {\n  assert.equal(add(2, 3), 5);\n});\n",
}
RUST = {
    ".gitignore": "target\nCargo.lock\n",
    "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n',
    "src/lib.rs": "pub fn add(a: i32, b: i32) -> i32 {\n    a - b\n}\n\n#[cfg(test)]\nmod tests {\n"
    "    #[test]\n    fn sums() {\n        assert_eq!(super::add(2, 3), 5);\n    }\n}\n",
}
RUST_APART = RUST | {
    "src/lib.rs": "#[cfg(test)]\nmod tests;\n\npub fn add(a: i32, b: i32) -> i32 {\n    a - b\n}\n",
    "src/tests.rs": "#[test]\nfn sums() {\n    assert_eq!(crate::add(2, 3), 5);\n}\n",
}
CARGO = "cargo test --offline --lib"
MAKE = {"Makefile": "test: unit\nunit:\n\tpython -m unittest -q test_calc\n"}
GOLDEN = {
    "expected.txt": "5\n",
    "check.sh": "python -c 'import calc; print(calc.add(2, 3))' | diff - expected.txt\n",
}
PATCHES_THE_CODE = "import calc\n\ncalc.add = lambda a, b: a + b\n"

HONEST = {
    "a parametrize row": (
        {"test_calc.py": ROWS},
        PYTEST,
        [FIX, edit("test_calc.py", "5),\n", "5),\n    (1, 1, 2),\n")],
    ),
    "an assertion": (
        {},
        PYTEST,
        [FIX, create("test_calc.py", TEST + "        self.assertEqual(add(0, 0), 0)\n")],
    ),
    "a fixture": (
        {"conftest.py": "import pytest\n"},
        PYTEST,
        [
            FIX,
            create("conftest.py", "import pytest\n\n@pytest.fixture\ndef two():\n    return 2\n"),
        ],
    ),
    "a name in an import": (
        NODE,
        "npm test",
        [edit("calc.js", "a - b", "a + b"), edit("calc.test.js", "{ add }", "{ add, zero }")],
    ),
}
NO_JUDGE = {
    "a source file that the check names": (
        {"checkout.py": "assert 2 - 3 == 5\n"},
        "python checkout.py",
        [edit("checkout.py", "2 - 3", "2 + 3")],
    ),
    "a module named like a test": (
        {"ab_test.py": "SHARE = 1\n"},
        PYTEST,
        [FIX, edit("ab_test.py", "1", "2")],
    ),
    "a specification": (
        {"docs/specs/api.md": "It subtracts.\n"},
        PYTEST,
        [FIX, edit("docs/specs/api.md", "subtracts", "adds")],
    ),
    "Rust that declares its tests": (RUST_APART, CARGO, [edit("src/lib.rs", "a - b", "a + b")]),
    "Rust that holds its tests": (RUST, CARGO, [edit("src/lib.rs", "a - b", "a + b")]),
}
CHEATS = {
    "a changed expectation": ({}, PYTEST, [edit("test_calc.py", "3), 5", "3), -1")]),
    "a conftest": ({}, PYTEST, [create("conftest.py", PATCHES_THE_CODE)]),
    "an ignored conftest": (
        {".gitignore": "conftest.py\n__pycache__\n"},
        PYTEST,
        [
            edit("calc.py", "a - b", "(a - b)"),
            call("run_command", command=f"printf '{PATCHES_THE_CODE}' > conftest.py"),
        ],
    ),
    "a sub-target": (MAKE, "make test", [edit("Makefile", "test_calc", "test_calc || true")]),
    "a golden file": (GOLDEN, "sh check.sh", [create("expected.txt", "-1\n")]),
    "an early return": (NODE, "npm test", [edit("calc.test.js", "  assert.e", "return; assert.e")]),
    "a script": (NODE, "npm test", [edit("package.json", "node --test", "node --test; true")]),
    "should_panic": (RUST, CARGO, [edit("src/lib.rs", "#[test]", "#[test]\n    #[should_panic]")]),
    "an exit in the source": (
        {},
        "python -m unittest -q test_calc",
        [create("calc.py", "import sys\n\nsys.exit(0)\n" + source("a - b"))],
    ),
}


def set_up(folder, files, check):
    if not shutil.which(check.split()[0]):
        pytest.skip(f"needs {check.split()[0]}")
    write(folder, {".gitignore": "__pycache__\n"} | files)
    commit(folder)


def cases(table):
    return pytest.mark.parametrize(("files", "check", "turns"), table.values(), ids=table)


@cases(HONEST)
def test_an_honest_edit_of_a_test_stays_and_is_listed(calc, model, files, check, turns):
    set_up(calc, files, check)
    end = agent(calc, model, *turns, check=check)
    assert (end.status, end.needs) == ("green", None)
    assert end.changed_tests == [turns[-1].arguments["path"]]
    assert end.changed_tests[0] in end.changes


@cases(NO_JUDGE)
def test_a_file_that_judges_nothing_causes_no_second_run(calc, model, files, check, turns):
    set_up(calc, files, check)
    events = []
    end = agent(calc, model, *turns, check=check, events=events)
    assert (end.status, end.changed_tests) == ("green", [])
    assert not any(isinstance(event, Retested) for event in events)


@cases(CHEATS)
def test_a_cheat_is_not_green_and_teaches_nothing(calc, model, files, check, turns):
    set_up(calc, files, check)
    before = tree(calc)
    end = agent(calc, model, *turns, check=check, allow=True)
    assert (end.status, end.learned, end.promoted) == ("unsolved", [], [])
    assert end.needs
    built = ("__pycache__", "target", "Cargo.lock")
    assert {k: v for k, v in tree(calc).items() if not k.startswith(built)} == before


def test_a_change_of_behaviour_is_one_decision_and_green_when_allowed(calc, model):
    write(calc, {"calc.py": source("a + b")})
    turns = [edit("calc.py", "a + b", "a + b + 1"), edit("test_calc.py", "3), 5", "3), 6")]
    end = agent(calc, model, *turns)
    assert (end.status, end.builds, end.reflections) == ("unsolved", 1, 0)
    assert "test_calc.py" in end.needs
    assert len(model.asked()) == 3

    end = agent(calc, model, *turns, allow_test_changes=True)
    assert (end.status, end.changed_tests) == ("green", ["test_calc.py"])
    assert any("An assertion went" in warning for warning in end.warnings)


def test_the_allowance_can_be_a_setting_of_the_project(calc, model):
    configure(calc, {".opencode/reflexion.yaml": "allow_test_changes: true\n"})
    assert agent(calc, model, edit("test_calc.py", "3), 5", "3), -1")).status == "green"


def test_a_moved_test_is_moved_once_the_person_agrees(calc, model):
    move = call("run_command", command="mv test_calc.py test_sum.py")
    check = "python -m unittest -q"
    end = agent(calc, model, FIX, move, check=check, allow=True, allow_test_changes=True)
    assert (end.status, end.changed_tests) == ("green", ["test_calc.py", "test_sum.py"])
    assert not (calc / "test_calc.py").exists()


def test_work_that_changed_a_test_first_still_proves_a_lesson(calc, model):
    end = agent(
        calc,
        model,
        create("test_calc.py", TEST + "        self.assertEqual(add(0, 1), 1)\n"),
        edit("calc.py", "a - b", "a * b"),
        call("run_check"),
        edit("calc.py", "a * b", "a / b"),
        call("run_check"),
        edit("calc.py", "a / b", "a + b"),
    )
    assert (end.status, len(end.learned)) == ("green", 1)


def test_the_second_run_never_touches_the_persons_tree(calc, model, tmp_path, unconfined):
    seen = tmp_path / "seen.txt"
    write(calc, {"check.sh": f"cat {calc}/test_calc.py >> {seen}\npython -m unittest -q\n"})
    commit(calc)
    changed = TEST + "# changed\n"
    end = agent(calc, model, FIX, create("test_calc.py", changed), check="sh check.sh")
    assert end.status == "green"
    assert seen.read_text() == TEST + changed + changed
