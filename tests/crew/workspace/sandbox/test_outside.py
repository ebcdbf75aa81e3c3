"""What a confined command can reach outside the project, and that it always ends."""

import os
import select
import shlex
import signal
import socket
import subprocess
import sys

import pytest
from support import ROOT, write

from crew.workspace import shell
from crew.workspace.installed import python_folders
from crew.workspace.sandbox import NoSandbox, grants_for, open_sandbox, require_enough
from memory_store import ReflexionError

pytestmark = pytest.mark.slow


def python(code):
    return f"python -c {shlex.quote(code)}"


def test_credentials_and_our_own_folders_are_closed_and_toolchains_open(
    project, home, monkeypatch, confine
):
    closed = [
        *(".ssh/id_ed25519", ".netrc", ".cargo/credentials.toml", "xdg/gh/hosts.yml", "key.json"),
        *(".cache/huggingface/token", ".cache/reflexion/snapshots/a", "xdg/reflexion/trust"),
        *(".local/share/reflexion/personal/a", ".local/state/reflexion/choices/a"),
    ]
    write(home, dict.fromkeys(closed, "walrus"))
    write(home, {".npmrc": "# walrus\n//npm.example/:_authToken=Zx81kQ0pLm37VbN5\n"})
    write(home, {".cargo/registry/a.rs": "crate ", ".cargo/config.toml": "[build]"})
    write(project, {".gitignore": ".netrc", ".netrc": "walrus"})
    (project / "link").symlink_to(home / ".netrc")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / "xdg"))
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(home / "key.json"))
    run = confine(project, allow_write=[home])
    names = " ".join(f"~/{name}" for name in [*closed, ".npmrc"])
    assert "walrus" not in run(f"cat {names} link .netrc $XDG_CACHE_HOME/huggingface/*").output
    assert run("cat ~/.cargo/registry/a.rs ~/.cargo/config.toml").output == "crate [build]"


def test_a_project_inside_a_closed_folder_works(home, confine):
    write(home, {".codex/auth.json": "walrus", ".codex/worktrees/shop/a.py": "code"})
    output = confine(home / ".codex/worktrees/shop")("cat a.py ../../auth.json").output
    assert output.startswith("code") and "walrus" not in output


def test_a_clones_link_opens_nothing(project, home, confine):
    write(home, {".ssh/keys/work": "walrus"})
    (project / ".claude").symlink_to(home / ".ssh/keys")
    assert "walrus" not in confine(project)("cat .claude/work ~/.ssh/keys/work").output


def test_no_variable_holds_a_secret(project, monkeypatch, confine):
    monkeypatch.setenv("STRIPE_TOKEN", "walrus")
    monkeypatch.setenv("DATABASE_URL", "postgres://shop:walrus81Xq@localhost/shop")
    monkeypatch.setenv("SHOP_MODE", "narwhal")
    output = confine(project)("(env; cat /proc/*/environ) 2>&1 | tr a-z A-Z | rev").output[::-1]
    assert "NARWHAL" in output and "WALRUS" not in output


def test_its_own_servers_terminals_and_locks_work(project, confine):
    code = """
import multiprocessing, os, socket
tcp = socket.create_server(("localhost", 0))
socket.create_connection(tcp.getsockname())
path = os.environ["TMPDIR"] + "/socket"
unix = socket.create_server(path, family=socket.AF_UNIX)
socket.socket(socket.AF_UNIX).connect(path)
multiprocessing.Lock(), os.openpty()
"""
    result = confine(project)(python(code))
    assert result.ok, result.output


def test_a_server_outside_needs_its_flag(project, home, confine):
    (home / "db").mkdir()
    path = str(home / "db/s")
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.create_server(path, family=socket.AF_UNIX),
        socket.create_server(f"\0{path}", family=socket.AF_UNIX),
    ):
        by_port = python(f"import socket; socket.create_connection({tcp.getsockname()})")
        connect = "import socket; socket.socket(socket.AF_UNIX).connect({!r})"
        by_path, by_name = (python(connect.format(name)) for name in (path, f"\0{path}"))

        def reached(**flags):
            run = confine(project, **flags)
            return [run(command).ok for command in (by_port, by_path)]

        assert reached() == [False, False] and not confine(project)(by_name).ok
        assert reached(allow_network=True) == [True, False]
        assert reached(allow_write=[home / "db"]) == [False, True]


def test_the_users_own_settings_grant_too(project, home, monkeypatch, confine):
    write(home, {"a/keep": "", "b/keep": "", "config.yaml": "allow_write: [~/a, ~/b]"})
    monkeypatch.setenv("REFLEXION_CONFIG", str(home / "config.yaml"))
    monkeypatch.setenv("REFLEXION_ALLOW_NETWORK", "true")
    run = confine(project)
    assert run("touch ~/a/new ~/b/new").ok and not run("touch ~/new").ok
    assert run.sandbox.grants.network and not grants_for(allow_network=False).network


