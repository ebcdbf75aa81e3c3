"""Whatever stands in one field of a record, the rest of the history is read."""

import json
from contextlib import closing

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from crew.history.passages import passages_of
from reflexion.hosts.transcripts.reading import read_past

AWKWARD = ["", "\ud83d", "/\0", "cd ~\0", "cd ~\ud83d; x", "0001-01-01", "file://", "user", 10**400]
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.sampled_from(AWKWARD),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.just("type"), inner),
    max_leaves=3,
)


def slots(value):
    """Yield each container within the value, with each of its keys."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from slots(value[key])


def damaged(texts, data):
    records = [json.loads(text) for text in texts]
    for _ in range(3):
        holder, key = data.draw(st.sampled_from(list(slots(records))))
        holder[key] = data.draw(VALUES)
    return [json.dumps(record) for record in records]


def damage_last_conversation(host, data):
    if host.path.suffix == ".jsonl":
        host.path.write_text("\n".join(damaged(host.path.read_text().splitlines(), data)))
        return
    table = "part" if host.SESSIONS == "session" else "session_message"
    with closing(host.connect()) as database:
        rows = dict(database.execute(f"SELECT rowid, data FROM {table} WHERE rowid > 1"))
        for row, text in zip(rows, damaged(rows.values(), data), strict=True):
            database.execute(f"UPDATE {table} SET data = ? WHERE rowid = ?", [text, row])


@pytest.mark.slow
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=40)
@given(data=st.data())
def test_wrong_types_anywhere_are_skipped(host, project, data):
    for path in [*host.home.rglob("*.jsonl"), *host.home.rglob("*.db")]:
        path.unlink()
    host.converse("A whole conversation")
    host.converse("Start the app", "edit", *host.WRONG, ("python app.py | tail", 0, "ok"))
    damage_last_conversation(host, data)
    past = read_past(project)
    assert all(draft.source == "command" for draft in past.commands.proposals())
    texts = [passage.text for passage in passages_of(past.remarks())]
    assert "A whole conversation" in texts
