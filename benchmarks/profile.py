"""Where the time of a conversion goes."""

import cProfile
from contextlib import suppress
from pathlib import Path
from typing import get_args

import nyro_ir as ir
from benchmarks.converters import ours
from benchmarks.inputs import Input, Kind, conversions

_SHOWN = 8


def report(inputs: list[Input]) -> None:
    for kind in get_args(Kind):
        jobs = conversions(inputs, kind)
        if not jobs:
            continue
        with cProfile.Profile() as profile:
            for item, target in jobs:
                with suppress(ir.NyroError):
                    ours(item, target)
        entries = sorted(profile.getstats(), key=lambda entry: -entry.inlinetime)
        total, units = sum(entry.inlinetime for entry in entries), sum(len(item.chunks) for item, _ in jobs)
        calls = sum(entry.callcount for entry in entries if not isinstance(entry.code, str))
        print(f"\n{kind}: {calls / units:.0f} Python calls for each body or event, in {len(entries)} functions")
        for entry in entries[:_SHOWN]:
            code = entry.code
            name = code if isinstance(code, str) else f"{Path(code.co_filename).name} {code.co_qualname}"
            print(f"{entry.inlinetime / total:7.1%}  {name}")
