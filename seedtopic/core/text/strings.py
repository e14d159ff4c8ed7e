"""Strings on their way between Python and Arrow."""

from collections.abc import Iterator, Sequence
from itertools import chain
from operator import length_hint
from typing import Any, overload

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

_MOST_BYTES = 2**31 - 1  # in one array


class Strings(Sequence[str]):
    """A list that Arrow holds. Work on all of it makes no objects, and leaves Python to other threads."""

    def __init__(self, values: Sequence[str] | pa.StringArray) -> None:
        self.array = values if isinstance(values, pa.Array) else as_strings(values)

    def __len__(self) -> int:
        return len(self.array)

    @overload
    def __getitem__(self, at: int) -> str: ...
    @overload
    def __getitem__(self, at: slice) -> "Strings": ...
    def __getitem__(self, at: int | slice) -> "str | Strings":
        return Strings(self.array[at]) if isinstance(at, slice) else self.array[at].as_py()

    def __iter__(self) -> Iterator[str]:
        return iter(self.array.to_pylist())


def as_strings(values: Sequence[Any]) -> pa.StringArray:
    """Strings for Arrow. None and NaN are empty, and half an emoji (a lone surrogate) becomes `?`."""
    if isinstance(values, Strings):
        return values.array
    try:
        strings = pa.array(values, pa.string(), from_pandas=True)
    except UnicodeEncodeError:
        return as_strings([v.encode(errors="replace") if isinstance(v, str) else v for v in values])
    return strings.fill_null("") if strings.null_count else strings


def among(words: Sequence[str], others: Sequence[str]) -> NDArray[np.bool_]:
    return pc.is_in(as_strings(words), as_strings(others)).to_numpy(zero_copy_only=False)


def taken(values: Sequence[Any], rows: Any) -> Sequence[Any]:
    if isinstance(values, Strings):
        return Strings(values.array.take(np.asarray(rows, np.intp)))
    return [values[row] for row in rows]


def concatenated(parts: Sequence[Sequence[Any]]) -> Sequence[Any]:
    arrays = [part.array for part in parts if isinstance(part, Strings)]
    if len(arrays) == len(parts) and 0 < sum(array.nbytes for array in arrays) <= _MOST_BYTES:
        return Strings(pa.concat_arrays(arrays))
    return list(chain.from_iterable(parts))


def lengths_of(documents: Sequence[Any]) -> NDArray[np.int64]:
    """In characters, or in tokens. A missing document has none."""
    if isinstance(documents, Strings):
        return pc.utf8_length(documents.array).to_numpy().astype(np.int64)
    return np.fromiter(map(length_hint, documents), np.int64, len(documents))
