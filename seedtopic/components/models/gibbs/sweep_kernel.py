"""One collapsed Gibbs sweep. A factor that is None is compiled away."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit

from seedtopic.components.models.gibbs.state import (
    Chain,
    DocumentPairs,
    Doubles,
    Floats,
    SeedMixture,
    WordFactors,
)

inlined = njit(inline="always")
_LARGEST_EXPONENT = 30.0
Weight = Any  # float32 or float64, as numba finds it


def compiled(function: Callable[..., Any]) -> Any:
    compile = functools.partial(njit, function, nogil=True, fastmath=True, error_model="numpy")
    try:
        return compile(cache=True)
    except RuntimeError:  # numba found no folder that it may write to
        return compile()


@compiled
def sweep(
    chain: Chain,
    uniforms: Floats,
    mixture: SeedMixture | None,
    factors: WordFactors | None,
    pairs: DocumentPairs | None,
) -> int:
    """Draw each token's topic anew, with one uniform number each. Returns how many tokens moved.

    Most tokens stay. So a token is left in the tables and allowed for in its own topic's chance, which
    lets the CPU start on the next one early.
    """
    words, offsets, topics, word_weights, document_counts, word_counts, topic_counts, alphas, groups, beta = (
        chain
    )
    K, smoothing, moved = len(topic_counts), len(word_counts) * beta, 0
    # All of p(k) that does not depend on the word. A token changes it in two topics at most.
    scales, chances, seed_totals = np.empty(K, np.float32), np.empty(2 * K, np.float32), np.zeros(K)
    sizes, share, gamma = np.zeros(K), 0.0, (1.0, 1.0)
    if mixture is not None:
        seed_rows, is_seed, seed_counts, seed_totals, sizes, seed_beta, share, gamma = mixture
    if factors is not None:
        factor_rows, factor_logs = factors.rows, factors.logs
    if pairs is not None:
        most = np.diff(pairs.offsets).max()
        odds, effects, divisors = np.empty(most), np.empty((most, K), np.float32), np.empty(K, np.float32)

    def seed_share(k: int, less_seeded: Weight, less_regular: Weight) -> float:
        if mixture is None or sizes[k] == 0:
            return 0.0
        seeded, regular = seed_totals[k] - less_seeded + gamma[0], topic_counts[k] - less_regular + gamma[1]
        return share if share >= 0 else seeded / (seeded + regular)

    def scale(document: int, k: int, less_seeded: Weight, less_regular: Weight) -> float:
        """With this much weight taken out of the topic's two distributions."""
        interest = document_counts[document, k] - less_seeded - less_regular + alphas[groups[document], k]
        return (
            interest
            * (1 - seed_share(k, less_seeded, less_regular))
            / (topic_counts[k] - less_regular + smoothing)
        )

    def count(document: int, word: int, outcome: int, change: int) -> None:
        k, weight = outcome if outcome < K else outcome - K, change * word_weights[word]
        if mixture is not None and outcome >= K:
            seed_counts[seed_rows[word], k] += change
            seed_totals[k] += weight
        else:
            word_counts[word, k] += change
            topic_counts[k] += weight
        document_counts[document, k] += weight
        scales[k] = scale(document, k, 0.0, 0.0)
        if factors is not None and factor_rows[word] >= 0:
            _tell_neighbours(factors, word, k, word_counts[word, k], change)

    for document in range(len(offsets) - 1):
        for k in range(K):
            scales[k] = scale(document, k, 0.0, 0.0)
        if pairs is not None:
            paired = _enter_document(chain, pairs, document, odds, effects)

        for token in range(offsets[document], offsets[document + 1]):
            word, before, outcomes = words[token], topics[token], K
            weight, own = word_weights[word], before if before < K else before - K
            seeded, regular = (weight, np.float32(0)) if before >= K else (np.float32(0), weight)
            total = np.float32(0)
            for k in range(K):
                chances[k] = scales[k] * (weight * word_counts[word, k] + np.float32(beta))
                total += chances[k]
            chance = np.float32(
                scale(document, own, seeded, regular) * (weight * word_counts[word, own] - regular + beta)
            )
            total, chances[own] = total - chances[own] + chance, chance

            if factors is not None and factor_rows[word] >= 0:
                _apply_logs(chances, factor_logs, factor_rows[word])
                total = sum_of(chances, K)
            if pairs is not None and paired:
                divisors[:] = 1
                for pair in range(paired):
                    doubt = np.float32(odds[pair] / (effects[pair, own] + odds[pair]))
                    for k in range(K):
                        divisors[k] *= np.float32(1) + doubt * (effects[pair, k] - np.float32(1))
                for k in range(K):
                    chances[k] /= divisors[k]
                total = sum_of(chances, K)
            if mixture is not None and seed_rows[word] >= 0:
                outcomes, row = 2 * K, seed_rows[word]
                for k in range(K):
                    chances[K + k], mine, other = 0, seeded * (k == own), regular * (k == own)
                    if is_seed[row, k]:
                        interest = document_counts[document, k] - mine - other + alphas[groups[document], k]
                        emission = (weight * seed_counts[row, k] - mine + seed_beta) / (
                            seed_totals[k] - mine + sizes[k] * seed_beta
                        )
                        chances[K + k] = interest * seed_share(k, mine, other) * emission
                        total += chances[K + k]

            outcome = draw(chances, outcomes, before, uniforms[token] * total)
            if outcome != before:
                topics[token] = outcome
                moved += 1
                count(document, word, before, -1)
                count(document, word, outcome, 1)
                if pairs is not None:
                    for pair in range(paired):
                        odds[pair] *= effects[pair, outcome] / effects[pair, before]
    return moved


