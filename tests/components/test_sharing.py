import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

from seedtopic.components.in_context import InContext, OtherPassages
from seedtopic.components.leading import led_by
from seedtopic.components.mixtures.words import WordMixture
from seedtopic.components.models.seed_match import SeedMatch
from seedtopic.components.refinements.anchored_em import AnchoredEm
from seedtopic.components.roll_ups.context import ContextRollUp
from seedtopic.components.splitters.cohesion import cohesion
from seedtopic.components.splitters.sentences import SentencePassages
from seedtopic.components.supervision.refined import RefinedTargets
from seedtopic.components.taggers.shares import ShareTagger
from seedtopic.core.kinds import Shares
from seedtopic.core.problem import Shape
from seedtopic.core.text.rules import TextRules
from seedtopic.core.text.strings import as_strings
from seedtopic.core.text.tokenizer import blank_markup, without_markup
from support import as_sparse, make_problem


def cut(text, passages, language="en", **settings):
    starts = SentencePassages(**settings)(text, passages, language).tolist()
    return [text[start:stop] for start, stop in zip(starts, [*starts[1:], None], strict=True)]


def test_cuts_move_to_sentences_and_else_to_words():
    text = "We saw Mr. Smith at the old mill today. He left. It rained on and on for a week."
    assert cut(text, 2) == [text[:40], "He left. It rained on and on for a week."]
    assert cut("aa bb cc dd ee ff", 3) == ["aa bb ", "cc dd ", "ee ff"]
    assert cut("Aa. Bb cc dd ee ff gg", 2, reach=0.1) == ["Aa. Bb cc ", "dd ee ff gg"]
    assert cut("今天下雨了。我们在家看书。", 2, "zh") == ["今天下雨了。", "我们在家看书。"]
    assert cut("一二三四五六", 3, "zh") == ["一二", "三四", "五六"]


def test_sentences_are_found_all_through_a_long_text():
    assert {passage[:4] for passage in cut("Once upon a time it rained. " * 700, 290)} == {"Once"}


@given(st.text('ab .\n"?é。😀\0', min_size=1).filter(str.strip), st.integers(1, 30))
def test_passages_are_the_text_and_none_is_blank(text, passages):
    pieces = cut(text, passages)
    assert "".join(pieces) == text
    assert len(pieces) <= passages
    assert all(piece.strip() for piece in pieces)


@given(st.lists(st.sampled_from(["<p>", "<a b='c d'>", "<!--", "-->", "<", "é", " ", "word"])).map("".join))
def test_blanking_markup_keeps_the_words_and_their_places(text):
    [blanked] = blank_markup(as_strings([text]))
    assert blanked.split() == without_markup(as_strings([text]))[0].as_py().split()
    assert all(new in (old, " ") for old, new in zip(text, blanked, strict=True))


def test_cohesion_of_two_documents():
    def tokens(*texts):
        return TextRules().tokenize(texts)

    # Each part is like its partner, and like half of all parts.
    assert cohesion(tokens("a b a b", "c d c d", "short"), window=2) == pytest.approx(2)
    assert cohesion(tokens("a b c d", "c d a b"), window=2) == 0
    assert cohesion(tokens("short"), window=2) == np.inf


