"""Turns a SmolLM checkpoint into a 4-bit GGUF file, holding one tensor in memory at a time."""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Quant
from numpy.typing import NDArray

ROWS_AT_ONCE = 512
HEADER_SIZE_BYTES = 8  # a safetensors file starts with the length of its JSON header
BFLOAT16_SHIFT = 16  # a bfloat16 is the upper half of a float32


@dataclass(frozen=True)
class Tensor:
    name: str  # as llama.cpp knows it
    shape: tuple[int, ...]
    file: Path
    offset: int

    @property
    def quant(self) -> Quant:
        if len(self.shape) == 1:
            return Quant.F32
        # The embeddings are also the output layer, where four bits cost the most accuracy.
        if self.name == "token_embd.weight":
            return Quant.Q8_0
        return Quant.Q4_0  # which llama.cpp repacks for its fastest kernels on x86 and ARM

    @property
    def quantized_bytes(self) -> int:
        block_size, block_bytes = gguf.GGML_QUANT_SIZES[self.quant]
        return math.prod(self.shape) // block_size * block_bytes


def convert(
    checkpoint: Path,
    target: Path,
    architecture: gguf.MODEL_ARCH = gguf.MODEL_ARCH.SMOLLM3,
    pre_tokenizer: str = "smaug-bpe",  # llama.cpp's name for the model's way of splitting text
) -> None:
    """Write the Hugging Face folder `checkpoint`, which holds bfloat16 weights, to `target`."""
    config = _read_json(checkpoint / "config.json")
    names = gguf.get_tensor_name_map(architecture, config["num_hidden_layers"])
    shards = sorted(checkpoint.glob("*.safetensors"))
    tensors = [tensor for shard in shards for tensor in _tensors_in(shard, names)]
    writer = gguf.GGUFWriter(target, gguf.MODEL_ARCH_NAMES[architecture])
    try:
        _describe_model(writer, config)
        _describe_tokenizer(writer, checkpoint, config, pre_tokenizer)
        for tensor in tensors:
            writer.add_tensor_info(
                tensor.name, tensor.shape, np.dtype("f4"), tensor.quantized_bytes, tensor.quant
            )
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        for tensor in tensors:
            writer.write_tensor_data(_quantize(tensor, config))
    finally:
        writer.close()


def _read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def _tensors_in(file: Path, names: gguf.TensorNameMap) -> list[Tensor]:
    # Read by hand, because the safetensors library needs torch for bfloat16.
    with file.open("rb") as stream:
        header_size = int.from_bytes(stream.read(HEADER_SIZE_BYTES), "little")
        if header_size > file.stat().st_size:
            raise ValueError(f"{file.name} is not a safetensors file")
        header = json.loads(stream.read(header_size))
    header.pop("__metadata__", None)
    data_start = HEADER_SIZE_BYTES + header_size
    tensors = []
    for source, entry in header.items():
        name = names.get_name(source, try_suffixes=[".weight"])
        if name is None or entry["dtype"] != "BF16":
            raise ValueError(f"{source} is not a bfloat16 SmolLM tensor")
        start, _ = entry["data_offsets"]
        tensors.append(Tensor(name, tuple(entry["shape"]), file, data_start + start))
    return tensors


def _quantize(tensor: Tensor, config: dict[str, Any]) -> NDArray[Any]:
    count, columns = math.prod(tensor.shape), tensor.shape[-1]
    bits = np.fromfile(tensor.file, "<u2", count, offset=tensor.offset)
    if len(bits) < count:
        raise ValueError(f"{tensor.file.name} is cut short")
    rows = bits.reshape(-1, columns)
    if tensor.name.endswith(("attn_q.weight", "attn_k.weight")):
        # llama.cpp rotates neighbouring pairs of a head; the checkpoint rotates its two halves.
        half_head = config["hidden_size"] // config["num_attention_heads"] // 2
        rows = rows.reshape(-1, 2, half_head, columns).swapaxes(1, 2).reshape(rows.shape)
    parts = []
    for start in range(0, len(rows), ROWS_AT_ONCE):
        widened = rows[start : start + ROWS_AT_ONCE].astype(np.uint32) << BFLOAT16_SHIFT
        parts.append(gguf.quantize(widened.view(np.float32), tensor.quant))
    return np.concatenate(parts)


def _describe_model(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q4_0)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def _describe_tokenizer(
    writer: gguf.GGUFWriter, checkpoint: Path, config: dict[str, Any], pre_tokenizer: str
) -> None:
    tokenizer = _read_json(checkpoint / "tokenizer.json")
    ids = dict(tokenizer["model"]["vocab"])
    kinds = dict.fromkeys(ids, gguf.TokenType.NORMAL)
    for added in tokenizer["added_tokens"]:
        token = added["content"]
        ids[token] = added["id"]
        kinds[token] = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
    tokens = sorted(ids, key=lambda token: ids[token])
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(pre_tokenizer)
    writer.add_token_list(tokens)
    writer.add_token_types([kinds[token] for token in tokens])
    writer.add_token_merges([" ".join(pair) for pair in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template((checkpoint / "chat_template.jinja").read_text("utf-8"))
