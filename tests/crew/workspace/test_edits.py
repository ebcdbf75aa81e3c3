"""Edits, replies that hold files, and telling an added test from a weakened one."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import write

from crew.execution.whole_files import files_in
from crew.models.prompts import quote
from crew.models.roles import json_object
from crew.workspace import edits
from crew.workspace.edits.quotes import replace
from crew.workspace.snapshots import scratch_workspace
from memory_store.errors import ReflexionError

CODE = "class A:\n    def f(self):\n        x = 1\n        return x\n"


@pytest.mark.parametrize(
    ("old", "new", "changed"),
    [
        ("x = 1", "x = 2", "        x = 2\n        return x\n"),
        ("x = 1", "x = (\n        1)", "        x = (\n        1)\n        return x\n"),
        ("x = 1\nreturn x", "if y:\n    return 1", "        if y:\n            return 1\n"),
        ("            x = 1\n            return x\n", "            pass\n", "        pass\n"),
    ],
)
def test_an_edit_matches_exactly_or_with_an_indent_shift(old, new, changed):
    assert replace(CODE, old, new) == "class A:\n    def f(self):\n" + changed


@pytest.mark.parametrize(
    ("old", "why"),
    [
        ("x  = 1", "3\t        x = 1"),
        ("x", "2 places"),
        (" ", "empty"),
        ("x = 1\n  return x", "nearest"),
    ],
)
def test_an_edit_is_never_fuzzy(old, why):
    with pytest.raises(ReflexionError, match=why):
        replace(CODE, old, "y")


def test_every_exact_occurrence_is_replaced_on_request():
    with pytest.raises(ReflexionError, match="replace_all"):
        replace(CODE, "x", "y")
    assert replace(CODE, "x", "y", everywhere=True) == CODE.replace("x", "y")


def test_one_edited_line_in_a_crlf_file_is_the_only_change(project):
    write(project, {"a.py": "\ufeffa\r\nb\r\nmixed\nc"})
    with scratch_workspace(project) as workspace:
        edits.save_whole(workspace, "a.py", "a\nB\nmixed\nc\n")
    assert (project / "a.py").read_bytes().decode() == "\ufeffa\r\nB\r\nmixed\nc"


@pytest.mark.parametrize(
    "reply",
    [
        "src/a.py\n```python\nx = 2\n```",
        "Here is the new `src/a.py`:\n\n```python\nx = 2\n```\nRun:\n```bash\npytest\n```",
        "### File: **a.py**\r\n```\r\nx = 2\r\n```",
        "```python\n# src/a.py\nx = 2\n```",
        "```\nsrc/wrong/\n```\n```python\nx = 2\n```",
    ],
)
def test_a_whole_file_is_found_however_the_reply_names_it(reply):
    assert files_in(reply, {"src/a.py": "x = 1\n", "b.py": ""}, "src/a.py") == {
        "src/a.py": "x = 2\n"
    }


@given(st.text("ab`~ \n").map(lambda text: f"start\n{text}end\n"))
def test_any_quoted_file_reads_back_whole(content):
    assert files_in(f"a.py\n{quote(content)}", {"a.py": ""}, "") == {"a.py": content}


@given(st.text("ab} \n`"), st.dictionaries(st.text("ab{}"), st.text('ab{}"\n'), min_size=1))
def test_an_object_is_found_in_any_prose(prose, value):
    assert json_object(f"{prose}{json.dumps(value)}{prose}") == value
