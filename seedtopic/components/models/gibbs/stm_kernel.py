"""One sweep of the seed-guided topic model, in which a whole document tries each category in turn."""

import math

import numpy as np

from seedtopic.components.models.gibbs.state import CategoryChain, Doubles, Floats, Integers
from seedtopic.components.models.gibbs.sweep_kernel import compiled, draw, sum_of


@compiled
def sweep(chain: CategoryChain, log_priors: Doubles, random: np.random.Generator) -> int:
    """Returns how many documents changed category."""
    C = len(chain.category_topics)
    copies, moved = np.empty((C, np.diff(chain.offsets).max()), np.int32), 0
    for document in range(len(chain.categories)):
        words = chain.words[chain.offsets[document] : chain.offsets[document + 1]]
        topics = chain.topics[chain.offsets[document] : chain.offsets[document + 1]]
        count(chain, words, topics, chain.categories[document], -1)
        scores = log_priors[document].copy()
        for category in range(C):
            copies[category, : len(words)] = topics
            scores[category] += _try_category(chain, words, copies[category], category, random)
        chances = np.exp(scores - scores.max())
        category = draw(chances, C, scores.argmax(), random.random() * chances.sum())
        moved += category != chain.categories[document]
        chain.categories[document], topics[:] = category, copies[category, : len(words)]
        count(chain, words, topics, category, 1)
    return moved


@compiled
def count(chain: CategoryChain, words: Integers, topics: Integers, category: int, change: int) -> None:
    """Add a document to the tables, or take it out."""
    T = chain.category_topics.shape[1]
    for token in range(len(words)):
        column = T + category if topics[token] == T else topics[token]
        chain.word_counts[words[token], column] += change
        chain.totals[column] += change
        if topics[token] < T:
            chain.category_topics[category, column] += change


@compiled
def _try_category(
    chain: CategoryChain, words: Integers, topics: Integers, category: int, random: np.random.Generator
) -> float:
    """The log probability of the tokens, once resampled under a category. The tables end as they were."""
    word_counts, totals, relevance, rho = chain.word_counts, chain.totals, chain.relevance, chain.rho
    T, beta, smoothing = chain.category_topics.shape[1], chain.beta, len(word_counts) * chain.beta
    seen = chain.category_topics[category] + chain.alpha0
    own, own_total = chain.alpha1 * seen / seen.sum(), chain.alpha1
    scales: Floats = (own / (totals[:T] + smoothing)).astype(np.float32)
    chances, log_probability, product = np.empty(T + 1, np.float32), 0.0, 1.0
    # Three passes over the tokens: put them in, draw them anew, and score them while taking them out.
    for phase in range(3):
        for token in range(len(words)):
            word = words[token]
            for change in (-1, 1):
                if (phase, change) == (0, -1) or (phase, change) == (2, 1):
                    continue
                if (phase, change) == (1, 1):
                    general = np.float32((1 - rho) / own_total)
                    for t in range(T):
                        chances[t] = general * scales[t] * (word_counts[word, t] + np.float32(beta))
                    chances[T] = rho * relevance[word, category] * (word_counts[word, T + category] + beta)
                    chances[T] /= totals[T + category] + smoothing
                    topics[token] = draw(
                        chances, T + 1, topics[token], random.random() * sum_of(chances, T + 1)
                    )
                topic = topics[token]
                column = T + category if topic == T else topic
                word_counts[word, column] += change
                totals[column] += change
                if topic < T:
                    own[topic] += change
                    own_total += change
                    scales[topic] = own[topic] / (totals[topic] + smoothing)
                if phase == 2:
                    product *= (word_counts[word, column] + beta) / (totals[column] + smoothing)
                    product *= own[topic] / own_total if topic < T else 1
                    if product < 1e-200:
                        log_probability, product = log_probability + math.log(product), 1.0
    return log_probability + math.log(product)
