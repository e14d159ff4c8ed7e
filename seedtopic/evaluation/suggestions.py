"""Find seeds: from labels, or from a fitted model's own assignments."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import entr

from seedtopic.core.names import name_key
from seedtopic.core.seeds import Seeds
from seedtopic.core.sparse import membership
from seedtopic.core.text.counting import Counts
from seedtopic.core.text.vocabulary import Preprocessing
from seedtopic.errors import SeedTopicError, quoted, warn
from seedtopic.evaluation.evidence import Evidence

_MOST_LABELS = 1000
_MOST_THEMES = 10
_SMALLEST_THEME = 0.02
_LEAST_PRECISION = 0.6


def informative_words(
    counts: Counts, labels: Sequence[str], preprocessing: Preprocessing, words: int = 5
) -> dict[str, list[str]]:
    """For each label, the words with the highest information gain about it, among those that it favours."""
    spellings: dict[str, str] = {}
    named = [spellings.setdefault(name_key(label), label.strip()) for label in labels]
    names = sorted(set(named) - {""})
    if not 2 <= len(names) <= _MOST_LABELS:
        raise SeedTopicError(
            f"Seeds need 2 to {_MOST_LABELS:,} labels, not {len(names):,}. Check --label-column."
        )
    rows = [row for row, label in enumerate(named) if label]
    counts = counts.take(rows)
    vocabulary = preprocessing.choose_vocabulary(counts, ())
    gains, _ = information_gain(
        vocabulary.align(counts), np.searchsorted(names, [named[r] for r in rows]), len(names)
    )
    seeds = {name: [vocabulary.words[w] for w in _best(gains[:, k], words)] for k, name in enumerate(names)}
    if empty := [name for name in names if not seeds[name]]:
        warn(f"No word marks the labels {quoted(empty)}, so they are left out.")
    return {name: found for name, found in seeds.items() if found}


def more_seeds(seeds: Seeds, telling: list[list[str]]) -> dict[str, list[str]]:
    """The seeds, followed by each topic's `telling_words`."""
    return {
        name: [*own, *found] for (name, own), found in zip(seeds.as_typed().items(), telling, strict=False)
    }


def new_themes(evidence: Evidence, telling: list[list[str]]) -> dict[str, list[str]]:
    """Seeds for the largest free topics. One whose documents often hold seeds is no theme of its own."""
    fitted, positions = evidence.fitted, evidence.assignments.positions()
    seeded, has_seed = len(fitted.seeds.topics), evidence.matrix @ fitted.seed_words > 0
    sizes, holders = (
        np.bincount(positions[rows], minlength=len(fitted.names))
        for rows in (positions >= 0, (positions >= 0) & has_seed)
    )
    is_theme = (sizes >= _SMALLEST_THEME * len(positions)) & (
        3 * holders * sizes[:seeded].sum() <= sizes * holders[:seeded].sum()
    )
    is_theme[:seeded] = False
    largest = (telling[topic] for topic in _best(sizes * is_theme, _MOST_THEMES))
    return {f"new-{'-'.join(found[:2])}": found for found in largest if found}


def telling_words(evidence: Evidence, words: int) -> list[list[str]]:
    """For each topic, the words that best tell its documents from the others, and that no seed covers yet."""
    fitted, positions = evidence.fitted, evidence.assignments.positions()
    gains, precision = information_gain(
        evidence.matrix[positions >= 0], positions[positions >= 0], len(fitted.names)
    )
    gains[precision < _LEAST_PRECISION] = gains[fitted.seed_words] = 0
    return [[fitted.vocabulary.words[word] for word in _best(column, words)] for column in gains.T]


def information_gain(
    counts: sparse.csr_array, classes: NDArray[np.intp], number: int
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Words x classes: H(c) - H(c | word) for one class against the rest, and P(c | word).

    The gain is 0 where the word is no commoner inside the class than outside it.
    """
    total = max(len(classes), 1)
    members = membership(classes, number)
    together = (sparse.csr_array(counts > 0, dtype=np.float64).T @ members).toarray()
    spread, sizes = together.sum(axis=1, keepdims=True), members.sum(axis=0)
    with_word, without = together / spread.clip(1), (sizes - together) / (total - spread).clip(1)
    remaining = (spread * _entropy(with_word) + (total - spread) * _entropy(without)) / total
    return np.where(with_word > sizes / total, _entropy(sizes / total) - remaining, 0), with_word


def _entropy(share: NDArray[np.float64]) -> NDArray[np.float64]:
    return entr(share) + entr(1 - share)


def _best(scores: NDArray[np.number], count: int) -> list[int]:
    return [int(at) for at in np.argsort(-scores, kind="stable")[:count] if scores[at] > 0]