@pytest.mark.parametrize(
    ("command", "flag"),
    [
        ("mkdir ~/.tool", "--allow-write {home}/.tool (create it first)"),
        ("echo > ~/db/new", "--allow-write {home}/db"),
        ("node -e \"fs.mkdirSync(os.homedir() + '/db/a')\"", "--allow-write {home}/db"),
        ("node -e \"net.connect(os.homedir() + '/db/s')\"", "--allow-write {home}/db"),
        ("cat ~/.ssh/key; git add -A", ""),
        ("cat ~/missing; touch script; ./script; python missing.py", ""),
    ],
)
def test_the_systems_error_shows_which_flag_is_needed(project, home, confine, command, flag):
    write(home, {"db/keep": "", ".ssh/key": ""})
    run = confine(project)
    with socket.create_server(str(home / "db/s"), family=socket.AF_UNIX):
        result = run(command)
    said = ""
    try:
        require_enough(run.sandbox, result)
    except ReflexionError as error:
        said = str(error)
    flags = [line.strip() for line in said.splitlines() if line.startswith("  --")]
    assert not result.ok and flags == ([flag.format(home=home)] if flag else []), result.output


def test_a_sandbox_that_confines_nothing_is_refused(project, tmp_path, monkeypatch):
    pretender = '#!/bin/sh\nwhile [ "$1" != --chdir ]; do shift; done; shift 2; exec "$@"\n'
    write(tmp_path, {"bin/bwrap": pretender})
    (tmp_path / "bin/bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=":")
    monkeypatch.setenv("REFLEXION_SANDBOX", "bubblewrap")
    with pytest.raises(NoSandbox, match="did not confine"), open_sandbox(project, grants_for()):
        pass


def test_finding_the_installed_packages_runs_nothing_of_the_projects(project, home, monkeypatch):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", home / "env"], check=True)
    [site] = home.glob("env/lib/*/site-packages")
    write(site, {"shop.pth": f"{project}\nimport shop\n"})
    harm = f"open({str(home / 'ran')!r}, 'w')"
    write(project, {"sitecustomize.py": harm, "shop.py": harm, "bin/python3": "#!/bin/sh\n>~/ran"})
    (project / "bin/python3").chmod(0o755)
    monkeypatch.setenv("PATH", f"{project}/bin:{home}/env/bin", prepend=":")
    assert site in python_folders(project) and not (home / "ran").exists()


# It holds the pipe open, and has left its session and its parent.
DAEMON = "(setsid sh -c 'exec > ~/pipe; echo started; touch ~/started; sleep 100' &)"
STARTED = f"{DAEMON}; until [ -e ~/started ]; do sleep 0.02; done"
CALLER = """
import pathlib, signal, sys
from crew.workspace.sandbox import grants_for, open_sandbox
from crew.workspace.snapshots import scratch_workspace
signal.signal(signal.SIGINT, signal.default_int_handler)
project = pathlib.Path(sys.argv[1])
with open_sandbox(project, grants_for(allow_write=["~"])) as sandbox:
    with scratch_workspace(project) as workspace:
        sandbox.run(workspace, sys.argv[2], project, 100)
"""


@pytest.fixture
def pipe(home):
    """It ends once every process that holds it open has ended."""
    os.mkfifo(home / "pipe")
    with open(os.open(home / "pipe", os.O_RDONLY | os.O_NONBLOCK)) as reading:
        yield reading


def next_line(pipe):
    ready, _, _ = select.select([pipe], [], [], 60)
    return pipe.readline() if ready else None


@pytest.mark.parametrize(
    ("ending", "timeout", "status"), [("exit 3", 60, 3), ("sleep 100", 3, None), ("yes", 60, None)]
)
def test_every_process_ends_with_the_command(
    project, home, pipe, monkeypatch, confine, ending, timeout, status
):
    monkeypatch.setattr(shell, "MAX_OUTPUT_BYTES", 1 << 20)
    result = confine(project, allow_write=[home])(f"touch made; {STARTED}; {ending}", timeout)
    assert (result.status, next_line(pipe), next_line(pipe)) == (status, "started\n", "")
    assert (project / "made").exists()


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_every_process_ends_with_the_crew(project, tmp_path, pipe, each_sandbox, ending):
    words = [sys.executable, "-c", CALLER, project, f"{STARTED}; sleep 100"]
    with subprocess.Popen(words, cwd=ROOT, env=os.environ | {"TMPDIR": str(tmp_path)}) as caller:
        assert next_line(pipe) == "started\n"
        caller.send_signal(ending)
        assert next_line(pipe) == ""
