import math
from itertools import product

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.special import gammaln, log_expit

from seedtopic import SeedTopicError
from seedtopic.components.models.gibbs import stm_kernel
from seedtopic.components.models.gibbs.constrained import ConstrainedLda
from seedtopic.components.models.gibbs.key_atm import KeyAtm, draw_alpha
from seedtopic.components.models.gibbs.lda import Lda, PriorWeightLda, ZLabelLda
from seedtopic.components.models.gibbs.link_regression import draw_non_links, newton_step
from seedtopic.components.models.gibbs.seeded_lda import SeededLda, group_scores
from seedtopic.components.models.gibbs.state import Chain, DocumentPairs
from seedtopic.components.models.gibbs.stm import Stm, relevance
from seedtopic.components.models.gibbs.sweep_kernel import sweep
from seedtopic.core.guidance import distinct_pairs
from seedtopic.testing import sample_problem
from support import as_sparse, make_problem

TINY = make_problem([[2, 1, 0], [0, 1, 1]], [[1, 0], [0, 0], [0, 1]], links=torch.tensor([[0, 1]]))
WORDS, DOCUMENTS = np.array([0, 0, 1, 1, 2]), np.array([0, 0, 0, 1, 1])


def started(model, problem, sweeps=0):
    torch.manual_seed(0)
    model.allocate(problem.shape)
    sampling = model.start(problem)
    for _ in range(sweeps):
        sampling.sweep()
        model.between_sweeps(sampling)
    return sampling


def first_token(uniform, must_links, sign):
    """The topic drawn for a token of word 0, in a state that is given with that token in topic 0."""
    word_counts = np.array([[2, 3], [4, 0], [2, 3], [0, 0], [0, 0]], np.float32)
    chain = Chain(
        np.array([0, 3, 3, 3, 4, 4, 4, 4], np.int32),
        np.array([0, 4, 8]),
        np.array([0, 0, 0, 1, 0, 0, 0, 1], np.int32),
        np.ones(5, np.float32),
        np.array([[3.0, 1], [3, 1]]),
        word_counts + np.array([[0, 0]] * 3 + [[2, 1], [3, 1]], np.float32),
        np.array([11.0, 20]),
        np.full((1, 2), 0.5),
        np.zeros(2, np.int32),
        0.1,
    )
    factors = ConstrainedLda().potentials(chain, np.array([[0, 1], [0, 2]])) if must_links else None
    ends = np.array([0, 1, 2], np.int32), np.array([1, 0], np.int32)
    pairs = DocumentPairs(*ends, np.full(2, float(sign)), np.array([4.0, 2, -1])) if sign else None
    sweep(chain, np.full(8, uniform, np.float32), None, factors, pairs)
    return chain.topics[0]


@pytest.mark.parametrize(
    ("must_links", "sign", "chance"),
    [
        (False, 0, 0.535884),
        (True, 0, 0.754843),
        (False, 1, 0.575723),
        (False, -1, 0.420735),
        (True, 1, 0.783481),
    ],
)
def test_conditionals_worked_out_by_hand(must_links, sign, chance):
    assert [first_token(chance + offset, must_links, sign) for offset in (-1e-5, 1e-5)] == [0, 1]


def counted(rows, columns, shape):
    table = np.zeros(shape)
    np.add.at(table, (rows, columns), 1)
    return table


def log_polya(counts, prior):
    return gammaln(counts + prior).sum() - gammaln((counts + prior).sum(axis=-1)).sum()


def lda_joint(topics):
    return log_polya(counted(DOCUMENTS, topics, (2, 2)), 0.5) + log_polya(counted(topics, WORDS, (2, 3)), 0.3)


def z_label_joint(topics):
    return lda_joint(topics) + math.log(0.25) * ((topics[:2] == 1).sum() + (topics[4] == 0))


def rtm_joint(topics):
    first, second = counted(DOCUMENTS, topics, (2, 2)) / [[3], [2]]
    return lda_joint(topics) + log_expit(np.array([5, 2]) @ (first * second) - 2)


def mixture_joint(outcomes, switches):
    topics, seeded = outcomes % 2, outcomes >= 2
    if not TINY.seeds.numpy()[WORDS[seeded], topics[seeded]].all():
        return -np.inf
    # Each topic has one seed, which its seed distribution therefore always emits.
    regular = log_polya(counted(topics[~seeded], WORDS[~seeded], (2, 3)), 0.3)
    return (
        log_polya(counted(DOCUMENTS, topics, (2, 2)), 0.5)
        + regular
        + switches(counted(topics, 1 * seeded, (2, 2)))
    )


