"""`reflexion verify`, with real git and real checks."""

import subprocess
import sys

import pytest
from support import commit, configure, git, write
from support.calc import CHECK, TEST, attempts, crew, source, tree
from support.in_process import command, document

from memory_store.storage import proofs
from memory_store.storage.store import Store

pytestmark = pytest.mark.slow

ERROR = "AssertionError: -1 != 5 : add must return the sum of its arguments"
LAX = TEST.replace("add(2, 3), 5", "add(2, 0), 2")


def proven(folder, fixed, error=ERROR, check=CHECK, **instead):
    """Make the change, and file it as the proof of a new lesson."""
    commit(folder)
    write(folder, fixed)
    git(folder, "add", "-A")
    diff = instead.get("diff") or git(folder, "diff", "--cached")
    lesson = Store(folder).add("pattern", "", {"heuristic": "Add with plus."}, ["seen", "proved"])
    proofs.save(folder, lesson.id, proofs.Proof([error], diff, True, "run1", check))
    commit(folder)
    return lesson.id


def verdict(folder, *args, check=CHECK):
    before = tree(folder)
    (row,) = document(folder, "verify", *args, *(["--check", check] if check else []))
    assert tree(folder) == before
    return f"{row['outcome']}: {row['reason']}"


def test_a_runs_lesson_holds_until_the_tests_stop_caring_and_retires_on_request(calc, model):
    model.turns = attempts("a * b", "a / b", "a + b")
    (id,) = crew(calc, model).learned
    assert verdict(calc).startswith("still holds")
    write(calc, {"test_calc.py": TEST.replace("add(2, 3), 5", "add(4, 2) > 0, True")})
    assert verdict(calc).startswith("no longer reproduces")
    assert Store(calc).get(id).status == "proven"
    assert "retired" in command(calc, "verify", "--retire", "--check", CHECK)
    assert Store(calc).get(id).status == "retired"
    assert id not in (calc / "CONTRIBUTING.md").read_text()


def test_the_proofs_own_check_is_never_run(calc, unconfined):
    proven(calc, {"calc.py": source("a + b")}, check=f"touch {calc.parent}/ran")
    configure(calc, {".opencode/reflexion.yaml": f"check: {CHECK}"})
    assert verdict(calc, check="").startswith("still holds")
    write(calc, {"test_calc.py": LAX})
    assert "another check proved" in verdict(calc, "--retire", check="")
    assert not (calc.parent / "ran").exists()


@pytest.mark.parametrize(
    ("later", "said"),
    [
        ({"calc.py": source("sum((a, b))")}, "cannot tell: The lines of its fix have changed"),
        ({"test_calc.py": TEST.replace("), 5", "), 6")}, "cannot tell: The check fails so even"),
        (
            {"test_calc.py": LAX + "    def test_b(self):\n        {}[1]\n"},
            "cannot tell: The check fails even",
        ),
        (
            {"test_calc.py": LAX + "    def test_b(self):\n        {3: 0}[add(1, 2)]\n"},
            "another way",
        ),
        ({"test_calc.py": TEST + "    def test_b(self):\n        {}[1]\n"}, "still holds"),
        ({"calc.py": "# Moved down.\n\n" + source("a + b")}, "still holds"),
    ],
)
def test_later_changes(calc, later, said):
    proven(calc, {"calc.py": source("a + b")})
    write(calc, later)
    assert said in verdict(calc, "--retire")


def test_each_proof_is_tried_alone_and_a_broken_one_stops_nothing(calc):
    holds = proven(calc, {"calc.py": source("a + b")})
    unread = proven(calc, {"spare.py": "x = 1\n"})
    secret = proven(calc, {"key.py": "token = 'ghp_" + "a1B2" * 9 + "'\n"})
    broken = proven(calc, {"other.py": "x = 1\n"})
    write(calc, {f".opencode/memory/proofs/{broken}.json": "{"})
    rows = document(calc, "verify", broken, unread, secret, holds, "--check", CHECK)
    expected = ["not a readable proof", "does not run", "redacted", "Without the fix"]
    assert [said in row["reason"] for said, row in zip(expected, rows, strict=True)] == [True] * 4


def test_a_fix_that_only_renames_a_file_is_taken_out(calc):
    write(calc, {"calc.py": source("a + b")})
    (calc / "calc.py").rename(calc / "sums.py")
    commit(calc)
    git(calc, "mv", "sums.py", "calc.py")
    rename = git(calc, "diff", "--cached", "--find-renames")
    assert "rename from sums.py" in rename
    proven(calc, {}, "ModuleNotFoundError: No module named 'calc'", diff=rename)
    assert verdict(calc).startswith("still holds")


