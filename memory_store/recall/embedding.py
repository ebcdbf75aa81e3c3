"""Turns texts into unit vectors: MiniLM on ONNX, or any model of sentence-transformers."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, lru_cache
from itertools import groupby, islice
from pathlib import Path
from threading import Lock
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memory_store.environment import private_env
from memory_store.errors import Unavailable
from memory_store.recall.fluency import KnowsWord

Vectors = NDArray[np.float32]
Encode = Callable[[Sequence[str]], Vectors]

DEFAULT_MODEL = "all-MiniLM-L6-v2"
ONNX_REPOSITORY = "Xenova/all-MiniLM-L6-v2"
ONNX_MODEL_FILE = "onnx/model.onnx"
TOKENIZER_FILE = "tokenizer.json"
MAX_TOKENS = 256
MAX_THREADS = 4
MAX_CAUSE_CHARS = 200
BATCH_TOKENS = 512
MULTILINGUAL_VOCABULARY = 100_000  # a model of one language has a third of that
ENGLISH_WORDS = ("although", "yesterday", "thoughtful")  # whole only in an English vocabulary

_loading = Lock()


class LessonVectors(NamedTuple):
    wording: Vectors
    evidence: Vectors | None  # None for a lesson that quotes no error

    def as_bytes(self) -> bytes:
        """Return both vectors in a row. With no evidence, the wording's stands for both."""
        evidence = self.wording if self.evidence is None else self.evidence
        return self.wording.tobytes() + evidence.tobytes()


class Embedder:
    """A loaded model. `encode` embeds many texts; `remembered` is `one` with a cache."""

    def __init__(self, name: str, encode: Encode, knows: KnowsWord | None = None) -> None:
        self.name = name
        self.knows = knows  # None unless it is known to read only English
        self.encode = encode
        self.remembered = lru_cache(maxsize=256)(self.one)

    def one(self, text: str) -> Vectors:
        vector: Vectors = self.encode([text])[0]
        return vector


def load_embedder(name: str = "") -> Embedder:
    """Return the model, which is downloaded if need be. One copy serves a whole process."""
    with _loading:
        return _load(name)


@cache
def _load(name: str) -> Embedder:
    try:
        with private_env():
            if name in ("", DEFAULT_MODEL):
                return Embedder(DEFAULT_MODEL, *_onnx())
            return Embedder(name, *_sentence_transformer(name))
    except ModuleNotFoundError as error:
        raise Unavailable(
            f"The embedder {name} needs {error.name}. "
            "Install Reflexion Crew again, with its extra: `.[sentence-transformers]`."
        ) from None
    except Exception as error:  # the hub, ONNX Runtime and torch share no narrower base class
        first_line, _, _ = str(error).strip().partition("\n")
        cause = first_line[:MAX_CAUSE_CHARS]
        raise Unavailable(
            f"The embedder {name or DEFAULT_MODEL} cannot be loaded ({cause}). "
            "Check the `embedder` setting and the connection to the model hub."
        ) from None


def _hub_file(name: str) -> str:
    """Return the path of one of the default model's files, and download it if it is missing.

    The cache is read by its documented layout, since the hub's client is slow to import.
    """
    from huggingface_hub.constants import HF_HUB_CACHE

    folder = Path(HF_HUB_CACHE, f"models--{ONNX_REPOSITORY.replace('/', '--')}")
    with suppress(OSError):
        revision = (folder / "refs/main").read_text("utf-8").strip()
        return str((folder / "snapshots" / revision / name).resolve(strict=True))
    from huggingface_hub import hf_hub_download

    return hf_hub_download(ONNX_REPOSITORY, name)


def _onnx() -> tuple[Encode, KnowsWord]:
    import onnxruntime
    from tokenizers import Tokenizer

    model = _hub_file(ONNX_MODEL_FILE)
    tokenizer = Tokenizer.from_file(_hub_file(TOKENIZER_FILE))
    tokenizer.enable_truncation(MAX_TOKENS)  # the file pads and cuts at 128
    tokenizer.no_padding()
    threads = min(MAX_THREADS, os.cpu_count() or 1)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.enable_cpu_mem_arena = False  # an arena keeps the largest batch's memory for good
    # A spinning thread doubles the cost whenever a build is using the other cores.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])

    def encode_batch(tokens: list[list[int]]) -> Vectors:
        ids = np.array(tokens, dtype=np.int64)
        mask, types = np.ones_like(ids), np.zeros_like(ids)
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": types}
        token_vectors, *_ = session.run(None, inputs)
        pooled = token_vectors.sum(axis=1)
        return np.asarray(pooled / np.linalg.norm(pooled, axis=1, keepdims=True), dtype=np.float32)

    def encode(texts: Sequence[str]) -> Vectors:
        tokens = [tokenizer.encode(text).ids for text in texts]
        if len(tokens) == 1:
            return encode_batch(tokens)
        order = np.argsort([len(ids) for ids in tokens])
        with ThreadPoolExecutor(threads) as pool:
            vectors = list(pool.map(encode_batch, _batches([tokens[at] for at in order])))
        return np.vstack(vectors)[np.argsort(order)]  # back in the order of `texts`

    return encode, lambda word: tokenizer.token_to_id(word) is not None


def _batches(tokens: list[list[int]]) -> Iterator[list[list[int]]]:
    """Cut the texts into batches of one length each, so that no time goes into padding."""
    for length, group in groupby(tokens, len):
        while batch := list(islice(group, BATCH_TOKENS // length)):
            yield batch


def _sentence_transformer(name: str) -> tuple[Encode, KnowsWord | None]:
    from sentence_transformers import SentenceTransformer

    try:
        model = SentenceTransformer(name, local_files_only=True)
    except OSError:
        model = SentenceTransformer(name)

    def encode(texts: Sequence[str]) -> Vectors:
        vectors = model.encode(list(texts), normalize_embeddings=True, show_progress_bar=False)
        return np.asarray(vectors, dtype=np.float32)

    def knows(word: str) -> bool:
        return len(model.tokenizer.tokenize(f" {word}")) == 1

    is_english = (
        hasattr(model.tokenizer, "tokenize")
        and len(model.tokenizer) < MULTILINGUAL_VOCABULARY
        and all(map(knows, ENGLISH_WORDS))
    )
    return encode, knows if is_english else None
