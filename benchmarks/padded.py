"""An epoch of `paper` beside a plain PyTorch version of the same formulas on padded batches of tokens."""

from pathlib import Path
from timeit import timeit

import torch
from cases import Case, load_cases, print_header, print_row
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from seedtopic import Dataset
from seedtopic.components.models.neural import NeuralModel
from seedtopic.core.corpus import Corpus
from seedtopic.core.problem import Problem
from seedtopic.core.runtime import limited_threads, repeatable
from seedtopic.core.seed_counts import count_for_seeds
from seedtopic.core.seeds import Seeds
from seedtopic.core.sparse import SparseMatrix
from seedtopic.experiments.recipes import load_config

# DBpedia's short abstracts of even length are the kindest case for padding. 20 Newsgroups is so unkind that a
# part of it must do.
RACES = [
    ("dbpedia", None, 2000, 64),
    ("20ng-paper", 2560, 2000, 64),
    ("dbpedia", None, 2000, 256),
    ("dbpedia", None, 20_000, 256),
]


def epochs(data: Path) -> None:
    print_header("case", "documents", "words", "batch", "our seconds", "padded", "ratio", "our F1", "padded")
    cases = {case.name: case for case in load_cases(data, [race[0] for race in RACES])}
    for name, documents, words, batch in RACES:
        with limited_threads(1), repeatable(0, torch.device("cpu")):
            _race(cases[name].sampled(documents), words, batch)


def _race(case: Case, words: int, batch: int) -> None:
    """F1 is after this one epoch."""
    bindings = [f"Preprocessing.max_words = {words}", "Preprocessing.min_documents = 2"]
    recipe, _ = load_config(
        "paper", [*bindings, f"Trainer.batch_size = {batch}", "Trainer.epochs = 1"]
    ).build()
    model, seeds = recipe.model, Seeds.parse(case.seeds)
    counts = count_for_seeds(Dataset(case.train), seeds, recipe.preprocessing, "en")
    vocabulary = recipe.preprocessing.choose_vocabulary(counts, seeds.terms)
    matrix = vocabulary.align(counts)
    corpus = Corpus(SparseMatrix.from_scipy(matrix[matrix.sum(axis=1) > 0]))
    problem = Problem.of(corpus, torch.from_numpy(seeds.weights(vocabulary)))
    model.allocate(problem.shape)
    model.prepare(problem)
    padded = Padded(model, problem)
    ours = timeit(lambda: model.trainer.train(model, model.objective, corpus), number=1)
    theirs = timeit(padded.epoch, number=1)

    everything, names = SparseMatrix.from_scipy(matrix), list(case.seeds)
    with torch.no_grad():
        answers = [version.logits(everything).argmax(1) for version in (model, padded.eval())]
    scores = (case.f1([names[topic] for topic in topics.tolist()]) for topics in answers)
    sizes = (f"{size:,}" for size in corpus.counts.shape)
    print_row([case.name, *sizes, batch, ours, theirs, f"{theirs / ours:.1f}x", *scores])


class Padded(nn.Module):
    """Takes the targets, the replacement distribution and the weights from the prepared model."""

    def __init__(self, model: NeuralModel, problem: Problem) -> None:
        super().__init__()
        (words, topics), counts = problem.shape, problem.corpus.counts
        self.embedding = nn.Embedding(words, 300)
        self.encoder = nn.Sequential(
            nn.Linear(300, 256), nn.ReLU(), nn.Dropout(0.2), nn.Linear(256, 2 * topics)
        )
        self.word_encoder = nn.Sequential(nn.Linear(300, 256), nn.ReLU(), nn.Linear(256, topics))
        self.eta = nn.Parameter(torch.zeros(words, topics))
        self.settings, self.problem = [model], problem
        tokens = counts.pattern.columns.long().repeat_interleave(counts.values.long())
        self.documents = tokens.split(counts.row_sums().long().tolist())
        self.optimizer = torch.optim.Adam(self.parameters(), 0.003)

    def epoch(self) -> None:
        for rows in torch.randperm(len(self.documents)).split(self.settings[0].trainer.batch_size):
            self.optimizer.zero_grad()
            self.loss(rows, pad_sequence([self.documents[row] for row in rows], True, -1)).backward()
            self.optimizer.step()

    def logits(self, counts: SparseMatrix) -> Tensor:
        return self.encoder(counts.normalize_rows() @ self.embedding.weight).chunk(2, 1)[0]

    def loss(self, rows: Tensor, tokens: Tensor) -> Tensor:
        [model], mask, tokens = self.settings, tokens >= 0, tokens.clamp_min(0)
        (documents, words), [consistency] = model.supervision, model.regularizers
        vectors = self.embedding(tokens)
        mean, log_variance = self.encoder(pooled := _mean(vectors, mask)).chunk(2, 1)
        log_theta = (mean + (log_variance / 2).exp() * torch.randn_like(mean)).log_softmax(1)
        log_phi = self.word_encoder(vectors).log_softmax(2)
        log_q = (log_phi + log_theta[:, None]).log_softmax(2)
        deviation = self.eta.masked_fill(self.problem.seeds > 0, 3)
        log_beta = (self.problem.corpus.word_shares.log()[:, None] + deviation).log_softmax(0)

        reconstruction = -(mask * (log_q.exp() * log_beta[tokens]).sum(2)).sum(1)
        variance = 1 - 1 / mean.shape[1]
        divergence = ((log_variance.exp() + mean.square()) / variance - log_variance).sum(1) / 2
        divergence += (mask * (log_q.exp() * (log_q - log_theta[:, None])).sum(2)).sum(1)
        document_loss = -(documents.targets.documents[rows] * log_theta).sum(1)
        word_loss = -(mask * (words.targets.words[tokens] * log_phi).sum(2)).sum(1)

        scores = consistency.augmentation.idf[tokens] * mask
        gaps = (scores.amax(1, keepdim=True) - scores) * mask
        chances = 0.1 * mask.sum(1, keepdim=True) * gaps / gaps.sum(1, keepdim=True).clamp_min(1e-9)
        others = torch.multinomial(consistency.augmentation.replacements, tokens.numel(), True).view_as(
            tokens
        )
        copy = torch.where(torch.rand_like(chances) < chances, others, tokens)
        views = self.encoder(_mean(self.embedding(copy), mask)).chunk(2, 1)[0], self.word_encoder(pooled)
        disagreement = sum(
            ((mean.softmax(1) - v.softmax(1)) * (mean.log_softmax(1) - v.log_softmax(1))).sum(1)
            for v in views
        )
        supervision = documents.weight * document_loss + words.weight * word_loss
        return (reconstruction + divergence + supervision + consistency.weight * disagreement).mean()


def _mean(vectors: Tensor, mask: Tensor) -> Tensor:
    return (vectors * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
