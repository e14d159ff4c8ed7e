"""Build the three forms of 20 Newsgroups (Lang 1995, the "bydate" split) that the benchmarks use."""

import gzip
import json
import re
import tarfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import chain
from pathlib import Path, PurePath

import numpy as np

from seedtopic.core.files.publishing import publishing, require_writable
from seedtopic.core.files.seed_files import format_json
from seedtopic.errors import SeedTopicError
from seedtopic.experiments.studies import seeds_from_labels

_SPLIT_FOLDERS = {"20news-bydate-train": "train", "20news-bydate-test": "test"}
_WORD = re.compile(r"\b[a-z]{2,}\b")
_PAPER_WORDS = 2004
_FEWEST_HOLDERS = 5
"""A body needs two tokens of words that this many training bodies hold."""
_SEED_FILES = {
    "paper": "seeds/20ng.ig{}.json",
    "body": "seeds/20ng.body.ig{}.json",
    "raw": "seeds/20ng.raw.ig{}.json",
}
_SEED_COUNTS = (5, 3)
FILES = (
    *(f"20ng.{form}.jsonl.gz" for form in _SEED_FILES),
    *(name.format(count) for name in _SEED_FILES.values() for count in _SEED_COUNTS),
)


@dataclass(frozen=True)
class Message:
    id: str
    text: str
    label: str
    split: str


def build_newsgroups(
    out: str | Path, source: str | Path | None = None, *, overwrite: bool = False
) -> dict[str, int]:
    """Write `FILES` into `out`, and return each form's number of documents.

    `source` is 20news-bydate.tar.gz, or the folder that it unpacks into. By default, it is downloaded.
    """
    require_writable(Path(out), FILES, overwrite=overwrite)
    forms = make_forms(_in_order(_download() if source is None else _read_copy(Path(source))))
    with publishing(Path(out), FILES, overwrite=overwrite) as staging:
        for form, messages in forms.items():
            lines = "".join(json.dumps(asdict(message)) + "\n" for message in messages)
            (staging / f"20ng.{form}.jsonl.gz").write_bytes(gzip.compress(lines.encode(), 6, mtime=0))
            texts, labels = zip(*((m.text, m.label) for m in messages if m.split == "train"), strict=True)
            ranked = seeds_from_labels(list(texts), labels, max(_SEED_COUNTS), language="en")
            for count in _SEED_COUNTS:
                seeds = format_json({label: words[:count] for label, words in ranked.items()})
                (staging / _SEED_FILES[form].format(count)).write_text(seeds, encoding="utf-8")
    return {form: len(messages) for form, messages in forms.items()}


def make_forms(raw: Sequence[Message], paper_words: int = _PAPER_WORDS) -> dict[str, list[Message]]:
    """Whole messages; their bodies; and the bodies in the words that most training bodies hold."""
    from sklearn.datasets import _twenty_newsgroups as rules
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    def body(text: str) -> str:
        return rules.strip_newsgroup_quoting(rules.strip_newsgroup_footer(rules.strip_newsgroup_header(text)))

    bodies = [replace(message, text=body(message.text)) for message in raw]
    tokens = {m: [w for w in _WORD.findall(m.text.lower()) if w not in ENGLISH_STOP_WORDS] for m in bodies}
    holders = Counter(chain.from_iterable(set(tokens[m]) for m in bodies if m.split == "train"))
    bodies = [m for m in bodies if sum(holders[word] >= _FEWEST_HOLDERS for word in tokens[m]) >= 2]
    commonest = set(sorted(holders, key=lambda word: (-holders[word], word))[:paper_words])
    cut = {message: [word for word in tokens[message] if word in commonest] for message in bodies}
    paper = [replace(message, text=" ".join(words)) for message, words in cut.items() if len(words) >= 2]
    if not any(message.split == "train" for message in paper):
        raise SeedTopicError("Hardly any training message has a body. This is no full copy of 20 Newsgroups.")
    return {"raw": list(raw), "body": bodies, "paper": paper}


def _in_order(files: Iterator[tuple[PurePath, str]]) -> list[Message]:
    """Training messages first, and each split shuffled in a way that does not depend on the source."""
    texts = {path.parts[-3:]: text for path, text in files}
    messages: list[Message] = []
    for folder, split in _SPLIT_FOLDERS.items():
        places = sorted(place for place in texts if len(place) == 3 and place[0] == folder)
        if not places:
            raise SeedTopicError(f"The source has no {folder}/GROUP/MESSAGE. Give 20news-bydate.tar.gz.")
        for position in np.random.default_rng(0).permutation(len(places)):
            messages.append(
                Message(f"20ng-{len(messages)}", texts[places[position]], places[position][1], split)
            )
    return messages


def _read_copy(source: Path) -> Iterator[tuple[PurePath, str]]:
    """An archive is read in place, so nothing of it is written to disk."""
    try:
        if source.is_dir():
            for file in source.glob("20news-bydate-*/*/[!.]*"):
                yield file, file.read_bytes().decode("latin-1")
            return
        with tarfile.open(source) as archive:
            for member in archive:
                path = PurePath(member.name)
                if (
                    member.isfile()
                    and not path.name.startswith(".")
                    and (content := archive.extractfile(member))
                ):
                    yield path, content.read().decode("latin-1")
    except (OSError, EOFError, tarfile.TarError) as error:
        reason = getattr(error, "strerror", None) or "it is no whole tar archive"
        raise SeedTopicError(f"Cannot read {source}: {reason}.") from None


def _download() -> Iterator[tuple[PurePath, str]]:
    from sklearn.datasets import fetch_20newsgroups

    try:
        everything = fetch_20newsgroups(subset="all")
    except OSError as error:
        raise SeedTopicError(
            f"scikit-learn could not download 20 Newsgroups ({error}). Give a local copy with --source."
        ) from None
    yield from zip(map(PurePath, everything.filenames), everything.data, strict=True)
