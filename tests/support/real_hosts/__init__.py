"""The real agent programs, with a fresh home, a dummy key and only a scripted model in reach."""

import pytest

from support.real_hosts.aider import Aider
from support.real_hosts.base import PROGRAMS, subagent
from support.real_hosts.claude import Claude
from support.real_hosts.codex import Codex
from support.real_hosts.opencode import OpenCode1, OpenCode2

__all__ = ["MARKS", "Aider", "Claude", "Codex", "OpenCode1", "OpenCode2", "subagent"]

_ABSENT = "set REAL_HOSTS to the folder that .ci/install-hosts prints"
MARKS = [pytest.mark.slow, pytest.mark.skipif(not PROGRAMS, reason=_ABSENT)]
