import pytest

from crew.run.overview import outline
from crew.workspace.snapshots import scratch_workspace

FILES = {
    "cart.py": "def line_total(line):\n    return line.price\n",
    "notes.py": "# They write the message for the person, and stay as they are.\nCOUNT = 1\n",
    "messages.py": 'EMPTY = "Your cart is empty"\n',
    "tests/test_cart.py": "from cart import line_total\n",
}


@pytest.fixture
def workspace(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    with scratch_workspace(tmp_path) as workspace:
        yield workspace


def test_names_and_quoted_phrases_are_found_in_code_and_tests_and_prose_is_not(workspace):
    task = "Round line_total, and write the message 'cart is empty' in bold. They stay."

    shown = outline(workspace, task, "", 5_000)

    assert "cart.py\n  1: def line_total(line):" in shown
    assert "tests/test_cart.py\n  1: from cart import line_total" in shown
    assert "messages.py\n  1: EMPTY" in shown
    assert "notes.py" not in shown


def test_a_task_in_other_words_still_gets_the_definitions(workspace):
    assert "def line_total" in outline(workspace, "Redondea los importes.", "", 5_000)


def test_translations_do_not_crowd_out_the_code(workspace, tmp_path):
    for number in range(20):
        (tmp_path / f"{number}.po").write_text('msgid "Your cart is empty"\n' * 3)
    shown = outline(workspace, "Sum with line_total, or say 'cart is empty'.", "", 5_000)
    assert "cart.py" in shown
    assert 1 <= shown.count(".po\n") <= 3
