"""One pass of skip-gram with negative sampling, and the terms that CatE adds to it."""

import math

import numpy as np
from numpy.typing import NDArray

from seedtopic.components.models.gibbs.sweep_kernel import compiled, inlined
from seedtopic.components.skip_gram import Categories, Tables

_DOCUMENT_WEIGHT = 1.5
_TOKENS_BETWEEN_TOPIC_STEPS = 96
_TOPIC_WEIGHT = 20.0


@compiled
def run_pass(
    words: NDArray[np.int32],
    offsets: NDArray[np.int64],
    tables: Tables,
    categories: Categories | None,
    window: int,
    negatives: int,
    rates: tuple[float, float],
    random: np.random.Generator,
) -> float:
    """The rate falls between the two `rates`. Returns the mean error of the predictions."""
    vectors, contexts, word_draws = tables.vectors, tables.contexts, tables.draws
    change, error, predictions = np.empty(vectors.shape[1], np.float32), 0.0, 1
    draw = int(random.integers(0, len(word_draws)))
    for document in range(len(offsets) - 1):
        rate = rates[0] + (rates[1] - rates[0]) * offsets[document] / max(len(words), 1)
        for token in range(offsets[document], offsets[document + 1]):
            word = words[token]
            specificity = np.float32(1) if categories is None else categories.specificity[word]
            push, change[:] = 0.0, 0
            for other in range(
                max(offsets[document], token - window), min(offsets[document + 1], token + window + 1)
            ):
                for sample in range((negatives + 1) * (other != token)):
                    # The table is shuffled, so reading on through it draws at random.
                    draw = draw + 1 if draw + 1 < len(word_draws) else 0
                    target = word_draws[draw] if sample else words[other]
                    if not sample or target != words[other]:
                        miss, product = _predict(
                            vectors, word, contexts, target, not sample, specificity, rate, change
                        )
                        push, error, predictions = push + miss * product, error + abs(miss), predictions + 1
            if categories is not None:
                for sample in range(negatives + 1):
                    target = categories.draws[(draw + sample) % len(categories.draws)] if sample else document
                    if not sample or target != document:
                        miss, product = _predict(
                            vectors,
                            word,
                            categories.documents,
                            target,
                            not sample,
                            specificity,
                            _DOCUMENT_WEIGHT * rate,
                            change,
                        )
                        push += _DOCUMENT_WEIGHT * miss * product
                categories.specificity[word] = max(0, specificity + rate / 2 * push)
                if token % _TOKENS_BETWEEN_TOPIC_STEPS == 0:
                    _separate_topics(vectors, categories, rate)
            for at in range(len(change)):
                vectors[word, at] += change[at]
    return error / predictions


@inlined
def _predict(
    vectors: NDArray[np.float32],
    word: int,
    targets: NDArray[np.float32],
    target: int,
    is_real: bool,
    specificity: np.float32,
    rate: float,
    change: NDArray[np.float32],
) -> tuple[float, np.float32]:
    """One logistic step. The target moves at once, and the word's own move is added to `change`."""
    product = np.float32(0)
    for at in range(len(change)):
        product += vectors[word, at] * targets[target, at]
    miss = is_real - 1 / (1 + math.exp(-min(max(float(specificity * product), -20.0), 20.0)))
    step = np.float32(rate * miss * specificity)
    for at in range(len(change)):
        change[at] += step * targets[target, at]
        targets[target, at] += step * vectors[word, at]
    return miss, product


@compiled
def _separate_topics(vectors: NDArray[np.float32], categories: Categories, rate: float) -> None:
    """One step towards classifying each category's representative words by their products with the topics."""
    topics = categories.topics
    sizes, scores = np.bincount(categories.owners, minlength=len(topics)), np.empty(len(topics))
    for place in range(len(categories.members)):
        word, owner = categories.members[place], categories.owners[place]
        for k in range(len(topics)):
            scores[k] = 0
            for at in range(topics.shape[1]):
                scores[k] += vectors[word, at] * topics[k, at]
        misses = -np.exp(scores - scores.max())
        misses /= -misses.sum()
        misses[owner] += 1
        for k in range(len(topics)):
            step = np.float32(rate * misses[k] * _TOPIC_WEIGHT / len(topics) / sizes[owner])
            if abs(step) > 1e-7:
                for at in range(topics.shape[1]):
                    before = vectors[word, at]
                    vectors[word, at] += step * topics[k, at]
                    topics[k, at] += step * before
