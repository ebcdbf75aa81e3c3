"""Paths and scripts that are gone, and what only looks like one."""

import json
import shutil

import pytest
from support import commit, git, reflexion_json, write

from crew.settings import SETTINGS_FILE
from crew.status.stale import stale_references
from memory_store.lesson import Lesson
from memory_store.storage.store import Store

FILES = {
    "src/shop/orders.py": "",
    "old/notes.txt": "",
    "setup.cfg": "",
    "src/shop/coupons.py": "",
    "Makefile": "X := 1\nlint test: src\n\truff\nbuild-%:\n\ttrue\n",
    "web/package.json": json.dumps({"scripts": {"test:unit": "vitest"}}),
    ".gitignore": "dist/\nsrc/shop/version.py\n",
}


@pytest.fixture
def shop(project):
    write(project, FILES)
    commit(project)
    shutil.rmtree(project / "old")
    commit(project)
    git(project, "rm", "-q", "setup.cfg", "src/shop/coupons.py")
    return project


def gone(project, lessons=()):
    return [remark.message.split("`")[1] for remark in stale_references(project, lessons)]


def test_what_is_gone_is_named_with_its_line(shop):
    lines = {
        "Notes are in `old/`.": "old/",
        "Options are in `setup.cfg`.": "setup.cfg",
        "See `src/shop/coupons.py::Coupon`.": "src/shop/coupons.py",
        "Our notes (in **old/notes.txt**) say why.": "old/notes.txt",
        "Read [the guide](docs/guide.md#start).": "docs/guide.md",
        "@docs/style.md": "docs/style.md",
        "Run `uv run python tools/gen.py --all`.": "tools/gen.py",
        "Run `./bin/ship.sh`.": "./bin/ship.sh",
        "Run `make lint && make types`.": "make types",
        "Run `cd web && npm run e2e`.": "npm run e2e",
        "Run `pnpm test:all`.": "pnpm test:all",
    }
    text = "\n".join([*lines, "```sh", "$ make docs  # slow", "```"])
    (shop / "AGENTS.md").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    found = {one.line: one.message.split("`")[1] for one in stale_references(shop, [])}
    assert found == dict(enumerate(lines.values(), 1)) | {len(lines) + 2: "make docs"}


def test_examples_outputs_and_other_things_with_a_dot_or_a_slash_are_not(shop):
    text = """
See `orders.py`, `shop/orders.py:12`, [it](src/shop/),
[a site](https://example.invalid/a.md), [up](#top).
Run `pytest path/to/test_x.py`, `make test`, `make build-web`, `make -C lib all`,
`npm run test:unit`,
`npm run <name>`, `pnpm install`, `yarn eslint .`, `node dist/cli.js` and `git diff origin/main`.
Name it `src/shop/test_foo.py`, and keep your plan in src/plan.md. Nothing is old.
We write `src/shop/version.py`. Use `os.path`, `Next.js`, `and/or`, `@scope/name`, `src/**/*.py`,
`/etc/app.conf`, `~/.config/a.toml`, `../other/a.py`, `release/3.x` and `src/shop/{name}.py`.

```python
make = open("src/shop/data.csv")
```
"""
    write(shop, {"CLAUDE.md": text})
    assert gone(shop) == []


def test_with_no_deletion_in_the_history_a_path_counts_if_its_folder_exists(project):
    write(project, {"src/a.py": "", "AGENTS.md": "See `src/b.py` and `path/to/c.py`."})
    assert gone(project) == ["src/b.py"]


def test_a_makefile_may_have_any_target_from_a_file_that_it_includes(shop):
    write(shop, {"Makefile": "include $(SDK)/rules\nlint:\n", "AGENTS.md": "`make deploy`"})
    assert gone(shop) == []


@pytest.mark.slow
def test_checks_that_cannot_run_are_problems(shop):
    write(shop, {SETTINGS_FILE: "checks:\n- sh scripts/lint.sh\n- make lint\n"})
    consent, stale = (one["message"] for one in reflexion_json(shop, "status")["problems"])
    assert "reflexion trust" in consent and "`scripts/lint.sh`, which is gone" in stale
    reflexion_json(shop, "trust", "--yes")
    assert [one["message"] for one in reflexion_json(shop, "status")["problems"]] == [stale]


def test_a_nested_file_names_paths_from_its_own_folder(shop):
    write(shop, {"src/AGENTS.md": "[Here](shop/orders.py), [up](../Makefile), [gone](../a.md)"})
    assert [remark.path for remark in stale_references(shop, [])] == ["src/AGENTS.md"]
    assert gone(shop) == ["../a.md"]


def test_a_lessons_context_and_rule_count_but_not_the_command_that_it_warns_of(shop):
    wrong = {"heuristic": "Run `make test`, not `make check`.", "fails": "`make check`"}
    lessons = [
        {"heuristic": "Round down.", "context": "`src/shop/orders.py`, `lib/**`, `dist/**`"},
        {"heuristic": "Run `make docs` first."},
        wrong | {"works": "`make test`"},
        wrong | {"works": "`make verify`"},
    ]
    found = gone(shop, [Lesson("", "pattern", "", fields) for fields in lessons])
    assert found == ["lib/**", "make docs", "make verify"]


@pytest.mark.slow
def test_status_and_doctor_name_the_same_problem_until_its_lesson_is_retired(shop):
    lesson = Store(shop).add("pattern", "", {"heuristic": "Run `make docs` first."}, ["seen"])
    [problem] = reflexion_json(shop, "status")["problems"]
    [remark] = reflexion_json(shop, "doctor", status=1)["sections"]["advice"]
    assert lesson.id in problem["message"] == remark["message"]
    Store(shop).record(lesson.id, "retired")
    assert reflexion_json(shop, "status")["problems"] == []
