import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT, git, reflexion, write
from support.modules import lay_out

from crew.batch.tasks import Task, for_each, from_file, ready, with_file
from memory_store.errors import ReflexionError
from reflexion.cli.inputs import read_file

LINE = st.from_regex(r"[A-Za-z][\w .:{}'\"#-]{0,30}\w", fullmatch=True)


@given(
    st.text(st.characters(codec="utf-8", exclude_characters="\0"), min_size=1, max_size=12)
    | st.sampled_from(["$(echo x)", "`id`", "a'b", 'a"b', "-rf", "{}", "a b", "*", "\\"]),
    st.sampled_from(["{}", "'{}'", '"{}"', '"x {}"', "'x {}'"]),
)
def test_a_file_name_is_one_word_of_the_check_however_it_is_quoted(name, form):
    command = with_file(f"printf '%s\\0' {form} {form}", name)
    words = subprocess.run(command, shell=True, capture_output=True).stdout.decode().split("\0")
    word = ("x " if "x" in form else "") + (f"./{name}" if name.startswith("-") else name)
    assert words == [word, word, ""]


@given(st.lists(LINE, min_size=1, max_size=5), st.sampled_from(["\n", "\r\n", "\r", "\n\n  "]))
def test_each_line_is_a_task(lines, end):
    assert from_file(Path("a.txt"), end.join(["# Tasks", *lines])) == [*map(Task, lines)]


@given(st.text("-: \n#[]{}&*!task\"'", max_size=30), st.sampled_from(["a.yaml", "a.txt"]))
def test_any_text_gives_tasks_or_a_clear_error(text, name):
    try:
        assert all(isinstance(task.text, str) for task in from_file(Path(name), text))
    except ReflexionError as error:
        assert name in str(error)


@pytest.mark.parametrize("name", ["tasks.yaml", "TASKS.YML", "tasks.txt"])
def test_the_example_reads_the_same_as_people_save_it(tmp_path, name):
    example = ROOT / "examples/tasks.yaml"
    typed = example.read_text().replace("task:", "Task:").replace("\n", "\r\n\r\n")
    write(tmp_path, {name: f"\ufeff{typed}"})
    tasks = from_file(tmp_path / name, read_file(tmp_path / name))
    assert tasks == from_file(example, example.read_text())
    assert tasks[1].check == "python3 -m unittest tests.test_coupons"


def test_a_glob_takes_committed_files_and_their_names_stay_text(project):
    lay_out(project, 1, {"src/deep/{{ x }}\n.py": "", "src/a.txt": "", "top.py": ""})
    write(project, {"src/staged.py": ""})
    git(project, "add", "src/staged.py")
    tasks = for_each(project, project, ["src/**/*.py"], "Fix {}", "")
    assert [task.text for task in tasks] == ["Fix src/deep/{{ x }}\\n.py", "Fix src/m001.py"]
    assert for_each(project, project / "src", ["*.py"], "Fix {}", "t {}", "src") == [
        Task("Fix src/m001.py", "t m001.py", "src/m001.py")
    ]


def test_globs_start_where_the_person_stands_and_add_up(project):
    lay_out(project, 1, {"src/a.txt": "", "top.py": ""})
    tasks = for_each(project, project / "src", ["*.{py,txt}", "../top.py"], "Fix {}", "t {}")
    assert [task.check for task in tasks] == ["t src/a.txt", "t src/m001.py", "t top.py"]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_markdown_file_gives_its_open_items(end):
    lines = ["Tasks", "=====", "For tonight:", "", "- [x] Done", "- [ ] Add tax", "  to orders"]
    lines += ["  - and test it", "", "<!-- later -->", "", "1. Drop - the API"]
    tasks = from_file(Path("TODO.md"), end.join(lines))
    texts = [" ".join(task.text.split()) for task in tasks]
    assert texts == ["Add tax to orders - and test it", "Drop - the API"]


def test_the_shards_share_out_the_whole_list():
    tasks = [Task(f"task {number}", "true") for number in range(10)]
    shards = [ready(tasks, (place, 3), "") for place in (1, 2, 3)]
    assert [len(shard) for shard in shards] == [4, 3, 3]
    assert {task for shard in shards for task in shard} == set(tasks)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("words", "content", "cause"),
    [
        (["--tasks", "t.txt"], "\n# none\n", "holds no task"),
        (["--tasks", "t.yaml"], "[]", "holds no task"),
        (["--tasks", "t.yaml"], "- task: [", "not valid YAML"),
        (["--tasks", "t.yaml"], "- task: Fix bug #12", "Quote the task"),
        (["--tasks", "t.yaml"], "task: one", "must hold `- task:"),
        (["--tasks", "t.yaml"], "- task: a\n- task: b\n  chek: c", "task 2: chek: unknown name"),
        (["--tasks", "t.yaml"], "- task: a\n- task:", "Task 2 must have"),
        (["--tasks", "t.txt"], "a task\n" * 10_001, "at most 10,000 tasks"),
        (["--tasks", "t.txt"], "a\0b", "not UTF-8"),
        (["--tasks", "gone.txt"], "", "gone.txt"),
        (["--tasks", "t.txt", "--jobs", "0"], "a", "--jobs must be"),
        (["--tasks", "t.txt", "--shard", "3/2"], "a", "I from 1 to N"),
        (["--tasks", "t.txt", "--each", "*"], "a", "either --each or --tasks"),
        (["Fix {}", "--each", "*.rs"], "", "No committed file"),
        (["Fix {}", "--each", ""], "", "--each is empty"),
        (["Fix it", "--each", "*.py"], "", "put {} in the task"),
        (["Fix it", "--jobs", "2"], "", "are for a list"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_bad_list_is_refused_before_any_work(project, model, words, content, cause):
    lay_out(project, 1, dict.fromkeys(["t.txt", "t.yaml"], content))
    done = reflexion(project, "run", *words, "--check", "true", *model.flags)
    assert (done.returncode, model.requests) == (2, [])
    assert cause in done.stderr
    assert git(project, "branch", "--format=%(refname:short)") == "main\n"
