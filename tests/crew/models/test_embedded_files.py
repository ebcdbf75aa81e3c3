"""Finding and converting the embedded model, with a mock hub and a tiny checkpoint."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import gguf
import numpy as np
import pytest
from tokenizers.pre_tokenizers import ByteLevel

from crew.models.embedded.convert import convert
from crew.models.embedded.engine import Embedded
from crew.models.embedded.files import DEFAULT_CHECKPOINT, DEFAULT_GGUF

pytestmark = pytest.mark.slow

LOCATE = """
import sys
from crew.models.embedded.files import locate
from memory_store import Unavailable
try:
    print(locate("", print))
except Unavailable as error:
    sys.exit(str(error))
"""
COMMIT = "0" * 40
WIDTH, HEADS, LAYERS = 64, 2, 4
ADDED = {"<|begin_of_text|>": True, "<think>": False, "<|im_start|>": True, "<|im_end|>": True}
VOCABULARY = [*sorted(ByteLevel.alphabet()), "ab"]
# It has SmolLM3's two switches, and refuses a request that leaves either one out.
TEMPLATE = """
{%- if messages[0].content.startswith("Strict") -%}
  {%- if enable_thinking is not defined or enable_thinking -%}
    {{ raise_exception("thinking is on") }}
  {%- elif "/system_override" not in messages[0].content -%}
    {{ raise_exception("the date is in the prompt") }}
  {%- endif -%}
{%- endif -%}
{%- for message in messages -%}
  {{ "<|im_start|>" + message.role + "\\n" + message.content + "<|im_end|>\\n" }}
{%- endfor -%}
{%- if add_generation_prompt -%}{{ "<|im_start|>assistant\\n" }}{%- endif -%}
"""


def tiny_weights():
    shapes = {
        "model.embed_tokens": (len(VOCABULARY) + len(ADDED), WIDTH),
        "model.norm": (WIDTH,),
    }
    for layer in range(LAYERS):
        for name, shape in {
            "input_layernorm": (WIDTH,),
            "post_attention_layernorm": (WIDTH,),
            "self_attn.q_proj": (WIDTH, WIDTH),
            "self_attn.k_proj": (WIDTH // HEADS, WIDTH),
            "self_attn.v_proj": (WIDTH // HEADS, WIDTH),
            "self_attn.o_proj": (WIDTH, WIDTH),
            "mlp.gate_proj": (2 * WIDTH, WIDTH),
            "mlp.up_proj": (2 * WIDTH, WIDTH),
            "mlp.down_proj": (WIDTH, 2 * WIDTH),
        }.items():
            shapes[f"model.layers.{layer}.{name}"] = shape
    random = np.random.default_rng(0)
    return {
        f"{name}.weight": random.uniform(-1, 1, shape).astype("f4")
        for name, shape in shapes.items()
    }


def safetensors(weights):
    header, data = {}, b""
    for name, values in weights.items():
        bfloat16 = (values.view("u4") >> 16).astype("<u2").tobytes()
        offsets = [len(data), len(data) + len(bfloat16)]
        header[name] = {"dtype": "BF16", "shape": values.shape, "data_offsets": offsets}
        data += bfloat16
    text = json.dumps(header).encode()
    return len(text).to_bytes(8, "little") + text + data


def tiny_checkpoint():
    """The bytes of each of the checkpoint's files, for a model of random weights."""
    weights = tiny_weights()
    shards = [name for name in DEFAULT_CHECKPOINT.files if name.endswith(".safetensors")]
    homes = {name: shards[number % len(shards)] for number, name in enumerate(weights)}
    added = [
        {"id": id, "content": token, "special": ADDED[token]}
        for id, token in enumerate(ADDED, len(VOCABULARY))
    ]
    vocabulary = {token: id for id, token in enumerate(VOCABULARY)}
    documents = {
        "config.json": {
            "hidden_size": WIDTH,
            "intermediate_size": 2 * WIDTH,
            "num_hidden_layers": LAYERS,
            "num_attention_heads": HEADS,
            "num_key_value_heads": 1,
            "max_position_embeddings": 512,
            "rms_norm_eps": 1e-6,
            "rope_theta": 5e6,
            "bos_token_id": added[0]["id"],
            "eos_token_id": added[-1]["id"],
        },
        "tokenizer.json": {
            "model": {"vocab": vocabulary, "merges": [["a", "b"]]},
            "added_tokens": added,
        },
    }
    files = {name: json.dumps(document).encode() for name, document in documents.items()}
    files["chat_template.jinja"] = TEMPLATE.encode()
    for shard in shards:
        files[shard] = safetensors({n: w for n, w in weights.items() if homes[n] == shard})
    return files


