"""One collapsed Gibbs sweep. A factor that is None is compiled away."""

import math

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

compiled = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
inlined = njit(inline="always")
_LARGEST_EXPONENT = 30.0


@compiled
def sweep(
    chain: Chain,
    uniforms: Floats,
    mixture: SeedMixture | None,
    factors: WordFactors | None,
    pairs: DocumentPairs | None,
) -> int:
    """Draw each token's topic anew, with one uniform number each. Returns how many tokens moved."""
    words, offsets, topics, word_weights, document_counts, word_counts, topic_counts, alphas, groups, beta = (
        chain
    )
    K, smoothing, moved = len(topic_counts), len(word_counts) * beta, 0
    # All of p(k) that does not depend on the word. A token changes it in two topics at most.
    scales, chances = np.empty(K, np.float32), np.empty(2 * K, np.float32)
    if mixture is not None:
        seed_rows, is_seed, seed_counts, seed_totals, seed_sizes, seed_beta, share, gamma = mixture
    if factors is not None:
        factor_rows, factor_logs = factors.rows, factors.logs
    if pairs is not None:
        most = np.diff(pairs.offsets).max()
        odds, effects = np.empty(most, np.float64), np.empty((most, K), np.float32)
        divisors = np.empty(K, np.float32)

    for document in range(len(offsets) - 1):
        group = groups[document]
        for k in range(K):
            scales[k] = (document_counts[document, k] + alphas[group, k]) / (topic_counts[k] + smoothing)
            if mixture is not None:
                scales[k] *= 1 - _seed_share(seed_sizes[k], seed_totals[k], topic_counts[k], share, gamma)
        if pairs is not None:
            paired = _enter_document(chain, pairs, document, odds, effects)

        for token in range(offsets[document], offsets[document + 1]):
            word, before = words[token], topics[token]
            weight, outcome = word_weights[word], before
            # The first pass takes the token out of the counts, and the second draws a topic and puts it back.
            for change in (-1, 1):
                if change == 1:
                    outcomes = K
                    for k in range(K):
                        chances[k] = scales[k] * (weight * word_counts[word, k] + np.float32(beta))
                    if factors is not None and factor_rows[word] >= 0:
                        _apply_logs(chances, factor_logs, factor_rows[word])
                    if pairs is not None and paired:
                        divisors[:] = 1
                        for pair in range(paired):
                            doubt = np.float32(odds[pair] / (1 + odds[pair]))
                            for k in range(K):
                                divisors[k] *= np.float32(1) + doubt * (effects[pair, k] - np.float32(1))
                        for k in range(K):
                            chances[k] /= divisors[k]
                    if mixture is not None and seed_rows[word] >= 0:
                        outcomes, row = 2 * K, seed_rows[word]
                        for k in range(K):
                            chances[K + k] = 0
                            if is_seed[row, k]:
                                chances[K + k] = (
                                    (document_counts[document, k] + alphas[group, k])
                                    * _seed_share(
                                        seed_sizes[k], seed_totals[k], topic_counts[k], share, gamma
                                    )
                                    * (weight * seed_counts[row, k] + seed_beta)
                                    / (seed_totals[k] + seed_sizes[k] * seed_beta)
                                )
                    outcome = draw(chances, outcomes, before, uniforms[token])

                k = outcome
                if mixture is not None and outcome >= K:
                    k = outcome - K
                    seed_counts[seed_rows[word], k] += change
                    seed_totals[k] += change * weight
                else:
                    word_counts[word, k] += change
                    topic_counts[k] += change * weight
                document_counts[document, k] += change * weight
                scales[k] = (document_counts[document, k] + alphas[group, k]) / (topic_counts[k] + smoothing)
                if mixture is not None:
                    scales[k] *= 1 - _seed_share(seed_sizes[k], seed_totals[k], topic_counts[k], share, gamma)
                if pairs is not None:
                    for pair in range(paired):
                        odds[pair] = (
                            odds[pair] * effects[pair, k] if change == 1 else odds[pair] / effects[pair, k]
                        )

            if outcome != before:
                topics[token] = outcome
                moved += 1
                if factors is not None and factor_rows[word] >= 0:
                    _tell_neighbours(factors, word, before, word_counts[word, before], -1)
                    _tell_neighbours(factors, word, outcome, word_counts[word, outcome], 1)
    return moved


@inlined
def draw(chances: Floats, outcomes: int, likely: int, uniform: float) -> int:
    """An outcome in proportion to its chance. Most tokens stay, so the `likely` one is tried first."""
    total = np.float32(0)
    for outcome in range(outcomes):
        total += chances[outcome]
    rest = uniform * total - chances[likely]
    if rest >= 0:
        chances[likely] = 0
        for outcome in range(outcomes):
            rest -= chances[outcome]
            if rest < 0:
                return outcome
    return likely


@inlined
def _seed_share(
    seeds: float, seed_tokens: float, other_tokens: float, fixed: float, gamma: tuple[float, float]
) -> float:
    if seeds == 0:
        return 0.0
    return (
        fixed if fixed >= 0 else (seed_tokens + gamma[0]) / (seed_tokens + other_tokens + gamma[0] + gamma[1])
    )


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
            effects[pair, k] = math.exp(np.float32(-sign * step)) if step else 1
            score += step * chain.document_counts[document, k]
        odds[pair] = math.exp(min(max(-sign * score, -_LARGEST_EXPONENT), _LARGEST_EXPONENT))
    return pairs.offsets[document + 1] - first
