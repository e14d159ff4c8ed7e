"""How far topics are from three kinds of junk topic (AlSumait et al. 2009)."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import rel_entr

from seedtopic.evaluation.evidence import Evidence, Metric, Scores
from seedtopic.registry import register


@register("metric", "Significance")
class Significance(Metric):
    """`kl_u`, `kl_v` and `kl_b`: the topics' mean KL divergence from three junk topics. Higher is better.

    These are uniform over words, the corpus's own mixture of words, and even over documents.
    """

    scores = ("kl_u", "kl_v", "kl_b")

    def forward(self, evidence: Evidence) -> Scores:
        topic_words = evidence.fitted.model.topic_words()
        beta = None if topic_words is None else topic_words.double().cpu().numpy()
        return significance(beta, evidence.proportions.astype(np.float64))


def significance(beta: NDArray[np.float64] | None, theta: NDArray[np.float64]) -> Scores:
    """From words x topics and documents x topics."""
    scores: Scores = dict.fromkeys(["kl_u", "kl_v", "kl_b"])
    if beta is not None:
        scores["kl_u"] = _mean_divergence(beta, 1 / len(beta))
    if beta is not None and len(theta):
        scores["kl_v"] = _mean_divergence(beta, (beta @ theta.mean(axis=0))[:, None].clip(1e-300))
    if len(theta):
        scores["kl_b"] = _mean_divergence(theta / theta.sum(axis=0).clip(1e-300), 1 / len(theta))
    return scores


def _mean_divergence(columns: NDArray[np.float64], junk: NDArray[np.float64] | float) -> float:
    return float(rel_entr(columns, junk).sum(axis=0).mean())
