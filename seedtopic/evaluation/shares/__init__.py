"""Each topic's share by group and over time."""
