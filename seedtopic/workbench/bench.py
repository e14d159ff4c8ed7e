"""The state behind the page: edits are saved at once, and a thread of its own keeps the fit up with them."""

import logging
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from seedtopic.core.dataset import Dataset
from seedtopic.errors import SeedTopicError
from seedtopic.estimator import SeededTopicModel
from seedtopic.workbench.changes import Changes, changes_between
from seedtopic.workbench.folder import Folder
from seedtopic.workbench.results import Result, fit_work
from seedtopic.workbench.search import TextSearch
from seedtopic.workbench.work import Work

logger = logging.getLogger(__name__)
_MOST_UNDONE = 200


@dataclass(frozen=True)
class State:
    """One moment. A page is rendered from one of these, so its parts agree."""

    work: Work
    version: int = 0
    """It rises with any change."""
    revision: int = 0
    """It rises with each edit, and each undo."""
    last_edit: str | None = None
    """What an undo would take back."""
    queue: tuple[int, ...] = ()
    """The documents to review."""
    tried: Work | None = None
    """What the latest fit was for, whether it gave the result or the failure."""
    result: Result | None = None
    changes: Changes | None = None
    failure: str | None = None

    @property
    def is_busy(self) -> bool:
        return self.tried is None or not self.tried.fits_as(self.work)


class Bench:
    def __init__(self, dataset: Dataset, template: SeededTopicModel, folder: Folder, work: Work) -> None:
        self.dataset, self.template, self.folder = dataset, template, folder
        self.search = TextSearch(dataset)
        self.state = State(work)
        self._earlier: deque[tuple[str, Work]] = deque(maxlen=_MOST_UNDONE)
        self._changed = threading.Condition()
        self._is_closed = False

    @contextmanager
    def refitting(self) -> Iterator[None]:
        thread = threading.Thread(target=self._keep_up, daemon=True)
        thread.start()
        try:
            yield
        finally:
            with self._changed:
                self._is_closed = True
                self._changed.notify_all()
            thread.join()

    def edit(self, description: str, change: Callable[[Work], Work], revision: int | None = None) -> None:
        """An edit that cannot be saved is not made. One that discards work gives the revision that it saw."""
        with self._changed:
            self._require_revision(revision)
            before = self.state.work
            if (after := change(before)) != before:
                after.require_readable()
                self.folder.save(after)
                self._earlier.append((description, before))
                self._adopt(after)

    def undo(self, revision: int) -> None:
        with self._changed:
            self._require_revision(revision)
            if not self._earlier:
                raise SeedTopicError("There is nothing to undo.")
            self.folder.save(self._earlier[-1][1])
            self._adopt(self._earlier.pop()[1])

    def set_queue(self, rows: list[int]) -> None:
        self._update(queue=tuple(rows))

    def wait_for_news(self, version: int, seconds: float) -> int:
        with self._changed:
            self._changed.wait_for(lambda: self.state.version != version or self._is_closed, seconds)
            return self.state.version

    def settled(self) -> Result:
        """The result for the saved files, once it is there."""
        with self._changed:
            self._changed.wait_for(lambda: not self.state.is_busy or self._is_closed)
            state = self.state
        if state.failure or state.result is None:
            raise SeedTopicError(f"There is no result for your latest edit. {state.failure or ''}")
        return state.result

    def _require_revision(self, revision: int | None) -> None:
        if revision not in (None, self.state.revision):
            raise SeedTopicError("Another tab has just made an edit. Look at it, and then try again.")

    def _adopt(self, work: Work) -> None:
        last_edit = self._earlier[-1][0] if self._earlier else None
        self._update(work=work, revision=self.state.revision + 1, last_edit=last_edit)

    def _update(self, **fields: Any) -> None:
        with self._changed:
            self.state = replace(self.state, version=self.state.version + 1, **fields)
            self._changed.notify_all()

    def _keep_up(self) -> None:
        """Edits that come during a fit are fitted together."""
        earlier: Result | None = None
        while (work := self._next_work()) is not None:
            shown = self.state.result
            try:
                kept = (result for result in (shown, earlier) if result and result.work.fits_as(work))
                result = next(kept, None) or fit_work(self.template, self.dataset, work)
                changes = changes_between(shown.assignments, result.assignments) if shown else None
            except SeedTopicError as error:
                self._update(tried=work, failure=str(error))
            except Exception as error:  # the page must not stay busy for ever
                logger.exception("The fit failed")
                self._update(tried=work, failure=f"{type(error).__name__}: {error}")
            else:
                earlier = shown  # so that an undo needs no fit
                self._update(tried=work, result=result, changes=changes, failure=None)

    def _next_work(self) -> Work | None:
        with self._changed:
            self._changed.wait_for(lambda: self.state.is_busy or self._is_closed)
            return None if self._is_closed else self.state.work
