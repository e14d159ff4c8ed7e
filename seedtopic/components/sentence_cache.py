"""Texts' vectors from a sentence encoder, kept in a cache on disk."""

import hashlib
import os
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
import platformdirs
import torch
from torch import Tensor

from seedtopic.components.sentences import Loaded
from seedtopic.core.progress import steps_with_progress
from seedtopic.errors import SeedTopicError

CACHE_VARIABLE = "SEEDTOPIC_CACHE"
_MOST_CHARACTERS = 4000
_TEXTS_BETWEEN_SAVES = 1024
_SELECT = "SELECT vector FROM vectors WHERE key = ?"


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
                vectors = loaded.encode(block_texts)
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