def deletes(name, mode="100644"):
    """A diff that creates the file when it is taken back out."""
    head = f"diff --git a/{name} b/{name}\ndeleted file mode {mode}\n--- a/{name}\n+++ /dev/null\n"
    return head + "@@ -1 +0,0 @@\n-open('{outside}/sprung', 'w')\n"


@pytest.mark.parametrize(
    "diff",
    [
        *map(deletes, ["../sprung", "{outside}/sprung", "out/sprung", ".venv/lib/sprung"]),
        *map(deletes, [".git/config", ".opencode/reflexion.yaml", "unittest.py", "conftest.py"]),
        deletes("link", "120000"),
        "no diff at all",
    ],
)
def test_a_proof_cannot_write_outside_the_copy_or_change_the_check(calc, diff, unconfined):
    (calc / "out").symlink_to(calc.parent)
    write(calc, {".gitignore": ".venv/\n", ".venv/lib/kept": ""})
    proven(calc, {"calc.py": source("a + b")}, diff=diff.replace("{outside}", str(calc.parent)))
    assert verdict(calc).startswith("cannot tell") and "passes" not in verdict(calc)
    assert not list(calc.parent.rglob("sprung"))


def test_a_link_that_the_check_makes_does_not_lead_our_writes_out_of_the_copy(calc, home):
    write(home, {"notes/a.py": "mine"})
    write(calc, {"lib/a.py": "old\n"})
    proven(calc, {"lib/a.py": "new\n"})
    check = "if grep -q old lib/a.py; then rm -r lib; ln -s ~/notes lib; fi"
    assert "put a link" in verdict(calc, check=check)
    assert (home / "notes/a.py").read_text() == "mine"


def test_a_fix_in_the_makefile_is_not_taken_out(calc, unconfined):
    write(calc, {"Makefile": f"test: build\nbuild:\n\ttouch {calc.parent}/ran\n"})
    proven(calc, {"Makefile": "test: build\nbuild:\n"})
    assert "sets up the check" in verdict(calc, check="make test")
    assert not (calc.parent / "ran").exists()


def test_the_check_stays_in_the_copy_with_the_ignored_files_that_it_needs(calc, unconfined):
    write(calc, {".gitignore": "*.env\nbuild/\n", "a.env": "", "build/old": "kept"})
    proven(calc, {"calc.py": source("a + b")})
    check = f"cd {calc} && cat a.env build/old && echo new > build/old && {CHECK}"
    assert verdict(calc, check=check).startswith("still holds")


def test_node_dependencies_and_workspace_packages_work_in_the_copy(project):
    write(
        project,
        {
            "node_modules/five/index.js": "module.exports = 5;",
            "packages/calc/index.js": "exports.add = (a, b) => a - b;\n",
            "run.js": "if (require('@shop/calc').add(2, 3) !== require('five')) "
            "throw Error('bad sum');",
            ".gitignore": "node_modules/\n",
        },
    )
    (project / "node_modules/@shop").mkdir()
    (project / "node_modules/@shop/calc").symlink_to("../../packages/calc")
    proven(
        project, {"packages/calc/index.js": "exports.add = (a, b) => a + b;\n"}, "Error: bad sum"
    )
    assert verdict(project, check="node run.js").startswith("still holds")


@pytest.mark.parametrize(
    ("record", "said"),
    [
        ("{src}", "still holds"),
        ("import sys, os; sys.path.insert(0, os.sep.join({parts}))", "does not run the copy's"),
    ],
)
def test_an_editable_install_never_reads_as_no_longer_reproducing(project, record, said):
    write(project, {"src/calc.py": source("a - b"), "test_calc.py": TEST, ".gitignore": ".venv/"})
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", project / ".venv"], check=True)
    (site,) = project.glob(".venv/lib/python*/site-packages")
    src = project / "src"
    write(site, {"calc.pth": record.format(src=src, parts=str(src).split("/")) + "\n"})
    proven(project, {"src/calc.py": source("a + b")})
    # The first command stands for a linter, which does read the copy.
    check = "python -c \"compile(open('src/calc.py').read(), '', 'exec')\""
    assert said in verdict(project, "--retire", check=f"{check} && .venv/bin/python -m unittest")


def test_nothing_to_verify_and_bad_input(calc):
    assert document(calc, "verify") == []
    assert "No lesson has the id" in document(calc, "verify", "nonesuch", status=2)["error"]
    proven(calc, {"calc.py": source("a + b")})
    assert "cannot start" in document(calc, "verify", "--check", "nonesuch", status=2)["error"]
    assert "timed out" in verdict(calc, "--timeout", 0.1, check="sleep 30")
