"""`reflexion review`: guards first, then a model, whose findings must quote an added line."""

import json
import re

import pytest
from support import commit, git, write
from support.in_process import command, document
from support.scripted import CutOff, Failure

from memory_store.storage.store import Store

pytestmark = pytest.mark.slow

CENTS = "Keep prices as whole cents."
FLOAT = "price = 19.99"


def add(project, rule, **fields):
    return Store(project).add("pattern", "", {"heuristic": rule, **fields}, ["seen"]).id


@pytest.fixture
def cents(project):
    id = add(project, CENTS)
    write(project, {"shop.py": "import os\n\nold_price = 4.99\n"})
    commit(project)
    write(project, {"shop.py": f"import os\n\nold_price = 4.99\n{FLOAT}\n"})
    return id


def says(model, id, quote=FLOAT, **more):
    finding = {"id": id, "path": "shop.py", "quote": quote, "reason": "It is a float.", **more}
    model.fields["Verdict"] = {"findings": [finding]}


def prompts(model):
    return [request.last for request in model.asked("Verdict")]


def test_a_finding_as_text_json_and_sarif(project, model, cents):
    says(model, cents)
    before = git(project, "status", "--porcelain")
    text = command(project, "review", *model.flags, status=1)
    assert text == f"shop.py:4: {CENTS} [{cents}]\n    It is a float.\n"
    (found,) = document(project, "review", *model.flags, status=1)
    assert found.items() >= {"id": cents, "path": "shop.py", "line": 4, "rule": CENTS}.items()
    sarif = json.loads(command(project, "review", "--sarif", *model.flags, status=1))
    (result,) = sarif["runs"][0]["results"]
    assert (result["ruleId"], result["message"]["text"]) == (cents, f"{CENTS} It is a float.")
    assert git(project, "status", "--porcelain") == before


@pytest.mark.parametrize(
    "claim",
    [{"quote": "old_price = 4.99"}, {"quote": "total = 1.5"}, {"quote": ""}, {"id": "zzzzzzzz"}],
    ids=["an old line", "an invented line", "no quote", "an invented rule"],
)
def test_a_claim_that_code_cannot_confirm_is_dropped_aloud(project, model, cents, claim, capsys):
    says(model, **{"id": cents} | claim)
    assert document(project, "review", *model.flags) == []
    assert "Dropped a finding" in capsys.readouterr().err


def test_the_waiver_holds_for_a_models_finding(project, model, cents):
    write(project, {"shop.py": f"{FLOAT}  # reflexion: allow {cents}\n"})
    says(model, cents)
    assert document(project, "review", *model.flags) == []


def test_a_rule_holds_only_for_its_own_globs(project, model, cents):
    web = add(project, "Prices on pages are text.", context="`web/**`")
    assert document(project, "review", *model.flags) == []
    write(project, {"web/page.py": "title = 1\n"})
    says(model, web)
    assert document(project, "review", *model.flags) == []
    assert [web in prompt for prompt in prompts(model)] == [False, True]


def test_uncommitted_work_the_index_or_a_branch(project, model, cents):
    git(project, "checkout", "-q", "-b", "work")
    commit(project)
    write(project, {"staged.py": "staged = 1\n"})
    git(project, "add", "staged.py")
    write(project, {"untracked.py": "untracked = 1\n"})
    for flags in ([], ["--staged"], ["--base", "main"], [project / "untracked.py"]):
        command(project, "review", *flags, *model.flags)
    assert [re.findall(r"(?m)^\+(\w+) =", prompt) for prompt in prompts(model)] == [
        ["staged", "untracked"],
        ["staged"],
        ["price", "staged", "untracked"],
        ["untracked"],
    ]


def test_guards_come_first_and_need_no_model(project, model, cents, capsys):
    Store(project).update(cents, fields={"guard": r"forbid `price = \d+\.\d`"})
    assert [found["line"] for found in document(project, "review", status=1)] == [4]
    assert "no reviewer read" in capsys.readouterr().err
    says(model, cents)
    assert len(document(project, "review", *model.flags, status=1)) == 1


@pytest.mark.parametrize(
    "reply",
    [Failure(401), Failure(500), "Looks fine.", {"verdict": "ok"}, CutOff('{"findings": [')],
)
def test_a_model_that_fails_gives_no_clean_result(project, model, cents, reply):
    model.fields["Verdict"] = reply
    assert "error" in document(project, "review", *model.flags, status=3)


def test_a_small_model_or_a_spent_budget_gives_no_clean_result(project, model, cents, monkeypatch):
    write(project, {".opencode/reflexion.yaml": "max_steps: 1"})
    write(project, {"big.py": "".join(f"value_{n} = {n}\n" for n in range(4_000))})
    assert "not complete" in document(project, "review", *model.flags, status=3)["error"]
    monkeypatch.setenv("REFLEXION_CONTEXT_TOKENS", "8192")
    assert "too small" in document(project, "review", *model.flags, status=3)["error"]


def test_a_large_diff_goes_in_parts_and_what_is_not_read_is_named(project, model, cents, capsys):
    lines = [f"value_{n} = {n}" for n in range(6_000)]
    secret = "ghp_" + "a1B2" * 9
    files = {"big.py": "\n".join(lines), "logo.png": b"\0\1", "min.js": "x;" * 5_000}
    write(project, files | {".pgpass": "db:5432:app:me:hunter2", "auth.py": f"key = '{secret}'"})
    says(model, cents, lines[-1])
    (found,) = document(project, "review", *model.flags, status=1)
    assert (found["path"], found["line"]) == ("big.py", 6_000)
    sent = "\n".join(prompts(model))
    assert len(prompts(model)) > 3 and re.findall(r"(?m)^\+(value_.*)", sent) == lines
    assert secret not in sent and "hunter2" not in sent
    said = capsys.readouterr().err
    assert all(name in said for name in ("logo.png", "min.js:1", ".pgpass"))


def test_beyond_the_budget_search_chooses_and_says_so(project, model, cents, capsys):
    filler = "".join(
        f"## Bed {n}\n- **Heuristic:** Water garden bed number {n} well before noon.\n\n"
        for n in range(600)
    )
    write(project, {".opencode/memory/anti_patterns.md": filler})
    command(project, "review", *model.flags)
    (prompt,) = prompts(model)
    assert CENTS in prompt and len(prompt) < 32_000 * 3 // 2
    assert "likeliest of 601 rules" in capsys.readouterr().err


def test_no_rule_in_scope_costs_no_call(project, model):
    add(project, "Never call unwrap in Rust.")
    write(project, {"shop.py": f"{FLOAT}\n"})
    assert (document(project, "review", *model.flags), model.requests) == ([], [])


def test_bad_input(project, tmp_path, cents):
    assert "revision" in document(project, "review", "--base", "nowhere", status=2)["error"]
    (tmp_path / "plain").mkdir()
    assert "not in a git" in document(tmp_path / "plain", "review", status=2)["error"]
