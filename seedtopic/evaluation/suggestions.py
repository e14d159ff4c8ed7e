"""Find seeds: from labels, or from a fitted model's own assignments."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import entr

from seedtopic.core.names import name_key
from seedtopic.core.seeds import near_matches
from seedtopic.core.sparse import membership
from seedtopic.core.text.counting import Counts, spread_of
from seedtopic.core.text.vocabulary import Preprocessing
from seedtopic.errors import SeedTopicError, quoted, warn
from seedtopic.evaluation.evidence import Evidence

_MOST_LABELS = 1000
_MOST_THEMES = 10
_MOSTLY = 0.4
_LEAST_PRECISION = 0.9
_LEAST_COMPANY = 0.9
_LEAST_SPREAD = 0.04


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


def new_themes(evidence: Evidence, words: int, smallest: float) -> dict[str, list[str]]:
    """Seeds for the largest free topics that hold this share of the documents."""
    fitted, positions = evidence.fitted, evidence.assignments.positions()
    sizes = np.bincount(positions[positions >= 0], minlength=len(fitted.names))
    sizes[: len(fitted.seeds.topics)] = 0
    gains = _gains(evidence, positions, len(fitted.names))
    largest = _best(sizes * (sizes >= smallest * len(positions)), _MOST_THEMES)
    themes = ([fitted.vocabulary.words[word] for word in _best(gains[:, k], words)] for k in largest)
    return {f"new-{'-'.join(found[:2])}": found for found in themes if found}


def respellings(evidence: Evidence) -> list[list[str]]:
    """For each seeded topic, what its missing seeds seem to mean: the nearest word that is used in it."""
    fitted, positions = evidence.fitted, evidence.assignments.positions()
    vocabulary, spread, found = fitted.vocabulary, spread_of(evidence.matrix), []
    is_free = np.ones(len(vocabulary), bool)
    is_free[fitted.seed_words] = False
    for topic, seeds in enumerate(fitted.seeds.topics.values()):
        missing = [seed.term for seed in seeds if seed.weight > 0 and vocabulary.find(seed.term) is None]
        words = []
        if missing:
            is_own = spread_of(evidence.matrix[positions == topic]) > _MOSTLY * spread
            words = [vocabulary.words[word] for word in np.flatnonzero(is_own & is_free)]
        found.append([word for term in missing for word in near_matches(term, words)[:1]])
    return found


def further_words(evidence: Evidence, words: int) -> list[list[str]]:
    """For each seeded topic, the words that best tell its documents from the others.

    A word must meet the seeds about as often as the topic's documents do, or it marks a theme that the topic
    merely picked up. A rare one would say more about its few documents than about the topic.
    """
    fitted, positions = evidence.fitted, evidence.assignments.positions()
    seeded, presence = len(fitted.seeds.topics), sparse.csr_array(evidence.matrix > 0, dtype=np.float32)
    holds = (presence @ fitted.seed_weights.numpy())[:, :seeded] > 0
    given, spread = np.equal.outer(positions, np.arange(seeded)), presence.sum(axis=0)[:, None]
    recall = (holds & given).sum(axis=0) / given.sum(axis=0).clip(1)
    meets_seeds = presence.T @ holds.astype(np.float32) >= _LEAST_COMPANY * recall * spread
    is_common = spread >= _LEAST_SPREAD * holds.sum(axis=0)
    gains = _gains(evidence, positions.clip(max=seeded), seeded + 1)[:, :seeded] * meets_seeds * is_common
    return [[fitted.vocabulary.words[word] for word in _best(column, words)] for column in gains.T]


def _gains(evidence: Evidence, classes: NDArray[np.intp], number: int) -> NDArray[np.float64]:
    """Words x classes. They are 0 for a word that a seed covers, or whose documents mostly lie elsewhere."""
    gains, precision = information_gain(evidence.matrix[classes >= 0], classes[classes >= 0], number)
    gains[precision < _LEAST_PRECISION] = gains[evidence.fitted.seed_words] = 0
    return gains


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
