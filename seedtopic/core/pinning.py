"""A labelled document keeps its label, whatever the model makes of its words."""

import numpy as np
from numpy.typing import NDArray

from seedtopic.core.label_matching import Topics

_LEAD = 1e-4  # it must survive rounding to six digits


def pin(
    topics: Topics,
    names: list[str],
    named: int,
    proportions: NDArray[np.float32],
    probabilities: NDArray[np.float32],
    tags: NDArray[np.bool_],
) -> None:
    """Change one document's answers. Its shares stay if they agree with the label, and else become equal."""
    places = [names.index(topic) for topic in topics] or [named + int(probabilities[named:].argmax())]
    if not (proportions.argmax() == places[0] and tags[places].all()):
        proportions[:] = 0
        proportions[places] = (1 - _LEAD) / len(places)
        proportions[places[0]] += _LEAD
    probabilities[:], tags[:] = 0, False
    probabilities[places[0]], tags[places] = 1, True
