"""A chosen model picks and words the rules of an import, and a person settles many at once."""

import pytest
from support import reflexion, write
from support.in_process import command, document
from support.scripted import Failure

from memory_store.storage.inbox import Inbox
from memory_store.storage.store import Store

pytestmark = pytest.mark.slow

FACT = "Thumbnails live in the `media` bucket."
RULE = "Store thumbnails in the `media` bucket."
WHOLE = f"Storage: {FACT}"


@pytest.fixture
def notes(project, model):
    write(project, {"AGENTS.md": f"## Storage\n- {FACT}\n"})
    model.fields["WordedPassages"] = {"rules": [{"passage": 1, "quote": FACT, "rule": RULE}]}
    return project / "AGENTS.md"


def waiting(project):
    return [proposal.rule for proposal in Inbox(project).waiting()]


def test_a_wording_stays_a_proposal_and_is_asked_for_once(project, model, notes):
    (proposal,) = document(project, "import", notes, *model.flags)["proposed"]
    assert (proposal["rule"], proposal["source"], proposal["line"]) == (RULE, "import", 2)
    assert WHOLE in model.requests[0].text and Store(project).lessons() == []
    assert document(project, "import", notes, *model.flags)["proposed"] == []
    assert len(model.requests) == 1
    assert "From an imported file" in command(project, "inbox")
    document(project, "approve", proposal["id"])
    assert Store(project).get(proposal["id"]).fields["source"] == "AGENTS.md"
    assert document(project, "import", notes)["proposed"] == []


def test_no_model_is_asked_unless_one_is_chosen_for_a_real_import(project, model, notes):
    assert document(project, "import", notes, "--dry-run", *model.flags)["proposed"]
    assert document(project, "import", notes)["proposed"][0]["rule"] == WHOLE
    document(project, "import", notes, "--no-model", *model.flags)
    assert model.requests == []


def test_a_model_that_fails_loses_nothing(project, model, notes):
    model.always = Failure(401)
    assert len(document(project, "import", notes, *model.flags)["proposed"]) == 1
    model.always = None
    document(project, "import", notes, *model.flags)
    assert waiting(project) == [RULE]


@pytest.mark.parametrize(
    "change", [{"quote": "Thumbnails go to the bucket"}, {"rule": "Use `s3cmd`."}, {"passage": 7}]
)
def test_a_false_quote_or_invented_code_leaves_the_files_words(project, model, notes, change):
    model.fields["WordedPassages"]["rules"][0] |= change
    document(project, "import", notes, *model.flags)
    assert waiting(project) == [WHOLE]


def test_a_passage_gives_several_rules_or_none(project, model, notes):
    write(project, {"AGENTS.md": "- Pin the image and close the pool.\n- This is a shop.\n"})
    rules = ["Pin the image", "close the pool"]
    model.fields["WordedPassages"] = {"rules": [{"quote": one, "rule": f"{one}."} for one in rules]}
    (skip,) = document(project, "import", notes, *model.flags)["skips"]
    assert waiting(project) == ["Pin the image.", "close the pool."]
    assert document(project, "import", notes, *model.flags)["proposed"] == []
    assert document(project, "approve", skip["reason"].split()[-1])["rule"] == "This is a shop."


def test_many_proposals_are_settled_at_once(project):
    for name in ("AGENTS.md", "NOTES.md"):
        write(project, {name: "".join(f"- Use tool {n} of {name}.\n" for n in range(4))})
        ids = [one["id"] for one in document(project, "import", project / name)["proposed"]]
    assert reflexion(project, "approve", ids[0], "nothing").returncode == 2
    assert len(waiting(project)) == 8
    assert [one["status"] for one in document(project, "approve", *ids[:2])] == ["proven"] * 2
    assert [one["status"] for one in document(project, "retire", *ids[2:])] == ["retired"] * 2
    assert "Files that have some: AGENTS.md" in reflexion(project, "inbox", "--accept", "x").stderr
    assert len(document(project, "inbox", "--accept", "./AGENTS.md")) == 4
    assert (waiting(project), len(Store(project).lessons())) == ([], 6)
