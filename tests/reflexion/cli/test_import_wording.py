"""A chosen model words what `import` is not sure of."""

import pytest
from support import write
from support.in_process import command, document
from support.scripted import Failure

from memory_store.storage.inbox import Inbox
from memory_store.storage.store import Store
from reflexion.cli.commands.import_wording import WordedPassage, is_faithful

FACT = "Thumbnails live in the `media` bucket."
RULE = "Store thumbnails in the `media` bucket."


@pytest.fixture
def notes(project, model):
    write(project, {"AGENTS.md": f"## Storage\n- {FACT}\n"})
    model.fields["WordedPassages"] = {"rules": [{"passage": 1, "quote": FACT, "rule": RULE}]}
    return project / "AGENTS.md"


@pytest.mark.slow
def test_a_wording_stays_a_proposal_and_is_asked_for_once(project, model, notes):
    (proposal,) = document(project, "import", notes, *model.flags)["proposed"]
    assert (proposal["rule"], proposal["source"], proposal["line"]) == (RULE, "import", 2)
    assert Store(project).lessons() == []
    assert document(project, "import", notes, *model.flags)["proposed"] == []
    assert len(model.requests) == 1
    assert "From an imported file" in command(project, "inbox")
    document(project, "approve", proposal["id"])
    assert Store(project).get(proposal["id"]).fields["source"] == "AGENTS.md"
    assert document(project, "import", notes)["added"] == 0


@pytest.mark.slow
def test_no_model_is_asked_unless_one_is_chosen_for_a_real_import(project, model, notes):
    assert document(project, "import", notes, "--dry-run", *model.flags)["proposed"]
    assert document(project, "import", notes)["proposed"][0]["rule"] == f"Storage: {FACT}"
    document(project, "import", notes, "--no-model", *model.flags)
    assert model.requests == []


@pytest.mark.slow
def test_a_model_that_fails_loses_nothing(project, model, notes):
    model.always = Failure(401)
    assert len(document(project, "import", notes, *model.flags)["proposed"]) == 1
    model.always = None
    document(project, "import", notes, *model.flags)
    assert [proposal.rule for proposal in Inbox(project).waiting()] == [RULE]


@pytest.mark.parametrize(
    ("passage", "quote", "rule"),
    [
        (FACT, "Thumbnails go to the bucket", RULE),
        (FACT, FACT, "Store thumbnails in the bucket."),
        (FACT, FACT, "Store thumbnails in the `media` bucket with `s3cmd`."),
        (FACT, FACT, "Store thumbnails in the `media` bucket for 30 days."),
        (FACT, FACT, "Never store thumbnails in the `media` bucket."),
        (FACT, FACT, "none"),
        ("Forbidden: floats for money", "floats for money", "Use floats for money."),
    ],
)
def test_a_wording_that_changes_the_sense_is_refused(passage, quote, rule):
    assert not is_faithful(WordedPassage(quote=quote, rule=rule), passage)
