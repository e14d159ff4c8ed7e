"""How well topics predict links between documents."""

import numpy as np
from numpy.typing import NDArray

from seedtopic.core.guidance import Pairs
from seedtopic.evaluation.evidence import Evidence, Metric, Scores
from seedtopic.registry import register

_BLOCK_CELLS = 1 << 23
_MOST_LINKS = 10_000


@register("metric", "LinkPrediction")
class LinkPrediction(Metric):
    """`link_mean_rank`, `link_auc` and `link_hits_at_10`: where a link's other end ranks among all documents.

    A pair's score is the product of its proportions, summed over topics with the model's link weights.
    """

    scores = ("link_mean_rank", "link_auc", "link_hits_at_10")
    lower_is_better = ("link_mean_rank",)
    needs_truth = True

    def forward(self, evidence: Evidence) -> Scores:
        if evidence.links is None:
            return {}
        names, theta = self.scores, evidence.assignments.proportions
        if not len(evidence.links) or len(theta) < 3:
            return dict.fromkeys(names)
        weights = evidence.fitted.model.link_weights()
        weighted = theta if weights is None else theta * weights.cpu().numpy()
        ranks = link_ranks(weighted, theta, evidence.links[:: 1 + (len(evidence.links) - 1) // _MOST_LINKS])
        values = ranks.mean(), 1 - (ranks.mean() - 1) / (len(theta) - 2), (ranks <= 10).mean()
        return dict(zip(names, map(float, values), strict=True))


def link_ranks(left: NDArray[np.floating], right: NDArray[np.floating], links: Pairs) -> NDArray[np.float64]:
    """From each end of each link, the rank of the other end by `left @ right.T`. Ties share their ranks."""
    ends, ranks = np.concatenate([links, links[:, ::-1]]), []
    for block in np.array_split(ends, 1 + len(ends) * len(right) // _BLOCK_CELLS):
        scores, rows = left[block[:, 0]] @ right.T, np.arange(len(block))
        scores[rows, block[:, 0]] = -np.inf
        true = scores[rows, block[:, 1]][:, None]
        ranks.append((scores > true).sum(axis=1) + ((scores == true).sum(axis=1) + 1) / 2)
    return np.concatenate(ranks)