@pytest.mark.parametrize(
    ("words", "stays", "suits"),
    [(150, True, False), (150, False, True), (60, False, False), (1200, True, True)],
)
def test_passages_are_learned_from_where_documents_wander_or_are_very_long(words, stays, suits):
    random = np.random.default_rng(0)
    subjects = np.arange(20).repeat(words // 30) if stays else random.integers(20, size=20 * words // 30)
    text = [f"w{subject}x{word}" for subject in subjects for word in random.integers(15, size=30)]
    assert SentencePassages().suits(TextRules().tokenize(np.reshape(text, (20, -1)).tolist(), True)) == suits


def test_a_whole_documents_own_answer_stands_unless_its_passages_deny_it():
    passages, lengths = torch.eye(2)[[0, 1, 0, 1]], as_sparse([[6, 4, 0, 0], [0, 0, 9, 1]])
    whole = torch.tensor([[0.3, 0.7]] * 2)
    shares, _ = ContextRollUp(rounds=0, sharpness=2.0, overruled=0.5)(passages, lengths, whole)
    assert_close(shares.probabilities, torch.tensor([[0.3, 0.7], [81 / 82, 1 / 82]]))
    assert_close(shares.proportions, torch.tensor([[0.5, 0.5], [0.9, 0.1]]), atol=1e-4, rtol=0)


def test_one_round_of_rolling_up():
    passages, lengths = torch.tensor([[0.8, 0.2], [0.4, 0.6]]), as_sparse([[30, 10]])
    assert_close(ContextRollUp(rounds=0)(passages, lengths)[0].proportions, torch.tensor([[0.7, 0.3]]))
    # The prior is (.7, .3). With two passages the chain can be summed out exactly.
    chain = 0.5 * np.eye(2) + 0.5 * np.array([0.7, 0.3])
    joint = np.outer([0.7 * 0.8, 0.3 * 0.2], [0.4, 0.6]) * chain
    expected = np.array([joint.sum(1), joint.sum(0)]) / joint.sum()
    shares, beliefs = ContextRollUp(rounds=1, stickiness=0.5, floor=0.0)(passages, lengths)
    np.testing.assert_allclose(beliefs, expected, rtol=1e-5)
    np.testing.assert_allclose(shares.proportions[0], [0.75, 0.25] @ expected, rtol=1e-5)


def test_one_round_of_the_word_mixture():
    mixture = WordMixture(rounds=1, doubt=0.5, prior_words=2.0, sparsity=1.0)
    table, probabilities = torch.tensor([[0.8, 0.2], [0.1, 0.9]]), torch.tensor([[1.0, 0.0]])
    # Theta starts at (.75, .25), so the words are 12/13 and 1/4 on the first topic.
    words = np.array([3 * 12 / 13 + 1 / 4, 3 / 13 + 3 / 4])
    kept = words**2 / (words + 1)
    first = float((kept[0] + 2) / (kept.sum() + 2))
    shares = mixture(as_sparse([[3, 1]]), probabilities, torch.ones(1, 2, dtype=torch.bool), table)
    assert_close(shares, torch.tensor([[first, 1 - first]]))


def test_a_seed_counts_more_for_its_own_topic():
    model = SeedMatch()
    model.allocate(Shape(2, 2))
    model.word_distributions.copy_(torch.tensor([[0.2, 0.6], [0.8, 0.4]]))
    table = WordMixture(seed_weight=8.0).word_table(model, torch.tensor([[1.0, 0], [0, 0]]))
    assert_close(table, torch.tensor([[3 / 4, 1 / 4], [2 / 3, 1 / 3]]))


def test_the_main_topic_is_raised_only_as_far_as_needed():
    shares = led_by(torch.tensor([[0.2, 0.7, 0.1]] * 2), torch.tensor([0, 1]))
    assert_close(shares, torch.tensor([[7 / 15, 7 / 15, 1 / 15], [0.2, 0.7, 0.1]]), atol=1e-4, rtol=0)
    assert shares[0, 0] > shares[0, 1]


@pytest.mark.parametrize(
    ("probabilities", "proportions", "seeds", "length", "second"),
    [
        ([1, 0, 0], [0.55, 0.45, 0], 0, 10, True),
        ([1, 0, 0], [0.8, 0.2, 0], 0, 190, False),
        ([1, 0, 0], [0.8, 0.2, 0], 0, 210, True),
        ([1, 0, 0], [0.95, 0.05, 0], 0, 9999, False),
        # One seed in 10 words multiplies by 10, and one in 160 by 2.5.
        ([0.9, 0.1, 0], [0.9, 0.1, 0], 1, 10, True),
        ([0.9, 0.1, 0], [0.9, 0.1, 0], 1, 160, False),
        ([0.4, 0.35, 0.25], [0.4, 0.35, 0.25], 0, 10, True),
        ([0.01, 0.19, 0.8], [0.01, 0.19, 0.8], 0, 10, False),
    ],
)
def test_when_a_second_topic_is_tagged(probabilities, proportions, seeds, length, second):
    shares = Shares(torch.tensor([probabilities]).float(), torch.tensor([proportions]))
    tags = ShareTagger()(shares, torch.tensor([[0.0, seeds]]), torch.tensor([float(length)]))
    assert tags.tolist() == [[probabilities[0] > 0.1, second]]


def test_a_passage_hears_the_other_passages_of_its_document():
    beliefs = torch.tensor([[1, 0], [0.5, 0.5], [0.8, 0.2], [1, 0]])
    logits = OtherPassages(torch.tensor([7, 3, 7, 7]), strength=2.0, floor=0.2)(beliefs)
    others, overall = np.array([[0.9, 0.1], [0, 0], [1, 0], [0.9, 0.1]]), np.array([4.3, 1.7]) / 6
    expected = 2 * np.log(0.2 + others / overall) @ [1, -1]
    np.testing.assert_allclose(logits[:, 0] - logits[:, 1], expected, atol=1e-5)


def test_context_gives_a_passage_without_telling_words_its_documents_topic():
    counts, seeds = [[1, 0, 0], [0, 1, 0], [0, 0, 1], [0, 0, 1]], [[1, 0], [0, 1], [0, 0]]
    problem, strengths = (
        make_problem(counts, seeds, owners=torch.tensor([0, 1, 1, 0])),
        RefinedTargets().strengths,
    )
    assert InContext(AnchoredEm())(problem, strengths).logits.argmax(1).tolist() == [0, 1, 1, 0]
