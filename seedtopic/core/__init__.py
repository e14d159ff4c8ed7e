"""Documents, counts, seeds, the base class of each kind, the neural model, training and storage."""
