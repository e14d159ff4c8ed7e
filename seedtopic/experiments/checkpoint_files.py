"""Keep a fit's latest checkpoint on disk."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from seedtopic.core.files.publishing import publishing
from seedtopic.errors import SeedTopicError, warn
from seedtopic.registry.file_watch import have_changed

_NAME = "checkpoint.bin"


@dataclass(frozen=True)
class CheckpointFile:
    """A line of JSON and then the checkpoint, in a folder that belongs to one fit."""

    folder: Path

    def save(self, checkpoint: bytes, files_read: Mapping[str, str]) -> None:
        header = {"sha256": hashlib.sha256(checkpoint).hexdigest(), "files_read": dict(files_read)}
        try:
            with publishing(self.folder, [_NAME], overwrite=True) as staging:
                (staging / _NAME).write_bytes(json.dumps(header).encode() + b"\n" + checkpoint)
        except SeedTopicError as error:
            warn(f"Training goes on without a new checkpoint. {error}")

    def load(self) -> bytes | None:
        """None if there is none, if it is damaged, or if a file that a plug-in read has changed since."""
        try:
            line, _, checkpoint = (self.folder / _NAME).read_bytes().partition(b"\n")
            header = json.loads(line)
            is_whole = header["sha256"] == hashlib.sha256(checkpoint).hexdigest()
            return checkpoint if is_whole and not have_changed(header["files_read"]) else None
        except (OSError, ValueError, KeyError, TypeError):
            return None

    def discard(self) -> None:
        with suppress(OSError):
            (self.folder / _NAME).unlink()
            self.folder.rmdir()
