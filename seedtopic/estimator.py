"""The front door: a scikit-learn estimator."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from seedtopic.core.fitted import Fit
from seedtopic.evaluation.report.overview import describe_topics
from seedtopic.evaluation.report.page import render
from seedtopic.topic_model import TopicModel, Words


class SeededTopicModel(TopicModel, TransformerMixin, BaseEstimator):
    """Sort documents into topics that are each named by a few seed words.

    Wherever a method takes `X`, that is a list or column of texts, a list of token lists, a SciPy sparse
    matrix of counts, a `Dataset`, or what `read_documents` or `assign` returned. A matrix needs `vocabulary`,
    the word of each column; after a fit on a matrix, that fit's vocabulary is the default.

    Parameters
    ----------
    seeds : topic names with their words, such as `{"billing": ["invoice", "refund"]}`, or a file of them.
    config : the name of a shipped config, or the path of a gin file.
    unseeded : the number of free topics, or "auto". By default the config decides.
    passages : "auto" cuts long documents into passages, "off" reads them whole, and a number is the size of
        a passage in words. By default the config decides.
    bindings : gin bindings to apply on top of the config, such as `["Trainer.steps = 100"]`.
    language : an ISO 639-1 code, "auto" to detect it, or "none" for no stop words.
    stem : whether the forms of a word count as one.
    random_state : the seed for every random choice, or a NumPy generator to draw one from.
    device : "cpu", "cuda" or "cuda:N". By default, CUDA where it is available and the work repays it.
    threads : the number of CPU threads. By default torch decides.
    track : True logs each fit to MLflow, in ./mlflow.db unless MLFLOW_TRACKING_URI is set. A string is
        the URI to use. By default, fits are tracked if that variable is set.

    Attributes
    ----------
    topic_names_ : the seeded topics in the order given, then `unseeded-1`, `unseeded-2`, ...
    label_names_ : what a label can say: the seeded topics, those that labels have added, and `other`.
    vocabulary_ : the words that the model knows.
    language_ : the language that was given or detected.
    named_columns_ : the text and id columns that `read_documents` was given for the fit, if any.
    history_ : each loss term at each training step.
    validation_ : the score of each validation, by its step.
    resolved_config_ : every gin binding that the fit used.
    run_id_ : the fit's MLflow run, or None.

    Examples
    --------
    >>> texts = ["invoice has the wrong amount", "parcel never arrived", "wrong amount charged"]
    >>> model = SeededTopicModel({"billing": ["invoice"], "delivery": ["parcel"]}, unseeded=0).fit(texts)
    >>> model.predict(["I was charged twice", "It never arrived"]).tolist()
    ['billing', 'delivery']
    """

    def fit_transform(self, X: Any, y: object = None, **options: Any) -> Any:
        return self.fit_assign(X, **options).proportions

    def transform(self, X: Any, *, vocabulary: Words = None) -> NDArray[np.float32]:
        """Documents x `topic_names_`: the shares of its words. A document without a topic has equal ones."""
        return self.assign(X, vocabulary=vocabulary).proportions

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        return np.array(self._require_fitted().names, dtype=object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.sparse = True
        tags.input_tags.two_d_array = False
        return tags

    def _repr_html_(self) -> str | None:
        """In a notebook, a fitted model shows its topics."""
        return (
            render("topics.html", topics=describe_topics(self._fitted)) if hasattr(self, "_fitted") else None
        )

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        html = self._repr_html_()
        return {**super()._repr_mimebundle_(**options), **({"text/html": html} if html else {})}

    def _require_fitted(self) -> Fit:
        if not hasattr(self, "_fitted"):
            check_is_fitted(self)
        return self._fitted
