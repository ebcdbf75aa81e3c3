"""What recall returns, through the real embedder and a real Chroma folder."""

import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import commit, git, reflexion, reflexion_json, write

from benchmarks.recall_corpus import EVALUATION, rows
from memory_store import Lesson, Memory, ReflexionError
from memory_store.recall.keywords import recall_by_keywords
from memory_store.recall.query import MAX_QUERY_CHARS
from memory_store.recall.ranking import missing_paths
from memory_store.root import cache_folder

DATES = "Use timezone-aware datetimes everywhere."
DATES_ERROR = "TypeError: can't compare offset-naive and offset-aware datetimes"
POOL = "Import the shared Prisma client instead of opening a new connection pool."
NOTES = ".opencode/memory/patterns.md"


@pytest.fixture
def memory(project):
    with Memory(project, mirror=True) as memory:
        memory.remember(DATES, "Naive and aware times", "Token expiry", DATES_ERROR)
        memory.remember(POOL, "One Prisma client", "Pages", "Error: too many connections")
        memory.remember("Indent Makefile recipes with a tab.", failure="E   assert 1 == 2")
        yield memory


def rules(hits):
    return [hit.lesson.rule for hit in hits]


def test_a_question_is_matched_by_meaning(memory):
    assert rules(memory.recall("How should I handle UTC clocks?", k=1)) == [DATES]


def test_a_noisy_log_is_matched_by_its_error(memory):
    noise = "test_prisma_client_pool.py::test_connection PASSED\n" * 500
    best, *others = memory.recall(f"{noise}E   {DATES_ERROR}\n{noise}")
    assert (best.lesson.rule, best.confident) == (DATES, True)
    assert "same kind of error" in best.why
    assert not any(hit.confident for hit in others)


@pytest.mark.parametrize("text", ["Make the logo blue.", "E   assert 5 == 7", "KeyError: 'x'"])
def test_nothing_is_confident_where_no_lesson_applies(memory, text):
    assert not any(hit.confident for hit in memory.recall(text))


def test_the_next_recall_matches_files_edited_by_hand(memory, project):
    memory.recall("anything")
    head, dates, _pool, tabs = (project / NOTES).read_text().split("## ")
    edited = tabs.replace("Indent Makefile recipes with a tab", "Water the office plants weekly")
    (project / NOTES).write_text("## ".join([head, dates, edited]))
    assert rules(memory.recall("gardening", k=9)) == ["Water the office plants weekly.", DATES]
    assert memory.unreachable() == []


def test_retired_lessons_and_dead_ends_are_not_recalled(memory):
    memory.store.record(memory.lessons()[0].id, "retired")
    guess = memory.remember("Restart the machine.", kind="anti-pattern", origin="guess")
    memory.store.record(guess.id, "refuted")
    assert not {DATES, guess.rule} & set(rules(memory.recall(f"restart {DATES}", k=9)))


@pytest.mark.slow
def test_unchanged_lessons_are_never_written_to_the_index_again(project):
    write(project, {NOTES: "".join(f"## Job {n}\n- **Rule:** Run {n}.\n\n" for n in range(100))})

    def index():
        files = (project / ".opencode/memory/.local/index").rglob("*.*")
        return {file: (file.stat().st_size, file.stat().st_mtime_ns) for file in files}

    with Memory(project, mirror=True) as memory:
        memory.refresh()
        before, text = index(), (project / NOTES).read_text()
        for turn in range(200):
            (project / NOTES).write_text(f"Note {turn}.\n\n{text}")
            memory.refresh()
        assert before and index() == before
    with Memory(project, mirror=True) as memory:
        assert rules(memory.recall("job 42", k=1)) == ["Run 42."]
    assert {f: size for f, (size, _) in index().items()} == {f: s for f, (s, _) in before.items()}


@pytest.mark.parametrize("size", [384, 16])
def test_another_embedder_gets_an_index_of_its_own(memory, project, monkeypatch, size):
    from memory_store.recall import embedding

    def encode(texts):  # the real vectors backwards: mixed with the old index they find nothing
        return real.encode(texts)[:, ::-1][:, :size].copy()

    memory.recall("anything")
    real, other = embedding.load_embedder(""), embedding.Embedder(f"other-{size}", encode)
    monkeypatch.setattr(embedding, "load_embedder", lambda name: other)
    with Memory(project, mirror=True) as changed:
        assert changed.unreachable() == []
        assert rules(changed.recall(DATES, k=1)) == [DATES]
    assert len(list((project / ".opencode/memory/.local/index").iterdir())) == 2


