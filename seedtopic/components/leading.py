"""Keep shares in agreement with a text's main topic."""

from torch import Tensor

_LEAST_LEAD = 1e-4  # it must survive rounding to six digits


def led_by(shares: Tensor, main: Tensor) -> Tensor:
    """Where the main topic's share is not the largest, raise it just enough, at the cost of all others."""
    main = main[:, None]
    best_other = shares.scatter(1, main, 0).amax(1, keepdim=True)
    gap = (best_other + _LEAST_LEAD - shares.gather(1, main)).clamp_min(0)
    return shares.scatter_add(1, main, gap) / (1 + gap)
