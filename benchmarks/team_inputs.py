"""Sentences that developers wrote, as stand-ins for a large team's shared memories."""

import hashlib
import os
import random
import re
import subprocess
from pathlib import Path

import numpy as np

from riffle.adapters.model.onnx import load

from .harness import MODEL

REPOSITORIES = [
    "ASRagab/optimize-anything",
    "charliegerard/dev-notes",
    "desplega-ai/agent-swarm",
    "encode/httpx",
    "entireio/cli",
    "FSM1/cipher-box",
    "gregszero/open-fang",
    "jakobtfaber/dsa110-FLITS",
    "jwworth/til",
    "Lightprotocol/light-protocol",
    "pc035860/cee",
    "rommeld/leeson",
    "roo-oliv/monodreams",
    "Safecast/safecast-map-MCP",
    "simonw/til",
    "thoughtbot/til",
    "vectorize-io/sde-bench",
]
_SENTENCE = re.compile(r"[A-Z`][^\n|<>{}]{28,158}?(?:[.!?](?= )|$)", re.MULTILINE)
_READINGS = (
    ["grep", "-hI", "", "HEAD", "--", "*.md", "*.mdx", "*.rst"],
    ["grep", "-hIE", r"^\s*(//|#|\*)", "HEAD", "--", "*.go", "*.rs", "*.ts", "*.py", "*.cs"],
    ["log", "--format=%B"],
)
_EMBEDDED_AT_ONCE = 5000


def sentences(folder, count):
    """Different ones, from the docs, comments and commits of `REPOSITORIES`."""
    if folder is None:
        raise SystemExit("give --repositories a folder with a clone of each as OWNER+NAME/repo")
    found = set()
    for clone in (Path(folder, name.replace("/", "+"), "repo") for name in REPOSITORIES):
        for arguments in _READINGS:
            text = subprocess.run(["git", "-C", clone, *arguments], capture_output=True).stdout
            found.update(_SENTENCE.findall(text.decode(errors="replace").replace("\0", "")))
    prose = sorted(one for one in found if len(re.findall(r"\b[a-z]+ ", one)) >= 3)
    if len(prose) < count:
        raise SystemExit(f"the clones in {folder} hold {len(prose):,} sentences, not {count:,}")
    random.Random(0).shuffle(prose)
    return prose[:count]


def vectors_of(texts):
    """By the default model. That takes a quarter of an hour, so they are kept beside the model."""
    model, parts = load(MODEL), []
    cache = Path(os.environ["HF_HOME"], "riffle-benchmark-vectors")
    cache.mkdir(exist_ok=True)
    for start in range(0, len(texts), _EMBEDDED_AT_ONCE):
        some = texts[start : start + _EMBEDDED_AT_ONCE]
        name = hashlib.sha256("\n".join([model.fingerprint, *some]).encode()).hexdigest()[:16]
        if not (path := cache / f"{name}.npy").exists():
            np.save(path, model.embed(some))
        parts.append(np.load(path))
    return model.fingerprint, np.concatenate(parts)
