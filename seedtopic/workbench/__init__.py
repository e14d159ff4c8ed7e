"""The whole loop of seeds, refits, labels and shares on one local page."""
