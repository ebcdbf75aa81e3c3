"""A task uses the checkout's ignored dependencies, and none of its code."""

import subprocess
import sys

import pytest
from support import commit, git, write
from support.modules import NEW, OLD, agent, batch, lay_out, put, statuses

pytestmark = pytest.mark.slow
IMPORT = "-c \"import helper, m001; assert m001.STYLE == 'new', 'the style is old'\""


@pytest.fixture
def installed(project, model):
    """With a dependency in its venv, and itself as an editable install."""
    lay_out(project, 1, {".gitignore": "env/\n"})
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", project / "env"], check=True)
    [packages] = project.glob("env/lib/python*/site-packages")
    write(packages, {"helper.py": "", "_shop.pth": f"{project}/src\n"})
    model.turns = agent()
    return project


def test_an_editable_install_leads_to_the_tasks_code(installed, model, each_sandbox):
    done = batch(installed, model, check=f"env/bin/python {IMPORT}")
    assert done["tasks"][0]["builds"] == [True]
    assert git(installed, "diff", "--name-only", "main", done["branch"]) == "src/m001.py\n"


def test_it_does_so_without_a_sandbox(installed, model):
    done = batch(installed, model, "--no-sandbox", check=f"{installed}/env/bin/python {IMPORT}")
    assert statuses(done) == ["green"]


@pytest.mark.parametrize("flags", [[], ["--no-sandbox"]], ids=["confined", "unconfined"])
@pytest.mark.parametrize("style", [OLD, NEW], ids=["red", "green"])
def test_a_check_that_keeps_to_the_checkout_stops_the_batch(installed, model, flags, style):
    write(installed, {"src/m001.py": style})
    commit(installed)
    done = batch(installed, model, *flags, check=f"env/bin/python -I {IMPORT}", status=2)
    assert f"The check loads code from {installed}" in done["stopped"]
    assert model.requests == []


def test_a_workspace_package_is_the_tasks_own_and_no_task_sees_anothers_leavings(project, model):
    lay_out(project, 2, {".gitignore": "node_modules/\n*.log\n"})
    write(project, {"node_modules/dep/index.js": "dep", ".netrc": "secret"})
    (project / "node_modules/shop").symlink_to("../src")
    model.turns = agent(lambda name, _: [(put(name), put(f"{name}.log"))])
    check = [
        "grep -q dep node_modules/dep/index.js",
        "grep -q new node_modules/shop/$(basename {})",
        "! ls src/*.log | grep -v {}.log",
        f"! grep -s secret {project}/.netrc",
    ]
    done = batch(project, model, check=" && ".join(check))
    assert statuses(done) == ["green", "green"]
    assert done["tasks"][0]["warnings"] == ["Left out, since git ignores it: src/m001.py.log"]
    assert ".log" not in git(project, "ls-tree", "-r", done["branch"])
