"""`pretrained` on new texts and one thread, beside plain sentence-transformers. It needs the encoder."""

import os
import tempfile
from dataclasses import replace
from pathlib import Path
from timeit import timeit
from unittest import mock

import numpy as np
from cases import Case, load_cases, print_header, print_row

from seedtopic import SeededTopicModel
from seedtopic.components.sentence_cache import CACHE_VARIABLE
from seedtopic.components.sentences import DEFAULT_MODEL
from seedtopic.core.runtime import limited_threads

SAMPLES = {"banking": 3000, "congress": 2000}


def new_texts(data: Path) -> None:
    print_header("case", "new texts", "our ms a text", "plain", "ratio", "our F1", "F1 in float32")
    with (
        tempfile.TemporaryDirectory() as cache,
        mock.patch.dict(os.environ, {CACHE_VARIABLE: cache, "TOKENIZERS_PARALLELISM": "false"}),
        limited_threads(1),
    ):
        for case in load_cases(data, list(SAMPLES), "field.json"):
            rows = np.random.default_rng(0).permutation(len(case.train.ids))[: SAMPLES[case.name]]
            _race(replace(case, train=case.train.take(rows.tolist())))


def _race(case: Case) -> None:
    """Half of the texts are fitted. We sort the others, the library only encodes them, and F1 is over all."""
    from sentence_transformers import SentenceTransformer  # the other parts run without it

    texts = case.train.texts
    fitted, new = texts[::2], texts[1::2]
    ours, exact = (
        SeededTopicModel(
            case.seeds, config="pretrained", bindings=[f"sentence_model = {name!r}"], device="cpu"
        ).fit(fitted)
        for name in (DEFAULT_MODEL, f"{DEFAULT_MODEL}:float32")
    )
    plain = SentenceTransformer(DEFAULT_MODEL, device="cpu", local_files_only=True)
    plain.max_seq_length = 128  # as far as we read
    own, theirs = (
        1000 * timeit(work, number=1) / len(new)
        for work in (lambda: ours.predict(new), lambda: plain.encode(new))
    )
    scores = (case.f1(model.predict(texts)) for model in (ours, exact))
    print_row([case.name, f"{len(new):,}", own, theirs, f"{theirs / own:.1f}x", *scores])
