"""The components that ship with seedtopic. The registry imports every module here."""

# It lives in core, and registers itself and the other settings there.
from seedtopic.core import recipe

__all__ = ["recipe"]
