"""`reflexion research`, and the look-up in a run, through real CrewAI."""

import threading

import pytest
from support import commit, configure, reflexion, write
from support.calc import attempts, crew
from support.in_process import command, document
from support.scripted import Failure, whole
from support.search_server import Raw, SearchServer, page

from crew import events
from crew.research import sources
from memory_store.storage.store import Store

pytestmark = pytest.mark.slow

QUESTION = "How are refunds rounded?"
TOKEN = "ghp_" + "a1B2" * 9


def reply(answer, *queries, missing="", **more):
    return {"answer": answer, "missing": missing, "superfluous": "", "queries": queries, **more}


def says(text, *citations):
    return {"text": text, "citations": citations}


@pytest.fixture
def web():
    server = SearchServer()
    yield server
    server.close()


@pytest.fixture
def ask(project, model):
    model.fields["Draft"] = reply("A guess.", "refunds")
    model.fields["Revision"] = reply([says("Half up.", 1)])
    return lambda *args, status=0: document(
        project, "research", QUESTION, *model.flags, *args, status=status
    )


@pytest.fixture(params=["searxng", "tavily"])
def service(request, web, monkeypatch):
    if request.param == "searxng":
        monkeypatch.setenv("REFLEXION_SEARXNG", f"{web.url}/")
    else:
        monkeypatch.setenv("REFLEXION_TAVILY_URL", web.url)
        monkeypatch.setenv("REFLEXION_TAVILY_KEY", "made-up-key")
    return request.param


def test_drafts_searches_revises_and_never_repeats_a_query(ask, model, web, service):
    together = threading.Barrier(2, timeout=15)

    def only_together(query):
        together.wait()
        return [page(query, f"About {query}: /users/{{id}} ```")]

    web.answers = [only_together, only_together, [page("tax")]]
    model.fields["Draft"] = reply("A guess. " * 150, "one", "two", "One?", missing="the mode")
    model.fields["Revision"] = [
        reply([says("Half up.", 2)], "TWO", "tax", missing="tax"),
        reply([says("Tax first.", 3), says("Then half up.", 2)], "more", missing="dates"),
    ]
    found = ask()
    assert sorted(web.queries) == ["one", "tax", "two"]
    assert set(web.keys) == {"Bearer made-up-key" if service == "tavily" else None}
    assert (found["answer"], found["rounds"]) == ("Tax first. [1]\n\nThen half up. [2]", 2)
    assert [c["url"].rpartition("/")[2] for c in found["citations"]] == ["tax", "two"]
    first, second = (request.last for request in model.asked("Revision"))
    assert all(part in first for part in ("A guess. " * 149, "the mode", "/users/{id}", "````"))
    assert "About two" in second and "About one" not in second


@pytest.mark.parametrize("critique", [{}, {"missing": "Nada.", "complete": True}])
def test_stops_when_nothing_is_missing(ask, model, web, critique):
    model.fields["Revision"] = reply([says("Half up.", 1)], "more", **critique)
    found = ask("--searxng", web.url, "--rounds", 5)
    assert (found["rounds"], found["missing"]) == (1, "")
    assert web.queries == ["refunds"]


def test_a_source_that_no_search_returned_is_removed_and_reported(ask, model, web, capsys):
    invented = "https://made-up.invalid/a"
    model.fields["Revision"] = reply([says("Up.", 1), says(f"Down ({invented}).", 7, invented)])
    found = ask("--searxng", web.url)
    assert (found["answer"], found["removed"]) == ("Up. [1]\n\nDown.", [invented, "[7]"])
    assert len(found["citations"]) == 1 and invented in capsys.readouterr().err


def test_the_default_source_cites_docs_code_lessons_and_packages(ask, project, model, monkeypatch):
    monkeypatch.setenv("TAVILY_API_KEY", "happens-to-be-set")
    monkeypatch.setattr("crew.research.web.Tavily", lambda *_: pytest.fail("Tavily was not chosen"))
    packages = ".venv/lib/python3.12/site-packages"
    write(
        project,
        {
            ".gitignore": "private.txt\n",
            "private.txt": "refunds hidden\n",
            "docs/money.md": "# Money\n\nIn euros.\n\n## Refunds\n\nThey round half up.\n",
            "pay.py": f"import os\n\ndef roundRefund():\n    return '{TOKEN}'\n",
            f"{packages}/till/__init__.py": "raise SystemExit\n\ndef refund(): ...\n",
            "node_modules/coins/README.md": "# coins\n\nRefunds in cents.\n",
        },
    )
    Store(project).add("pattern", "", {"heuristic": "Round refunds once."}, ["seen"])
    model.fields["Draft"] = reply("A guess.", 'till refund" OR NEAR(', "coins refunds")
    model.fields["Revision"] = reply([says("All of these.", 1, 2, 3, 4, 5)])
    places = dict(c["url"].rsplit(":", 1) for c in ask()["citations"])
    assert {
        n: (project / n).read_text().split("\n")[int(at) - 1][:12] for n, at in places.items()
    } == {
        "docs/money.md": "## Refunds",
        "pay.py": "def roundRef",
        ".opencode/memory/patterns.md": "## Round ref",
        f"{packages}/till/__init__.py": "def refund()",
        "node_modules/coins/README.md": "# coins",
    }
    assert not any(word in model.requests[-1].text for word in (TOKEN, "hidden"))


