"""The front door: a scikit-learn estimator."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from seedtopic.core.assignments import Assignments
from seedtopic.core.files.publishing import publishing
from seedtopic.core.fitted import FittedTopics
from seedtopic.core.fitting import fit_topics
from seedtopic.core.results import write_results
from seedtopic.core.runtime import choose_device, limited_threads
from seedtopic.core.seeds import Seeds
from seedtopic.core.storage import MODEL_FILES, read_model, write_model
from seedtopic.core.text.counting import Counts, column_words, count_words
from seedtopic.core.text.stop_words import stop_words
from seedtopic.errors import require_whole
from seedtopic.evaluation import evaluate
from seedtopic.experiments.recipes import build_recipe


class SeededTopicModel(TransformerMixin, BaseEstimator):
    """Sort documents into topics that are each named by a few seed words.

    Wherever a method takes `X`, that is a list or column of texts, a list of token lists, or a SciPy
    sparse matrix of counts. A matrix needs `vocabulary`, the word of each column; after a fit on a
    matrix, that fit's vocabulary is the default.

    Parameters
    ----------
    seeds : topic names with their words, such as `{"billing": ["invoice", "refund"]}`.
    config : the name of a shipped config, or the path of a gin file.
    unseeded : the number of free topics, or "auto". By default the config decides.
    bindings : gin bindings to apply on top of the config, such as `["Trainer.steps = 100"]`.
    language : the ISO 639-1 code that chooses the stop words, or "none".
    random_state : the seed for every random choice.
    device : "cpu", "cuda" or "cuda:N". By default, CUDA where it is available.
    threads : the number of CPU threads. By default torch decides.

    Attributes
    ----------
    topic_names_ : the seeded topics in the order given, then `unseeded-1`, `unseeded-2`, ...
    vocabulary_ : the words that the model knows.
    history_ : each loss term at each training step.
    resolved_config_ : every gin binding that the fit used.

    Examples
    --------
    >>> texts = ["invoice has the wrong amount", "parcel never arrived", "wrong amount charged"]
    >>> model = SeededTopicModel({"billing": ["invoice"], "delivery": ["parcel"]}, unseeded=0).fit(texts)
    >>> model.predict(["I was charged twice", "It never arrived"]).tolist()
    ['billing', 'delivery']
    """

    def __init__(
        self,
        seeds: Mapping[str, Sequence[str]],
        *,
        config: str | Path = "default",
        unseeded: int | Literal["auto"] | None = None,
        bindings: Sequence[str] = (),
        language: str = "en",
        random_state: int | None = 0,
        device: str | None = None,
        threads: int | None = None,
    ) -> None:
        self.seeds = seeds
        self.config = config
        self.unseeded = unseeded
        self.bindings = bindings
        self.language = language
        self.random_state = random_state
        self.device = device
        self.threads = threads

    def fit(self, X: Any, y: object = None, *, vocabulary: Sequence[str] | None = None) -> Self:
        """Learn the topics. `y` is ignored: labels never reach a fit."""
        self._fit(X, vocabulary)
        return self

    def fit_assign(self, X: Any, *, vocabulary: Sequence[str] | None = None) -> Assignments:
        """`fit` and then `assign`, counting the words only once."""
        return self._assign(self._fit(X, vocabulary))

    def fit_transform(self, X: Any, y: object = None, *, vocabulary: Sequence[str] | None = None) -> Any:
        return self.fit_assign(X, vocabulary=vocabulary).proportions

    def fit_predict(self, X: Any, y: object = None, *, vocabulary: Sequence[str] | None = None) -> Any:
        return self.fit_assign(X, vocabulary=vocabulary).topics()

    def assign(self, X: Any, *, vocabulary: Sequence[str] | None = None) -> Assignments:
        """Each document's proportions, topic and status."""
        return self._assign(self._count(X, vocabulary))

    def transform(self, X: Any, *, vocabulary: Sequence[str] | None = None) -> NDArray[np.float32]:
        """Documents x `topic_names_`. Rows sum to 1; a document without a topic has equal proportions."""
        return self.assign(X, vocabulary=vocabulary).proportions

    def predict(self, X: Any, *, vocabulary: Sequence[str] | None = None) -> NDArray[np.object_]:
        """Each document's topic name, or the empty string where it has none."""
        return self.assign(X, vocabulary=vocabulary).topics()

    def top_words(self, count: int = 10) -> dict[str, list[str]]:
        """Each topic's best words, best first."""
        require_whole("count", count, lowest=1)
        fitted = self._require_fitted()
        return {name: fitted.spell(k, fitted.ranked_words(k, count)) for k, name in enumerate(fitted.names)}

    def evaluate(
        self, X: Any, labels: Sequence[str] | None = None, *, vocabulary: Sequence[str] | None = None
    ) -> dict[str, float | None]:
        """NPMI, diversity and perplexity on `X` and, given each document's true topic, F1."""
        with limited_threads(self.threads):
            return evaluate(self._require_fitted(), self._count(X, vocabulary), labels)

    def save(self, path: str | Path, *, overwrite: bool = False) -> None:
        """Write the model into the folder `path`."""
        fitted = self._require_fitted()
        with publishing(Path(path), MODEL_FILES, overwrite=overwrite) as staging:
            write_model(fitted, self._provenance, staging)

    def save_results(self, path: str | Path, documents: pa.Table, *, overwrite: bool = False) -> None:
        """Write what `seedtopic fit` writes. `documents` comes from `assign(X).table(ids)`."""
        write_results(self._require_fitted(), self._provenance, documents, Path(path), overwrite=overwrite)

    @classmethod
    def load(cls, path: str | Path, *, device: str | None = None, threads: int | None = None) -> Self:
        """Open a folder written by `save` or by `seedtopic fit`."""
        fitted, provenance = read_model(Path(path), choose_device(device))
        model = cls(fitted.seeds.as_typed(), device=device, threads=threads, **provenance["parameters"])
        model._adopt(fitted, provenance)
        return model

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        return np.array(self._require_fitted().names, dtype=object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.sparse = True
        tags.input_tags.two_d_array = False
        return tags

    def _fit(self, X: Any, vocabulary: Sequence[str] | None) -> Counts:
        parameters = self._checked_parameters()
        seeds, device = Seeds.parse(self.seeds), choose_device(self.device)
        recipe, resolved_config = build_recipe(self.config, parameters["bindings"])
        columns = None if vocabulary is None else column_words(vocabulary)
        with limited_threads(self.threads):
            counts = count_words(X, seeds.phrases(), columns)
            options = {name: parameters[name] for name in ("unseeded", "language", "random_state")}
            fitted = fit_topics(recipe, counts, seeds, device=device, **options)
        self._adopt(
            fitted, {"parameters": parameters, "resolved_config": resolved_config, "columns": columns}
        )
        return counts

    def _checked_parameters(self) -> dict[str, Any]:
        """The parameters that decide the result, as plain data."""
        stop_words(self.language)  # refuses an unknown language before any counting
        unseeded = self.unseeded
        if unseeded not in (None, "auto"):
            unseeded = require_whole('unseeded, if not "auto",', unseeded, lowest=0)
        random_state = (
            np.random.default_rng().integers(2**32) if self.random_state is None else self.random_state
        )
        return {
            "config": str(self.config),
            "unseeded": unseeded,
            "bindings": [self.bindings] if isinstance(self.bindings, str) else list(self.bindings or ()),
            "language": self.language,
            "random_state": require_whole("random_state", random_state, lowest=0),
        }

    def _adopt(self, fitted: FittedTopics, provenance: dict[str, Any]) -> None:
        self._fitted, self._provenance = fitted, provenance
        self._phrases = fitted.seeds.phrases()
        self.topic_names_ = list(fitted.names)
        self.vocabulary_ = list(fitted.vocabulary.words)
        self.history_ = fitted.history
        self.resolved_config_ = provenance["resolved_config"]

    def _require_fitted(self) -> FittedTopics:
        check_is_fitted(self)
        return self._fitted

    def _count(self, X: Any, vocabulary: Sequence[str] | None) -> Counts:
        self._require_fitted()
        columns = self._provenance["columns"] if vocabulary is None else column_words(vocabulary)
        return count_words(X, self._phrases, columns)

    def _assign(self, counts: Counts) -> Assignments:
        with limited_threads(self.threads):
            return self._fitted.assign(counts)
