"""Keep a fit's latest checkpoint on disk."""

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from seedtopic.core.files.publishing import publishing
from seedtopic.errors import SeedTopicError, warn
from seedtopic.registry.file_watch import Digests, have_changed

_NAME = "checkpoint.bin"


@dataclass(frozen=True)
class Checkpoint:
    content: bytes
    files_read: Digests
    """What the fit's plug-ins have opened so far."""
    seconds: float = 0.0
    """How long the fit has taken so far."""


@dataclass(frozen=True)
class CheckpointFile:
    """A line of JSON and then the content, in a folder that belongs to one fit."""

    folder: Path

    def save(self, checkpoint: Checkpoint) -> None:
        header = vars(checkpoint) | {"content": hashlib.sha256(checkpoint.content).hexdigest()}
        try:
            with publishing(self.folder, [_NAME], overwrite=True) as staging:
                (staging / _NAME).write_bytes(json.dumps(header).encode() + b"\n" + checkpoint.content)
        except SeedTopicError as error:
            warn(f"Training goes on without a new checkpoint. {error}")

    def load(self) -> Checkpoint | None:
        """None if there is none, if it is damaged, or if a file that a plug-in read has changed since."""
        try:
            line, _, content = (self.folder / _NAME).read_bytes().partition(b"\n")
            header = json.loads(line)
            if header["content"] != hashlib.sha256(content).hexdigest() or have_changed(header["files_read"]):
                return None
            return Checkpoint(content, header["files_read"], header["seconds"])
        except (OSError, ValueError, KeyError, TypeError):
            return None

    def discard(self) -> None:
        with suppress(OSError):
            (self.folder / _NAME).unlink()
            self.folder.rmdir()
