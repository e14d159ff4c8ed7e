"""How the names of topics, labels, splits and columns are compared."""

import functools
import unicodedata


@functools.lru_cache(4096)
def name_key(name: str) -> str:
    """The same for names that differ only in letter case, outer spaces or Unicode form."""
    return unicodedata.normalize("NFKC", name).strip().casefold()