@pytest.mark.parametrize(
    ("answer", "requests", "said"),
    [
        (Raw(500), 2, "answered 500"),
        (Raw(200, "<html>"), 2, "not a JSON list"),
        (Raw(429, "", {"retry-after": 0}), 2, "answered 429"),
        (Raw(429, "", {"retry-after": 3600}), 1, "a wait of 3600 s"),
        (Raw(302, "", {"location": "/elsewhere"}), 2, "answered 302"),
    ],
)
def test_a_failing_source_gives_way_to_the_next(
    ask, project, model, web, service, answer, requests, said
):
    write(project, {"README.md": "Refunds round half up.\n"})
    model.fields["Revision"] = reply([says("Half up.", 1)], "other words", missing="more")
    web.answers = [answer]
    found = ask()
    assert (len(web.queries), found["citations"][0]["url"]) == (requests, "README.md:1")
    assert said in found["problems"][0] and said in model.asked("Revision")[0].last


def test_with_no_source_left_it_exits_3_and_keeps_the_draft(project, model, web, ask):
    web.answers = [Raw(403, "<h1>Forbidden</h1>")]
    file = project / "answer.md"
    done = reflexion(project, "research", QUESTION, *model.flags, "--searxng", web.url, "-o", file)
    assert (done.returncode, len(web.queries)) == (3, 1)
    assert "search.formats" in done.stderr and "Moving to project" in done.stderr
    assert "**Unverified.**" in file.read_text() and "A guess." in file.read_text()


def test_a_refused_key_is_named_but_not_shown(ask, web, monkeypatch, home):
    write(home, {"config.yaml": f"tavily_key: made-up-key\ntavily_url: {web.url}\n"})
    monkeypatch.setenv("REFLEXION_CONFIG", str(home / "config.yaml"))
    web.answers = [Raw(401, {"detail": {"error": "Unauthorized: made-up-key is invalid"}})]
    found = ask("--source", "tavily", status=3)
    assert "401 (Unauthorized" in found["error"] and "made-up-key" not in str(found)
    assert (found["answer"], found["verified"], len(web.queries)) == ("A guess.", False, 1)


def test_waits_as_long_as_a_429_asks(ask, web, service, monkeypatch):
    waits = []
    monkeypatch.setattr(sources, "sleep", waits.append)
    web.answers = [Raw(429, {"detail": {"error": "Slow down"}}, {"retry-after": 7}), [page("a")]]
    assert ask()["verified"] and waits == [7]


def test_a_source_that_never_answers_times_out(ask, web, service):
    web.answers = [lambda _: web.closing.wait(60) and []]
    assert "no answer within 0.2 seconds" in ask("--timeout", 0.2, status=3)["error"]


def test_empty_results_make_it_reflect_and_try_other_words(ask, model, web, service):
    model.fields["Draft"] = [reply("A guess.", "first"), reply("A guess.", "second")]
    web.answers = [[], [{"url": "javascript:x"}, None, page("a", "x" * 100_000)]]
    assert ask()["citations"][0]["title"] == "a"
    assert "found nothing" in model.asked("Draft")[1].last
    assert len(model.requests[-1].text) < 8_000
    web.answers = [[]]
    assert ask("--rounds", 5, status=3)["citations"] == []
    assert len(web.queries) == 4


def test_queries_leave_as_plain_words_without_secrets(ask, model, web):
    model.fields["Draft"] = reply("A guess.", f"!!g a&b=c {TOKEN} " + "long " * 200)
    ask("--searxng", web.url, "--source", "searxng")
    assert web.queries[0].startswith("g a&b=c long") and len(web.queries[0]) < 400


def test_the_draft_outlives_a_model_that_goes_away(ask, project, model, web):
    model.fields["Revision"] = Failure(500)
    args = "research", QUESTION, *model.flags, "--searxng", web.url
    assert "A guess." in command(project, *args, status=3)