@inlined
def sum_of(chances: Floats, outcomes: int) -> np.float32:
    total = np.float32(0)
    for outcome in range(outcomes):
        total += chances[outcome]
    return total


@inlined
def draw(chances: Floats, outcomes: int, likely: int, point: float) -> int:
    """The outcome at a point between 0 and the sum of the chances. The `likely` one comes first."""
    rest = point - chances[likely]
    if rest >= 0:
        chances[likely] = 0
        for outcome in range(outcomes):
            rest -= chances[outcome]
            if rest < 0:
                return outcome
    return likely


@compiled
def _apply_logs(chances: Floats, logs: Doubles, row: int) -> None:
    top = logs[row].max()
    for k in range(logs.shape[1]):
        chances[k] *= math.exp(logs[row, k] - top)


@compiled
def potential(count: float, frequency: float, floor: float) -> float:
    """What a word with this count in a topic adds to the log factor of each of its neighbours."""
    return math.log(floor + count / frequency) if frequency else math.log(max(floor, count))


@compiled
def potentials(counts: Doubles, frequencies: Doubles, floor: float) -> Doubles:
    """`potential` for words x topics.

    Compiled code may work out a branch that it does not take, and NumPy's loops would report its faults.
    """
    table = np.empty(counts.shape)
    for word, topic in np.ndindex(table.shape):
        table[word, topic] = potential(counts[word, topic], frequencies[word], floor)
    return table


@compiled
def _tell_neighbours(factors: WordFactors, word: int, topic: int, count: float, change: int) -> None:
    row, frequency = factors.rows[word], factors.frequencies[word]
    step = potential(count, frequency, factors.floor) - potential(count - change, frequency, factors.floor)
    for place in range(factors.offsets[row], factors.offsets[row + 1]):
        factors.logs[factors.neighbours[place], topic] += step


@compiled
def _enter_document(chain: Chain, pairs: DocumentPairs, document: int, odds: Doubles, effects: Floats) -> int:
    """For each pair: the odds against what was observed, and the factor on them of a token in each topic.

    The other documents stand still while this one is swept, so no token needs an exponential.
    """
    first, K = pairs.offsets[document], len(chain.topic_counts)
    length = chain.offsets[document + 1] - chain.offsets[document]
    for pair in range(pairs.offsets[document + 1] - first):
        other, sign = pairs.others[first + pair], pairs.signs[first + pair]
        lengths, score = length * (chain.offsets[other + 1] - chain.offsets[other]), pairs.coefficients[K]
        for k in range(K):
            step = pairs.coefficients[k] * chain.document_counts[other, k] / lengths
            step = min(max(step, -_LARGEST_EXPONENT), _LARGEST_EXPONENT)
            effects[pair, k] = math.exp(np.float32(-sign * step)) if step else 1
            score += step * chain.document_counts[document, k]
        odds[pair] = math.exp(min(max(-sign * score, -_LARGEST_EXPONENT), _LARGEST_EXPONENT))
    return pairs.offsets[document + 1] - first
