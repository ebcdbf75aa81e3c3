"""Running the embedded model. The real one here is SmolLM2-135M."""

import json
import os
import signal
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import httpx
import pytest
from gguf import MODEL_ARCH
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from crew.models.base import Request
from crew.models.choose import Models
from crew.models.embedded.convert import convert
from crew.models.embedded.engine import Embedded
from crew.models.embedded.files import locate
from memory_store import ReflexionError, Unavailable

pytestmark = pytest.mark.slow

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def ask(text, **options):
    messages = [{"role": "user", "content": text}]
    return {"messages": messages, "temperature": 0, "max_tokens": 12, **options}


def said(reply):
    return reply["choices"][0]["message"]["content"]


ENDLESS = ask("Count.", max_tokens=8000, ignore_eos=True)


@pytest.fixture(scope="module")
def gguf(tmp_path_factory):
    """The small model, laid out as the default's checkpoint is, and converted."""
    folder = tmp_path_factory.mktemp("model")
    for name in ("config.json", "model.safetensors"):
        (folder / name).symlink_to(hf_hub_download(SMALL, name))
    Tokenizer.from_file(hf_hub_download(SMALL, "tokenizer.json")).save(f"{folder}/tokenizer.json")
    settings = json.loads(Path(hf_hub_download(SMALL, "tokenizer_config.json")).read_text())
    (folder / "chat_template.jinja").write_text(settings["chat_template"])
    convert(folder, folder / "small.gguf", MODEL_ARCH.LLAMA, "smollm")
    return folder / "small.gguf"


@pytest.fixture(scope="module")
def model(gguf):
    with closing(Embedded(gguf, threads=1)) as loaded:
        yield loaded


def test_a_chosen_file_must_be_gguf(tmp_path):
    path = tmp_path / "model.gguf"
    with pytest.raises(ReflexionError, match="No such file"):
        locate(str(path), print)
    path.write_text("<html>")
    with pytest.raises(ReflexionError, match="not a GGUF file"):
        locate(str(path), print)
    path.write_text("GGUF, but cut short")
    assert locate(str(path), print) == path
    with pytest.raises(Unavailable, match="cannot load"):
        Embedded(path)


def test_the_converted_model_makes_sense(model):
    assert (model.name, model.context_tokens) == ("small", 8192)
    assert "Paris" in said(model.chat(ask("What is the capital of France?"), timeout=120))


def test_a_reply_follows_its_schema(model):
    properties = {"colour": {"enum": ["teal", "mauve"]}}
    schema = {"properties": properties, "required": ["colour"], "additionalProperties": False}
    form = {"type": "json_schema", "json_schema": {"name": "Pick", "schema": schema}}
    reply = model.chat(ask("Say hello.", response_format=form, max_tokens=60), timeout=120)
    assert json.loads(said(reply)) in ({"colour": "teal"}, {"colour": "mauve"})


def test_a_shared_prefix_is_read_once(model):
    prefix = "The shop sells tea. " * 10
    model.chat(ask(f"{prefix}What does it sell?"), timeout=120)
    usage = model.chat(ask(f"{prefix}Is it a shop?"), timeout=120)["usage"]
    assert usage["prompt_tokens_details"]["cached_tokens"] > 50


def test_an_oversized_prompt_is_an_error(model):
    with pytest.raises(Unavailable, match="context"):
        model.chat(ask("tea and " * 5000), timeout=120)


def test_a_timeout_ends_the_work_and_the_model_goes_on(model):
    with pytest.raises(Unavailable, match="no reply"):
        model.chat(ENDLESS, timeout=0.2)
    assert said(model.chat(ask("Hello."), timeout=120))


def test_the_stream_of_a_real_server_is_read_whole(model, monkeypatch):
    monkeypatch.setenv("REFLEXION_API_KEY", model._client.headers["authorization"].split()[1])
    address = str(model._client.base_url.join("/v1"))
    question = ask("What is the capital of France?")
    with closing(Models(print, model="small", base_url=address, context_tokens=8192)) as models:
        reply = models.of("execution").complete(Request(question["messages"], 120, max_tokens=12))
    assert "Paris" in reply.text and reply.usage.input > reply.usage.output > 1


def test_the_listener_needs_its_key(model):
    url = model._client.base_url.join("/v1/chat/completions")
    assert url.host == "127.0.0.1"
    assert httpx.post(str(url), json=ask("Hello.")).status_code == 401


def test_ctrl_c_stops_a_reply_in_silence_and_leaves_no_process(gguf):
    script = f"""
from crew.models.embedded.engine import Embedded
model = Embedded({str(gguf)!r}, threads=1)
try:
    print(model._process.pid, flush=True)
    model.chat({ENDLESS!r}, timeout=600)
except KeyboardInterrupt:
    print("stopped")
"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as parent:
        child = int(parent.stdout.readline())
        parent.send_signal(signal.SIGINT)
        assert parent.communicate(timeout=120) == ("stopped\n", "")
    assert parent.returncode == 0
    with pytest.raises(ProcessLookupError):
        os.kill(child, 0)
