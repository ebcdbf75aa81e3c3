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


def test_only_the_definitions_of_names_written_as_code_are_shown(workspace):
    task = "Round line_total, and write the message 'cart is empty' in bold. They stay."
    assert outline(workspace, task, "", 5_000) == "line_total: cart.py"
    assert outline(workspace, "Round each line of the total.", "", 5_000) == ""