@pytest.mark.parametrize(
    ("model", "joint"),
    [
        (Lda(0.5, 0.3), lda_joint),
        (ZLabelLda(0.75, 0.5, 0.3), z_label_joint),
        (ConstrainedLda(alpha=0.5, beta=0.3), rtm_joint),
        (
            SeededLda(0.7, False, 0.5, 0.3),
            lambda z: mixture_joint(z, lambda n: (n @ np.log([0.3, 0.7])).sum()),
        ),
        (
            KeyAtm(0.3, gamma1=2.0, weighted=False),
            lambda z: mixture_joint(z, lambda n: log_polya(n, np.array([1, 2]))),
        ),
    ],
    ids=["lda", "z-label", "rtm", "seeded", "keyatm"],
)
def test_the_chain_visits_states_as_enumeration_says(model, joint):
    sampling = started(model, TINY)
    if sampling.pairs:
        sampling.pairs.coefficients[:] = 5, 2, -2
    outcomes = 4 if sampling.mixture else 2
    exact = np.exp([joint(np.array(state)) for state in product(range(outcomes), repeat=5)])
    visits, places = np.zeros(len(exact)), outcomes ** np.arange(5)[::-1]
    for _ in range(30_000):
        sampling.sweep()
        visits[sampling.chain.topics @ places] += 1
    assert np.abs(visits / visits.sum() - exact / exact.sum()).sum() / 2 < 0.03


def test_without_its_factor_each_sampler_is_plain_lda():
    problem = make_problem(sample_problem().corpus.counts.dense().numpy(), sample_problem().seeds.numpy())
    expected = started(Lda(), problem, 5).chain.topics
    for model in (ZLabelLda(0.0), PriorWeightLda(0.0, 0.1, 0.01), ConstrainedLda(alpha=0.1, beta=0.01)):
        assert np.array_equal(started(model, problem, 5).chain.topics, expected)


@pytest.mark.parametrize("model", [ConstrainedLda(), ConstrainedLda(normalised=True), KeyAtm(), SeededLda()])
def test_the_tables_equal_a_fresh_count(model):
    problem = sample_problem()
    sampling = started(model, problem, 20)
    tables = [
        part
        for group in (sampling.chain, sampling.mixture or ())
        for part in group
        if isinstance(part, np.ndarray)
    ]
    before = [table.copy() for table in tables]
    sampling.count()
    for table, kept in zip(tables, before, strict=True):
        np.testing.assert_allclose(table, kept, atol=1e-9)
    if sampling.factors:
        fresh = model.potentials(sampling.chain, problem.must_links.numpy())
        np.testing.assert_allclose(sampling.factors.logs, fresh.logs, atol=1e-5)


def test_a_hard_z_label_keeps_seeds_in_their_topics():
    problem = sample_problem()
    counts, seeds = started(ZLabelLda(), problem, 20).chain.word_counts, problem.seeds.numpy()
    assert not (counts * (1 - seeds))[seeds.any(axis=1)].any()


def test_prior_weights_are_the_seeds_frequencies():
    plain, seeded = (started(model, TINY).chain.word_counts for model in (Lda(), PriorWeightLda()))
    assert (seeded - plain).tolist() == [[2, 0], [0, 0], [0, 1]]


def test_seeded_lda_gives_seeds_at_least_their_share():
    problem, model = sample_problem(), SeededLda(sweeps=20)
    model.allocate(problem.shape)
    model.fit(problem)
    assert ((model.topic_words() * problem.seeds).sum(0) >= 0.7).all()


def test_group_scores():
    counts, profiles = np.array([[3.0, 0], [1, 2]]), np.array([[0.9, 0.1], [0.4, 0.6]])
    expected = (gammaln(counts[:, None] + profiles) - gammaln(profiles)).sum(axis=2)
    np.testing.assert_allclose(group_scores(counts, profiles), expected)


def test_keyatm_weights_are_information_in_bits():
    np.testing.assert_allclose(
        started(KeyAtm(), TINY).chain.word_weights, np.log2([8 / 3, 8 / 3, 4]), rtol=1e-6
    )


