"""Conversion across protocols beside the peers, and the cost of the import."""

import logging
import os
import subprocess
import sys
import warnings
from collections.abc import Iterable
from time import process_time
from typing import get_args

from benchmarks.converters import FLOOR, OURS, Converter, contenders
from benchmarks.inputs import Input, Kind, conversions

Job = tuple[Input, str]
_BATCH = 100
_IMPORT = "from time import process_time as now; start = now(); {}; print(now() - start)"
_FIRST_USE = "nyro_ir.convert_request('openai-chat', 'anthropic', {'messages': [{'role': 'user', 'content': 'Hi'}]})"


def report(inputs: list[Input], rounds: int) -> None:
    # The peers warn of what they drop, and writing that would be timed.
    warnings.simplefilter("ignore")
    logging.disable()
    converters = contenders()
    print(f"CPU microseconds for a body or a stream event, best of {rounds} rounds")
    print(f"{'':10}{'accepted':>14}" + "".join(f"{name:>15}" for name in converters) + f"{'fastest peer / ours':>21}")
    for kind in get_args(Kind):
        offered = conversions(inputs, kind)
        jobs = [job for job in offered if _all_accept(job, converters.values())]
        if not jobs:
            continue
        units = sum(len(item.chunks) for item, _ in jobs)
        costs = {name: seconds / units * 1e6 for name, seconds in _race(jobs, converters, rounds).items()}
        ratio = min(cost for name, cost in costs.items() if name not in (FLOOR, OURS)) / costs[OURS]
        columns = "".join(f"{cost:15.1f}" for cost in costs.values())
        print(f"{kind:10}{f'{len(jobs)} of {len(offered)}':>14}{columns}{ratio:21.2f}", flush=True)
    _report_imports(3 * rounds)


def _all_accept(job: Job, converters: Iterable[Converter]) -> bool:
    try:
        return all(convert(*job) for convert in converters)
    except Exception:
        return False


def _race(jobs: list[Job], converters: dict[str, Converter], rounds: int) -> dict[str, float]:
    """They take turns on each small batch, so that a busy moment on the machine falls on all alike."""
    batches = [jobs[start : start + _BATCH] for start in range(0, len(jobs), _BATCH)]
    times: dict[str, list[list[float]]] = {name: [[] for _ in batches] for name in converters}
    for _ in range(rounds):
        for number, batch in enumerate(batches):
            for name, convert in converters.items():
                start = process_time()
                for item, target in batch:
                    convert(item, target)
                times[name][number].append(process_time() - start)
    return {name: sum(map(min, by_batch)) for name, by_batch in times.items()}


def _report_imports(rounds: int) -> None:
    statements = {
        "import msgspec": "import msgspec",
        "import nyro_ir": "import nyro_ir",
        "and convert one request": f"import nyro_ir; {_FIRST_USE}",
    }
    # An installed package has its bytecode.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    times: dict[str, list[float]] = {name: [] for name in statements}
    for _ in range(rounds):
        for name, statement in statements.items():
            command = [sys.executable, "-c", _IMPORT.format(statement)]
            times[name].append(float(subprocess.check_output(command, env=environment)))
    print(f"\nCPU milliseconds in a new interpreter, best of {rounds}")
    for name, seconds in times.items():
        print(f"{name:24}{min(seconds) * 1e3:8.1f}{min(seconds) / min(times['import msgspec']):8.2f} x")
