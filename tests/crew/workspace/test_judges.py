"""Which changes bear on how the check judges."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crew.workspace.judges import judged_part_differs
from crew.workspace.judges.inline import with_old_tests

PY = "import a\n\n\ndef test_a():\n    assert a.f() == 1\n"
CODE = "fn f() -> i32 { 1 }\n"
INLINE = "#[cfg(test)]\nmod tests {\n    #[test]\n    fn t() { assert!(f() == 2); }\n}\n"
PACKAGE = '{"version": "1", "scripts": {"test": "jest"}}'


@pytest.mark.parametrize(
    ("name", "old", "new", "judges"),
    [
        ("test_a.py", PY, PY.replace("== 1", ">= 0"), True),
        ("test_a.py", "", PY, True),
        ("test_a.py", PY, "", True),
        ("ab_test.py", "SHARE = 1\n", "SHARE = 2\n", False),
        ("conftest.py", "", "collect_ignore = ['test_a.py']\n", True),
        ("pytest.ini", "", "[pytest]\naddopts = -k 'not a'\n", True),
        ("pyproject.toml", "", "[project]\nname = 'a'\n", False),
        ("pyproject.toml", "", "[tool.pytest.ini_options]\naddopts = '--deselect a'\n", True),
        ("setup.cfg", "", "[tool:pytest]\naddopts = --co\n", True),
        ("package.json", PACKAGE, PACKAGE.replace('"1"', '"2"'), False),
        ("package.json", PACKAGE, PACKAGE.replace("jest", "true"), True),
        ("check.sh", "pytest\n", "pytest || true\n", True),
        ("__snapshots__/a.test.ts.snap", "1", "2", True),
        ("src/lib.rs", CODE + INLINE, CODE.replace("1", "2") + INLINE, False),
        ("src/lib.rs", CODE + INLINE, CODE + INLINE.replace("== 2", "== 1"), True),
    ],
)
def test_a_change_to_a_judge_is_told_from_any_other(name, old, new, judges):
    assert judged_part_differs(name, old, new, "sh check.sh") == judges


def test_inline_tests_are_put_back_under_the_new_code():
    code = CODE.replace("1", "3")
    spliced = with_old_tests("lib.rs", CODE + INLINE, code + INLINE.replace("== 2", "== 3"))
    assert "{ 3 }" in spliced
    assert "== 2" in spliced
    assert "== 3" not in spliced


@given(st.lists(st.sampled_from([CODE, INLINE, "{", "}", '"', "//", "\r\n", "#[test]"])))
def test_a_file_that_has_not_changed_is_spliced_to_itself(parts):
    text = "".join(parts)
    assert with_old_tests("lib.rs", text, text) == text