def test_a_small_model_must_quote_a_result_which_is_then_cited(ask, model, web, monkeypatch):
    monkeypatch.setenv("REFLEXION_CONTEXT_TOKENS", "8192")
    web.answers = [[page("tax"), page("money", "Refunds are rounded half up.")]]
    model.fields["Revision"] = lambda request: reply("Half up.", evidence=request.error_line)
    found = ask("--searxng", web.url)
    assert (found["answer"], found["citations"][0]["title"]) == ("Half up. [1]", "money")


def test_prints_markdown_and_a_project_can_swap_the_instruction(ask, project, model, web):
    configure(project, {".opencode/tasks.yaml": "research_revise:\n  description: Be terse.\n"})
    model.fields["Revision"] = reply("Half up.", citations=[1])  # it was not told of paragraphs
    text = command(project, "research", QUESTION, *model.flags, "--searxng", web.url)
    assert "Half up. [1]\n\n## Sources\n\n1. <https://docs.invalid/refunds>" in text
    assert ["Be terse." in request.last for request in model.requests] == [False, True]


@pytest.mark.parametrize(
    "args",
    [
        [" "],
        ["x" * 2001],
        ["q", "--rounds", 0],
        ["q", "--timeout", "nan"],
        ["q", "--searxng", "nowhere"],
        ["q", "--source", "tavily"],
        ["q", "--source", "searxng"],
        ["q", "-o", "."],
    ],
)
def test_bad_input_is_refused_before_the_model_is_asked(project, model, args):
    assert document(project, "research", *args, *model.flags, status=2)["error"]
    assert not model.requests


def calling(name, attempt):
    """Each attempt differs, because failures of the same tree count only once towards a halt."""
    code = f"import sums\n\n\ndef add(a, b):\n    return sums.{name}(a, b)  # try {attempt}\n"
    return whole("calc.py", code)


@pytest.fixture
def invents(calc, model):
    """The agent calls a function that does not exist, until it is shown the real one."""
    packages = ".venv/lib/python3.12/site-packages"
    library = (
        'VERSION = 2\n\n\ndef total_of(a, b):\n    """Add up two numbers."""\n    return a + b\n'
    )
    write(calc, {".gitignore": ".venv/\n", f"{packages}/sums.py": library})
    commit(calc)

    def turn(request):
        name = "total_of" if "total_of" in request.text else "add_up"
        return calling(name, attempt=len(model.requests))

    model.turns = [turn]
    model.fields["Reflection"] = lambda request: {
        "evidence": request.error_line,
        "trace": "sums has no add_up.",
        "category": "hallucination",
        "heuristic": "Call a function that sums really has.",
    }
    check = f"PYTHONPATH={packages} python -S -m unittest -q test_calc"
    return lambda **options: crew(calc, model, check=check, **{"max_attempts": 3} | options)


def test_a_run_recovers_from_an_invented_api_and_its_lessons_cite_the_source(calc, model, invents):
    assert invents().status == "green"
    cited = "`.venv/lib/python3.12/site-packages/sums.py:{}`".format
    found = [(x.kind, x.status, x.fields["source"]) for x in Store(calc).lessons()]
    assert found == [("anti-pattern", "unproven", cited(1)), ("pattern", "proven", cited(4))]
    assert not model.asked("Draft")


def test_without_research_the_same_run_fails(invents):
    assert invents(research=False).status == "unsolved"


@pytest.mark.parametrize("address", ["failing", "nonsense"])
def test_a_research_failure_never_ends_a_run(invents, web, monkeypatch, address):
    web.answers = [Raw(500)]
    monkeypatch.setenv("REFLEXION_SEARXNG", web.url if address == "failing" else address)
    assert invents().status == "green"


def test_a_run_sends_only_the_error_once_and_research_proves_nothing(
    calc, model, invents, web, service
):
    model.turns = [calling("add_up", attempt) for attempt in range(5)]
    assert invents(max_attempts=5).status == "unsolved"
    assert web.queries == ["AttributeError: module 'sums' has no attribute 'add_up'"]
    assert "docs.invalid" in model.asked()[-1].text
    assert {lesson.status for lesson in Store(calc).lessons()} == {"unproven"}


def test_a_wrong_value_is_not_looked_up_whatever_the_model_calls_it(model, invents):
    model.turns = attempts("a * b", "b * a")
    seen = []
    invents(events=seen)
    assert any(isinstance(event, events.Reflected) for event in seen)
    assert not any(isinstance(event, events.Searched) for event in seen)
