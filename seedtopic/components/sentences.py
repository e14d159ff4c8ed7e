"""Load a pretrained sentence encoder, check its weights, and choose how it computes."""

import hashlib
import os
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from seedtopic.components.int8_bert import Int8Bert, is_bert
from seedtopic.errors import SeedTopicError, import_extra

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_MOST_TOKENS = 128
_EXACT, _INT8 = ":float32", "-int8"
_MOST_ERROR = 0.02
"""Of rounding, as a share of the variance among the vectors of these texts."""
_PROBES = [
    "Refund",
    "My parcel never arrived, and nobody answers the phone!",
    "The Senate passed the farm bill on Tuesday by 61 votes to 38.",
    "Enzymes lower the energy that a reaction needs.",
    "she scored twice in the second half",
    "How do I reset a forgotten password?",
]
_loaded: dict[tuple[object, ...], "_Weights"] = {}


class Loaded(NamedTuple):
    encode: Callable[[Sequence[str]], NDArray[np.float32]]
    revision: str
    """A digest of its weights, with `-int8` if it computes in integers."""


class _Weights:
    def __init__(self, encoder: Any) -> None:
        self._encoder, digest = encoder, hashlib.sha256()
        for tensor in encoder.state_dict().values():
            digest.update(tensor.cpu().contiguous().flatten().view(torch.uint8).numpy())
        self.digest = digest.hexdigest()[:16]

    def in_floats(self, texts: Sequence[str]) -> NDArray[np.float32]:
        return self._encoder.encode(list(texts), normalize_embeddings=True, show_progress_bar=False)

    @cached_property
    def in_integers(self) -> Int8Bert:
        return Int8Bert(self._encoder)

    @cached_property
    def bears_rounding(self) -> bool:
        """Outlying weights do not. Nor do other layers, pooling or prompts than those of `Int8Bert`."""
        if not is_bert(self._encoder):
            return False
        exact, rounded = self.in_floats(_PROBES), self.in_integers(_PROBES)
        allowed = _MOST_ERROR * exact.var(0).mean()
        return rounded.shape == exact.shape and bool(np.square(rounded - exact).mean() < allowed)


def model_for(name: str, language: str) -> str:
    """The encoder that `auto` stands for in this language, or else `name`."""
    if name.removesuffix(_EXACT) != "auto":
        return name
    return name.replace("auto", DEFAULT_MODEL if language == "en" else MULTILINGUAL_MODEL)


def is_in_integers(revision: str | None) -> bool:
    return revision is not None and revision.endswith(_INT8)


def load_encoder(
    model: str, device: torch.device, revision: str | None = None, *, to_fit: bool = False
) -> Loaded:
    """In this `revision`. Without one, a fit gets the fastest, and an older saved model its float32.

    Only a fit, whose config asked for it, may download. A saved model's word is not enough.
    """
    name, in_integers = model.removesuffix(_EXACT), is_in_integers(revision)
    weights = _weights(name, "cpu" if in_integers else str(device), download=to_fit)
    if revision is None:
        in_integers = to_fit and name == model and device.type == "cpu" and weights.bears_rounding
    elif (digest := revision.removesuffix(_INT8)) != weights.digest:
        raise SeedTopicError(
            f"The sentence encoder {name!r} has other weights than in the fit: revision "
            f"{weights.digest}, not {digest}. Restore that one, or fit again."
        )
    if in_integers:
        return Loaded(weights.in_integers, weights.digest + _INT8)
    return Loaded(weights.in_floats, weights.digest)


def _weights(model: str, device: str, download: bool) -> _Weights:
    # A model in a folder can be trained further under the same name.
    changed = (
        sorted(file.stat().st_mtime_ns for file in Path(model).rglob("*")) if Path(model).is_dir() else []
    )
    key = model, device, tuple(changed)
    if key not in _loaded:
        weights = _Weights(_encoder(model, device, download))
        _loaded.clear()
        _loaded[key] = weights
    return _loaded[key]


def _encoder(model: str, device: str, download: bool) -> Any:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    load = import_extra("sentence_transformers", "pretrained", "A pretrained encoder").SentenceTransformer
    # Loading draws random numbers, and must not make a fit depend on what was cached.
    with torch.random.fork_rng([]):
        for offline in (True, False)[: 1 + download]:
            try:
                encoder = load(
                    model, device=device, local_files_only=offline, model_kwargs={"use_safetensors": True}
                )
            except (OSError, ValueError) as error:
                reason = str(error).partition("\n")[0]
            else:
                encoder.max_seq_length = min(encoder.max_seq_length or _MOST_TOKENS, _MOST_TOKENS)
                return encoder
    cure = "Check its name and the network." if download else f"Fetch it with: hf download {model}"
    raise SeedTopicError(f"Cannot load the sentence encoder {model!r} ({reason}). {cure}")