def test_alpha_follows_its_posterior():
    counts, random = np.array([[4.5, 0], [2, 1.5], [6, 0], [0, 3]]), np.random.default_rng(0)
    grid = np.stack(np.meshgrid(*[np.linspace(0.005, 8, 400)] * 2), axis=-1).reshape(-1, 1, 2)
    total = grid.sum(axis=2)
    log_likelihood = (gammaln(total) - gammaln(total + counts.sum(axis=1))).sum(axis=1)
    log_likelihood += (gammaln(counts + grid) - gammaln(grid)).sum(axis=(1, 2))
    expected = np.average(grid[:, 0], axis=0, weights=np.exp(log_likelihood - total[:, 0]) * grid[:, 0, 1])
    draws = [np.ones(2)]
    for _ in range(10_000):
        draws.append(draw_alpha(draws[-1], counts, np.array([1.0, 2]), random))
    np.testing.assert_allclose(np.mean(draws, axis=0), expected, rtol=0.08)


def test_fold_in_reaches_its_fixed_point():
    model = Lda(alpha=0.5)
    model.allocate(TINY.shape)
    model.word_distributions.copy_(torch.tensor([[0.5, 0], [0.5, 0.5], [0, 0.5]]))
    model.alpha_weights.fill_(0.5)
    # With 3 tokens that are topic 0's alone and 2 shared ones, t = (0.5 + 3 + 2t) / 6.
    np.testing.assert_allclose(
        model.proportions(as_sparse([[3, 2, 0], [0, 0, 0]])), [[0.875, 0.125], [0.5, 0.5]], atol=1e-5
    )


def test_newton_steps_find_the_best_link_coefficients():
    random = np.random.default_rng(0)
    features, signs, precisions = (
        5 * random.random((40, 3)),
        random.choice([-1.0, 1], 40),
        np.array([1, 1, 0.01]),
    )
    best = minimize(
        lambda c: np.log1p(np.exp(-signs * (features @ c))).sum() + precisions @ c**2 / 2, np.zeros(3)
    ).x
    coefficients = np.full(3, 5.0)
    for _ in range(30):
        coefficients = newton_step(coefficients, features, signs, np.diag(precisions))
    np.testing.assert_allclose(coefficients, best, atol=1e-4)


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5))), st.integers(0, 20))
def test_non_links_are_distinct_unlinked_and_capped(pairs, wanted):
    links = distinct_pairs(pairs)
    drawn = draw_non_links(links, 6, wanted, np.random.default_rng(0))
    assert (
        len(distinct_pairs(np.concatenate([links, drawn])))
        == len(links) + len(drawn)
        == min(15, len(links) + wanted)
    )
    assert (drawn < 6).all()


def test_an_intercept_needs_non_links():
    with pytest.raises(SeedTopicError, match="intercept alone"):
        ConstrainedLda(non_links=0.0)


def test_must_linked_words_that_never_meet_share_a_topic_more_often():
    cells = np.kron(np.eye(4), np.full((5, 2), 2))

    def together(**inputs):
        model, problem = ConstrainedLda(alpha=0.1), make_problem(cells, np.zeros((8, 4)), **inputs)
        model.allocate(problem.shape)
        times = 0
        for _ in range(20):
            sampling = model.start(problem)
            for _ in range(30):
                sampling.sweep()
            times += sampling.chain.word_counts[0].argmax() == sampling.chain.word_counts[2].argmax()
        return times

    assert together(must_links=torch.tensor([[0, 2]])) > together() + 8


def test_stm_relevance():
    # Seed 0 meets words 0 and 1, and seed 2 meets words 1 and 2. Word 3 meets neither.
    problem = make_problem([[1, 1, 0, 0], [0, 1, 1, 0], [0, 0, 0, 1]], [[1, 0], [0, 0], [0, 1], [0, 0]])
    assert relevance(problem).tolist() == [[0.5, 0], [0, 0], [0, 0.5], [0.25, 0.25]]


def test_stm_keeps_its_counts_and_never_uses_an_irrelevant_word():
    problem, random = sample_problem(), np.random.default_rng(0)
    chain = Stm().start(problem, random)
    stm_kernel.sweep(chain, np.zeros((60, 3)), random)
    categories = np.repeat(chain.categories, np.diff(chain.offsets))
    columns = np.where(chain.topics == 9, 9 + categories, chain.topics)
    assert np.array_equal(chain.word_counts, counted(chain.words, columns, chain.word_counts.shape))
    assert np.array_equal(chain.totals, chain.word_counts.sum(axis=0))
    assert not chain.word_counts[:, 9:][chain.relevance == 0].any()
