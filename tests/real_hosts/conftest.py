import pytest
from support import commit, reflexion_json
from support.real_hosts import Claude, Codex, OpenCode1, OpenCode2


@pytest.fixture
def set_up(calc, home):
    """Gives a function that starts a kind of host on the project, with reflexion installed."""

    def installed(kind):
        host = kind(calc, home)
        reflexion_json(calc, "install", host.name)
        commit(calc)
        return host

    return installed


@pytest.fixture(params=[Claude, Codex, OpenCode1, OpenCode2])
def host(request, set_up):
    return set_up(request.param)
