"""Report the progress of a long loop, now and then."""

import logging
import time
from collections.abc import Iterator

logger = logging.getLogger(__name__)
_SECONDS_BETWEEN_REPORTS = 2


def steps_with_progress(what: str, steps: int, start: int = 0) -> Iterator[int]:
    """`range(start, steps)`, which logs "`what` 3 of 9" every few seconds and at the end."""
    next_report = time.monotonic() + _SECONDS_BETWEEN_REPORTS
    for step in range(start, steps):
        yield step
        if step + 1 == steps or time.monotonic() >= next_report:
            next_report = time.monotonic() + _SECONDS_BETWEEN_REPORTS
            logger.info("%s %d of %d", what, step + 1, steps)
