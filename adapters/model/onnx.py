"""The embedding model: text in, unit vectors out, on ONNX Runtime."""

import hashlib
import json
import os
import platform
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer

from .files import (
    LENGTH,
    POOLING,
    PROMPTS,
    TOKENIZER,
    ModelUnavailable,
    Progress,
    locate,
    weights_in,
)

Vectors = NDArray[np.float32]

MAX_TOKENS = 256
# How one vector is made of a text's token vectors, by its name in sentence-transformers.
POOLINGS: dict[str, Callable[[Vectors], Any]] = {
    "pooling_mode_mean_tokens": lambda tokens: tokens.mean(axis=0),
    "pooling_mode_cls_token": lambda tokens: tokens[0],
    "pooling_mode_max_tokens": lambda tokens: tokens.max(axis=0),
    "pooling_mode_lasttoken": lambda tokens: tokens[-1],
}


def load(name: str, progress: Progress | None = None) -> "Model":
    """The model with this Hugging Face id, or in this folder. Raises `ModelUnavailable`."""
    if not find_spec("onnxruntime"):
        raise ModelUnavailable(
            f"ONNX Runtime is not installed for Python {platform.python_version()}; add it with "
            "`pipx inject riffle-memory onnxruntime`, or install Riffle on Python 3.14"
        )
    folder = locate(name, progress)
    weights = weights_in(folder)
    try:
        return Model(folder, weights)
    except Exception as error:  # neither library has a narrower base class for a damaged file
        cause = str(error).strip().partition("\n")[0]
        raise ModelUnavailable(
            f"cannot load {name} ({cause}); replace the files in {folder} or change model.name"
        ) from error


class Model:
    """A loaded model. `fingerprint` is the same for two models only if their vectors are."""

    def __init__(self, folder: Path, weights: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        self._tokenizer.no_padding()
        length = _settings(folder / LENGTH).get("max_seq_length") or MAX_TOKENS
        self._tokenizer.enable_truncation(min(length, MAX_TOKENS))

        modes = _settings(folder / POOLING)
        pooling = next((mode for mode in POOLINGS if modes.get(mode)), "pooling_mode_mean_tokens")
        self._pool = POOLINGS[pooling]
        prompts = _settings(folder / PROMPTS).get("prompts") or {}
        self._query_prompt: str = prompts.get("query") or ""
        self._text_prompt: str = prompts.get("document") or prompts.get("passage") or ""

        self._session = _session(weights)
        self._inputs = [each.name for each in self._session.get_inputs()]
        outputs = [each.name for each in self._session.get_outputs()]
        self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]

        with weights.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256")
        digest.update((folder / TOKENIZER).read_bytes() + f"{pooling} {self._text_prompt}".encode())
        self.fingerprint = digest.hexdigest()[:16]
        self.dimensions = len(self._vector(""))

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One unit row for each text.

        Texts run one at a time. A quantised model scales its activations by the whole batch,
        padding included, so a batched text's vector would depend on its neighbours.
        """
        rows = [self._vector(self._text_prompt + text) for text in texts]
        return np.array(rows, np.float32).reshape(len(texts), self.dimensions)

    def embed_query(self, text: str) -> Vectors:
        """The unit vector of a question, for models that tell questions from answers."""
        return self._vector(self._query_prompt + text)

    def knows(self, word: str) -> bool:
        """Whether the word is whole in the model's vocabulary, and so is hardly a typo."""
        return len(self._tokenizer.encode(word, add_special_tokens=False).ids) == 1

    def _vector(self, text: str) -> Vectors:
        # Text past the model's window is averaged in, window by window, and never cut off.
        first = self._tokenizer.encode(text.encode(errors="replace").decode())
        total = sum(len(each.ids) * self._run(each) for each in (first, *first.overflowing))
        return np.asarray(total / (np.linalg.norm(total) or 1), np.float32)

    def _run(self, window: Encoding) -> Any:
        ids = np.array([window.ids], np.int64)
        known = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
            "position_ids": np.arange(ids.size, dtype=np.int64)[None],
        }
        [[output]] = self._session.run([self._output], {name: known[name] for name in self._inputs})
        return self._pool(output) if output.ndim == 2 else output


def _session(weights: Path) -> Any:
    # ONNX Runtime reports usage to its maker unless this is set before it is first imported.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    # One thread: a background service should leave the other cores to the person's work.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4  # failures are raised; standard error belongs to the log
    return onnxruntime.InferenceSession(str(weights), options, ["CPUExecutionProvider"])


def _settings(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes())) if path.is_file() else {}
    except ValueError as error:
        raise ValueError(f"{path.name} is not valid JSON: {error}") from error
