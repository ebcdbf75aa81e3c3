"""What a confined command's writes do to the project."""

import os
import shutil
import tempfile
import threading

import pytest
from support import commit, eventually, git, write

from crew.workspace.sandbox import grants_for, open_sandbox
from crew.workspace.snapshots import scratch_workspace

pytestmark = pytest.mark.slow

IGNORED = {".env": "A=1", "shop.db": "orders", "data/a.csv": "1", "src/local.ini": "mine"}


def content(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file()
    }


@pytest.fixture
def shop(project):
    rules = ".env*\n*.db\n/data/\n/src/local.ini\n/target/\n"
    write(project, {".gitignore": rules, "src/a.py": "a", "src/deep/b.py": "b", "c.py": "c"})
    commit(project)
    write(project, IGNORED)
    return project


@pytest.mark.parametrize(
    "command",
    [
        "echo more >> c.py; mkdir -p new/empty; echo n > 'new/é, \\x'; chmod +x c.py",
        "mv src/deep deeper; rm c.py; ln -s src/a.py link",
        "rm -r src/deep; mkdir src/deep; echo d > src/deep/d.py",
        "rm -r src/deep; echo file > src/deep; rm c.py; mkdir c.py; echo i > c.py/inner",
        "mkdir x; cd x; cp /bin/true program; ./program && cd .. && mv x/program y; rmdir x",
        "cp -p c.py old; printf z > c.py; touch -r old c.py",
    ],
)
def test_changes_to_unignored_files_are_as_without_a_sandbox(shop, tmp_path, confine, command):
    def state(folder):
        paths = [path for path in folder.rglob("*") if ".git" not in path.parts]
        return content(folder), {path.relative_to(folder): path.lstat().st_mode for path in paths}

    plain = shutil.copytree(shop, tmp_path / "plain")
    confine(plain, sandbox=False)(command)
    run = confine(shop)
    result = run(command)
    assert (result.status, result.dropped) == (0, ()), result.output
    assert state(shop) == state(plain)
    listing = "find . -name .git -prune -o -print | sort"
    assert run(listing).output == confine(plain, sandbox=False)(listing).output


@pytest.mark.parametrize(
    "command",
    [
        "for f in .env shop.db data/a.csv src/local.ini; do : > $f; done",
        "rm -rf .env* *",
        ": > .gitignore; git clean -fdxq; mv src elsewhere",
        "rm -r src data; ln -s /tmp src; echo file > data",
        "ln shop.db hard; : > hard; ln -s data soft; : > soft/a.csv; chmod 000 .env data",
    ],
)
def test_no_ignored_file_is_lost_or_changed(shop, confine, command):
    run = confine(shop)
    modes = {name: (shop / name).stat().st_mode for name in IGNORED}
    for _ in range(2):  # the second time without the rules that the first has removed
        run(command)
        assert {name: (shop / name).read_text() for name in IGNORED} == IGNORED
    assert {name: (shop / name).stat().st_mode for name in IGNORED} == modes


def test_a_data_file_is_a_throwaway_copy_and_a_deleted_folder_comes_back(shop, confine):
    run = confine(shop)
    result = run("echo ' and more' >> shop.db; cat shop.db; rm -r data")
    assert (result.output, result.dropped) == ("orders and more\n", ("shop.db",))
    assert run("cat shop.db data/a.csv").output == "orders1"


def test_what_the_person_writes_between_commands_is_seen_and_kept(shop, confine):
    run = confine(shop)
    run("true")
    write(shop, {".env.later": "new", ".env": "A=2", "c.py": "C"})
    (shop / "src/a.py").unlink()
    assert (
        run("cat .env.later .env c.py; ls src; rm .env.later").output == "newA=2Cdeep\nlocal.ini\n"
    )
    assert (shop / ".env.later").read_text() == "new"


def test_what_the_person_saves_during_a_command_wins(shop, home, confine):
    def save():
        eventually((home / "formatted").exists)
        write(shop, {"c.py": "the person's", "src/deep/new.py": "theirs too"})
        (home / "saved").touch()

    threading.Thread(target=save, daemon=True).start()
    wait = "touch ~/formatted; until [ -e ~/saved ]; do sleep 0.02; done"
    result = confine(shop, allow_write=[home])(f"echo formatted > c.py; rm -r src/deep; {wait}")
    assert (shop / "c.py").read_text() == "the person's" and "c.py" in result.dropped
    assert content(shop / "src/deep") == {"new.py": b"theirs too"}


