"""Vectors for whole texts from a pretrained sentence encoder, kept in a cache on disk."""

import hashlib
import os
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import platformdirs
import torch
from torch import Tensor

from seedtopic.core.progress import steps_with_progress
from seedtopic.errors import SeedTopicError, import_extra

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
CACHE_VARIABLE = "SEEDTOPIC_CACHE"
_MOST_TOKENS = 128
_MOST_CHARACTERS = 4000
_TEXTS_BETWEEN_SAVES = 1024
_SELECT = "SELECT vector FROM vectors WHERE key = ?"
_loaded: dict[tuple[object, ...], "Loaded"] = {}


class Loaded(NamedTuple):
    encoder: Any
    revision: str
    """A digest of its weights."""


def model_for(name: str, language: str) -> str:
    """The encoder that `auto` stands for in this language, or else `name`."""
    if name != "auto":
        return name
    return DEFAULT_MODEL if language == "en" else MULTILINGUAL_MODEL


def load_encoder(model: str, device: torch.device, *, download: bool = False) -> Loaded:
    """Only a fit, whose config asked for it, may download. A saved model's word is not enough."""
    # A model in a folder can be trained further under the same name.
    changed = (
        sorted(file.stat().st_mtime_ns for file in Path(model).rglob("*")) if Path(model).is_dir() else []
    )
    key = model, str(device), tuple(changed)
    if key not in _loaded:
        encoder, digest = _encoder(model, str(device), download), hashlib.sha256()
        for tensor in encoder.state_dict().values():
            digest.update(tensor.cpu().contiguous().flatten().view(torch.uint8).numpy())
        _loaded.clear()
        _loaded[key] = Loaded(encoder, digest.hexdigest()[:16])
    return _loaded[key]


def sentence_vectors(loaded: Loaded, texts: Sequence[str], device: torch.device) -> Tensor:
    """Texts x width, in rows of unit length. The cache holds hashes of the texts, and never the texts."""
    starts = [text[:_MOST_CHARACTERS].encode(errors="replace") for text in texts]
    keys = [hashlib.sha256(start).digest() for start in starts]
    try:
        with closing(_open_cache(loaded.revision)) as cache:
            found = {key: row[0] for key in set(keys) if (row := cache.execute(_SELECT, [key]).fetchone())}
            # Texts of one length share a batch, which saves on padding.
            new = sorted(
                {(len(s), key, s.decode()) for key, s in zip(keys, starts, strict=True) if key not in found}
            )
            blocks = range(0, len(new), _TEXTS_BETWEEN_SAVES)
            for block in (
                steps_with_progress("Encoding: block", len(blocks)) if len(blocks) > 1 else range(len(blocks))
            ):
                _, block_keys, block_texts = zip(*new[blocks[block] :][:_TEXTS_BETWEEN_SAVES], strict=True)
                vectors = loaded.encoder.encode(
                    list(block_texts), normalize_embeddings=True, show_progress_bar=False
                )
                rows = [
                    (key, v.astype(np.float32).tobytes()) for key, v in zip(block_keys, vectors, strict=True)
                ]
                with cache:
                    cache.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)
                found |= rows
    except (OSError, sqlite3.Error) as error:
        raise SeedTopicError(
            f"Cannot use the cache of vectors: {error}. Set {CACHE_VARIABLE} to another folder."
        ) from None
    table = np.frombuffer(bytearray().join(found[key] for key in keys), np.float32)
    return torch.as_tensor(table.reshape(len(keys), -1), device=device)


def _open_cache(revision: str) -> sqlite3.Connection:
    folder = Path(os.environ.get(CACHE_VARIABLE) or platformdirs.user_cache_dir("seedtopic"))
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    cache = sqlite3.connect(folder / f"{revision}.sqlite", timeout=60)
    cache.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
    return cache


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
