"""Finds an embedding model's files: in a folder, in the Hugging Face cache, or on the hub."""

from collections.abc import Callable, Container
from pathlib import Path
from typing import Any

Progress = Callable[[int, int], None]
"""Told the bytes of the weights that have arrived, and their total."""

TOKENIZER = "tokenizer.json"
POOLING = "1_Pooling/config.json"
PROMPTS = "config_sentence_transformers.json"
LENGTH = "sentence_bert_config.json"
# Quantised weights come first: they are a quarter of the size and about twice as fast.
WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
HUB_SECONDS = 15
# So that a change on the hub cannot change what the default model's vectors mean.
REVISIONS = {"Xenova/all-MiniLM-L6-v2": "751bff37182d3f1213fa05d7196b954e230abad9"}


class ModelUnavailable(Exception):
    """The model cannot be used. The message names the cause and the remedy."""


def locate(name: str, progress: Progress | None = None) -> Path:
    """The folder that holds the model. Only a model that is not here yet touches the network."""
    folder = Path(name).expanduser()
    if folder.is_dir():
        return folder
    if name.startswith(("/", ".", "~")):
        raise ModelUnavailable(f"the model folder {name} does not exist; check model.name")
    try:
        return _cached(name) or _download(name, progress)
    except ModelUnavailable:
        raise
    except Exception as error:  # the hub client raises its HTTP library's errors beside its own
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        is_mismatch = isinstance(error, ImportError | TypeError | AttributeError)
        remedy = "install Riffle again" if is_mismatch else "check the network and model.name"
        raise ModelUnavailable(f"cannot download {name} ({cause}); {remedy}") from error


def is_here(name: str) -> bool:
    """Whether `locate` would find the model without the network."""
    try:
        return Path(name).expanduser().is_dir() or _cached(name) is not None
    except ValueError:  # neither a folder nor the id of a model
        return False


def weights_in(folder: Path) -> Path:
    """The ONNX file to run."""
    present = {file for file in (*WEIGHTS, TOKENIZER) if (folder / file).is_file()}
    return folder / _choose_weights(str(folder), present)


def _choose_weights(model: str, files: Container[str]) -> str:
    weights = next((file for file in WEIGHTS if file in files), None)
    if weights is None or TOKENIZER not in files:
        raise ModelUnavailable(
            f"{model} lacks {TOKENIZER if weights else 'ONNX weights'}; set model.name to a model"
            f" that has onnx/model.onnx and {TOKENIZER}"
        )
    return weights


def _cached(name: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    tokenizer = try_to_load_from_cache(name, TOKENIZER, revision=REVISIONS.get(name))
    if not isinstance(tokenizer, str):
        return None
    folder = Path(tokenizer).parent
    return folder if any((folder / file).is_file() for file in WEIGHTS) else None


def _download(name: str, progress: Progress | None) -> Path:
    from huggingface_hub import hf_hub_download, model_info
    from huggingface_hub.utils.tqdm import tqdm

    class Reporting(tqdm):
        """A progress bar that draws nothing and tells `progress` instead."""

        def __init__(self, **options: Any) -> None:
            super().__init__(**{**options, "disable": True})  # type: ignore[no-untyped-call]

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            if progress and file.startswith(weights):
                progress(int(self.n), int(self.total or 0))

    revision = REVISIONS.get(name)
    listing = model_info(name, revision=revision, timeout=HUB_SECONDS)
    files = [file.rfilename for file in listing.siblings or ()]
    weights = _choose_weights(name, files)
    # The weights go last, so that a model that looks cached is whole.
    for file in (TOKENIZER, POOLING, PROMPTS, LENGTH, f"{weights}_data", weights):
        if file in files:
            path = hf_hub_download(name, file, revision=revision, tqdm_class=Reporting)
    return Path(path.removesuffix(weights))
