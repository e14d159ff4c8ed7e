"""`pretrained` on new texts and one thread, beside plain sentence-transformers. It needs the encoder."""

import os
import random
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from timeit import timeit
from unittest import mock

from cases import Case, load_cases, print_header, print_row

from seedtopic import SeededTopicModel
from seedtopic.components.sentence_cache import CACHE_VARIABLE
from seedtopic.components.sentences import DEFAULT_MODEL
from seedtopic.core.runtime import limited_threads

CASES = "banking", "congress"
TIMED_TEXTS = 1000
ROUNDS = 3


def new_texts(data: Path) -> None:
    print_header("case", "documents", "our ms a text", "plain", "ratio", "our F1", "F1 in float32")
    with mock.patch.dict(os.environ, TOKENIZERS_PARALLELISM="false"):
        for case in load_cases(data, CASES, "field.json"):
            _race(case)


@contextmanager
def _empty_cache() -> Iterator[None]:
    with tempfile.TemporaryDirectory() as cache, mock.patch.dict(os.environ, {CACHE_VARIABLE: cache}):
        yield


def _race(case: Case) -> None:
    """We sort the timed texts, and the library only encodes them. Times are medians of alternating rounds."""
    from sentence_transformers import SentenceTransformer  # the other parts run without it

    texts, scores = case.train.texts, []
    for name in (f"{DEFAULT_MODEL}:float32", DEFAULT_MODEL):
        bindings = [f"sentence_model = {name!r}"]
        ours = SeededTopicModel(case.seeds, config="pretrained", bindings=bindings, device="cpu")
        with _empty_cache():
            scores.append(case.f1(ours.fit_predict(texts)))
    plain = SentenceTransformer(DEFAULT_MODEL, device="cpu", local_files_only=True)
    plain.max_seq_length = 128  # as far as we read
    timed = random.Random(0).sample(list(dict.fromkeys(texts)), TIMED_TEXTS)

    def milliseconds(work: Callable[[list[str]], object]) -> float:
        with _empty_cache(), limited_threads(1):
            return 1000 * timeit(lambda: work(timed), number=1) / len(timed)

    rounds = [(milliseconds(ours.predict), milliseconds(plain.encode)) for _ in range(ROUNDS)]
    own, theirs = map(median, zip(*rounds, strict=True))
    print_row([case.name, f"{len(texts):,}", own, theirs, f"{theirs / own:.1f}x", *reversed(scores)])
