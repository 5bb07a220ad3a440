"""Speed beside the peers, or with --scale the growth of time and memory."""

import argparse
from pathlib import Path

import msgspec

from benchmarks import commands, inputs, judging, profile, scale, speed


def main() -> None:
    parser = argparse.ArgumentParser(prog="nox -s bench --", description=__doc__)
    parser.add_argument("recordings", nargs="?", type=Path, help="a folder of .jsonl recordings (default: the corpus)")
    parser.add_argument("--scale", action="store_true", help="measure growth in place of speed")
    parser.add_argument("--profile", action="store_true", help="show where the time of nyro_ir goes")
    parser.add_argument("--rounds", type=int, default=5, choices=range(1, 100), metavar="N", help="speed: best of N")
    arguments = parser.parse_args()
    try:
        items = list(inputs.recorded(arguments.recordings) if arguments.recordings else inputs.golden())
    except msgspec.DecodeError as error:
        parser.error(f"{arguments.recordings}: {error}")
    if not items:
        parser.error(f"{arguments.recordings}: no .jsonl recordings here")
    if arguments.scale:
        # First, since a child's peak memory starts at its parent's.
        commands.report(items)
        scale.report()
        judging.report()
    elif arguments.profile:
        profile.report(items)
    else:
        speed.report(items, arguments.rounds)


main()
