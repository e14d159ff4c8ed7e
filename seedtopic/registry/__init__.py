"""Names for components, and the ways to build them: from a gin config or from plain data."""

from seedtopic.registry.build import build
from seedtopic.registry.catalogue import KINDS, Entry, entries, lookup, register
from seedtopic.registry.plugins import load_plugin
from seedtopic.registry.specs import from_spec, to_spec

__all__ = ["KINDS", "Entry", "build", "entries", "from_spec", "load_plugin", "lookup", "register", "to_spec"]