def test_builds_stay_warm_without_touching_the_persons_own(shop, home, confine):
    write(shop, {"target/old.o": "old"})
    write(home, {".cache/go-build/entry": "theirs", ".cache/browsers/chromium": "downloaded"})
    run = confine(shop)
    built = run(
        "cat target/old.o; echo new > target/new.o; mkdir -p $GOCACHE node_modules/.cache; "
        "echo ours > $GOCACHE/entry; echo js > node_modules/.cache/a; echo tmp > $TMPDIR/a"
    )
    assert (built.output, built.dropped) == ("old", ())
    assert run("cat target/new.o node_modules/.cache/a $TMPDIR/a").output == "new\njs\ntmp\n"
    assert content(shop / "target") == {"old.o": b"old"} and not (shop / "node_modules").exists()
    later = confine(shop)("cat $GOCACHE/entry $XDG_CACHE_HOME/browsers/chromium")
    assert later.output == "ours\ndownloaded"
    assert not run("echo poison > $XDG_CACHE_HOME/go-build/entry").ok
    assert content(home / ".cache/go-build") == {"entry": b"theirs"}


def test_nothing_is_left_behind_and_a_closed_folder_is_no_deletion(
    shop, tmp_path, monkeypatch, each_sandbox
):
    (tmp_path / "tmp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "tmp"))
    before = content(shop)
    with open_sandbox(shop, grants_for()) as sandbox, scratch_workspace(shop) as workspace:
        workspace.snapshot()
        for _ in range(2):
            command = "cat src/a.py && mkdir -p $TMPDIR/a/b && chmod 000 src $TMPDIR/a/b"
            assert sandbox.run(workspace, command, shop, 60).output.startswith("a")
    assert content(shop) == before and not list((tmp_path / "tmp").iterdir())


def test_a_new_ignored_file_is_made_and_can_be_rewritten(shop, confine):
    run = confine(shop)
    run("echo 1 > test.db")
    run("echo 2 >> test.db")
    assert (shop / "test.db").read_text() == "1\n2\n"


def test_a_granted_folder_of_the_project_is_really_written(shop, confine):
    assert confine(shop, allow_write=[shop / "data"])("echo 2 > data/a.csv; : > shop.db").ok
    assert [(shop / name).read_text() for name in ("data/a.csv", "shop.db")] == ["2\n", "orders"]


def test_git_the_lessons_and_the_hosts_settings_cannot_be_changed_or_made(shop, confine):
    write(
        shop, {"lib/l.py": "l", ".opencode/memory/patterns.md": "#", "config/settings.json": "{}"}
    )
    git(shop / "lib", "init", "-q")
    (shop / ".claude").symlink_to("config")
    before, run = content(shop), confine(shop)
    names = (
        ".git/hooks/pre-commit lib/.git/config src/.git/config .opencode/memory/patterns.md "
        ".opencode/agents.yaml .claude/settings.json config/new.json .codex/config.toml "
        "src/.claude/settings.json .mcp.json opencode.json"
    )
    run(f"for f in {names}; do mkdir -p $(dirname $f); echo harm >> $f; done")
    run("rm -rf .git/ lib/.git .opencode .claude; git add -A; git stash")
    assert content(shop) == before and not (shop / ".codex").exists()
    assert run("git log --format=%s; cat .opencode/memory/patterns.md").output == "work\n#"


def test_a_worktree_reads_its_common_folder_but_not_our_state_in_it(shop, tmp_path, confine):
    worktree = tmp_path / "worktree"
    git(shop, "worktree", "add", "-q", str(worktree))
    local = {".opencode/memory/.local/.gitignore": "*", ".opencode/memory/.local/log": "walrus"}
    for folder in (shop, worktree, worktree / "src"):
        write(folder, local)
    write(shop, {".git/reflexion/state.db": "walrus"})
    before, run = content(shop), confine(worktree)
    assert run("git log --format=%s").output == "work\n"
    state = f"{shop}/.git/reflexion/* {{{shop},{worktree},.,src}}/.opencode/memory/.local/log"
    assert "walrus" not in run(f"bash -c 'cat {state}'; mv .opencode x; grep -r rus .").output
    assert not run(f"git branch new || echo harm >> {shop}/.git/config").ok
    assert content(shop) == before


def test_paths_lead_where_they_do_from_the_project(shop, confine):
    write(shop.parent, {"library/l.py": "l"})
    result = confine(shop)(f"cat ../library/l.py; echo n > {shop}/new; ln -s $PWD/new link; pwd")
    assert result.output == f"l{shop}\n"
    assert ((shop / "new").read_text(), os.readlink(shop / "link")) == ("n\n", f"{shop}/new")


@pytest.mark.parametrize("each_sandbox", ["bubblewrap"], indirect=True)
def test_bubblewrap_works_in_a_copy_where_it_may_not_mount(shop, tmp_path, monkeypatch, confine):
    script = (
        f'#!/bin/sh\ncase "$*" in *--cap-add*) exit 1;; esac\nexec {shutil.which("bwrap")} "$@"'
    )
    write(tmp_path, {"bin/bwrap": script})
    (tmp_path / "bin/bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=":")
    result = confine(shop)("git log --format=%s; echo new > c.py; rm shop.db")
    assert (result.output, result.dropped) == ("work\n", ("shop.db",))
    assert (shop / "c.py").read_text() == "new\n"
