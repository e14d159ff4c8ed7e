"""The metrics that ship with seedtopic. The registry imports every module here."""
