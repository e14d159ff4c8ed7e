"""The components that ship with seedtopic. The registry imports every module here."""

# These register themselves too, but live in core because the components are built around them.
from seedtopic.core import neural, recipe

__all__ = ["neural", "recipe"]
