"""Time seedtopic beside its peers, in one run. Leave the machine otherwise idle."""

import argparse
import warnings
from pathlib import Path

import padded
import peers
import scale

from seedtopic import SeedTopicWarning

PARTS = {
    "fit": peers.fits,
    "samplers": peers.sweeps,
    "paper": padded.epochs,
    "scale": scale.large_fits,
    "commands": scale.commands,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with suite.json, the corpora and seeds/")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    options = parser.parse_args()
    warnings.simplefilter("ignore", SeedTopicWarning)
    for part in options.only:
        PARTS[part](options.data)


if __name__ == "__main__":
    main()
