"""Loss sources with their own parameters, and with inputs for each document."""

import pytest
import torch
from torch import nn

from seedtopic import Dataset, SeededTopicModel, SeedTopicError
from seedtopic.core.kinds import Augmentation, Regularizer, Supervision, Targets
from seedtopic.experiments.recipes import load_config
from seedtopic.registry import catalogue, register
from support import SEEDS, planted, write_rows

TEXTS, LABELS = planted(60)


pytestmark = pytest.mark.usefixtures("own_registry")


def fit(*bindings, documents=TEXTS, **options):
    return SeededTopicModel(SEEDS, unseeded=0, bindings=bindings).fit(documents, **options)


def add_pull(kind, base, place):
    """A source whose loss is (w - 1)², for a parameter w of its own that starts at 0."""

    @register(kind, "Pull")
    class Pull(base):
        def __init__(self) -> None:
            super().__init__(1.0)

        def make_targets(self, problem):
            return Targets()

        def attach(self, model):
            self.model = model
            self.own = place(nn.Parameter(torch.zeros(())))

        def forward(self, step):
            assert self.training
            return {"pull": (sum(self.own) - 1).square()}


@pytest.mark.parametrize(
    ("kind", "base", "binding", "part"),
    [
        ("regularizer", Regularizer, "NeuralModel.regularizers = [@Pull()]", "regularizers"),
        ("supervision", Supervision, "NeuralModel.supervision = [@RefinedTargets(), @Pull()]", "supervision"),
    ],
)
def test_a_sources_own_parameters_are_trained_at_their_rate_and_not_saved(
    tmp_path, kind, base, binding, part
):
    add_pull(kind, base, lambda parameter: nn.ParameterList([parameter]))
    model = fit(binding, f"Trainer.learning_rates = {{'{part}': 0.25}}", "Trainer.steps = 2")
    # Adam's first step is the size of its rate.
    assert model.history_["pull"] == pytest.approx([1, 0.75**2])
    model.save(tmp_path)
    del catalogue._entries["Pull"]
    assert SeededTopicModel.load(tmp_path).predict(TEXTS).tolist() == LABELS


def test_a_parameter_that_the_trainer_cannot_reach_is_refused():
    add_pull("regularizer", Regularizer, lambda parameter: [parameter])
    with pytest.raises(
        SeedTopicError, match=r"'pull' has a parameter of shape \(\) that would not be trained"
    ):
        fit("NeuralModel.regularizers = [@Pull()]")


@pytest.mark.parametrize(
    ("config", "bindings", "steps"),
    [
        ("prodlda", [], 1000),
        ("prodlda", ["Trainer.steps = 5"], 5),
        ("prodlda", ["Trainer.steps = 9000"], 9000),
        ("prodlda", ["Trainer.epochs = 3"], 6),
        ("prodlda", ["Trainer.most_steps = 7"], 7),
        ("prodlda", ["Trainer.fewest_steps = 8", "Trainer.epochs = 3"], 8),
        ("paper", ["Trainer.epochs = 3"], 6),
        ("paper", ["Trainer.epochs = 3", "Trainer.steps = 4"], 4),
        ("paper", ["Trainer.epochs = None"], 500),
        ("paper", ["Trainer.most_steps = 7"], 7),
    ],
)
def test_the_later_of_steps_and_epochs_counts(config, bindings, steps):
    assert load_config(config, bindings).build()[0].model.trainer.count_steps(400) == steps


@pytest.fixture
def seen():
    problems = []

    @register("augmentation", "Spy")
    class Spy(Augmentation):
        uses = frozenset({"ids"})

        def __init__(self, file: str | None = None) -> None:
            super().__init__()
            self.use_column("guess")
            if file:
                self.use_file(file)

        def prepare(self, problem):
            problems.append(problem)

        def forward(self, counts):
            return counts

    return problems


def test_declared_inputs_reach_a_nested_component_row_for_row(seen, tmp_path):
    (file := tmp_path / "prior.txt").write_text("content")
    columns = {"Guess": ["none", *LABELS], "label": ["none", *LABELS]}
    documents = Dataset(["", *TEXTS], [f"00{row}" for row in range(61)], columns)
    bindings = ["RefinedTargets.corruption = @Spy()", f"Spy.file = {str(file)!r}"]
    SeededTopicModel(SEEDS, unseeded=1, bindings=bindings).fit(documents, rows=range(50))
    [problem] = seen
    assert problem.ids == [f"00{row}" for row in range(1, 50)]
    assert problem.column("guess") == LABELS[:49]
    assert problem.topic_names == [*SEEDS, "unseeded-1"]
    assert problem.file(str(file)) == b"content"
    with pytest.raises(SeedTopicError, match=r"call self.use_column\('label'\)"):
        problem.column("label")


def test_a_missing_column_or_file_is_named(seen):
    with pytest.raises(SeedTopicError, match="reads the column 'guess', and the documents have none"):
        fit("RefinedTargets.corruption = @Spy()")
    documents = Dataset(TEXTS, columns={"guess": LABELS})
    with pytest.raises(SeedTopicError, match=r"Cannot read absent\.txt, which a component declares"):
        fit("RefinedTargets.corruption = @Spy()", "Spy.file = 'absent.txt'", documents=documents)


def test_the_command_line_reads_a_declared_column(seen, run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_rows(tmp_path / "d.jsonl", [{"text": t, "guess": g} for t, g in zip(TEXTS, LABELS, strict=True)])
    (tmp_path / "seeds.txt").write_text("billing: invoice\ndelivery: parcel")
    run(
        "fit",
        "d.jsonl",
        "--seeds",
        "seeds.txt",
        "--out",
        "out",
        "--set",
        "RefinedTargets.corruption = @Spy()",
    )
    assert seen[0].column("guess") == LABELS
    assert "seen the answers" in run("evaluate", "out", "d.jsonl", "--label-column", "guess").err


def test_the_topic_word_matrix(model):
    matrix = model.topic_word_matrix()
    assert matrix.shape == (3, len(model.vocabulary_))
    assert matrix.sum(axis=1) == pytest.approx(1, abs=1e-5)
    assert [matrix[:, model.vocabulary_.index(word)].argmax() for word in ("tax", "van", "token")] == [
        0,
        1,
        2,
    ]
    with pytest.raises(SeedTopicError, match="no distributions over words"):
        SeededTopicModel(SEEDS, config="corex").fit(TEXTS).topic_word_matrix()
