"""One fit outside a grid, with its validation, its curves and its checkpoints."""

import functools
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import torch

from seedtopic.core.config import Config
from seedtopic.core.dataset import Dataset
from seedtopic.core.fitted import Fit
from seedtopic.core.fitting import fit
from seedtopic.core.guidance import Guidance
from seedtopic.core.monitor import Curves, Monitor
from seedtopic.core.runtime import device_for
from seedtopic.evaluation.validation import HeldOut
from seedtopic.experiments.checkpoint_files import Checkpoint, CheckpointFile
from seedtopic.experiments.provenance import documents_fingerprint, fit_fingerprint
from seedtopic.registry.sources import files_read_by


def watched_fit(
    config: Config,
    dataset: Dataset,
    guidance: Guidance,
    *,
    device: torch.device | None,
    rows: Sequence[int] | None,
    dev: HeldOut | None,
    listeners: Sequence[Callable[[Curves], None]],
    checkpoints: str | Path | None,
) -> Fit:
    """With a folder for `checkpoints`, a fit that was killed goes on from its last one."""

    def on_curves(curves: Curves) -> None:
        for listener in listeners:
            listener(curves)

    run = functools.partial(
        fit, config, dataset, guidance, device=device, rows=rows, validate=dev.score if dev else None
    )
    if checkpoints is None:
        return run(monitor=Monitor(on_curves))
    folder, built = Path(checkpoints), config.build()

    # Hashing the documents takes time, which a fit that is over before its first checkpoint is spared.
    @functools.cache
    def file() -> CheckpointFile:
        held_out = dev and [documents_fingerprint(dev.dataset.source), dev.labels]
        where = device or device_for(built[0].model, len(dataset if rows is None else rows))
        others = documents_fingerprint(dataset.source), rows, held_out, where.type, torch.get_num_threads()
        return CheckpointFile(folder / fit_fingerprint(config, built, dataset, guidance, *others))

    earlier = (file().load() if folder.exists() else None) or Checkpoint(b"", {})
    with files_read_by(built[0]) as watch:

        def save(content: bytes) -> None:
            file().save(Checkpoint(content, earlier.files_read | watch.digests))

        fitted = run(monitor=Monitor(on_curves, save, earlier.content))
    if file.cache_info().currsize:
        file().discard()
        with suppress(OSError):
            folder.rmdir()
    return fitted