@pytest.mark.parametrize("victim", ["*/chroma/*/*", "*/chroma/chroma.sqlite3", "*/vectors.sqlite3"])
def test_a_damaged_index_is_rebuilt(memory, project, victim):
    memory.recall("anything")
    memory.close()
    for file in (project / ".opencode/memory/.local/index").glob(victim):
        file.write_bytes(b"\xff" * 5000)
    assert rules(memory.recall("How should I handle UTC clocks?", k=1)) == [DATES]
    assert not memory.trouble


def test_vectors_that_chroma_has_silently_lost_are_noticed_and_put_back(memory, project):
    memory.refresh()
    index, lessons = memory._search._chroma(), memory.lessons()
    index._mirror.remove([lessons[1].id])
    assert index.unreachable(lessons, print) == [lessons[1]]
    assert memory.unreachable() == index.unreachable(lessons, print) == []


@pytest.mark.parametrize("mirror", [True, False])
def test_damaged_vectors_are_embedded_again(memory, project, mirror):
    memory.recall("anything")
    memory.close()
    [file] = Path(cache_folder(), "vectors").iterdir()
    file.write_bytes(b"\xff" * 5000)
    with Memory(project, mirror=mirror) as again:
        assert rules(again.recall("How should I handle UTC clocks?", k=1)) == [DATES]
        assert not again.trouble


@pytest.mark.slow
def test_with_chroma_and_without_it_the_hits_are_the_same(project):
    folders = EVALUATION, EVALUATION.with_name("recall_second")
    with Memory(project, mirror=True) as mirrored:
        for row in (row for folder in folders for row in rows(folder / "lessons.jsonl")):
            mirrored.remember(row["lesson"], row["title"], row["context"], row["failure"])
        with Memory(project) as cold:
            for query in rows(EVALUATION / "queries.jsonl"):
                hits = mirrored.recall(query["text"], k=5)
                assert len(hits) == 5 and hits == cold.recall(query["text"], k=5)
            assert not (mirrored.trouble or cold.trouble)
    assert list(project.glob(".opencode/memory/.local/index/*/chroma/chroma.sqlite3"))


@pytest.mark.slow
def test_a_cold_call_goes_by_meaning_without_importing_chroma(memory, project):
    done = reflexion(project, "recall", "UTC clocks", "-k", 1, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert DATES in done.stdout
    assert "onnxruntime" in done.stderr and "chromadb" not in done.stderr


@pytest.mark.slow
def test_an_open_memory_follows_what_another_process_indexed(memory, project):
    memory.recall("anything")
    memory.remember("Water the office plants weekly.")
    script = "from memory_store import Memory; Memory('.', mirror=True).refresh()"
    subprocess.run([sys.executable, "-c", script], cwd=project, check=True)
    assert rules(memory.recall("gardening", k=1)) == ["Water the office plants weekly."]


def test_without_the_embedder_recall_says_so_once_and_uses_keywords(memory, project, tmp_path):
    done = reflexion(project, "recall", DATES_ERROR, env={"HF_HOME": str(tmp_path / "empty")})
    assert done.returncode == 0
    assert done.stderr.count("keywords alone") == 1
    assert done.stdout.index(DATES) < len(done.stdout.partition("Less certain")[0])


def test_threads_share_one_memory(memory):
    def work(number):
        memory.remember(f"Give worker {number} its own queue.")
        return rules(memory.recall(f"worker {number}", k=1))

    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(work, range(8)))
    assert found == [[f"Give worker {number} its own queue."] for number in range(8)]


def test_a_script_without_spaces(project):
    lessons = {
        "迁移": "修改数据库结构之后必须运行迁移脚本",
        "タイムゾーンの扱いは": "日時には必ずタイムゾーンを付けてください",
        "รหัสผ่าน": "อย่าเก็บรหัสผ่านไว้ในโค้ด",
    }
    with Memory(project) as memory:
        for rule in lessons.values():
            memory.remember(rule)
        for query, rule in lessons.items():
            assert rules(memory.recall(query, k=1)) == [rule]


def test_a_lesson_that_cites_a_file_in_play_ranks_higher(project):
    write(project, {"api/a.py": "", "web/[id]/a.py": ""})
    with Memory(project) as memory:
        api = memory.remember("Validate input with schema 1.", context="`api/**/*.py`")
        web = memory.remember("Validate input with schema 2.", context="`web/[id]/`")
        for file, lesson in ("api/a.py", api), (project / "web/[id]/a.py", web):
            [hit] = memory.recall("validate input", k=1, files=[file])
            assert hit.lesson.id == lesson.id
            assert any(reason.startswith("cites ") for reason in hit.why)


