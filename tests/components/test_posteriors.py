"""The sparse posteriors against the literal formulas, one token at a time."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.distributions import Normal, kl_divergence
from torch.testing import assert_close

from seedtopic.components.posteriors.context import ContextPosterior
from seedtopic.components.posteriors.mean_field import MeanFieldPosterior
from seedtopic.components.posteriors.tempered import TemperedPosterior
from seedtopic.experiments.recipes import load_config
from support import as_sparse

LITERAL = {
    ContextPosterior: lambda theta, phi: phi * theta / (phi * theta).sum(),
    MeanFieldPosterior: lambda theta, phi: phi,
}


def tokens_of(counts):
    return [word for word, count in enumerate(counts) for _ in range(int(count))]


def token_by_token(posterior, counts, theta, phi, beta):
    reconstruction, divergence = theta.new_zeros(len(counts)), theta.new_zeros(len(counts))
    for document, row in enumerate(counts):
        for word in tokens_of(row):
            q = LITERAL[posterior](theta[document], phi[word])
            reconstruction[document] -= (q * beta[word].log()).sum()
            divergence[document] += (q * (q / theta[document]).log()).sum()
    return reconstruction, divergence


def kl(a, b):
    return torch.xlogy(a, a).sum() - (a * b.log()).sum()


@pytest.mark.parametrize("posterior", LITERAL)
@given(
    documents=st.integers(1, 5), words=st.integers(2, 7), topics=st.integers(2, 4), seed=st.integers(0, 999)
)
def test_values_and_gradients(posterior, documents, words, topics, seed):
    random = np.random.default_rng(seed)
    counts = random.poisson(0.8, (documents, words))
    counts[0, 0] += 1
    logits = [
        torch.tensor(random.normal(0, 2, (n, topics)), requires_grad=True) for n in (documents, words, words)
    ]
    logs = logits[0].log_softmax(1), logits[1].log_softmax(1), logits[2].log_softmax(0)
    fast = posterior()(as_sparse(counts, np.float64), *logs)
    literal = token_by_token(posterior, counts, *(log.exp() for log in logs))
    mixture = torch.tensor(random.normal(size=documents))
    for ours, theirs in zip(fast, literal, strict=True):
        assert_close(ours, theirs)
        gradients = [
            torch.autograd.grad(loss @ mixture, logits, retain_graph=True, materialize_grads=True)
            for loss in (ours, theirs)
        ]
        assert_close(*gradients)


def test_tempering_weighs_the_divergence_by_length():
    counts = np.array([[1, 0], [3, 1], [30, 34]])
    theta, phi, beta = (
        torch.tensor([[0.9, 0.1]] * 3),
        torch.tensor([[0.5, 0.5], [0.2, 0.8]]),
        torch.eye(2) / 2 + 0.25,
    )
    tempered = TemperedPosterior(usual_words=4, least=0.4, most=1.5)(
        as_sparse(counts), theta.log(), phi.log(), beta.log()
    )
    reconstruction, divergence = token_by_token(ContextPosterior, counts, theta, phi, beta)
    assert_close(tempered, (reconstruction, divergence * torch.tensor([1.5, 1, 0.4])))


@pytest.mark.parametrize("posterior", LITERAL)
def test_the_papers_whole_objective(posterior, problem):
    bindings = [f"NeuralModel.posterior = @{posterior.__name__}()", "NeuralModel.concentration = 0.5"]
    model = load_config("paper", bindings).build()[0].model
    model.allocate(problem.shape)
    model.prepare(problem)
    model.eval()  # no dropout and no sampling noise
    for parameter in model.parameters():
        torch.nn.init.normal_(parameter, std=0.2)
    rows = torch.tensor([7, 2, 30, 11, 4])
    batch = problem.corpus.counts.take(rows)
    torch.manual_seed(1)
    perturbed = model.regularizers[0].augmentation(batch).dense()
    torch.manual_seed(1)
    terms = model.objective(rows, batch, progress=0.25)

    def encode(row):
        embedding = model.embeddings[tokens_of(row)].mean(0)
        mean, log_variance = model.encoder.heads(model.encoder.hidden(embedding).relu()).chunk(2)
        return embedding, Normal(mean, (log_variance / 2).exp()), mean.softmax(0)

    counts = problem.corpus.counts.dense()
    deviation = torch.where(problem.seeds > 0, 3.0, model.decoder.eta)
    beta = ((counts.sum(0) / counts.sum()).log()[:, None] + deviation).softmax(0)
    phi = model.word_encoder(model.embeddings).softmax(1)
    document_targets, word_targets = (
        model.supervision[0].targets.documents,
        model.supervision[1].targets.words,
    )
    literal = 0
    for row, copy in zip(rows, perturbed, strict=True):
        embedding, normal, theta = encode(counts[row])
        reconstruction, divergence = token_by_token(posterior, counts[row][None], theta[None], phi, beta)
        divergence = divergence + kl_divergence(normal, Normal(0.0, ((1 - 1 / 3) / 0.5) ** 0.5)).sum()
        word_loss = sum(kl(word_targets[word], phi[word]) for word in tokens_of(counts[row]))
        views = encode(copy)[2], model.word_encoder(embedding).softmax(0)
        consistency = sum(kl(theta, view) + kl(view, theta) for view in views)
        supervision = 10 * kl(document_targets[row], theta) + 3 * word_loss
        literal += (reconstruction + 0.25 * 3 * divergence + supervision + 20 * consistency).sum() / len(rows)

    fast = sum(term.value * term.weight for term in terms.values())
    assert_close(fast, literal, rtol=1e-5, atol=0)
    gradients = [torch.autograd.grad(loss, list(model.parameters())) for loss in (fast, literal)]
    assert_close(*gradients, rtol=1e-3, atol=1e-4)