def lay_out(folder, files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, data in files.items():
        (folder / name).write_bytes(data)


@pytest.fixture(scope="module")
def converted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("checkpoint")
    lay_out(folder, tiny_checkpoint())
    convert(folder, folder / "tiny.gguf")
    return folder / "tiny.gguf"


class Hub(ThreadingHTTPServer):
    """Serves the files that it is offered, and refuses the rest."""

    def __init__(self, cache):
        super().__init__(("127.0.0.1", 0), Handler)
        self.cache, self.served, self.requests = cache, {}, []

    def offer(self, source, files):
        for name, data in files.items():
            self.served[f"/{source.repository}/resolve/main/{name}"] = data

    def run(self):
        # The hub's client reads its settings once, at import, so this needs its own process.
        address = f"http://127.0.0.1:{self.server_port}"
        env = {"HF_ENDPOINT": address, "HF_HOME": str(self.cache), "HF_HUB_OFFLINE": "0"}
        self.requests.clear()
        command = [sys.executable, "-c", LOCATE]
        return subprocess.run(command, env=os.environ | env, capture_output=True, text=True)


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append(self.path)
        data = self.server.served.get(self.path.replace(COMMIT, "main"), b"")
        self.send_response(200 if data else 403)
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("ETag", hashlib.sha256(data).hexdigest())
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        return data

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(home):
    with Hub(home / "huggingface") as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


def test_every_tensor_of_every_shard_is_converted(converted):
    reader = gguf.GGUFReader(converted)
    assert reader.fields["general.architecture"].contents() == "smollm3"
    assert reader.fields["tokenizer.ggml.tokens"].contents() == [*VOCABULARY, *ADDED]
    assert reader.fields["tokenizer.ggml.merges"].contents() == ["a b"]
    stored = {t.name: gguf.dequantize(t.data, t.tensor_type) for t in reader.tensors}
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.SMOLLM3, LAYERS)
    for source, values in tiny_weights().items():
        if "q_proj" in source or "k_proj" in source:
            head = WIDTH // HEADS
            pairs = [
                start + half + row
                for start in range(0, len(values), head)
                for row in range(head // 2)
                for half in (0, head // 2)
            ]
            values = values[pairs]
        name = names.get_name(source, try_suffixes=[".weight"])
        assert np.allclose(stored.pop(name), values, atol=0.15), source
    assert not stored


def test_llama_cpp_runs_the_converted_model_with_thinking_off(converted):
    messages = [{"role": "system", "content": "Strict."}, {"role": "user", "content": "Hello."}]
    request = {"messages": messages, "max_tokens": 4, "grammar": 'root ::= "ab"'}
    with closing(Embedded(converted, threads=1)) as model:
        reply = model.chat(request, timeout=120)
    assert reply["choices"][0]["message"]["content"] == "ab"


def test_the_default_is_downloaded_once(hub):
    hub.offer(DEFAULT_GGUF, dict.fromkeys(DEFAULT_GGUF.files, b"GGUF default"))
    path = hub.run().stdout.splitlines()[-1]
    assert Path(path).read_bytes() == b"GGUF default"
    assert (hub.run().stdout, hub.requests) == (f"{path}\n", [])


def test_a_refused_gguf_gives_way_to_the_checkpoint_converted_once(hub, home, converted):
    hub.offer(DEFAULT_CHECKPOINT, tiny_checkpoint())
    *progress, path = hub.run().stdout.splitlines()
    assert f"Converting {DEFAULT_CHECKPOINT.repository}" in progress[-1]
    assert Path(path).is_relative_to(home)
    assert Path(path).read_bytes() == converted.read_bytes()
    assert (hub.run().stdout, hub.requests) == (f"{path}\n", [])


@pytest.mark.parametrize("damage", [lambda data: data[:-100], lambda _: b"<html>Sorry</html>"])
def test_a_damaged_download_leaves_no_model_behind(hub, home, damage):
    files, shard = tiny_checkpoint(), DEFAULT_CHECKPOINT.files[-1]
    hub.offer(DEFAULT_CHECKPOINT, files | {shard: damage(files[shard])})
    error = hub.run().stderr
    assert "Cannot convert" in error and shard in error and "Traceback" not in error
    assert not [*home.rglob("*.gguf"), *home.rglob("*.tmp")]


def test_with_no_model_to_be_had_the_error_names_the_next_step(hub):
    error = hub.run().stderr
    assert f"Cannot download {DEFAULT_CHECKPOINT.repository}" in error
    assert "--model" in error and "Traceback" not in error
