"""The real aider, over Chat Completions. It has no hooks or tools, so it is only an executor."""

from support.real_hosts.base import RealHost
from support.real_hosts.namespace import ADDRESS

ENV = {
    "OPENAI_API_BASE": f"{ADDRESS}/v1",
    "OPENAI_API_KEY": "dummy",
    "AIDER_MODEL": "openai/m",
    "AIDER_ANALYTICS": "false",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
}


class Aider(RealHost):
    name = "aider"

    def __init__(self, project, home):
        super().__init__(project, home, "aider", ENV)
