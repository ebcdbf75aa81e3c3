"""The embedded model's GGUF file: the one chosen, one that is cached, or a download."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from memory_store.errors import ReflexionError, Unavailable

ELSEWHERE = "choose a GGUF file or a hosted model with --model"
GGUF_MAGIC = b"GGUF"

Say = Callable[[str], None]


@dataclass(frozen=True)
class Source:
    """A model on the Hugging Face hub: one GGUF file, or the files of a checkpoint."""

    repository: str
    files: tuple[str, ...]
    gigabytes: float

    @property
    def is_gguf(self) -> bool:
        return self.files[0].endswith(".gguf")

    @property
    def converted(self) -> Path:
        """Where the checkpoint is kept once it is converted."""
        _, _, name = self.repository.partition("/")
        return user_cache_path("reflexion") / "models" / f"{name}-Q4_0.gguf"


DEFAULT_GGUF = Source("ggml-org/SmolLM3-3B-GGUF", ("SmolLM3-Q4_K_M.gguf",), 1.9)
DEFAULT_CHECKPOINT = Source(
    "HuggingFaceTB/SmolLM3-3B",
    (
        "config.json",
        "tokenizer.json",
        "chat_template.jinja",
        "model-00001-of-00002.safetensors",
        "model-00002-of-00002.safetensors",
    ),
    6.2,
)


def locate(choice: str, say: Say) -> Path:
    """Return the GGUF file that `choice` names, or else the default, downloaded unless cached."""
    if choice:
        return _checked(Path(choice).expanduser())
    if cached := _from_cache(DEFAULT_GGUF, say) or _from_cache(DEFAULT_CHECKPOINT, say):
        return cached
    try:
        return _from_hub(DEFAULT_GGUF, say)
    except Unavailable:
        say("The hub did not serve it.")
    return _from_hub(DEFAULT_CHECKPOINT, say)


def _checked(path: Path) -> Path:
    try:
        with path.open("rb") as file:
            magic = file.read(len(GGUF_MAGIC))
    except OSError as error:
        raise ReflexionError(f"Cannot read the model file {path}: {error.strerror}.") from None
    if magic != GGUF_MAGIC:
        raise ReflexionError(f"{path} is not a GGUF file. Give --model a llama.cpp model file.")
    return path


def _from_cache(source: Source, say: Say) -> Path | None:
    """Return the model's GGUF file, if it can be had with no download."""
    from huggingface_hub import try_to_load_from_cache

    if not source.is_gguf and source.converted.exists():
        return source.converted
    files = []
    for name in source.files:
        found = try_to_load_from_cache(source.repository, name)
        if not isinstance(found, str):
            return None
        files.append(Path(found))
    return _as_gguf(source, files, say)


def _from_hub(source: Source, say: Say) -> Path:
    from huggingface_hub import hf_hub_download

    say(f"Downloading {source.repository} ({source.gigabytes} GB, once).")
    try:
        files = [hf_hub_download(source.repository, name, token=False) for name in source.files]
    except Exception as error:  # the hub's errors share no base class, and vary by version
        first_line, _, _ = str(error).strip().partition("\n")
        raise Unavailable(
            f"Cannot download {source.repository}: {first_line.rstrip('.')}. "
            f"Check the connection, or {ELSEWHERE}."
        ) from None
    return _as_gguf(source, [Path(file) for file in files], say)


def _as_gguf(source: Source, files: list[Path], say: Say) -> Path:
    if source.is_gguf:
        return files[0]
    checkpoint, target = files[0].parent, source.converted
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(target.with_suffix(".lock")):
            if not target.exists():  # another run may have converted it while this one waited
                say(f"Converting {source.repository} for llama.cpp (about a minute, once).")
                _convert_whole(checkpoint, target)
    except OSError as error:
        raise Unavailable(f"Cannot write {target}: {error}. Fix that, or {ELSEWHERE}.") from None
    except (ValueError, KeyError) as error:
        # The checkpoint's files are links into its repository's folder, which holds the data.
        repository_folder = checkpoint.parent.parent
        raise Unavailable(
            f"Cannot convert {source.repository}: {error}. "
            f"Delete {repository_folder} to download it again."
        ) from None
    return target


def _convert_whole(checkpoint: Path, target: Path) -> None:
    """Convert the checkpoint, and leave no file behind unless it is complete."""
    from crew.models.embedded.convert import convert

    draft = target.with_suffix(".tmp")
    try:
        convert(checkpoint, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
