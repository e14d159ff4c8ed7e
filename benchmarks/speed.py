"""Time seedtopic beside its peers, in one run. Leave the machine otherwise idle."""

import argparse
import logging
import time
import warnings
from pathlib import Path

import encoders
import features
import padded
import peers
import scale
import startup

from seedtopic import SeedTopicWarning

PARTS = {
    "fit": peers.fits,
    "samplers": peers.sweeps,
    "startup": startup.small_commands,
    "paper": padded.epochs,
    "encoder": encoders.new_texts,
    "scale": scale.large_fits,
    "memory": scale.memory,
    "cluster": scale.cluster,
    "features": features.features,
    "hard": features.hard_cases,
    "commands": features.commands,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with suite.json, the corpora and seeds/")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    options = parser.parse_args()
    warnings.simplefilter("ignore", SeedTopicWarning)
    logging.getLogger("seedtopic").setLevel(logging.ERROR)
    for part in options.only:
        start = time.perf_counter()
        PARTS[part](options.data.absolute())
        print(f"\nThe part {part!r} took {time.perf_counter() - start:.0f} s.", flush=True)


if __name__ == "__main__":
    main()