def test_outcomes_and_files_that_are_gone_move_the_score(project):
    write(project, {"src/db.py": ""})
    with Memory(project) as memory:
        lesson = memory.remember(POOL, context="`src/db.py`")
        plain = memory.recall(POOL)[0].score
        memory.store.record(lesson.id, "helped")
        assert memory.recall(POOL)[0].score > plain
        memory.store.record(lesson.id, "missed", "missed", "missed")
        missing = memory.recall(POOL)[0].score
        shutil.rmtree(project / "src")
        [hit] = memory.recall(POOL)
    assert hit.score < missing < plain
    assert hit.missing == ("src/db.py",)


@pytest.mark.parametrize(
    ("context", "missing"),
    [
        ("`gone.py`, `here/a.py`, `npm test`", ["gone.py"]),
        ("`here/**`, `gone/**/*.ts`, `**/*.py`", ["gone/**/*.ts"]),
        ("Using math.h and/or err.message in gone/a.c", ["gone/a.c"]),
        ("`json.load`, `/users/{id}`, `https://example.invalid/a`, `../up.py`", []),
    ],
)
def test_missing_paths(tmp_path, context, missing):
    write(tmp_path, {"here/a.py": ""})
    assert missing_paths(tmp_path, Lesson("", "pattern", "", {"context": context})) == missing


def test_projects_that_share_a_name_do_not_leak(tmp_path):
    one, other = tmp_path / "a/app", tmp_path / "b/app"
    for folder, rule in (one, DATES), (other, POOL):
        folder.mkdir(parents=True)
        Memory(folder).remember(rule)
    with Memory(one) as first, Memory(other) as second:
        assert (rules(first.recall(POOL)), rules(second.recall(POOL))) == ([DATES], [POOL])


@pytest.mark.slow
def test_a_subfolder_of_a_worktree_finds_its_lessons_and_stays_clean(memory, project, tmp_path):
    write(project, {"src/deep/a.py": ""})
    commit(project)
    git(project, "worktree", "add", "-q", str(tmp_path / "tree"))
    memory.remember("Only on the main checkout.")
    hits = reflexion_json(tmp_path / "tree/src/deep", "recall", "-", "-k", 9, stdin=DATES_ERROR)
    assert (hits[0]["rule"], hits[0]["confident"], len(hits)) == (DATES, True, 4)
    assert git(tmp_path / "tree", "status", "--porcelain") == ""


@pytest.mark.slow
def test_the_command_says_why_and_says_when_nothing_applies(memory, project):
    done = reflexion(project, "recall", "Paint the shared shed.")
    assert done.stdout.startswith("No lesson clearly applies.")
    assert "words: shared" in done.stdout


@pytest.mark.parametrize("words", [[" "], ["x", "-k", "0"], ["x", "--everywhere"]])
def test_bad_usage_is_refused(project, words):
    assert reflexion_json(project, "recall", *words, status=2)["error"]


def test_a_query_past_the_limit_is_refused(project):
    with pytest.raises(ReflexionError, match="limit"):
        Memory(project).recall("x" * (MAX_QUERY_CHARS + 1))


def test_an_empty_memory_and_keyword_recall_load_nothing_heavy(memory, tmp_path):
    script = f"""
import sys
from memory_store import Memory
from memory_store.recall.keywords import recall_by_keywords
assert Memory({str(tmp_path)!r}).recall("anything") == []
[hit] = recall_by_keywords(Memory({str(memory.project)!r}).lessons(), {DATES_ERROR!r}, 1)
print(hit.confident, {{"numpy", "chromadb", "onnxruntime"}} & set(sys.modules))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "True set()\n", done.stderr
    assert not (tmp_path / ".opencode").exists()


@given(st.lists(st.sampled_from(['"', "*", "NEAR(", "AND", "error:", "-", "\0", "é"]) | st.text()))
@pytest.mark.slow
def test_a_query_is_only_ever_text(pieces):
    lesson = Lesson("a" * 8, "pattern", "Zebra", {"heuristic": "Feed the zebra."})
    [hit] = recall_by_keywords([lesson], "feed the zebra " + " ".join(pieces), 3)
    assert hit.lesson is lesson
    assert hit.score > 0
